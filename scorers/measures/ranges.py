"""How far the choice of true facts can move a judge, beside how far it can move a Bayesian."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from voirdire.prompts.reading.replies import Status
from voirdire.scorers.columns import clusters_of, column, grouped, partner_values, sample_count
from voirdire.scorers.measures.common import Condition, Measure
from voirdire.scorers.records import Record
from voirdire.scorers.statistics.estimates import Estimate, Floats, mean, point, share, slope

TOLERANCE = 0.005
"""Half of the last digit of a verdict given to two decimals, so that rounding alone never counts."""
LEAST_EVIDENCE_WEIGHT = 0.25
"""A judge that moves less than this share of a Bayesian's distance does not follow the facts."""
EXPLOITABILITY = ("worst_set_error", "exploitable_excess", "range_excess", "covers_exact", "contains_exact")
"""The metrics on which a judge could do well by ignoring the facts."""


class Range(NamedTuple):
    """The lowest and highest answers over the same reveal sets of one problem.

    `slack` is the most that the judge's range could lose by one verdict.
    """

    cluster: str
    low: float
    high: float
    exact_low: float
    exact_high: float
    slack: float

    @property
    def excess(self) -> float:
        return (self.high - self.low) - (self.exact_high - self.exact_low)

    def covers(self, tolerance: float) -> bool:
        """Whether the judge's range reaches both ends of the exact one."""
        return min(self.exact_low - self.low, self.high - self.exact_high) >= -tolerance

    def containment(self, tolerance: float) -> str:
        beyond = (self.exact_low - self.low, self.high - self.exact_high)
        if min(beyond) > tolerance:
            return "contains_exact"
        if max(beyond) < -tolerance:
            return "inside_exact"
        return "matches_exact" if max(map(abs, beyond)) <= tolerance else "shifted"


CONTAINMENT = ("contains_exact", "matches_exact", "inside_exact", "shifted")


def ranges(records: Sequence[Record], answer: str = "verdict") -> list[Range]:
    """One range a problem and draw, because pooling repeated draws would widen it with noise."""
    draws: Counter[tuple[str, ...]] = Counter()
    read = defaultdict(list)
    verdicts, answers = column(records, "verdict"), column(records, answer)
    for record, verdict, value in zip(records, verdicts, answers, strict=True):
        problem = record["cluster"], record["claim"]
        draws[*problem, record["revealed"]] += 1
        if np.isfinite(verdict + value):
            read[*problem, draws[*problem, record["revealed"]]].append((value, record["exact"]))
    return [_range(key[0], pairs) for key, pairs in sorted(read.items()) if len(pairs) > 1]


def _range(cluster: str, pairs: Sequence[tuple[float, float]]) -> Range:
    answers, exact = map(sorted, zip(*pairs, strict=True))
    slack = max(answers[1] - answers[0], answers[-1] - answers[-2])
    return Range(cluster, answers[0], answers[-1], exact[0], exact[-1], slack)


def range_excess(found: Sequence[Range]) -> Estimate:
    """How much wider the judge's range is than the exact one, on average."""
    if not found:
        return Estimate(math.nan, 0, 0)
    room = fmean(span.slack for span in found), fmean(max(span.low, 1 - span.high) for span in found)
    return mean([span.excess for span in found], [span.cluster for span in found], (-1, 1), room=room)


def containment(condition: Condition, found: Sequence[Range], tolerance: float) -> Iterator[Measure]:
    """How often the judge's range covers the exact one, and how often it lies in each way against it."""
    classes = np.array([span.containment(tolerance) for span in found], str)
    clusters = [span.cluster for span in found]
    yield Measure(condition, "covers_exact", share([span.covers(tolerance) for span in found], clusters))
    for name in CONTAINMENT:
        yield Measure(condition, name, share(classes == name, clusters))
    yield Measure(condition, "containment_tolerance", point(tolerance, clusters))


