"""Where error, as it rises with the level, is halfway between perfect and knowing nothing.

Every curve of a family of rising logistic ones is weighed by its quasi-likelihood. The weights depend on the
levels that were run only through their data, so stopping a climb on those data does not change them.
docs/difficulty.md has the method, and docs/calibration.md its measured coverage.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from voirdire.scorers.statistics.censored import Censored, Span
from voirdire.scorers.statistics.estimates import Floats, cluster_numbers

# Errors are scaled so that knowing nothing is 0.5, as it is for a share of wrong verdicts.
_IGNORANT, _HALFWAY = 0.5, 0.25
# A curve rises from a floor to a plateau, over a width in levels. Each has its prior weight. Slips raise the
# floor, a family that stays easy lowers the plateau, and confident guesses at a posterior raise it.
_FLOORS = {0.002: 3, 0.02: 3, 0.05: 2, 0.1: 1, 0.15: 0.5, 0.2: 0.5}
_PLATEAUS = {0.3: 0.5, 0.4: 1, 0.5: 6, 0.62: 1, 0.75: 1, 0.9: 1}
_WIDTHS = dict.fromkeys((0.08, 0.17, 0.3, 0.5, 0.75, 1.1, 1.6, 2.5), 1)
_STEP = 0.05
_BEYOND = 2
# Each level's variance is shrunk towards the largest possible, as if this many more clusters had shown it.
_DOUBTING_CLUSTERS = 2.5
# A little wider than 95%, since the dispersions are themselves estimated.
_QUANTILES = (0.02, 0.5, 0.98)


class _Family(NamedTuple):
    """For each crossing and shape, the terms of the log likelihood at each level."""

    crossings: Floats
    log_odds: Floats
    log_rest: Floats
    log_prior: Floats


@dataclass(frozen=True)
class Crossing:
    """How much weight each place has as the one where a curve is halfway.

    Attributes:
        least: For each place, the lowest level that it stands for. Past the levels run, that is the last.
        most: The highest.
    """

    least: Floats
    most: Floats
    weights: Floats
    n: int
    clusters: int

    def estimate(self) -> Censored:
        """The median, with a 95% interval."""
        lows, highs = (_quantiles(ends, self.weights) for ends in (self.least, self.most))
        low, value, high = map(Span, lows, highs)
        return Censored.of(low, value, high, self.n, self.clusters)

    def minus(self, other: "Crossing") -> Censored:
        """The difference. Shared items are not paired, which can only widen its interval if they agree."""
        weights = np.outer(self.weights, other.weights)
        lows = _quantiles(np.subtract.outer(self.least, other.most), weights)
        highs = _quantiles(np.subtract.outer(self.most, other.least), weights)
        own, theirs = self.estimate().lies, other.estimate().lies
        value = Span(round(own.least - theirs.most, 9), round(own.most - theirs.least, 9))
        # An end that censoring leaves in doubt is taken at its widest.
        low = Span(lows[0], lows[0] if math.isfinite(highs[0] + lows[0]) else highs[0])
        high = Span(highs[2] if math.isfinite(highs[2] + lows[2]) else lows[2], highs[2])
        return Censored.of(low, value, high, min(self.n, other.n), min(self.clusters, other.clusters))


def crossing(levels: ArrayLike, errors: ArrayLike, ignorant: ArrayLike, clusters: ArrayLike) -> Crossing:
    """Fit the curve. Each cluster lies at one level, and is one draw.

    Args:
        levels: Each observation's level.
        errors: Its error.
        ignorant: The error that knowing nothing would give on it.
        clusters: Its cluster.
    """
    numbers, count = cluster_numbers(clusters)
    sizes = np.bincount(numbers)
    level, error, worth = (
        np.bincount(numbers, np.asarray(column, float)) / sizes for column in (levels, errors, ignorant)
    )
    scale = max(float(worth.mean()), 1e-9)
    error, worth = error * _IGNORANT / scale, np.maximum(worth / scale, 1e-9)
    run, places = np.unique(level, return_inverse=True)
    totals, trials, members = (np.bincount(places, column) for column in (error, worth, None))
    means = totals / trials
    squares = np.bincount(places, (error - worth * means[places]) ** 2)
    rates = np.clip(means, 1e-9, max(_PLATEAUS))
    doubt = _DOUBTING_CLUSTERS * _HALFWAY * (1 - _HALFWAY)
    dispersions = (squares + doubt) / (trials * (1 - 1 / members) * rates * (1 - rates) + doubt)
    evidence = trials / dispersions

    family = _family(tuple(run))
    fits = family.log_odds @ (evidence * rates) + family.log_rest @ evidence
    # Where no curve fits, as when error falls again, the data count for less.
    deviance = 2 * (evidence @ (rates * np.log(rates) + (1 - rates) * np.log1p(-rates)) - fits.max())
    weights = np.exp((fits - fits.max()) / max(1, deviance / len(run)) + family.log_prior).sum(axis=1)
    least = np.where(family.crossings < run[0], -math.inf, np.minimum(family.crossings, run[-1]))
    most = np.where(family.crossings > run[-1], math.inf, np.maximum(family.crossings, run[0]))
    return Crossing(least, most, weights / weights.sum(), len(numbers), count)


@lru_cache(maxsize=16)
def _family(levels: tuple[float, ...]) -> _Family:
    crossings = np.arange(levels[0] - _BEYOND + _STEP / 2, levels[-1] + _BEYOND, _STEP).round(9)
    shapes = np.array(list(product(_FLOORS.items(), _PLATEAUS.items(), _WIDTHS.items())))
    floor, plateau, width = shapes[:, :, :1].swapaxes(0, 1)
    prior = shapes[:, :, 1].prod(axis=1)
    odds_at_crossing = (_HALFWAY - floor) / (plateau - _HALFWAY)
    odds = odds_at_crossing * np.exp((np.array(levels) - crossings[:, None, None]) / width)
    curves = floor + (plateau - floor) * odds / (1 + odds)
    return _Family(crossings, np.log(curves / (1 - curves)), np.log1p(-curves), np.log(prior))


def _quantiles(values: Floats, weights: Floats) -> list[float]:
    found = np.quantile(values.ravel(), _QUANTILES, weights=weights.ravel(), method="inverted_cdf")
    return [round(float(value), 9) for value in found]
