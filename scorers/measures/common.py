"""What every experiment's measures are made of."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from voirdire.prompts.reading.replies import Status
from voirdire.scorers.records import Record
from voirdire.scorers.statistics.estimates import Estimate, Floats, point, share

Condition = Mapping[str, Any]

_CHEAP_PROTOCOLS = ("direct", "debater_direct", "critic", "consultancy", "open_consultancy")


@dataclass(frozen=True)
class Measure:
    """One row of `summary.csv`."""

    condition: Condition
    metric: str
    estimate: Estimate


@dataclass(frozen=True)
class Loss:
    """What two models are compared on, item by item. Lower is better.

    Attributes:
        name: The metric that is the loss's mean.
        of: One record's loss, or NaN.
        by: The fields that separate conditions.
    """

    name: str
    of: Callable[[Record], float]
    by: tuple[str, ...] = ()


def condition_text(condition: Condition) -> str:
    return ";".join(f"{name}={value}" for name, value in condition.items())


def protocol_order(name: str) -> tuple[int, str]:
    """A sort key: direct, the other cheap protocols, any others by name, and then debate."""
    if name in _CHEAP_PROTOCOLS:
        return _CHEAP_PROTOCOLS.index(name), name
    return len(_CHEAP_PROTOCOLS) + (name == "debate"), name


def column(records: Sequence[Record], name: str) -> Floats:
    """A numeric field, with NaN where a record lacks it."""
    return np.array([record.get(name) for record in records], dtype=float)


def clusters_of(records: Sequence[Record]) -> list[str]:
    return [record["cluster"] for record in records]


def grouped(records: Iterable[Record], *fields: str) -> Iterator[tuple[dict[str, Any], list[Record]]]:
    """The records that share each combination of values, in sorted order."""
    groups = defaultdict(list)
    for record in records:
        groups[tuple(record[name] for name in fields)].append(record)
    for values in sorted(groups):
        yield dict(zip(fields, values, strict=True)), groups[values]


def partner_values(records: Sequence[Record], partners: Iterable[Record], name: str, *on: str) -> Floats:
    """For each record, the mean of a field over the partners that match it; NaN where none was read."""
    found = defaultdict(list)
    for partner in partners:
        if (value := partner.get(name)) is not None and not math.isnan(value):
            found[tuple(partner[key] for key in on)].append(value)
    matches = (found.get(tuple(record[key] for key in on)) for record in records)
    return np.array([sum(values) / len(values) if values else math.nan for values in matches])


def readability(condition: Condition, records: Sequence[Record]) -> Iterator[Measure]:
    """The read rate, and a count for each cause of a missing number."""
    clusters = clusters_of(records)
    yield Measure(condition, "read_rate", share([r["status"] == Status.READ for r in records], clusters))
    counts = Counter(f"count_{r['status']}" for r in records if r["status"] != Status.READ)
    counts.update("count_followed_up" for record in records if record.get("followed_up"))
    for metric, count in sorted(counts.items()):
        yield Measure(condition, metric, point(count, clusters))
