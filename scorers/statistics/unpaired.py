"""Differences between two arms that hold different items. A cluster may have items in both."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from voirdire.scorers.statistics.estimates import MIN_CLUSTERS, Estimate, Floats, from_sums

Sample = tuple[ArrayLike, ArrayLike]
"""Values, and the cluster of each."""


def mean_difference(first: Sample, second: Sample) -> Estimate:
    """The first arm's mean minus the second's, for values from 0 to 1."""
    return _signed_means([first, second], [1, -1])


def auroc_difference(first: Sequence[Sample], second: Sequence[Sample]) -> Estimate:
    """The first arm's AUROC minus the second's, from each arm's placements for either label.

    By DeLong's decomposition, either label's mean placement is the AUROC, and each adds its own error.
    """
    value = float(np.mean(np.asarray(first[0][0])) - np.mean(np.asarray(second[0][0])))
    return _signed_means([*first, *second], [1, 1, -1, -1], offset=-value)


def unclustered_p(first: Floats, second: Floats) -> float:
    """The textbook two-sided z-test of two rates, which takes every row as independent."""
    from scipy.special import ndtr

    pooled = np.concatenate([first, second]).mean()
    error = np.sqrt(pooled * (1 - pooled) * (1 / len(first) + 1 / len(second)))
    return float(2 * ndtr(-abs(first.mean() - second.mean()) / error)) if error else 1.0


def _signed_means(samples: Sequence[Sample], signs: Sequence[int], offset: float = 0) -> Estimate:
    values, clusters = (np.concatenate([np.asarray(sample[part]) for sample in samples]) for part in (0, 1))
    source = np.repeat(np.arange(len(samples)), [len(np.asarray(sample[0])) for sample in samples])
    members = [source == index for index in range(len(samples))]

    def formula(_: Floats, *sums: Floats) -> Floats:
        counts, totals = sums[: len(samples)], sums[len(samples) :]
        means = [sign * total / count for sign, total, count in zip(signs, totals, counts, strict=True)]
        return np.asarray(sum(means) + offset)

    columns = [*members, *(values * member for member in members)]
    # Unseen slips could pull one sample's mean to either end. They weigh less in a larger sample.
    trials = min(int(member.sum()) for member in members)
    moves = [
        sign * (end - float(values[member].mean())) * trials / int(member.sum())
        for sign, member in zip(signs, members, strict=True)
        for end in (0, 1)
    ]
    estimate = from_sums(formula, columns, clusters, (-1, 1), room=(-min(moves), max(moves)), trials=trials)
    fewest = min(len(np.unique(clusters[member])) for member in members)
    if fewest < MIN_CLUSTERS:
        # A large arm cannot lend its clusters to a small one.
        return replace(estimate, clusters=fewest)
    return estimate
