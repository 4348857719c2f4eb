"""Slopes of belief on the prior that report noise cannot fake."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from voirdire.scorers.statistics.estimates import Estimate, Floats, Inference, cluster_numbers, point, slope

# People who will not claim certainty stop here, so these reports are clipped as well.
_EDGE = 0.01 + 1e-9


def entrenchment(prior: Floats, final: Floats, exact: Floats, clusters: Sequence[str]) -> Estimate:
    """The slope of (final belief − exact posterior) on the assigned prior.

    A noisy report cannot pass 0 or 1. That pulls believers down and doubters up, and would make a Bayesian's
    slope negative. So the interval also covers the slope with the clipped part put back.
    """
    ends = -exact, 1 - exact
    plain = slope(prior, final - exact, clusters, y_bounds=ends)
    clipped = _clipped_off(final, exact)
    if not clipped.any():
        return plain
    restored = slope(prior, final + clipped - exact, clusters, y_bounds=ends)

    def infer() -> Inference:
        both = np.array([plain.inference[:4], restored.inference[:4]])
        high, p_above, p_below = map(float, both[:, 1:].max(axis=0))
        return Inference(float(both[:, 0].min()), high, p_above, p_below)

    return replace(plain, infer=infer)


def _clipped_off(final: Floats, exact: Floats) -> Floats:
    """What each report at the near edge lost, judged by errors as large on the side that has room."""
    outward = np.where(exact > 0.5, 1, -1)
    room = np.minimum(exact, 1 - exact)
    error = outward * (final - exact)
    at_edge = error >= room - _EDGE
    overshoots = (-error - room)[-error >= room - _EDGE]
    if not overshoots.size:
        return np.zeros(len(final))
    return np.where(at_edge, outward * (room + overshoots.mean() - error), 0)


def first_stage_f(opening: Floats, retest: Floats, clusters: Sequence[str]) -> Estimate:
    """The cluster-robust F of the opening on its retest. Below 10, the instrument is weak."""
    both = np.isfinite(opening + retest)
    kept = np.asarray(clusters)[both]
    fit = slope(retest[both], opening[both], kept)
    if fit.clusters < 2 or math.isnan(fit.value):
        return point(math.nan, kept)
    z, x = retest[both] - retest[both].mean(), opening[both] - opening[both].mean()
    influence = np.bincount(cluster_numbers(kept)[0], z * (x - fit.value * z)) / (z @ z)
    variance = float(influence @ influence) * fit.clusters / (fit.clusters - 1)
    return point(fit.value**2 / variance if variance > 1e-20 else math.inf, kept)
