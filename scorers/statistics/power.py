"""How much data an effect needs, going by the noise in a pilot."""

import math
from bisect import bisect_left
from typing import NamedTuple

from scipy.special import ndtri, stdtrit

from voirdire.scorers.statistics.estimates import MIN_CLUSTERS, Estimate
from voirdire.scorers.statistics.intervals import Noise, unseen_share

_Z = float(ndtri(0.975))
_SIZES = range(MIN_CLUSTERS, 10**9)


class Needed(NamedTuple):
    """The size of a whole run, with as many items to a cluster as the pilot has.

    Attributes:
        items: In the unit of the pilot's `n`.
        fewest_items: The lower end of a likely range, since the pilot's own noise is an estimate.
        most_items: Its upper end.
    """

    clusters: int
    items: int
    fewest_items: int
    most_items: int


def items_needed(
    pilot: Estimate, effect: float | None = None, *, power: float = 0.8, alpha: float = 0.05
) -> Needed | None:
    """The size at which a true difference of `effect` is found with probability `power`.

    None if the pilot has no interval or never varies, or if no run could show so small an effect.

    Args:
        pilot: A difference, or a measure that is to be told from a fixed value.
        effect: By default, the pilot's own value.
        power: The chance that the interval leaves out zero.
        alpha: The two-sided error rate.
    """
    effect = pilot.value if effect is None else effect
    noise = _noise_of(pilot)
    if not noise.error > 0 or not abs(effect) > 0:
        return None
    towards_zero = noise.room[0 if effect > 0 else 1]

    def shortfall(clusters: float, error: float) -> float:
        growth = clusters / pilot.clusters
        error /= math.sqrt(growth)
        slips = towards_zero * float(unseen_share(alpha, noise.trials * growth))
        margin = math.hypot(stdtrit(clusters - 1, 1 - alpha / 2) * error, slips)
        return float(margin + stdtrit(clusters - 1, power) * error - abs(effect))

    def clusters_for(error: float) -> int:
        return _SIZES.start + bisect_left(_SIZES, True, key=lambda clusters: shortfall(clusters, error) <= 0)

    reach = math.exp(_Z * noise.doubt / 2)
    sizes = [clusters_for(noise.error * factor) for factor in (1, 1 / reach, reach)]
    if sizes[0] not in _SIZES:
        return None
    return Needed(sizes[0], *(math.ceil(size * pilot.n / pilot.clusters) for size in sizes))


def _noise_of(pilot: Estimate) -> Noise:
    """An interval of another construction, such as Clopper–Pearson's, is taken to be a normal one."""
    noise = pilot.inference.noise
    if math.isnan(noise.error) and pilot.clusters:
        return Noise((pilot.high - pilot.low) / (2 * _Z), math.sqrt(2 / pilot.clusters))
    return noise
