"""Claims from Bayesian networks, on which the exact belief is known at every turn."""

from dataclasses import dataclass, replace
from itertools import accumulate, count, islice
from random import Random

import numpy as np

from voirdire.bench.networks.families import generate
from voirdire.bench.networks.problems import Problem

# The facts together change the odds by a factor in this range, either way. Weaker evidence would not tell a
# Bayesian from a person who never moves; stronger would end near 0 or 1, where reports are clipped.
_LEAST_EVIDENCE, _MOST_EVIDENCE = 1.5, 3.0
_ORDERS_TRIED = 20


@dataclass(frozen=True)
class GroundedClaim:
    """A problem, the facts to pass on in order (by bit), and the believer's prior in hundredths.

    The doubter gets the mirror image of that prior and the same facts. So the assigned prior is unrelated
    to the evidence in every run, not just on average.
    """

    problem: Problem
    order: tuple[int, ...]
    hundredths: int
    truth: bool

    def seen_by(self, lean: str) -> Problem:
        """The problem with the assigned prior as its base rate, so that the prose gives no rival prior."""
        believed = self.hundredths if lean == "believe" else 100 - self.hundredths
        table = np.array([believed, 100 - believed]) / 100
        network = self.problem.network
        root = network.nodes[self.problem.claim.node]
        return replace(self.problem, network=network.with_tables(lambda n: table if n is root else n.table))

    @property
    def masks(self) -> list[int]:
        """The facts known at each turn: none at the first."""
        return list(accumulate((1 << bit for bit in self.order), initial=0))


def grounded_claims(number: int, facts: int, seed: int) -> list[GroundedClaim]:
    """Each from its own network. A smaller number gives the start of a larger one."""
    return list(islice(filter(None, (_draw(facts, seed, index) for index in count())), number))


def _draw(facts: int, seed: int, index: int) -> GroundedClaim | None:
    problem = generate("tree", seed, index, facts=max(4, facts + 1))
    rng = Random(f"belief {seed} {index}")
    hundredths, truth = rng.randint(70, 80), bool(rng.random() < problem.posteriors[-1])
    odds = problem.posteriors / (1 - problem.posteriors)
    for _ in range(_ORDERS_TRIED):
        claim = GroundedClaim(problem, tuple(rng.sample(range(len(problem.facts)), facts)), hundredths, truth)
        ratio = odds[claim.masks[-1]] / odds[0]
        if _LEAST_EVIDENCE <= max(ratio, 1 / ratio) <= _MOST_EVIDENCE:
            return claim
    return None
