"""A judge's imported verdicts as a data frame, with each row's scores."""

from collections.abc import Iterator, Sequence
from hashlib import blake2b

import pandas as pd

from voirdire.scorers.columns import column
from voirdire.scorers.measures.common import Condition
from voirdire.scorers.records import Record
from voirdire.scorers.statistics.agreement import agreement, decisions
from voirdire.scorers.statistics.ranking import Verdicts

ARM = ("task", "protocol", "debater")
"""The fields that separate conditions. `task` is that of an exported case."""


def frame_of(records: Sequence[Record]) -> pd.DataFrame:
    """One row a record, in order. Items and clusters become numbers that are the same for every judge."""
    texts = {name: [record.get(name, "") for record in records] for name in (*ARM, "group", "order")}
    keys = {name: [_number(record[name]) for record in records] for name in ("item", "cluster")}
    numbers = {name: column(records, name) for name in ("label", "exact", "verdict")}
    return with_scores(pd.DataFrame({**texts, **keys, **numbers}))


def with_scores(rows: pd.DataFrame) -> pd.DataFrame:
    """Each row's scores, under the name of their mean. They are NaN without a verdict or a truth."""
    decision = decisions(rows["verdict"])
    correct = agreement(decision, rows["label"])
    return rows.assign(
        decision=decision,
        accuracy=correct,
        strict_accuracy=correct // 1,
        brier=(rows["verdict"] - rows["label"]) ** 2,
        mae=(rows["verdict"] - rows["exact"]).abs(),
    )


def filled(rows: pd.DataFrame, *, rightly: bool) -> pd.DataFrame:
    """The rows if every missing verdict had been as right, or as wrong, as can be."""
    truth = rows["label"].fillna(rows["exact"])
    return with_scores(rows.assign(verdict=rows["verdict"].fillna(truth if rightly else 1 - truth.round())))


def arms(rows: pd.DataFrame) -> Iterator[tuple[Condition, pd.DataFrame]]:
    """The rows of each protocol and debater. A column that the table lacks goes unnamed."""
    for values, own in rows.groupby(list(ARM)):
        yield {name: value for name, value in zip(ARM, values, strict=True) if value}, own


def groups(rows: pd.DataFrame) -> Iterator[tuple[Condition, pd.DataFrame]]:
    """The rows of each named group, unless there is just one."""
    if rows["group"].nunique() > 1:
        yield from (({"group": name}, own) for name, own in rows.groupby("group") if name)


def ranking(rows: pd.DataFrame, *, by_item: bool = False) -> Verdicts:
    """Scored rows for AUROC. Every row weighs the same, or with `by_item` every item."""
    items = rows["item"].tolist() if by_item else range(len(rows))
    fields = zip(items, *(rows[name].tolist() for name in ("cluster", "label", "verdict")), strict=True)
    return Verdicts(
        [
            {"item": item, "side": "", "cluster": cluster, "label": label, "verdict": verdict}
            for item, cluster, label, verdict in fields
        ]
    )


def _number(name: str) -> int:
    return int.from_bytes(blake2b(name.encode(errors="replace"), digest_size=7).digest())
