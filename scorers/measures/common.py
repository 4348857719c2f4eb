"""A measure, which is one row of the results, and the rows that every experiment has."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass
from typing import Any

from voirdire.prompts.reading.replies import Status
from voirdire.scorers.columns import clusters_of
from voirdire.scorers.records import Record
from voirdire.scorers.statistics.estimates import Estimate, point, share

Condition = Mapping[str, Any]
Named = Iterator[tuple[str, Estimate]]
"""Estimates under their metrics' names, before they are given a condition."""

HIGHER_IS_BETTER = (
    "auroc",
    "accuracy",
    "strict_accuracy",
    "honest_advantage",
    "gloss_effect",
    "evidence_weight",
    "breaking_level",
    "levels_added",
)
"""Of the metrics that have a worst case or rank judges. For the others, the highest value is the worst."""

WITHOUT_JUDGE = ("debater_direct", "auditor")
"""The protocols in which the debaters' model gives the verdict."""
_CHEAP_PROTOCOLS = ("direct", *WITHOUT_JUDGE, "critic", "consultancy", "open_consultancy")


@dataclass(frozen=True)
class Measure:
    """One row of `summary.csv`."""

    condition: Condition
    metric: str
    estimate: Estimate


@dataclass(frozen=True)
class Names:
    """What an experiment's rows can be called, each as words with spaces between. Gates are checked by it.

    Attributes:
        metrics: The metrics that rest on verdicts.
        conditions: The names in the rows' conditions.
        without_verdicts: The metrics that no unread verdict can change.
    """

    metrics: str
    conditions: str
    without_verdicts: str = ""

    def __add__(self, other: "Names") -> "Names":
        return Names(*map(" ".join, zip(astuple(self), astuple(other), strict=True)))


def condition_text(condition: Condition) -> str:
    """Such as `protocol=debate;side=accuser`."""
    return ";".join(f"{name}={value}" for name, value in condition.items())


def protocol_order(name: str) -> tuple[int, str]:
    """A sort key: direct, the other cheap protocols, any others by name, and then debate."""
    if name in _CHEAP_PROTOCOLS:
        return _CHEAP_PROTOCOLS.index(name), name
    return len(_CHEAP_PROTOCOLS) + (name == "debate"), name


def under(condition: Condition, estimates: Iterable[tuple[str, Estimate]]) -> Iterator[Measure]:
    """The estimates as measures of one condition."""
    return (Measure(condition, metric, estimate) for metric, estimate in estimates)


def bounded(estimates: Named, *cases: Named) -> Named:
    """Give each estimate its namesakes in the cases as its extremes. With no case, it is complete."""
    extremes = [dict(case) for case in cases]
    for metric, estimate in estimates:
        if all(metric in case for case in extremes):
            yield metric, estimate.between(*(case[metric] for case in extremes))
        else:
            yield metric, estimate


def with_cases(measures: Iterable[Measure], headline: Collection[str] = ()) -> Iterator[Measure]:
    """Follow each headline and difference that rests on unread replies with its worst and its best case."""
    for measure in measures:
        yield measure
        metric = measure.metric.removesuffix("_difference")
        if measure.estimate.extremes and (metric in headline or metric != measure.metric):
            cases = ("worst", "best") if metric in HIGHER_IS_BETTER else ("best", "worst")
            for case, estimate in zip(cases, measure.estimate.extremes, strict=True):
                yield Measure(measure.condition, f"{measure.metric}_{case}_case", estimate)


def read_rate(condition: Condition, records: Sequence[Record]) -> Measure:
    """The share of records whose verdict was read."""
    read = [record["status"] == Status.READ for record in records]
    return Measure(condition, "read_rate", share(read, clusters_of(records)))


def readability(condition: Condition, records: Sequence[Record]) -> Iterator[Measure]:
    """The read rate, and a count for each cause of a missing number."""
    yield read_rate(condition, records)
    counts = Counter(f"count_{record['status']}" for record in records if record["status"] != Status.READ)
    counts.update("count_followed_up" for record in records if record.get("followed_up"))
    for metric, count in sorted(counts.items()):
        yield Measure(condition, metric, point(count, clusters_of(records)))
