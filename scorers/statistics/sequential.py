"""Planned looks at a growing sample: when to stop, and intervals that hold whenever that was.

The intervals are Jennison and Turnbull's repeated confidence intervals, on O'Brien and Fleming's boundary.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations, pairwise, permutations
from statistics import NormalDist
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from voirdire.scorers.statistics.censored import Censored
from voirdire.scorers.statistics.estimates import MIN_CLUSTERS, Estimate
from voirdire.scorers.statistics.intervals import HALF_SAMPLES, Inference

ALPHA = 0.05
LOOKS = 4
# A choice is futile once the chance that its leader will be shown best is under this.
FUTILE_CHANCE = 0.1
_NORMAL = NormalDist()
_Z = _NORMAL.inv_cdf(1 - ALPHA / 2)
_GRID = 200

Name = TypeVar("Name")


def planned_looks(clusters: int) -> tuple[int, ...]:
    """How many clusters each look has seen. None comes before there can be an interval."""
    sizes = {math.ceil(clusters * look / LOOKS) for look in range(1, LOOKS + 1)}
    return tuple(sorted(size for size in sizes if size >= min(MIN_CLUSTERS, clusters)))


@dataclass(frozen=True)
class Look:
    """One of a plan's looks.

    Attributes:
        plan: How many clusters each look has seen.
        number: From 1.
    """

    plan: tuple[int, ...]
    number: int

    @property
    def clusters(self) -> int:
        return self.plan[self.number - 1]

    @property
    def added(self) -> slice:
        """The clusters that no earlier look has seen."""
        return slice((0, *self.plan)[self.number - 1], self.clusters)

    @property
    def last(self) -> bool:
        return self.number == len(self.plan)

    @property
    def fraction(self) -> float:
        return self.clusters / self.plan[-1]

    @property
    def widening(self) -> float:
        """How much longer an interval's margins are than if this had been the only look."""
        # Imported here to keep SciPy out of a run's start-up.
        from scipy.special import stdtrit

        tail = _NORMAL.cdf(-final_boundary(self.plan) / math.sqrt(self.fraction))
        # Few clusters give heavy tails, which matter more the stricter the boundary is.
        freedom = max(self.clusters - 1, 1)
        return float(stdtrit(freedom, tail) / stdtrit(freedom, ALPHA / 2))

    def allowed_for(self, estimate: Estimate) -> Estimate:
        """The estimate with an interval and a p-value that hold over all the looks."""
        extremes = tuple(map(self.allowed_for, estimate.extremes))
        if isinstance(estimate, Censored):  # Its ends are bounds, which have no margin to lengthen.
            return replace(estimate, ends=(), extremes=extremes)
        return replace(estimate, infer=lambda: _widened(estimate, self.widening), extremes=extremes)


@cache
def final_boundary(plan: tuple[int, ...]) -> float:
    """The z that the last look must pass, so that a null effect crosses the boundary with chance `ALPHA`.

    O'Brien and Fleming's boundary is a constant one for Brownian motion, seen at the looks' times.
    """
    from scipy.special import ndtr

    steps = [math.sqrt((late - early) / plan[-1]) for early, late in pairwise((0, *plan))]

    def is_strict_enough(boundary: float) -> bool:
        edges = np.linspace(-boundary, boundary, _GRID + 1)
        places, mass = np.zeros(1), np.ones(1)
        for step in steps:
            mass = mass @ np.diff(ndtr((edges - places[:, None]) / step))
            places = (edges[1:] + edges[:-1]) / 2
        return bool(1 - mass.sum() <= ALPHA)

    boundaries = np.arange(_Z, 3, 1e-4).tolist()
    return float(boundaries[bisect_left(boundaries, True, key=is_strict_enough)])


def _widened(estimate: Estimate, factor: float) -> Inference:
    value, ordinary = estimate.value, estimate.inference
    least, most = ordinary.bounds
    low = max(value - factor * (value - ordinary.low), least)
    high = min(value + factor * (ordinary.high - value), most)
    widened = ordinary._replace(low=low, high=high)
    if math.isnan(ordinary.p_above):
        return widened
    z, floor = _z_score(estimate) / factor, 1 / (HALF_SAMPLES + 1)
    return widened._replace(p_above=max(_NORMAL.cdf(-z), floor), p_below=max(_NORMAL.cdf(z), floor))


def _z_score(estimate: Estimate) -> float:
    """Going by the margin on the side of zero, so that it passes 1.96 as the interval leaves zero out."""
    margin = estimate.value - estimate.low if estimate.value > 0 else estimate.high - estimate.value
    return _Z * estimate.value / margin if margin > 0 else math.nan


class Decision(NamedTuple, Generic[Name]):
    """What a look decides.

    Attributes:
        beaten: Each contender that is dropped, with the one that clearly beat it.
        left: The others.
        futile: Whether several are left, of which none is likely to be shown best.
    """

    beaten: Mapping[Name, Name]
    left: Sequence[Name]
    futile: bool

    @property
    def ends(self) -> bool:
        return self.futile or len(self.left) == 1


def decide(look: Look, left: Sequence[Name], lead_of: Callable[[Name, Name], Estimate]) -> Decision[Name]:
    """Drop each contender that another clearly beats, and say whether going on is futile.

    The error rate is shared among the pairs that are still left, as in Holm's method, so the chance of ever
    dropping a contender that is as good as any stays within it.

    Args:
        look: The look that has just been reached.
        left: The contenders that took part in it.
        lead_of: How much better the first is than the second, with its ordinary interval.
    """
    leads = {}
    for first, second in combinations(left, 2):
        leads[first, second] = lead_of(first, second)
        leads[second, first] = leads[first, second].negated()
    beaten: dict[Name, Name] = {}
    while len(left) > 1:
        boundary = _NORMAL.inv_cdf(1 - ALPHA / 2 / math.comb(len(left), 2)) * look.widening
        losers = {
            loser: winner for winner, loser in permutations(left, 2) if _clear(leads[winner, loser], boundary)
        }
        # Pairs may rest on different items, so each of three could beat the next.
        if len(losers) in (0, len(left)):
            break
        beaten |= losers
        left = [name for name in left if name not in losers]
    if len(left) == 1 or look.last:
        return Decision(beaten, left, futile=False)
    hopeless = (any(_hopeless(leads[name, rival], look) for rival in left if rival != name) for name in left)
    return Decision(beaten, left, all(hopeless))


def _clear(lead: Estimate, boundary: float) -> bool:
    """Whether it passes the boundary however the unread replies had gone."""
    return all(_z_score(case) > boundary for case in (lead, *lead.extremes))


def _hopeless(lead: Estimate, look: Look) -> bool:
    """By the predictive power under a flat prior. A lead with no interval is never hopeless."""
    behind = final_boundary(look.plan) * math.sqrt(look.fraction) - _z_score(lead)
    return _NORMAL.cdf(-behind / math.sqrt(1 - look.fraction)) < FUTILE_CHANCE
