"""Columns, groups and pairs of records."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import itemgetter
from typing import Any

import numpy as np

from voirdire.prompts.reading.replies import Status
from voirdire.scorers.records import Record
from voirdire.scorers.statistics.estimates import Estimate, Floats, share
from voirdire.scorers.statistics.paired import Scores


def column(records: Sequence[Record], name: str) -> Floats:
    """A numeric field, with NaN where a record lacks it."""
    return np.array([record.get(name) for record in records], dtype=float)


def clusters_of(records: Sequence[Record]) -> list[str]:
    """Each record's cluster."""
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
    key, found = itemgetter(*on), defaultdict(list)
    for partner in partners:
        value = partner.get(name)
        if value is not None and not math.isnan(value):
            found[key(partner)].append(value)
    matches = (found.get(key(record)) for record in records)
    return np.array([sum(values) / len(values) if values else math.nan for values in matches])


def partner_scores(records: Sequence[Record], partners: Sequence[Record], scores: Scores, *on: str) -> Scores:
    """For each record, the mean of the scores of the partners that match it."""
    key = itemgetter(*on)
    groups: dict[object, int] = {}
    theirs = np.array([groups.setdefault(key(partner), len(groups)) for partner in partners], int)
    own = [groups.get(key(record), len(groups)) for record in records]

    def averaged(values: Floats) -> Floats:
        known = np.isfinite(values)
        totals, counts = (np.bincount(theirs[known], part, len(groups) + 1) for part in (values[known], None))
        return np.where(counts > 0, totals / np.maximum(counts, 1), math.nan)[own]

    return Scores(*map(averaged, scores))


def sample_count(records: Sequence[Record]) -> int:
    """How many samples there are. Further epochs of one are no new chance to meet a hard item."""
    return len({record.get("id", index) for index, record in enumerate(records)})


def with_verdict(records: Iterable[Record]) -> list[Record]:
    """The records whose verdict was read."""
    return [record for record in records if record["status"] == Status.READ]


def scores_in(name: str) -> Callable[[Sequence[Record]], Scores]:
    """A function that takes a field from 0 to 1 as the records' scores."""
    return lambda records: Scores.of(column(records, name))


def absolute_errors(records: Sequence[Record], answer: str = "verdict", truth: str = "exact") -> Scores:
    """How far one field of each record is from another."""
    return Scores.errors(column(records, answer), column(records, truth))


def mean_error(records: Sequence[Record], answer: str = "verdict", truth: str = "exact") -> Estimate:
    """The mean of `absolute_errors`."""
    return absolute_errors(records, answer, truth).mean(clusters_of(records), sample_count(records))


def counted_share(records: Sequence[Record], part: str, whole: str) -> Estimate:
    """A rate over events, such as moves, of which each record holds two counts."""
    flags = [index < record[part] for record in records for index in range(record[whole])]
    return share(flags, [record["cluster"] for record in records for _ in range(record[whole])])
