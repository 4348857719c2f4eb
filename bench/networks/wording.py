"""The words for a network's states: from an invented domain, a user's file, or the network's own names."""

import tomllib
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

from voirdire.bench.errors import InputError, blaming
from voirdire.bench.networks.network import Claim, Network
from voirdire.bench.tables import Row, Trimmed, read_rows

_DOMAINS = Path(__file__).parents[1] / "data" / "domains"


@dataclass(frozen=True)
class Wording:
    """An introduction, and a clause for each state of each node, such as "the bell does not ring"."""

    setting: str
    clauses: tuple[tuple[str, ...], ...]


NO_WORDING = Wording("", ())


@cache
def domains() -> list[dict[str, Any]]:
    """The invented domains, each with its setting, claim, causes and signs."""
    return [tomllib.loads(path.read_text(encoding="utf-8")) for path in sorted(_DOMAINS.glob("*.toml"))]


def invented_wording(network: Network, claim: Claim, facts: Collection[int], rng: Random) -> Wording:
    """Words for a binary network of up to 45 nodes: signs for its facts, and causes for its hidden nodes."""
    domain = rng.choice(domains())
    pool = [
        *rng.sample(domain["causes"], len(domain["causes"])),
        *rng.sample(domain["signs"], len(domain["signs"])),
    ]
    clauses = (
        domain["claim"] if node == claim.node else pool.pop(-1 if node in facts else 0)
        for node in range(len(network.nodes))
    )
    return Wording(domain["setting"], tuple(map(tuple, clauses)))


class _Clause(Row):
    node: Trimmed = ""
    state: Trimmed = ""
    text: Trimmed


def own_wording(network: Network, path: Path | None = None) -> Wording:
    """The clauses in a file, and "Node is state" for the rest. A row with no node gives the setting."""
    clauses = [[f"{node.name} is {state}" for state in node.states] for node in network.nodes]
    setting, given = [], set()
    for located in read_rows(path, _Clause) if path else ():
        row, text = located.row, " ".join(located.row.text.split())
        if not row.node and not row.state:
            setting.append(text)
            continue
        with blaming(located.where):
            # A table's NA is an empty cell, but may be the name of a state.
            is_na = not row.state and "NA" in network.nodes[network.find(row.node)].states
            node, state = network.locate(row.node, "NA" if is_na else row.state)
        if (node, state) in given:
            raise located.error(f"{row.node}={row.state} already has a wording")
        given.add((node, state))
        clauses[node][state] = text.removesuffix(".")
    if path and not given:
        raise InputError(f"{path}: no row names a node; expected the columns node, state, text")
    ((commonest, count),) = Counter(clause for states in clauses for clause in states).most_common(1)
    if count > 1:
        raise InputError(f"{path or 'the network'}: {commonest!r} is the wording of more than one state")
    return Wording(" ".join(setting), tuple(map(tuple, clauses)))
