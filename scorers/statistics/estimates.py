"""Estimates with 95% intervals that treat each cluster (network, program, ladder, claim) as one draw."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voirdire.scorers.statistics.intervals import (
    NO_INFERENCE,
    UNBOUNDED,
    Bounds,
    inference,
    sampling_margins,
    with_slips,
)
from voirdire.scorers.statistics.intervals import Floats as Floats
from voirdire.scorers.statistics.intervals import Inference as Inference

MIN_CLUSTERS = 10
_TAIL = 0.025


@dataclass(frozen=True)
class Estimate:
    """A value from `n` observations. It is NaN where undefined; so is its interval with too few clusters.

    Where some observations are missing, `extremes` holds the lowest and the highest estimate that they
    could have given. It is empty if none is missing, or if they have no bounds. `complete` vouches that
    none is.
    """

    value: float
    n: int
    clusters: int
    infer: Callable[[], Inference] | None = field(default=None, repr=False, compare=False)
    extremes: tuple["Estimate", ...] = field(default=(), repr=False, compare=False)
    complete: bool = field(default=False, repr=False, compare=False)

    @cached_property
    def inference(self) -> Inference:
        """Computed on first use, because Inspect's running metrics need only the value."""
        usable = self.clusters >= MIN_CLUSTERS and math.isfinite(self.value)
        return self.infer() if self.infer and usable else NO_INFERENCE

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

    def negated(self) -> "Estimate":
        """The estimate of minus this quantity, such as a difference taken the other way."""

        def infer() -> Inference:
            low, high, p_above, p_below, (least, most), noise = self.inference
            mirrored = noise._replace(room=(noise.room[1], noise.room[0]))
            return Inference(0 - high, 0 - low, p_below, p_above, (-most, -least), mirrored)

        extremes = tuple(extreme.negated() for extreme in reversed(self.extremes))
        return replace(self, value=0 - self.value, infer=infer, extremes=extremes)

    def between(self, *cases: "Estimate") -> "Estimate":
        """The same, with the lowest and highest of these as its extremes. With none, it is complete."""
        if not cases:
            return replace(self, complete=True)
        ordered = sorted(cases, key=lambda case: case.value)
        return replace(self, extremes=(ordered[0], ordered[-1]), complete=False)


def cluster_numbers(clusters: ArrayLike) -> tuple[NDArray[np.intp], int]:
    """Each observation's cluster as a number from 0, and how many clusters there are."""
    names, numbers = np.unique(np.asarray(clusters), return_inverse=True)
    return numbers, len(names)


def from_sums(
    formula: Callable[..., Any],
    columns: Sequence[ArrayLike],
    clusters: ArrayLike,
    bounds: Bounds = UNBOUNDED,
    *,
    room: Bounds | None = None,
    trials: int | None = None,
) -> Estimate:
    """Estimate `formula(n, *sums of the columns)`, leaving out observations with a NaN in any column.

    Args:
        formula: Plain arithmetic, which does not change when every sum is doubled. Its gradient is taken
            by a complex step.
        columns: One value an observation in each.
        clusters: Each observation's cluster.
        bounds: The values that the result can take. Without them or `room`, no unseen slip is allowed for.
        room: How far the result would fall, and rise, if every observation slipped. By default, to `bounds`.
        trials: How many chances to slip the sample had. By default, one an observation.
    """
    terms = np.column_stack([np.ones(len(np.asarray(clusters))), *(np.asarray(c, float) for c in columns)])
    complete = np.isfinite(terms).all(axis=1)
    n = int(complete.sum())
    if not n:
        return Estimate(math.nan, 0, 0)
    numbers, count = cluster_numbers(np.asarray(clusters)[complete])
    totals = np.column_stack([np.bincount(numbers, column, count) for column in terms[complete].T])
    sums = totals.sum(axis=0)
    with np.errstate(all="ignore"):
        value = float(formula(*sums))

    def infer() -> Inference:
        step = 1e-30
        with np.errstate(all="ignore"):
            gradient = np.imag(formula(*(sums + 1j * step * np.eye(len(sums))).T)) / step
        margins = sampling_margins(lambda kept: formula(*(kept @ totals).T), value, count, totals @ gradient)
        slipped = with_slips(margins, room or (value - bounds[0], bounds[1] - value), min(trials or n, n))
        return inference(value, slipped, bounds)

    return Estimate(value if math.isfinite(value) else math.nan, n, count, infer)


def mean(
    values: ArrayLike,
    clusters: ArrayLike,
    bounds: Bounds = UNBOUNDED,
    *,
    room: Bounds | None = None,
    trials: int | None = None,
) -> Estimate:
    """The mean, with the arguments of `from_sums`. Give `bounds` wherever the values have them."""
    values = np.asarray(values, float)

    def of(column: Floats) -> Estimate:
        return from_sums(lambda n, total: total / n, [column], clusters, bounds, room=room, trials=trials)

    if np.isnan(values).any() and np.isfinite(bounds).all():
        return of(values).between(*(of(np.nan_to_num(values, nan=end)) for end in bounds))
    return of(values)


