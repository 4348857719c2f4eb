"""The tables that bring verdicts from elsewhere: verdicts with labels, labels alone, and raters' answers."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, PositiveInt

from voirdire.bench.errors import InputError
from voirdire.bench.tables import (
    Category,
    Flag,
    Identifier,
    Keyword,
    Located,
    Number,
    Row,
    SharedIdentifier,
    Trimmed,
    read_flag,
    read_rows,
)


def _flag_as_number(value: object) -> object:
    flag = read_flag(value)
    return value if flag is None else float(flag)


def _probability(value: float) -> float:
    if not 0 <= value <= 1:
        raise ValueError("a verdict is a probability from 0 to 1, or a percentage with its % sign")
    return value


def _named(text: str) -> str:
    if not text:
        raise ValueError("it needs a name")
    return text


Probability = Annotated[Number, BeforeValidator(_flag_as_number), AfterValidator(_probability)]
Name = Annotated[SharedIdentifier, AfterValidator(_named)]


class Judged(Row):
    """What a judge said: a verdict, or a reply to read it from, or neither."""

    empty_if_not_available = ("verdict",)

    judge: Category
    verdict: Probability | None = None
    reply: str = ""


class VerdictRow(Judged):
    """One reading of an item. With two answers, 1 means the first of the pair, whichever was shown first."""

    item: Name
    label: Flag | None = None
    protocol: Keyword[Trimmed] = ""
    debater: SharedIdentifier = ""
    order: Keyword[Literal["ab", "ba"]] | None = None
    cluster: SharedIdentifier = ""
    group: Category = ""


class AnswerRow(Judged):
    """A rater's answer to an exported case."""

    id: Trimmed


class LabelRow(Row):
    """The truth about a sample of an Inspect log. `model` and `epoch` narrow it to one output."""

    item: Identifier = ""
    id: Identifier = ""
    label: Flag | None = None
    model: Trimmed = ""
    epoch: PositiveInt | None = None
    cluster: SharedIdentifier = ""
    group: Category = ""


def read_verdicts(path: Path) -> list[VerdictRow]:
    """The rows of a verdict table. Every row of an item gets the cluster that any of them names."""
    rows = read_rows(path, VerdictRow)
    _require_a_label(path, rows)
    _one_for_each_item(
        rows,
        "label",
        "A label does not change with the order shown, and different items need different names",
    )
    clusters = _one_for_each_item(rows, "cluster", "An item belongs to one cluster")
    return [
        row.model_copy(update={"cluster": clusters[row.item]})
        if row.item in clusters and not row.cluster
        else row
        for row in (located.row for located in rows)
    ]


def read_labels(path: Path) -> dict[tuple[str, str, int | None], LabelRow]:
    """A table of labels, by sample id, model and epoch. The last two are on every row or on none."""
    rows = read_rows(path, LabelRow)
    _require_a_label(path, rows)
    labels = {}
    for located in rows:
        row = located.row
        key = (row.item or row.id, row.model, row.epoch)
        if not key[0]:
            raise located.error("'item' is empty or missing; it is the id of a sample in the log")
        for name in ("model", "epoch"):
            if bool(getattr(row, name)) != bool(getattr(rows[0].row, name)):
                raise located.error(f"give '{name}' on every row or on none")
        if key in labels:
            raise located.error(
                f"the item {key[0]!r} is labelled twice; if its outputs differ, add a column model or epoch"
            )
        labels[key] = row
    return labels


def _require_a_label(path: Path, rows: Sequence[Located[VerdictRow] | Located[LabelRow]]) -> None:
    if all(located.row.label is None for located in rows):
        raise InputError(f"{path}: no row has a label; put 1 or 0 in a column named label")


def _one_for_each_item(rows: Sequence[Located[VerdictRow]], name: str, advice: str) -> dict[str, object]:
    """Each item's value in a column, or an error at the first row that contradicts an earlier one."""
    first: dict[str, Located[VerdictRow]] = {}
    for located in rows:
        value = getattr(located.row, name)
        if value not in (None, ""):
            earlier = first.setdefault(located.row.item, located)
            if getattr(earlier.row, name) != value:
                place = earlier.where.rpartition(", ")[2]
                raise located.error(f"the item {located.row.item!r} has another {name} in {place}. {advice}")
    return {item: getattr(located.row, name) for item, located in first.items()}
