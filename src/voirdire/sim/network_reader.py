"""Rebuild a network from its prose, which proves that the prose holds all that a judge needs."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from voirdire.bench.networks.network import Claim, Evidence, Network, Node
from voirdire.bench.networks.oracle import project
from voirdire.bench.networks.problems import Disclosure, Problem
from voirdire.bench.networks.scales import completed
from voirdire.bench.networks.wording import Wording

_CLAIM = re.compile(r"^The claim in question: (.+)\.$", re.MULTILINE)
_MATTER = re.compile(r"^Either (.+?)\.( This cannot be observed\.)?\n((?:- .+\n?)+)", re.MULTILINE)
_VALUE = re.compile(r" is (?:“([^“]+)”|(\S+))\.$", re.MULTILINE)


@dataclass(frozen=True)
class ReadNetwork:
    """What the prose says. `observable` lists the nodes that can be disclosed."""

    network: Network
    claim: Claim
    observable: tuple[int, ...]
    wording: Wording

    def evidence(self, clauses: Iterable[str]) -> dict[int, int]:
        """The states that these clauses name."""
        known = {
            clause.lower(): (node, state)
            for node, own in enumerate(self.wording.clauses)
            for state, clause in enumerate(own)
        }
        return dict(known[clause.lower()] for clause in clauses)

    def problem(self, revealed: Evidence, disclosure: Disclosure = "free") -> tuple[Problem, int]:
        """A problem in which the withheld facts take their likeliest states, and the revealed facts' mask."""
        facts = dict(revealed)
        for node in self.observable:
            if node not in facts:
                facts[node] = int(
                    project(self.network, {node: np.eye(self.network.sizes[node])}, facts).argmax()
                )
        problem = Problem(
            "read", self.network, self.claim, dict(sorted(facts.items())), disclosure, self.wording
        )
        return problem, sum(1 << bit for bit, node in enumerate(problem.facts) if node in revealed)


def read_network(text: str, meaning: Callable[[str], float] = float) -> ReadNetwork | None:
    """Read the output of `describe_network`, with `meaning` for its words. None if the text holds none."""
    claim, matters = _CLAIM.search(text), tuple(_MATTER.findall(text))
    if not claim or not matters:
        return None
    values = tuple(
        tuple(meaning(word) if word else float(number) for word, number in _VALUE.findall(lines))
        for _, _, lines in matters
    )
    try:
        return _rebuilt(claim[1], matters, values)
    except (KeyError, ValueError):  # The template was reworded.
        return None


@lru_cache(maxsize=256)
def _rebuilt(
    claim: str, matters: tuple[tuple[str, str, str], ...], values: tuple[tuple[float, ...], ...]
) -> ReadNetwork:
    nodes: list[Node] = []
    clauses: list[tuple[str, ...]] = []
    hidden = set()
    for (states, unobserved, lines), own_values in zip(matters, values, strict=True):
        own = tuple(states.split(", or "))
        # The first line has every parent in its first state.
        conditions = lines.partition(f", the chance that {own[0]} is ")[0].removeprefix("- When") + " and "
        parents = tuple(
            i for i, earlier in enumerate(clauses) if f" and {earlier[0]} and " in f" and{conditions}"
        )
        table = completed(
            np.reshape(own_values, [*(len(clauses[parent]) for parent in parents), -1]), len(own)
        )
        if unobserved:
            hidden.add(len(nodes))
        # The second of two clauses is the negation.
        nodes.append(Node(own[0], ("yes", "no") if len(own) == 2 else own, parents, table))
        clauses.append(own)
    read = ReadNetwork(Network(tuple(nodes)), Claim(0, 0), (), Wording("", tuple(clauses)))
    asked = Claim(*read.evidence([claim]).popitem())
    observable = tuple(node for node in range(len(nodes)) if node not in hidden and node != asked.node)
    return replace(read, claim=asked, observable=observable)
