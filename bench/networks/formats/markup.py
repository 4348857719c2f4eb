"""The formats in XML: XMLBIF, as Weka, JavaBayes, pgmpy and pyAgrum write it, and GeNIe's XDSL."""

import codecs
import re
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from xml.parsers.expat import ErrorString

import numpy as np

from voirdire.bench.errors import InputError
from voirdire.bench.networks.formats.declarations import Declarations, not_discrete, numbers
from voirdire.bench.networks.network import Floats

_DECLARED_ENCODING = re.compile(rb"""<\?xml[^>]*encoding\s*=\s*["']([\w.:-]+)""")
_LAST_AGRUM_CHECKED = (3, 3)


def read_xml(data: bytes) -> Declarations:
    """The nodes and tables in an XMLBIF or XDSL document."""
    root = _parsed(data)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].lower()
    if root.tag == "smile":
        return _xdsl(root)
    networks = list(root.iter("network"))
    if len(networks) != 1:
        raise InputError(f"expected one <NETWORK> of XMLBIF, or GeNIe's <smile>, but found {len(networks)}")
    return _xmlbif(networks[0])


def _parsed(data: bytes) -> Element:
    data = data.removeprefix(codecs.BOM_UTF8)
    document = data.lstrip()
    # The parser itself knows no encoding that has several bytes a character, but for Unicode's.
    declared = _DECLARED_ENCODING.match(document)
    try:
        return ElementTree.fromstring(document.decode(declared[1].decode()) if declared else document)
    except ElementTree.ParseError as error:
        line = error.position[0] + data.count(b"\n", 0, len(data) - len(document))
        raise InputError(f"line {line}: not valid XML: {ErrorString(error.code)}") from None
    except (LookupError, ValueError):
        raise InputError(
            "line 1: the file is not in the encoding that it declares; save it as UTF-8"
        ) from None


def _texts(element: Element, path: str) -> list[str]:
    return [(child.text or "").strip() for child in element.findall(path)]


def _one(element: Element, tag: str, owner: str) -> str:
    texts = set(_texts(element, tag))
    if len(texts) != 1:
        raise InputError(f"{owner} must have one <{tag}>, but has {len(texts)}")
    return texts.pop()


def _xmlbif(network: Element) -> Declarations:
    declarations = Declarations()
    # Version 0.2 has other tags, and lists a table in another order.
    old = network.find("variable/outcome") is None
    for number, variable in enumerate(network.findall("variable"), 1):
        name = _one(variable, "name", f"variable number {number}")
        kind = variable.get("TYPE") or variable.get("type") or variable.findtext("type") or ""
        if kind.strip().lower() in ("decision", "utility", "continuous"):
            raise not_discrete(name, kind.strip().lower())
        declarations.declare(name, _texts(variable, "value" if old else "outcome"))
    for number, definition in enumerate(network.findall("probability" if old else "definition"), 1):
        name, parents = _one(definition, "for", f"definition number {number}"), _texts(definition, "given")
        entries = numbers(name, _one(definition, "table", f"the definition of {name}").split())
        declarations.define(name, parents, declarations.table(name, parents, entries, by_state=old))
    return declarations


def _xdsl(smile: Element) -> Declarations:
    declarations = Declarations()
    nodes = [(node.get("id", "").strip(), node) for node in smile.findall("nodes/*")]
    for name, node in nodes:
        if node.tag == "noisyadder":
            raise InputError(f"{name} is a noisy-adder node; in GeNIe, change its type to Chance - General")
        if node.tag not in ("cpt", "deterministic", "noisymax"):
            raise not_discrete(name, node.tag)
        if node.get("dynamic"):
            raise InputError(f"{name} is part of a dynamic network; unroll it in GeNIe, and save the result")
        declarations.declare(name, [state.get("id", "").strip() for state in node.findall("state")])
    for name, node in nodes:
        parents = node.findtext("parents", "").split()
        if len(parents) > 1 and _lists_parents_backwards(smile):
            parents.reverse()
        shape = declarations.shape(name, parents)
        if node.tag == "noisymax":
            entries = _noisy_max(name, node, shape)
        elif node.find("resultingstates") is not None:
            entries = _deterministic(name, node, declarations.states[name])
        else:
            entries = numbers(name, _one(node, "probabilities", name).split())
        declarations.define(name, parents, declarations.table(name, parents, entries))
    for node in smile.findall("extensions/genie//node"):
        declarations.titles[node.get("id", "")] = " ".join(node.findtext("name", "").split())
    return declarations


def _lists_parents_backwards(smile: Element) -> bool:
    """In GeNIe's tables the last parent varies fastest. In those that pyAgrum saves, the first one does."""
    writers = [genie.get("app", "") for genie in smile.findall("extensions/genie")]
    agrum = re.match(r"aGrUM (\d{1,4})\.(\d{1,4})", "".join(writers))
    if agrum and (int(agrum[1]), int(agrum[2])) > _LAST_AGRUM_CHECKED:
        raise InputError(
            f"pyAgrum has saved XDSL tables in another order than GeNIe, and the order of {agrum[0]} is not "
            "known; save the network as .bif"
        )
    return bool(agrum)


def _deterministic(name: str, node: Element, states: list[str]) -> Floats:
    results = _one(node, "resultingstates", name).split()
    if unknown := [result for result in results if result not in states]:
        raise InputError(f"{name} results in {unknown[0]!r:.80}, which is not one of its states")
    return np.array([[float(state == result) for state in states] for result in results])


def _noisy_max(name: str, node: Element, shape: list[int]) -> Floats:
    """Each parent, and the leak, draws a state for the node. Of those drawn, the one listed first wins.

    `strengths` lists each parent's states in the order in which `parameters` has their rows. The leak's row
    is last.
    """
    *sizes, own = shape
    strengths = node.findtext("strengths", "").split()
    parameters = numbers(name, _one(node, "parameters", name).split())
    if len(strengths) != sum(sizes) or parameters.size != (sum(sizes) + 1) * own:
        raise InputError(
            f"the noisy-MAX node {name} needs {sum(sizes)} strengths and {(sum(sizes) + 1) * own} parameters"
        )
    rows = parameters.reshape(-1, own)
    if not ((rows >= 0).all() and (np.abs(rows.sum(axis=1) - 1) <= 0.01).all()):
        raise InputError(f"the noisy-MAX node {name} has parameters that are negative or do not sum to 1")
    # The chance of drawing this state or a later one is a product over the causes.
    tails = np.cumsum(rows[:, ::-1], axis=1)[:, ::-1] / rows.sum(axis=1, keepdims=True)
    combined, start = tails[-1], 0
    for size in sizes:
        order = strengths[start : start + size]
        if set(order) != set(map(str, range(size))):
            raise InputError(f"the strengths of {name} must list each state of each parent once")
        combined = combined[..., None, :] * tails[[start + order.index(str(state)) for state in range(size)]]
        start += size
    return np.asarray(np.abs(np.diff(combined, append=0)), float)
