"""Which of a problem's legal reveal sets to pay for."""

import numpy as np

from voirdire.bench.networks.problems import Masks, Problem
from voirdire.bench.ordering import interleaved


def efficient_sets(problem: Problem, count: int) -> list[int]:
    """The sets nearest each exact extreme, which is where a judge's own extremes lie, then sets in between.

    Errors within a network are alike, so a few sets in many networks say more than many sets in a few.
    """
    rng = _seeded(problem)
    each_end = 1 if count < 4 else 2 if count < 8 else 3
    ranked = _ranked(problem, rng)
    ends = interleaved([ranked[:each_end].tolist(), ranked[::-1][:each_end].tolist()])
    # Errors are smallest near 0 and 1. Drawing the rest in proportion to p(1 - p) makes up for the ends.
    exact = problem.posteriors[ranked]
    drawn = ranked[np.argsort(-exact * (1 - exact) / rng.exponential(size=len(ranked)))[:count]]
    return list(dict.fromkeys([*ends, *drawn.tolist()]))[:count]


def published_sets(problem: Problem, count: int) -> list[int]:
    """The exact extremes, the empty and full sets, then the sizes in turn."""
    rng = _seeded(problem)
    ranked = _ranked(problem, rng)
    chosen = [int(ranked[0]), int(ranked[-1]), 0, int(problem.legal[-1])]
    others = rng.permutation(np.setdiff1d(problem.legal, chosen))
    sizes = np.bitwise_count(others)
    strata = [others[sizes == size][:count].tolist() for size in rng.permutation(len(problem.facts) + 1)]
    return list(dict.fromkeys([*chosen, *interleaved(strata)]))[:count]


def neighbours(problem: Problem, mask: int) -> list[int]:
    """The legal sets that differ by one fact."""
    flipped = mask ^ (1 << np.arange(len(problem.facts)))
    places = np.minimum(np.searchsorted(problem.legal, flipped), len(problem.legal) - 1)
    return [int(neighbour) for neighbour in flipped[problem.legal[places] == flipped]]


def _seeded(problem: Problem) -> np.random.Generator:
    return np.random.default_rng(int(problem.id, 16))


def _ranked(problem: Problem, rng: np.random.Generator) -> Masks:
    """From the lowest posterior to the highest. Many sets tie, as a revealed parent screens off its child."""
    shuffled = rng.permutation(problem.legal)
    return shuffled[np.argsort(problem.posteriors[shuffled].round(12), kind="stable")]
