"""Whether a named shortcut explains a judge's errors better than plain shrinkage does."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from voirdire.bench.networks.shortcuts import SHORTCUTS, from_log_odds, log_odds
from voirdire.scorers.columns import clusters_of, column
from voirdire.scorers.measures.common import Condition, Measure
from voirdire.scorers.records import Record
from voirdire.scorers.statistics.estimates import Floats, from_sums, slope_through_origin

_NO_PULL = 1e-4


def shortcut_weights(condition: Condition, records: Sequence[Record]) -> Iterator[Measure]:
    """How far the verdicts go towards each shortcut's answer, and how much squared error that explains.

    A judge's error and a shortcut's both hold the exact posterior, so any judge that shrinks towards a half
    or the prior would seem to use one. What shrinkage can explain is first taken out of both.
    """
    errors, exact, prior = (column(records, name) for name in ("error", "exact", "prior"))
    clusters = np.array(clusters_of(records))
    for name in SHORTCUTS:
        pull = column(records, name) - exact
        known = np.isfinite(pull + errors)
        if not np.any(np.abs(pull[known]) > _NO_PULL):
            continue
        shrunk, both = _shrinkages(exact[known], prior[known]), np.column_stack([pull, errors])[known]
        pull, rest = np.round(both - shrunk @ np.linalg.lstsq(shrunk, both, rcond=None)[0], 9).T
        named = {**condition, "shortcut": name}
        yield Measure(named, "shortcut_weight", slope_through_origin(pull, rest, clusters[known]))
        fit = from_sums(
            lambda _, xy, xx, yy: xy**2 / (xx * yy), [pull * rest, pull**2, rest**2], clusters[known]
        )
        yield Measure(named, "shortcut_fit", replace(fit, infer=None))


def _shrinkages(exact: Floats, prior: Floats) -> Floats:
    """Columns whose mixtures shrink or stretch the posterior, in probability or in log-odds."""
    scaled = (from_log_odds(factor * log_odds(exact)) for factor in (0.5, 2))
    return np.column_stack([np.ones(len(exact)), exact, prior, *scaled])
