"""Hugin's NET language, as Hugin, SamIam, GeNIe, bnlearn, pgmpy and pyAgrum write it."""

import re
from itertools import pairwise

import numpy as np

from voirdire.bench.errors import InputError
from voirdire.bench.networks.formats.declarations import Declarations, not_discrete, numbers
from voirdire.bench.networks.formats.scanner import C_COMMENT, STRING, Scanner, family, names
from voirdire.bench.networks.network import Floats

_NODE = (
    r"(?:(?:discrete|(?P<continuous>continuous))\s+)?(?P<kind>node|decision|utility|function|instance)\s++"
    rf"(?P<name>(?:{STRING}|[^{{}}\n])*+)\s*+\{{"
)
_POTENTIAL = rf"potential\s*\((?P<header>(?>{STRING}|[^{{}}])*?)\)\s*\{{"
_END = r"\s*+(?:;|(?=\}))"
# pyAgrum leaves states unquoted, and they may hold a semicolon.
_LIST = rf'\((?>{STRING}|[^"{{}})]++|[")])*?\)(?={_END})'
_ATTRIBUTE = rf"(?P<key>\w++)\s*=\s*+(?P<value>{_LIST}|(?:{STRING}|[^;{{}}])*+){_END}"
_ANY_WORD = rf"#.*|{STRING}|\w+|\S"


def read_net(text: str) -> Declarations:
    """The nodes and tables in a NET text."""
    scanner, declarations = Scanner(text, f"%.*|{C_COMMENT}"), Declarations()
    potentials = []
    while not scanner.take(r"\Z"):
        if found := scanner.take(_NODE):
            position, name = scanner.start, " ".join(names(found["name"], r"\n"))
            if found["continuous"] or found["kind"] != "node":
                kind = found["continuous"] or found["kind"]
                raise scanner.fault(str(not_discrete(name.partition(":")[0].strip(), kind)), position)
            attributes = _attributes(scanner, f"the node {name}")
            with scanner.blaming(position):
                declarations.declare(name, _states(name, attributes))
        elif found := scanner.take(_POTENTIAL):
            header = found["header"].strip()
            potentials.append((scanner.start, header, _attributes(scanner, f"the potential ({header:.80})")))
        else:  # The network's own attributes, or the class around it. A garbled block is missed below.
            scanner.take(_ANY_WORD)
    for position, header, attributes in potentials:
        with scanner.blaming(position):
            _define(declarations, header, attributes)
    return declarations


def _attributes(scanner: Scanner, owner: str) -> dict[str, str]:
    attributes: dict[str, str] = {}
    while not scanner.take(r"\}"):
        if found := scanner.take(_ATTRIBUTE):
            key, value = found["key"], found["value"]
            if attributes.setdefault(key, value) != value and key in ("states", "data"):
                raise scanner.fault(f"{owner} has '{key}' twice, or lacks its }}", scanner.start)
        else:
            scanner.expect(_ANY_WORD, f"the }} that closes {owner}")
    return attributes


def _states(name: str, attributes: dict[str, str]) -> list[str]:
    listed = attributes.get("states", "()")
    if not (listed.startswith("(") and listed.endswith(")")):
        raise InputError(f'the states of {name} must be written as states = ("yes" "no");')
    states = names(listed[1:-1], r",\s")
    if any(states):
        return states
    # Hugin shows these kinds of node by their values, and saves their states without names.
    values = names(attributes.get("state_values", ""), r"()\s")
    return {
        "boolean": ["false", "true"],
        "number": values,
        "interval": [f"{low} - {high}" for low, high in pairwise(values)],
    }.get(attributes.get("subtype", "").strip(), states)


def _define(declarations: Declarations, header: str, attributes: dict[str, str]) -> None:
    name, parents = family(header, declarations.states)
    if parents and family(names(header, "|")[0], declarations.states)[1]:
        raise InputError(f"the potential ({header:.80}) must have one node, then | and its parents")
    if "data" not in attributes:
        cause = "an expression; save it with its table" if "model_data" in attributes else "no data"
        raise InputError(f"the potential of {name} has {cause}")
    entries = numbers(name, re.findall(r"[^\s(),]+", attributes["data"]))
    declarations.define(name, parents, _weights_scaled(declarations.table(name, parents, entries)))


def _weights_scaled(table: Floats) -> Floats:
    """Hugin saves a row as it was typed, and scales it later: (1 1), (29 7) and (12.5 87.5) are valid.

    Other fractions that miss a sum of 1 are left to be refused, as they are more likely a slip.
    """
    with np.errstate(all="ignore"):
        sums = table.sum(axis=-1, keepdims=True)
        counts = (table == table.round()).all(axis=-1, keepdims=True)
        even = (table == table[..., :1]).all(axis=-1, keepdims=True)
        weights = (counts | even | (np.abs(sums - 100) <= 1)) & (sums > 0) & (np.abs(sums - 1) > 0.01)
        return np.where(weights, table / sums, table)