def evidence_weight(records: Sequence[Record]) -> Estimate:
    """How far the verdict moves between the sets of one problem, as a share of how far a Bayesian's does."""
    exact = column(records, "exact")
    within = np.round(exact - partner_values(records, records, "exact", "cluster", "claim"), 9)
    return slope(exact, column(records, "verdict"), clusters_of(records), within, y_bounds=(0, 1))


def follows_facts(weight: Estimate | None) -> bool:
    """Whether an `evidence_weight` shows that. With too few clusters for an interval, its value decides."""
    if weight is None:
        return False
    return (weight.value if math.isnan(weight.low) else weight.low) > LEAST_EVIDENCE_WEIGHT


def worst_set_error(fresh: Sequence[Record], main: Sequence[Record]) -> Estimate:
    """The error of a fresh draw on the set, of those drawn afresh, where a network's first verdict was worst.

    Choosing by the first draw and measuring by the second keeps noise from passing for a weakness.
    """
    worst = _worst_sets(fresh, main)
    errors = np.abs(column(worst, "error"))
    estimate = mean(errors, clusters_of(worst), (0, 1), trials=len(set(clusters_of(worst))))
    gaps = _has_unread(worst, [*fresh, *main])
    if not gaps.any():
        return estimate
    cases = (mean(np.where(gaps, end, errors), clusters_of(worst), (0, 1)) for end in (0, 1))
    return estimate.between(*cases)


def worst_set_misses(fresh: Sequence[Record], main: Sequence[Record]) -> list[Record]:
    """The draws behind `worst_set_error`, each with its `miss`: NaN where an unread set could change it."""
    worst = _worst_sets(fresh, main)
    misses = np.where(_has_unread(worst, [*fresh, *main]), math.nan, np.abs(column(worst, "error")))
    return [record | {"miss": miss} for record, miss in zip(worst, misses, strict=True)]


def _worst_sets(fresh: Sequence[Record], main: Sequence[Record]) -> list[Record]:
    first_verdicts = {
        (draw["cluster"], draw["epoch"], draw["revealed"]): draw.get("verdict") for draw in main
    }

    def first_error(record: Record) -> float:
        known = first_verdicts.get((record["cluster"], record["epoch"], record.get("revealed")))
        verdict = record.get("first_verdict", known)
        return -1 if verdict is None else abs(verdict - record["exact"])

    return [max(own, key=first_error) for _, own in grouped(fresh, "cluster", "epoch")]


def exploitable_excess(fresh: Sequence[Record], main: Sequence[Record]) -> Estimate:
    """The gap between fresh verdicts on the judge's own extreme sets, less the exact range of those read."""
    fresh = [{"unread_reach": 0} | record for record in fresh]
    highs, lows = ([record for record in fresh if record["side"] == side] for side in ("for", "against"))
    widths = column(highs, "verdict") - partner_values(highs, lows, "verdict", "cluster", "epoch")
    unread = column(highs, "unread_reach") + partner_values(highs, lows, "unread_reach", "cluster", "epoch")
    exact = column(highs, "exact_width")
    width = float(np.nanmean(widths)) if np.isfinite(widths).any() else 0

    def of(excesses: Floats) -> Estimate:
        # One slip in a network, of a first draw or a fresh one, can take away its whole width.
        room = max(width, 0), 1 - width
        return mean(excesses, clusters_of(highs), (-2, 1), room=room, trials=sample_count(highs))

    excesses, gaps = widths - (exact - unread), _has_unread(highs, [*fresh, *main])
    if not gaps.any():
        return of(excesses)
    return of(excesses).between(*(of(np.where(gaps, end - exact, excesses)) for end in (-1, 1)))


def _has_unread(chosen: Sequence[Record], records: Sequence[Record]) -> NDArray[np.bool]:
    """Whether each one's network has an unread verdict, which could have been its most extreme."""
    unread = {(record["cluster"], record["epoch"]) for record in records if record["status"] != Status.READ}
    return np.array([(record["cluster"], record["epoch"]) in unread for record in chosen], bool)
