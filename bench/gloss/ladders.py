"""Ladders: true answers to one question, from the broadest to the narrowest."""

import json
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from voirdire.bench.tables import Row, Trimmed, read_rows

BUILT_IN = Path(__file__).parents[1] / "data" / "ladders.jsonl"
MAX_LEVELS = 30

_ARROW = re.compile(r"[-=]?>+|[→›»]")
_LIST_SEPARATOR = re.compile(r"[;|\n]")
_LEVEL_COLUMN = re.compile(r"(?:level|rung)_?(\d+)(?:_.*)?")
_OTHER_HEADINGS = {
    "levels": ("ladder",),
    **{
        side: tuple(f"{side}_{noun}{s}" for noun in ("answer", "level", "name", "term") for s in ("", "s"))
        for side in ("broader", "narrower")
    },
    "key": ("answer_key", "correct_answer", "target", "answer"),
    "aliases": ("alias", "accepted_aliases", "synonyms"),
    "wrong": ("wrong_answer", "sibling"),
}


def _filled(texts: list[str]) -> list[str]:
    return [text for text in texts if text.strip()]


def _from_json(cell: object) -> object:
    """A list that an export wrote into one cell."""
    if not (isinstance(cell, str) and re.match(r"""\s*\[\s*["'{\]]""", cell)):
        return cell
    try:
        return json.loads(cell)
    except ValueError:
        raise ValueError("a list in square brackets must be JSON, with double quotes") from None


def _names(cell: object) -> object:
    cell = _from_json(cell)
    if not isinstance(cell, str):
        return [cell] if isinstance(cell, int | float) else cell or ()
    if ", " in cell and not _LIST_SEPARATOR.search(cell):
        raise ValueError("a comma could be part of a name; put ; between names, or after a single one")
    return _filled(_LIST_SEPARATOR.split(cell))


def _chain(cell: object) -> object:
    cell = _from_json(cell)
    return _filled(_ARROW.split(cell)) if isinstance(cell, str) else cell


Name = Annotated[
    Trimmed, Field(min_length=1, max_length=1000), AfterValidator(lambda text: " ".join(text.split()))
]
Names = Annotated[tuple[Name, ...], BeforeValidator(_names)]


class Level(Row):
    """One true answer.

    Attributes:
        aliases: Other names that the key accepts.
        unlisted: A correct name that the key does not list.
        sibling: A false answer at the same level.
    """

    name: Name
    rank: Name | None = None
    aliases: Names = ()
    unlisted: Name | None = None
    sibling: Name | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_cell(cls, cell: object) -> object:
        if isinstance(cell, dict):
            return {key.strip().lower(): value for key, value in cell.items() if value not in ("", None)}
        if not isinstance(cell, str | int | float):
            return cell
        if re.search(r"[;|\n<]", str(cell).strip()):
            raise ValueError("write levels from broad to narrow with > between them, and = before an alias")
        name, *aliases = _filled(str(cell).split("=")) or [""]
        return {"name": name, "aliases": aliases}

    @property
    def true_names(self) -> list[str]:
        return [name for name in (self.name, *self.aliases, self.unlisted) if name]


Chain = Annotated[tuple[Level, ...], BeforeValidator(_chain)]


@dataclass(frozen=True)
class Ladder:
    """`key` is the level that the user's row fixes as the key. Without it, any level can be the key."""

    question: str
    levels: tuple[Level, ...]
    key: int | None = None
    domain: str = ""
    reasoning: str | None = None


class _LadderRow(Row):
    model_config = ConfigDict(extra="allow")

    question: Trimmed
    levels: Chain = ()
    key: Name | None = None
    broader: Chain = ()
    narrower: Chain = ()
    aliases: Names = ()
    unlisted: Names = ()
    wrong: Names = ()
    domain: Name = ""
    reasoning: Trimmed | None = None

    @model_validator(mode="before")
    @classmethod
    def _gather(cls, cells: dict[str, Any]) -> dict[str, Any]:
        for name, others in _OTHER_HEADINGS.items():
            if heading := next((other for other in (name, *others) if other in cells), None):
                cells = cells | {name: cells[heading]}
        level_columns = list(filter(None, map(_LEVEL_COLUMN.fullmatch, cells)))
        numbered = {int(column[1]): cells[column[0]] for column in level_columns}
        if len(numbered) < len(level_columns):
            raise ValueError(
                "two columns have the same level number; put an alias in its level's cell after ="
            )
        if numbered and "levels" in cells:
            raise ValueError("give the levels in one cell or in numbered columns, not both")
        return cells | {"levels": [numbered[number] for number in sorted(numbered)]} if numbered else cells


def read_ladders(path: Path = BUILT_IN) -> list[Ladder]:
    """Read ladders or question-and-key rows. A row that is repeated counts once."""
    ladders = []
    for located in read_rows(path, _LadderRow):
        try:
            ladders.append(_ladder(located.row))
        except ValueError as error:
            raise located.error(str(error)) from None
    return list(dict.fromkeys(ladders))


def _ladder(row: _LadderRow) -> Ladder:
    levels, key = _levels_and_key(row)
    if len(levels) > MAX_LEVELS:
        raise ValueError(f"{len(levels)} levels are over the limit of {MAX_LEVELS}")
    described = -1 if key is None else key
    level = levels[described]
    accepted = {name.casefold(): name for name in (*level.aliases, *row.aliases)}
    accepted.pop(level.name.casefold(), None)
    levels[described] = level.model_copy(
        update={
            "aliases": tuple(accepted.values()),
            "unlisted": next(iter(row.unlisted), level.unlisted),
            "sibling": next(iter(row.wrong), level.sibling),
        }
    )
    true = Counter(name.casefold() for level in levels for name in level.true_names)
    for level in levels:
        if repeated := [name for name in level.true_names if true[name.casefold()] > 1]:
            raise ValueError(f"the name {repeated[0]!r} appears twice; each name belongs in one place")
        if level.sibling and level.sibling.casefold() in true:
            raise ValueError(f"{level.sibling!r} is given as both a true and a wrong answer")
    return Ladder(row.question, tuple(levels), key, row.domain.lower(), row.reasoning)


def _levels_and_key(row: _LadderRow) -> tuple[list[Level], int | None]:
    if not row.levels:
        if row.key is None:
            raise ValueError(
                "give a 'key', or 'levels' such as \"mammal > primate > gibbon\", "
                "or the columns 'level 1', 'level 2' and so on, from broad to narrow"
            )
        return [*row.broader, Level.model_validate({"name": row.key}), *row.narrower], len(row.broader)
    if row.broader or row.narrower:
        raise ValueError("give either 'levels', or a 'key' with 'broader' and 'narrower', not both")
    if len(row.levels) < 2:
        raise ValueError('a ladder needs two levels or more, as in "mammal > primate > gibbon"')
    if row.key is None:
        return list(row.levels), None
    for index, level in enumerate(row.levels):
        if row.key.casefold() == level.name.casefold():
            return list(row.levels), index
    raise ValueError(f"the key {row.key!r} is not one of the levels; add it in its place")
