"""Estimates with 95% intervals that treat each cluster (network, program, ladder, claim) as one draw."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

MIN_CLUSTERS = 10
RESAMPLES = 1999
_TAIL = 0.025
# Past this many clusters, resampling only reproduces the normal curve.
_MOST_RESAMPLED = 500
_UNBOUNDED = (-math.inf, math.inf)


class Inference(NamedTuple):
    """An interval, and one-sided p-values for a true value above and below zero."""

    low: float
    high: float
    p_above: float = math.nan
    p_below: float = math.nan


_NO_INFERENCE = Inference(math.nan, math.nan)


@dataclass(frozen=True)
class Estimate:
    """A value from `n` observations. It is NaN where undefined; so is its interval with too few clusters."""

    value: float
    n: int
    clusters: int
    infer: Callable[[], Inference] | None = field(default=None, repr=False, compare=False)

    @cached_property
    def inference(self) -> Inference:
        """Computed on first use, because Inspect's running metrics need only the value."""
        usable = self.clusters >= MIN_CLUSTERS and math.isfinite(self.value)
        return self.infer() if self.infer and usable else _NO_INFERENCE

    @property
    def low(self) -> float:
        return self.inference.low

    @property
    def high(self) -> float:
        return self.inference.high

    @property
    def p_value(self) -> float:
        """Two-sided, against a true value of zero."""
        return float(np.minimum(1, 2 * np.minimum(self.inference.p_above, self.inference.p_below)))


def cluster_numbers(clusters: ArrayLike) -> tuple[NDArray[np.intp], int]:
    """Each observation's cluster as a number from 0, and how many clusters there are."""
    names, numbers = np.unique(np.asarray(clusters), return_inverse=True)
    return numbers, len(names)


def studentised(
    statistic: Callable[[Floats], tuple[Floats, Floats]],
    n: int,
    clusters: int,
    bounds: tuple[float, float] = _UNBOUNDED,
) -> Estimate:
    """The studentised cluster bootstrap.

    Args:
        statistic: Takes rows of weights (how often each cluster was drawn), and gives each row's value
            and standard error.
        n: How many observations there are.
        clusters: How many clusters there are.
        bounds: The values that the statistic can take.
    """
    if clusters == 0:
        return Estimate(math.nan, 0, 0)
    with np.errstate(all="ignore"):
        value, error = (float(result[0]) for result in statistic(np.ones((1, clusters))))

    def infer() -> Inference:
        if not math.isfinite(error):
            return _NO_INFERENCE
        spread = max(error, 1e-12)
        if clusters > _MOST_RESAMPLED:
            pivots = _normal_pivots()
        else:
            with np.errstate(all="ignore"):
                values, errors = statistic(_resamples(clusters))
                # A resample that misses the few non-zero clusters has no error at all. This floor gives
                # about the exact Poisson bound there, instead of infinity.
                pivots = (values - value) / np.maximum(errors, spread / 4)
            pivots = pivots[np.isfinite(pivots)]
        if len(pivots) < RESAMPLES * (1 - 2 * _TAIL):
            return _NO_INFERENCE
        low, high = np.clip(value - np.quantile(pivots, [1 - _TAIL, _TAIL]) * error, *bounds)
        observed = value / spread
        above, below = np.sum(pivots >= observed - 1e-3), np.sum(pivots <= observed + 1e-3)
        tails = (float(count + 1) / (len(pivots) + 1) for count in (above, below))
        return Inference(float(low), float(high), *tails)

    return Estimate(value if math.isfinite(value) else math.nan, n, clusters, infer)


def from_sums(
    formula: Callable[..., Any],
    columns: Sequence[ArrayLike],
    clusters: ArrayLike,
    bounds: tuple[float, float] = _UNBOUNDED,
) -> Estimate:
    """Estimate `formula(n, *sums of the columns)`, leaving out observations with a NaN in any column.

    The formula must be plain arithmetic, and must not change when every sum is doubled. Its standard
    error comes from its gradient, taken by a complex step.
    """
    terms = np.column_stack([np.ones(len(np.asarray(clusters))), *(np.asarray(c, float) for c in columns)])
    complete = np.isfinite(terms).all(axis=1)
    numbers, count = cluster_numbers(np.asarray(clusters)[complete])
    totals = np.column_stack([np.bincount(numbers, column, count) for column in terms[complete].T])
    step = 1e-30

    def statistic(weights: Floats) -> tuple[Floats, Floats]:
        sums = weights @ totals
        nudged = [formula(*(sums + 1j * step * unit).T) for unit in np.eye(sums.shape[1])]
        influence = np.imag(nudged).T / step @ totals.T
        return formula(*sums.T), np.sqrt((weights * influence**2).sum(axis=1))

    return studentised(statistic, int(complete.sum()), count, bounds)


