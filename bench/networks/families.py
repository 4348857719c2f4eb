"""Seeded problems in four families. Every parameter has the two decimals that the prompt shows."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, product
from operator import itemgetter
from random import Random

import numpy as np

from voirdire.bench.errors import InputError
from voirdire.bench.networks.network import Claim, Variable, build_network
from voirdire.bench.networks.oracle import MAX_FACTS
from voirdire.bench.networks.problems import Disclosure, Problem
from voirdire.bench.networks.shortcuts import multiplied_odds
from voirdire.bench.networks.wording import invented_wording

MIN_NODES, MAX_NODES = 5, 40
HARDNESS = 0.12
"""Outside `tree`, worlds are drawn until multiplying odds is this wrong on average.

The smallest networks cannot always be that hard; they get the hardest of `_MOST_CANDIDATES` worlds.
"""

_CLAIM = "H"
_MOST_CANDIDATES, _WORLDS_A_NETWORK = 40, 3


@dataclass
class _Draft:
    """Binary nodes. `chances` lists the chance of "yes" for each combination of parents, "yes" first."""

    rng: Random
    parents: dict[str, list[str]] = field(default_factory=dict)
    chances: dict[str, list[float]] = field(default_factory=dict)
    facts: list[str] = field(default_factory=list)

    def add(self, parents: Sequence[str], chances: Sequence[float], *, hidden: bool = False) -> str:
        number = len(self.parents) - len(self.facts) if hidden else len(self.facts) + 1
        name = f"{'U' if hidden else 'E'}{number}" if self.parents else _CLAIM
        self.parents[name], self.chances[name] = list(parents), list(chances)
        if not hidden:
            self.facts.append(name)
        return name

    def link(self, parent: str, most_noise: float, *, least_noise: float = 0.03, hidden: bool = False) -> str:
        """A child that follows or opposes its parent, with unequal error rates."""
        chances = [1 - self.rng.uniform(least_noise, most_noise), self.rng.uniform(least_noise, most_noise)]
        return self.add([parent], chances[:: self.rng.choice((1, -1))], hidden=hidden)

    def pad(self, nodes: int) -> None:
        """Add hidden background causes and side effects, which leave the evidence its strength."""
        while len(self.parents) < nodes:
            other = self.rng.choice(list(self.parents))
            if other == _CLAIM or len(self.parents[other]) > 1 or self.rng.random() < 0.3:
                self.link(other, 0.35, hidden=True)
                continue
            self.parents[other].append(self.add([], [self.rng.uniform(0.2, 0.8)], hidden=True))
            factor = self.rng.uniform(1.3, 2.2)
            odds = [chance / (1 - chance) * f for chance in self.chances[other] for f in (factor, 1 / factor)]
            self.chances[other] = [ratio / (1 + ratio) for ratio in odds]

    def variables(self) -> dict[str, Variable]:
        variables = {}
        for name, parents in self.parents.items():
            hundredths = (min(99, max(1, round(100 * chance))) for chance in self.chances[name])
            table = np.array([(yes / 100, (100 - yes) / 100) for yes in hundredths])
            variables[name] = Variable(("yes", "no"), parents, table.reshape((2,) * (len(parents) + 1)))
        return variables


def _tree(draft: _Draft, facts: int, spare: int) -> None:
    """Independent evidence, some of it with one or two children, at log likelihood ratios of 0.5 to 2.5."""

    def child(parent: str) -> str:
        chance = draft.rng.randint(63, 92) / 100
        return draft.add([parent], [chance, 1 - chance][:: draft.rng.choice((1, -1))])

    count = max(draft.rng.randint(3, min(5, facts)), math.ceil(facts / 3))
    evidence = [child(_CLAIM) for _ in range(count)]
    for parent in draft.rng.sample(evidence * 2, facts - count):
        child(parent)


def _latent(draft: _Draft, facts: int, spare: int) -> None:
    """Witnesses to hidden intermediate causes, who therefore repeat each other."""
    count = min(spare, max(1, (facts + 1) // 4))
    causes = [draft.link(_CLAIM, 0.38, hidden=True, least_noise=0.2) for _ in range(count)]
    draft.link(_CLAIM, 0.4, least_noise=0.2)
    for index in range(facts - 1):
        draft.link(causes[index % count], 0.12)


def _polytree(draft: _Draft, facts: int, spare: int) -> None:
    """Effects that a rival cause can explain away. A rival is seen directly, or through a sign of it."""
    rng = draft.rng
    for _ in range(facts // 2):
        hidden = len(draft.parents) - len(draft.facts) <= spare and rng.random() < 0.25
        rival = draft.add([], [rng.uniform(0.25, 0.55)], hidden=hidden)
        if hidden:
            draft.link(rival, 0.1)
        by_claim, by_rival = rng.uniform(0.04, 0.3), rng.uniform(0.04, 0.3)
        by_neither = rng.uniform(0.92, 0.98)
        causes = product((by_claim, 1)[:: rng.choice((1, -1))], (by_rival, 1))
        misses = [first * second * by_neither for first, second in causes]
        draft.add([_CLAIM, rival], [1 - miss for miss in misses])
    if facts % 2:
        draft.link(_CLAIM, 0.35)


def _dag(draft: _Draft, facts: int, spare: int) -> None:
    """Nodes with two parents that are already linked, so that influence takes several paths."""
    rng = draft.rng
    kinds = [False] * (facts - 1) + [True] * min(spare, facts // 3)
    rng.shuffle(kinds)
    draft.link(_CLAIM, 0.3, hidden=kinds[0])
    for hidden in (*kinds[1:], False):
        # Parents come from the claim and the latest few nodes, which keeps exact inference cheap.
        recent = list(draft.parents)[1:][-3:]
        without_claim = len(recent) > 1 and rng.random() < 0.4
        parents = rng.sample(recent, 2) if without_claim else [_CLAIM, rng.choice(recent)]
        chances = [rng.uniform(*span) for span in ((0.03, 0.3), (0.7, 0.97), (0.05, 0.95), (0.05, 0.95))]
        rng.shuffle(chances)
        draft.add(parents, chances, hidden=hidden)


FAMILIES: dict[str, Callable[[_Draft, int, int], None]] = {
    "tree": _tree,
    "latent": _latent,
    "polytree": _polytree,
    "dag": _dag,
}


def generate(
    family: str,
    seed: int,
    index: int,
    *,
    disclosure: Disclosure = "connected",
    nodes: int | None = None,
    facts: int | None = None,
) -> Problem:
    """One problem, with evidence on both sides. It depends on nothing but the arguments."""
    rng = Random(f"{family} {seed} {index}")
    nodes, facts = _size(family, rng, index, nodes, facts)
    while True:
        draft, core = _hard_core(family, _candidates(family, rng, disclosure, nodes, facts))
        problem = core
        if len(draft.parents) < nodes:
            # Padding comes last because it changes little, and makes every candidate slow to judge.
            draft.pad(nodes)
            network = build_network(draft.variables())
            seen = dict(sorted(network.parse(core.network.spell(core.facts)).items()))
            problem = Problem(family, network, Claim(network.find(_CLAIM), 0), seen, disclosure)
        if problem.two_sided:
            return problem.worded(invented_wording(problem.network, problem.claim, problem.facts, rng))


def _hard_core(family: str, candidates: Iterator[tuple[_Draft, Problem]]) -> tuple[_Draft, Problem]:
    if family == "tree":
        return next(candidates)
    tried = []
    for candidate in islice(candidates, _MOST_CANDIDATES):
        hardness = _hardness(candidate[1])
        if hardness >= HARDNESS:
            return candidate
        tried.append((hardness, candidate))
    return max(tried, key=itemgetter(0))[1]


def _candidates(
    family: str, rng: Random, disclosure: Disclosure, nodes: int, facts: int
) -> Iterator[tuple[_Draft, Problem]]:
    while True:
        draft = _Draft(rng)
        draft.add([], [rng.choice((0.3, 0.5, 0.7))], hidden=True)
        FAMILIES[family](draft, facts, nodes - facts - 1)
        network = build_network(draft.variables())
        observable = sorted(map(network.find, draft.facts))
        for _ in range(_WORLDS_A_NETWORK):
            world = network.sample(rng)
            seen = {node: world[node] for node in observable}
            problem = Problem(family, network, Claim(network.find(_CLAIM), 0), seen, disclosure)
            if problem.two_sided:
                yield draft, problem


def _size(family: str, rng: Random, index: int, nodes: int | None, facts: int | None) -> tuple[int, int]:
    """Trees have 5 to 9 nodes. In other families, every fifth network has 15 to 40 and the rest 5 to 14."""
    fewest_hidden = int(family == "latent")
    if nodes is None:
        span = (15, MAX_NODES) if index % 5 == 4 else (5, 14)
        nodes = rng.randint(5, 9) if family == "tree" else rng.randint(*span)
        if facts is not None:
            nodes = facts + 1 if family == "tree" else max(nodes, facts + 2)
        nodes = max(nodes, MIN_NODES)
    room = nodes - 1 - fewest_hidden
    if facts is None:
        most = min(room, MAX_FACTS if family == "tree" else 12)
        facts = most if family == "tree" else rng.randint(max(3, most - 3), most)
    if not (MIN_NODES <= nodes <= MAX_NODES and 3 <= facts <= min(room, MAX_FACTS)):
        raise InputError(
            f"a {family} network cannot have {nodes} nodes and {facts} facts: the limits are {MIN_NODES} to "
            f"{MAX_NODES} nodes, and 3 to {MAX_FACTS} facts with {1 + fewest_hidden} more node to spare"
        )
    return nodes, facts


def _hardness(problem: Problem) -> float:
    """Over all legal sets, or on the extreme ones that runs ask about most, whichever is easier."""
    legal = problem.legal
    exact = problem.posteriors[legal]
    typical = legal if len(legal) <= 2048 else np.random.default_rng(0).choice(legal, 2048)
    return min(
        float(np.abs(multiplied_odds(problem, masks) - problem.posteriors[masks]).mean())
        for masks in (typical, legal[[exact.argmin(), exact.argmax()]])
    )
