"""The paired difference between two judges' entries in a row, found among those already computed if it is."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from voirdire.analysis.comparisons import Comparison, differences
from voirdire.analysis.measured import Measured
from voirdire.analysis.panel import Entry
from voirdire.scorers.measures.common import Measure
from voirdire.scorers.measures.difficulty import Curve, curves
from voirdire.scorers.statistics.estimates import Estimate


class Gap(NamedTuple):
    """One judge minus another in `metric`. `same_speeches` is False if each heard debates of its own."""

    metric: str
    estimate: Estimate
    same_speeches: bool
    paired: bool


class Pairs:
    """Each two runs are compared at most once."""

    def __init__(self, comparisons: Sequence[Comparison]) -> None:
        self._known: dict[tuple[int, int, bool], list[Measure]] = defaultdict(list)
        for comparison in comparisons:
            self._known[id(comparison.first), id(comparison.second), True].append(comparison.measure)

    def gap(self, first: Entry, second: Entry, metrics: Sequence[str]) -> Gap | None:
        """In the first of `metrics` that the two share, and on the same speeches if there are any."""
        if (id(second.measured), id(first.measured), True) in self._known:
            turned = self._find(second, first, metrics)
            found = turned and turned._replace(estimate=turned.estimate.negated())
        else:
            found = self._find(first, second, metrics)
        # Those metrics then only show that the two share their items, and whether they share speeches.
        if found and first.measure.metric == "breaking_level":
            return found._replace(
                metric="breaking_level", estimate=_curve(first).levels_added(_curve(second))
            )
        return found

    def _find(self, first: Entry, second: Entry, metrics: Sequence[str]) -> Gap | None:
        for same_speeches in (True, False):
            found = self._between(first.measured, second.measured, same_speeches)
            for metric in metrics:
                for measure in found:
                    if measure.metric == f"{metric}_difference" and _is_about(measure, first, second):
                        return Gap(metric, measure.estimate, same_speeches, "paired" not in measure.condition)
        return None

    def _between(self, first: Measured, second: Measured, same_speeches: bool) -> list[Measure]:
        key = id(first), id(second), same_speeches
        if key not in self._known:
            # An imported judge's own measures hold its differences from most of the others.
            rival = {f"versus_{name}": value for name, value in second.run.distinction.items()}
            rival["versus"] = second.run.model
            own = [measure for measure in first.measures if rival.items() <= measure.condition.items()]
            self._known[key] = own or differences(first.run, second.run, any_speeches=not same_speeches)
        return self._known[key]


def _curve(entry: Entry) -> Curve:
    return next(
        curve for curve in curves(entry.measured.run.records) if curve.condition == entry.measure.condition
    )


def _is_about(difference: Measure, first: Entry, second: Entry) -> bool:
    """A difference has the first's condition, and `versus_NAME` wherever the second's is another."""
    condition = difference.condition
    own = {name: value for name, value in condition.items() if not name.startswith(("versus", "paired"))}
    theirs = {name: condition.get(f"versus_{name}", value) for name, value in own.items()}
    return all(
        {name: value for name, value in side.items() if value} == entry.measure.condition
        for side, entry in ((own, first), (theirs, second))
    )
