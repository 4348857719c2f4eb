"""How often two sets of yes-or-no decisions agree, and how much of that is beyond chance."""

import numpy as np
from numpy.typing import ArrayLike

from voirdire.scorers.statistics.estimates import Estimate, Floats, from_sums


def decisions(verdicts: ArrayLike) -> Floats:
    """1 above a half and 0 below it. A verdict of exactly a half counts as half of each."""
    return np.asarray(np.heaviside(np.asarray(verdicts, float) - 0.5, 0.5))


def agreement(first: ArrayLike, second: ArrayLike) -> Floats:
    """For each pair of decisions, 1 if they are the same and 0 if they are opposite."""
    first, second = np.asarray(first, float), np.asarray(second, float)
    return np.asarray(first * second + (1 - first) * (1 - second))


def kappa(first: Floats, second: Floats, clusters: ArrayLike) -> Estimate:
    """Cohen's kappa of two sets of decisions, neither with a missing value."""
    agreed = agreement(first, second)

    def formula(n: Floats, agreeing: Floats, first_ones: Floats, second_ones: Floats) -> Floats:
        by_chance = (first_ones * second_ones + (n - first_ones) * (n - second_ones)) / n**2
        return (agreeing / n - by_chance) / (1 - by_chance)

    return from_sums(formula, [agreed, first, second], clusters, (-1, 1))