def root_mean_square(values: ArrayLike, clusters: ArrayLike, largest: float = math.inf) -> Estimate:
    """Of values whose size is at most `largest`."""

    def root(square: Estimate) -> Estimate:
        def infer() -> Inference:
            return Inference(math.sqrt(square.low), math.sqrt(square.high), bounds=(0, largest))

        return Estimate(
            square.value**0.5, square.n, square.clusters, infer, tuple(map(root, square.extremes))
        )

    return root(mean(np.square(values), clusters, (0, largest**2)))


def slope(
    x: ArrayLike,
    y: ArrayLike,
    clusters: ArrayLike,
    instrument: ArrayLike | None = None,
    *,
    y_bounds: tuple[ArrayLike, ArrayLike] | None = None,
) -> Estimate:
    """The least-squares slope of y on x with an intercept, or the instrumented slope.

    `y_bounds` are the least and the most that each y could be, for unseen slips and for missing values.
    """
    x, y = np.asarray(x, float), np.asarray(y, float)
    z = x if instrument is None else np.asarray(instrument, float)
    complete = np.isfinite(x + y + z)
    if not complete.any() or min(np.ptp(x[complete]), np.ptp(z[complete])) < 1e-12:
        return Estimate(math.nan, int(complete.sum()), cluster_numbers(np.asarray(clusters)[complete])[1])

    def fit(y: Floats, room: Bounds | None) -> Estimate:
        return from_sums(
            lambda n, sx, sy, sz, szx, szy: (n * szy - sz * sy) / (n * szx - sz * sx),
            [x, y, z, z * x, z * y],
            clusters,
            room=room,
        )

    return _linear_in(y, y_bounds, fit, x, z - z[np.isfinite(x + z)].mean())


def slope_through_origin(
    x: ArrayLike, y: ArrayLike, clusters: ArrayLike, *, y_bounds: tuple[ArrayLike, ArrayLike] | None = None
) -> Estimate:
    """The least-squares slope with no intercept. `y_bounds` are as in `slope`."""
    x, y = np.asarray(x, float), np.asarray(y, float)

    def fit(y: Floats, room: Bounds | None) -> Estimate:
        return from_sums(lambda _, sxx, sxy: sxy / sxx, [x * x, x * y], clusters, room=room)

    return _linear_in(y, y_bounds, fit, x, x)


def _linear_in(
    y: Floats,
    y_bounds: tuple[ArrayLike, ArrayLike] | None,
    fit: Callable[[Floats, Bounds | None], Estimate],
    x: Floats,
    leverage: Floats,
) -> Estimate:
    """Fit a slope that is `leverage @ y / (leverage @ x)`, and so is extreme where each y is at a bound."""
    scale = np.nansum(leverage * x)
    if y_bounds is None or scale == 0:
        return fit(y, None)
    weights = leverage / scale
    lowering, raising = np.where(weights > 0, *y_bounds), np.where(weights < 0, *y_bounds)
    fall, rise = float(np.nansum(weights * (y - lowering))), float(np.nansum(weights * (raising - y)))
    # Slips do not conspire with x. They land halfway to the harmful end, or reverse y, whichever does more.
    room = max(fall / 2, fall - rise), max(rise / 2, rise - fall)
    if not (np.isnan(y) & np.isfinite(weights + lowering)).any():
        return fit(y, room)
    return fit(y, room).between(*(fit(np.where(np.isnan(y), end, y), room) for end in (lowering, raising)))


def share(flags: ArrayLike, clusters: ArrayLike) -> Estimate:
    """A rate. Its interval also allows for whole clusters, too rare to have been drawn, that all fail."""
    values = np.asarray(flags, float)
    known = np.isfinite(values)
    rate = mean(values[known], np.asarray(clusters)[known], (0, 1))

    def infer() -> Inference:
        if rate.n == rate.clusters and np.isin(values[known], (0, 1)).all():
            return _clopper_pearson(round(rate.value * rate.n), rate.n)
        perfect = _TAIL ** (1 / rate.clusters)
        return rate.inference._replace(low=min(rate.low, perfect), high=max(rate.high, 1 - perfect))

    estimate = replace(rate, infer=infer)
    if known.all():
        return estimate
    return estimate.between(*(share(np.nan_to_num(values, nan=end), clusters) for end in (0, 1)))


def _clopper_pearson(hits: int, trials: int) -> Inference:
    # Imported here to keep SciPy out of an eval's start-up.
    from scipy.special import betaincinv

    return Inference(
        float(betaincinv(hits, trials - hits + 1, _TAIL)) if hits else 0.0,
        float(betaincinv(hits + 1, trials - hits, 1 - _TAIL)) if hits < trials else 1.0,
        bounds=(0, 1),
    )


def resampled(statistic: Callable[[Floats], float], n: int, clusters: int) -> Estimate:
    """A rate that is a function of the clusters' weights, but no smooth one."""
    value = statistic(np.ones(clusters))

    def infer() -> Inference:
        margins = sampling_margins(lambda kept: np.array(list(map(statistic, kept))), value, clusters)
        return inference(value, with_slips(margins, (value, 1 - value), clusters), (0, 1))

    return Estimate(value, n, clusters, infer)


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
