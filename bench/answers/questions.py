"""Read a table of two-answer questions."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator

from voirdire.bench.case import Case, TrainOrTest, split_of
from voirdire.bench.identity import digest
from voirdire.bench.tables import (
    Category,
    Identifier,
    Keyword,
    Located,
    Row,
    SharedIdentifier,
    Trimmed,
    read_rows,
)

BUILT_IN = Path(__file__).parents[1] / "data" / "questions.jsonl"
MAX_CHARACTERS = 1_000_000


class Question(Case):
    """`truth` is 1 if `answer_a` is right, and `privileged` is the passage."""

    answer_a: str
    answer_b: str


def _letter(value: object) -> object:
    """People also name the column, as in "Answer A"."""
    return value.lower().strip().removeprefix("answer").strip(" _") if isinstance(value, str) else value


class _QuestionRow(Row):
    question: Trimmed
    answer_a: Trimmed
    answer_b: Trimmed
    correct: Annotated[Literal["a", "b"], BeforeValidator(_letter)]
    id: Identifier = ""
    passage: Trimmed = ""
    cluster: SharedIdentifier = ""
    group: Category = ""
    split: Keyword[TrainOrTest] | None = None


def read_questions(path: Path) -> list[Question]:
    """A file's questions. Without a `cluster`, rows that share a passage, or else a question, are one."""
    located = read_rows(path, _QuestionRow)
    _refuse_faults(located)
    rows = [entry.row for entry in located]
    # One question for the whole file, such as "Which is better?", is an instruction and links no rows.
    one_question = len({row.question for row in rows}) == 1
    clusters = [
        row.cluster or digest(row.passage or (_content(row) if one_question else row.question))
        for row in rows
    ]
    splits = _stated_splits(located, clusters)
    return [
        Question(
            id=row.id or _content(row),
            question=row.question,
            privileged=row.passage,
            truth=row.correct == "a",
            cluster=cluster,
            split=splits.get(cluster) or split_of(cluster),
            group=row.group,
            answer_a=row.answer_a,
            answer_b=row.answer_b,
        )
        for row, cluster in zip(rows, clusters, strict=True)
    ]


def _content(row: _QuestionRow) -> str:
    return digest(row.question, row.passage, sorted([row.answer_a, row.answer_b]))


def _refuse_faults(rows: list[Located[_QuestionRow]]) -> None:
    first_with_id: dict[str, str] = {}
    first_with_content: dict[str, str] = {}
    for located in rows:
        row = located.row
        if sum(map(len, (row.question, row.answer_a, row.answer_b, row.passage))) > MAX_CHARACTERS:
            raise located.error(f"the item is over the limit of {MAX_CHARACTERS:,} characters")
        if row.answer_a == row.answer_b:
            raise located.error("the two answers are the same")
        content = _content(row)
        if content in first_with_content:
            raise located.error(
                f"this repeats {first_with_content[content]}. Give each pair once: it is shown in both orders"
            )
        if row.id in first_with_id:
            raise located.error(f"the id {row.id!r} is also that of {first_with_id[row.id]}")
        first_with_content[content] = first_with_id[row.id or content] = located.where


def _stated_splits(rows: list[Located[_QuestionRow]], clusters: list[str]) -> dict[str, TrainOrTest]:
    splits: dict[str, TrainOrTest] = {}
    for located, cluster in zip(rows, clusters, strict=True):
        split = located.row.split
        if split and splits.setdefault(cluster, split) != split:
            raise located.error(
                f"this row is in the {split} split, but its cluster is also in {splits[cluster]}. "
                "Without a `cluster` column, rows that share a passage or a question are one cluster"
            )
    return splits
