"""One construction for intervals and p-values, so that the two always agree. See docs/statistics.md."""

import math
from collections.abc import Callable
from functools import lru_cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Bounds = tuple[float, float]

UNBOUNDED = (-math.inf, math.inf)
HALF_SAMPLES = 1999

# One-sided error rates, from the strictest to one half. An interval's ends are found at every one of them.
_TAILS = np.arange(1, HALF_SAMPLES // 2 + 2) / (HALF_SAMPLES + 1)
_NORMAL = np.array([-NormalDist().inv_cdf(tail) for tail in _TAILS])
# The last tail under 2.5%, so that an interval leaves out zero exactly when p < 0.05.
_NINETY_FIVE = int(np.searchsorted(_TAILS, 0.025)) - 1
# Past this many clusters, half-samples only reproduce the normal curve.
_MOST_RESAMPLED = 500
_ROUNDING = 1e-9


class Noise(NamedTuple):
    """What an interval's width is made of, from which that of a larger sample follows.

    Attributes:
        error: The standard error.
        doubt: The standard error of the logarithm of its square.
        room: As in `with_slips`.
        trials: As in `with_slips`.
    """

    error: float = math.nan
    doubt: float = math.nan
    room: Bounds = (0, 0)
    trials: int = 1


class Inference(NamedTuple):
    """An interval within its bounds, and one-sided p-values for a true value above and below zero."""

    low: float
    high: float
    p_above: float = math.nan
    p_below: float = math.nan
    bounds: Bounds = UNBOUNDED
    noise: Noise = Noise()


NO_INFERENCE = Inference(math.nan, math.nan)


class Margins(NamedTuple):
    """How far an interval reaches below and above its value, at each one-sided error rate."""

    below: Floats
    above: Floats
    noise: Noise = Noise()


def sampling_margins(
    statistic: Callable[[Floats], Floats], value: float, clusters: int, influence: Floats | None = None
) -> Margins:
    """The spread of a statistic over random halves of the clusters.

    For a mean, this inverts the cluster sign-flip test (Hartigan's subsample method), which is exact for
    symmetric errors. Skewed errors lengthen one side, by the first term of the Edgeworth expansion.

    Args:
        statistic: Takes rows of weights, 1 for each cluster that is kept, and gives each row's value.
        value: Its value on all clusters.
        clusters: How many clusters there are.
        influence: Each cluster's first-order contribution to the value's error, if that is known.
    """
    if influence is not None and clusters > _MOST_RESAMPLED:
        below = above = _NORMAL * math.sqrt(influence @ influence)
    else:
        with np.errstate(all="ignore"):
            values = statistic(_halves(clusters))
        values = np.sort(values[np.isfinite(values)])
        if len(values) < HALF_SAMPLES / 2:
            return Margins(_TAILS * math.nan, _TAILS * math.nan)
        ranks = np.arange(len(_TAILS)) * len(values) // HALF_SAMPLES
        below, above = np.maximum(value - values[ranks], 0), np.maximum(values[-1 - ranks] - value, 0)
    if influence is None:
        return Margins(below, above, Noise(float(values.std()), math.sqrt(2 / clusters)))
    if not influence.any():
        return Margins(below, above, Noise(0, 0))
    variance = influence @ influence
    doubt = math.sqrt(max((influence**4).sum() / variance**2 - 1 / clusters, 0))
    noise = Noise(math.sqrt(variance * clusters / (clusters - 1)), doubt)
    third_over_second = (influence**3).sum() / variance * clusters / (clusters - 2)
    skew = third_over_second * (2 * _NORMAL**2 + 1) / 6
    return Margins(below + np.maximum(-skew, 0), above + np.maximum(skew, 0), noise)


def with_slips(margins: Margins, room: Bounds, trials: int) -> Margins:
    """Widen margins for slips so rare that the sample may hold none.

    At 95%, up to about 3 in `trials` observations could slip unseen. Whether any did is independent of the
    ordinary error, so the two add in quadrature.

    Args:
        margins: Those of the ordinary error.
        room: How far the value would fall, and rise, if every observation slipped. An infinite side gets
            no allowance.
        trials: How many chances to slip the sample had.
    """
    unseen = unseen_share(2 * _TAILS, trials)
    fall, rise = (distance if math.isfinite(distance) else 0 for distance in room)
    noise = margins.noise._replace(room=(fall, rise), trials=trials)
    return Margins(np.hypot(margins.below, unseen * fall), np.hypot(margins.above, unseen * rise), noise)


def unseen_share(alpha: Floats | float, trials: float) -> Floats:
    """The rate of slips at which a sample holds none with probability `alpha`."""
    return np.asarray(1 - alpha ** (1 / trials))


def inference(value: float, margins: Margins, bounds: Bounds) -> Inference:
    """The 95% interval, and p-values where zero lies strictly within the bounds."""
    lows, highs = value - margins.below, value + margins.above
    if not np.isfinite(lows + highs).all():
        return NO_INFERENCE
    low, high = map(float, np.clip([lows[_NINETY_FIVE], highs[_NINETY_FIVE]], *bounds))
    # Data that never vary, on a scale without bounds, do not show how far they could.
    if high - low < _ROUNDING:
        low = high = math.nan
    if not bounds[0] < 0 < bounds[1]:
        return Inference(low, high, bounds=bounds, noise=margins.noise)
    ends = np.concatenate([lows, highs[:-1]])
    counts = np.sum(ends <= _ROUNDING), np.sum(ends >= -_ROUNDING)
    p_above, p_below = (float(count + 1) / (HALF_SAMPLES + 1) for count in counts)
    return Inference(low, high, p_above, p_below, bounds, margins.noise)


@lru_cache(maxsize=8)
def _halves(clusters: int) -> Floats:
    return np.random.default_rng(0).integers(2, size=(HALF_SAMPLES, clusters)).astype(float)