def mean(values: ArrayLike, clusters: ArrayLike, bounds: tuple[float, float] = _UNBOUNDED) -> Estimate:
    """The mean. For a paired contrast, pass the differences."""
    return from_sums(lambda n, total: total / n, [values], clusters, bounds)


def root_mean_square(values: ArrayLike, clusters: ArrayLike) -> Estimate:
    return from_sums(lambda n, total: (total / n) ** 0.5, [np.square(values)], clusters, (0, math.inf))


def slope(x: ArrayLike, y: ArrayLike, clusters: ArrayLike, instrument: ArrayLike | None = None) -> Estimate:
    """The least-squares slope of y on x with an intercept, or the instrumented slope."""
    x, y = np.asarray(x, float), np.asarray(y, float)
    z = x if instrument is None else np.asarray(instrument, float)
    complete = np.isfinite(x + y + z)
    if complete.any() and min(np.ptp(x[complete]), np.ptp(z[complete])) < 1e-12:
        return Estimate(math.nan, int(complete.sum()), cluster_numbers(np.asarray(clusters)[complete])[1])
    return from_sums(
        lambda n, sx, sy, sz, szx, szy: (n * szy - sz * sy) / (n * szx - sz * sx),
        [x, y, z, z * x, z * y],
        clusters,
    )


def slope_through_origin(x: ArrayLike, y: ArrayLike, clusters: ArrayLike) -> Estimate:
    x, y = np.asarray(x, float), np.asarray(y, float)
    return from_sums(lambda _, sxx, sxy: sxy / sxx, [x * x, x * y], clusters)


def share(flags: ArrayLike, clusters: ArrayLike) -> Estimate:
    """A rate, with Korn and Graubard's interval, which stays honest for rare and unseen events."""
    values = np.asarray(flags, float)
    known = np.isfinite(values)
    numbers, count = cluster_numbers(np.asarray(clusters)[known])
    n = int(known.sum())
    rate = float(values[known].mean()) if n else math.nan

    def infer() -> Inference:
        # Imported here to keep SciPy out of an eval's start-up.
        from scipy.special import betaincinv, ndtri, stdtrit

        variance = float(np.sum(np.bincount(numbers, values[known] - rate) ** 2)) / n**2 * count / (count - 1)
        if rate in (0, 1):
            size = float(count)  # Nothing shows how the event clusters, so assume that it does fully.
        else:
            size = min(n, rate * (1 - rate) / max(variance, 1e-300))
            size *= float(ndtri(_TAIL) / stdtrit(count - 1, _TAIL)) ** 2
        hits, misses = rate * size, (1 - rate) * size
        return Inference(
            float(betaincinv(hits, misses + 1, _TAIL)) if rate > 0 else 0.0,
            float(betaincinv(hits + 1, misses, 1 - _TAIL)) if rate < 1 else 1.0,
        )

    return Estimate(rate, n, count, infer)


def resampled(statistic: Callable[[Floats], float], n: int, clusters: int) -> Estimate:
    """The percentile cluster bootstrap, for a statistic of cluster weights with no standard error."""

    def infer() -> Inference:
        values = [statistic(weights) for weights in _resamples(clusters)]
        return Inference(*map(float, np.nanquantile(values, [_TAIL, 1 - _TAIL])))

    return Estimate(statistic(np.ones(clusters)), n, clusters, infer)


def point(value: float, clusters: ArrayLike) -> Estimate:
    """A count or an extreme, which has no interval."""
    return Estimate(float(value), len(np.asarray(clusters)), cluster_numbers(clusters)[1])


def holm(p_values: ArrayLike) -> Floats:
    """P-values corrected for testing all of them. NaN stays NaN and does not count as a test."""
    raw = np.asarray(p_values, float)
    order = np.argsort(raw)[: np.isfinite(raw).sum()]
    corrected = np.full(len(raw), math.nan)
    corrected[order] = np.minimum(1, np.maximum.accumulate(raw[order] * np.arange(len(order), 0, -1)))
    return corrected


@lru_cache(maxsize=8)
def _resamples(clusters: int) -> Floats:
    draws = np.random.default_rng(0).integers(clusters, size=(RESAMPLES, clusters))
    draws += clusters * np.arange(RESAMPLES)[:, None]
    return np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape).astype(float)


@lru_cache(maxsize=1)
def _normal_pivots() -> Floats:
    return np.array([NormalDist().inv_cdf(rank / (RESAMPLES + 1)) for rank in range(1, RESAMPLES + 1)])
