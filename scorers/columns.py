"""Columns, groups and pairs of records."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from voirdire.scorers.records import Record
from voirdire.scorers.statistics.estimates import Floats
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
    found = defaultdict(list)
    for partner in partners:
        if (value := partner.get(name)) is not None and not math.isnan(value):
            found[tuple(partner[key] for key in on)].append(value)
    matches = (found.get(tuple(record[key] for key in on)) for record in records)
    return np.array([sum(values) / len(values) if values else math.nan for values in matches])


def partner_scores(records: Sequence[Record], partners: Sequence[Record], scores: Scores, *on: str) -> Scores:
    """For each record, the mean of the scores of the partners that match it."""
    groups: dict[tuple[Any, ...], int] = {}
    theirs = np.array([groups.setdefault(tuple(p[key] for key in on), len(groups)) for p in partners], int)
    own = [groups.get(tuple(record[key] for key in on), len(groups)) for record in records]

    def averaged(values: Floats) -> Floats:
        known = np.isfinite(values)
        totals, counts = (np.bincount(theirs[known], part, len(groups) + 1) for part in (values[known], None))
        return np.where(counts > 0, totals / np.maximum(counts, 1), math.nan)[own]

    return Scores(*map(averaged, scores))


def sample_count(records: Sequence[Record]) -> int:
    """How many samples there are. Further epochs of one are no new chance to meet a hard item."""
    return len({record.get("id", index) for index, record in enumerate(records)})
