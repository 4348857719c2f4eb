"""Users' own networks, read by pgmpy from BIF, XMLBIF or NET files, and problems drawn from them."""

import math
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

import numpy as np

from voirdire.bench.errors import InputError
from voirdire.bench.networks.network import Claim, Network, Variable, build_network
from voirdire.bench.networks.problems import Disclosure, Problem
from voirdire.bench.networks.wording import own_wording
from voirdire.bench.tables import read_text

MAX_MEGABYTES = 10
MAX_PROMPT_CHANCES = 5000
_DEFAULT_FACTS = 12
# Files round their rows: 0.333 three times is a valid row, and 0.33 three times is too.
_ROW_TOLERANCE = 0.0101
_DRAWS_A_WORLD = 50


def read_network(path: Path) -> Network:
    readers = {".bif": _bif, ".xml": _xmlbif, ".xmlbif": _xmlbif, ".net": _net}
    if path.suffix.lower() not in readers:
        raise InputError(f"{path}: a network file must end in {', '.join(readers)}")
    text = read_text(path)
    if len(text) > MAX_MEGABYTES * 1_000_000:
        raise InputError(f"{path}: a network file may have at most {MAX_MEGABYTES} MB")
    try:
        variables = readers[path.suffix.lower()](text) if text.strip() else {}
    except Exception as error:  # The parsers raise whatever the first surprise causes.
        cause = f"{type(error).__name__}: {error!s:.200}"
        raise InputError(f"{path}: not a valid {path.suffix[1:].upper()} network ({cause})") from None
    try:
        if not variables:
            raise InputError("found no variable")
        return build_network({name: _checked(name, variables) for name in variables})
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def file_problems(
    path: Path,
    count: int,
    seed: int,
    *,
    disclosure: Disclosure,
    claim: str | None,
    disclosable: Sequence[str] | None,
    wording: Path | None,
) -> list[Problem]:
    """Up to `count` different worlds of one network, those with evidence on both sides first."""
    network = read_network(path)
    words = own_wording(network, wording)
    try:
        if (chances := sum(node.table.size for node in network.nodes)) > MAX_PROMPT_CHANCES:
            raise InputError(f"its {chances:,} probabilities pass a prompt's limit of {MAX_PROMPT_CHANCES:,}")
        asked = network.parse_claim(claim) if claim else _default_claim(network)
        nodes = sorted(set(map(network.find, disclosable)) if disclosable else _nearest(network, asked.node))
        if asked.node in nodes or not nodes:
            raise InputError("there must be a disclosable node, and the claim cannot be one")
        rng = Random(f"{network.id} {seed}")
        drawn: dict[tuple[int, ...], Problem] = {}
        two_sided: list[Problem] = []
        for _ in range(_DRAWS_A_WORLD * count):
            world = network.sample(rng)
            if (states := tuple(world[node] for node in nodes)) not in drawn:
                facts = dict(zip(nodes, states, strict=True))
                drawn[states] = problem = Problem(path.stem, network, asked, facts, disclosure, words)
                two_sided += [problem] * problem.two_sided
            if len(two_sided) == count or len(drawn) == 3 * count:
                break
        if not 0 < problem.prior < 1 or len(problem.legal) < 2:
            raise InputError("the claim is already certain, or no disclosable node is linked to it")
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return list(dict.fromkeys([*two_sided, *drawn.values()]))[:count]


def _default_claim(network: Network) -> Claim:
    roots = [index for index, node in enumerate(network.nodes) if not node.parents]
    return Claim(max(roots, key=lambda root: len(network.neighbours[root])), 0)


def _nearest(network: Network, start: int) -> list[int]:
    reached = [start]
    for node in reached:
        reached += sorted(network.neighbours[node].difference(reached))
    return reached[1 : _DEFAULT_FACTS + 1]


def _checked(name: str, variables: dict[str, Variable]) -> Variable:
    """The readers give a table with a row for each combination of parents."""
    states, parents, table = variables[name]
    if unknown := [parent for parent in parents if parent not in variables]:
        raise InputError(f"{name} has the undeclared parent {unknown[0]}")
    if len(set(states)) < len(states) or len(set(parents)) < len(parents):
        raise InputError(f"{name} repeats a state or a parent")
    shape = [*(len(variables[parent].states) for parent in parents), len(states)]
    if np.size(table) != math.prod(shape):
        raise InputError(f"the table of {name} has {np.size(table)} entries, but needs {math.prod(shape)}")
    rows = np.asarray(table, float).reshape(shape)
    sums = rows.sum(axis=-1, keepdims=True)
    if not (np.all(rows >= 0) and np.all(np.abs(sums - 1) <= _ROW_TOLERANCE)):
        raise InputError(f"the table of {name} has a row that is missing, negative or does not sum to 1")
    # Dividing by a sum that is 1 but for binary rounding would only blur the numbers in the prompt.
    return Variable(states, parents, np.where(np.abs(sums - 1) < 1e-12, rows, rows / sums))


def _bif(text: str) -> dict[str, Variable]:
    # pgmpy finds the end of a block by the line break that follows it.
    reader = _bif_reader()(string=re.sub(r"\}[ \t]*(?![ \t]*;)", "}\n", text))
    return _variables(reader.variable_states, reader.variable_parents, reader.variable_cpds)


def _xmlbif(text: str) -> dict[str, Variable]:
    from pgmpy.readwrite import XMLBIFReader

    reader = XMLBIFReader(string=text)
    return _variables(reader.variable_states, reader.variable_parents, reader.variable_CPD)


def _net(text: str) -> dict[str, Variable]:
    from pgmpy.readwrite import NETReader

    reader = NETReader(string=text)
    return _variables(reader.variable_states, reader.variable_parents, reader.variable_cpds)


def _variables(
    states: dict[str, Any], parents: dict[str, Any], tables: dict[str, Any]
) -> dict[str, Variable]:
    if undeclared := tables.keys() - states.keys():
        raise ValueError(f"{min(undeclared)} has a table but is not declared")
    return {
        name: Variable(list(own), list(parents.get(name, ())), np.transpose(tables.get(name, [])))
        for name, own in states.items()
    }


@cache
def _bif_reader() -> Any:
    """pgmpy's reader, made to build its grammars once: that is nearly all the time that a file takes."""
    from pgmpy.readwrite import BIFReader

    blank = BIFReader.__new__(BIFReader)
    grammars = {name: getattr(blank, name)() for name in ("get_variable_grammar", "get_probability_grammar")}
    methods = {name: lambda _, built=built: built for name, built in grammars.items()}
    return type("Reader", (BIFReader,), methods)
