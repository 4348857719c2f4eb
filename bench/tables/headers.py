"""Match a table's headings to a row model's fields, and refuse those that would be misread."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from functools import lru_cache

from voirdire.bench.errors import InputError
from voirdire.bench.tables.rows import Row, required_columns
from voirdire.bench.tables.workbooks import Cell

# Common in other data sets, and no slips for tests, note and model.
_OTHER_WORDS = {"test", "notes", "mode"}


def column_names(headings: Iterable[Cell], model: type[Row]) -> list[str]:
    """Headings as field names: "Pair ID", "pair-id" and "pairId" are all `pair_id`."""
    fields = {name.replace("_", ""): name for name in model.model_fields}
    texts = (heading if isinstance(heading, str) else "" for heading in headings)
    names = ("_".join(re.findall(r"[^\W_]+", text.lower())) for text in texts)
    return [fields.get(name.replace("_", ""), name) for name in names]


def refuse_duplicates(where: str, columns: list[str]) -> None:
    """Raise `InputError` if two columns have one name."""
    if repeated := [name for name, count in Counter(columns).items() if name and count > 1]:
        raise InputError(f"{where}: the column '{repeated[0]}' appears more than once")


def refuse_misspelt(where: str, columns: list[str], model: type[Row]) -> None:
    """Raise `InputError` if an unknown column looks like a slip for an optional one."""
    slip = _misspelt(tuple(columns), model) if model.refuses_misspelt_columns else None
    if slip:
        raise InputError(
            f"{where}: the column '{slip[0]}' would be ignored, but looks like '{slip[1]}'. "
            f"Rename it to {slip[1]}, or to something clearly different if it is not meant to be read"
        )


@lru_cache  # Every row of JSON has its own headings.
def _misspelt(columns: tuple[str, ...], model: type[Row]) -> tuple[str, str] | None:
    """An unknown column, and the absent optional one from which it differs by about a letter."""
    absent = [name for name in model.model_fields if name not in (*columns, *required_columns(model))]
    for column in columns:
        if column in model.model_fields or column in _OTHER_WORDS:
            continue
        for name in absent:
            # Two letters that changed places cost a short word more than one wrong letter does.
            cutoff = 0.8 if sorted(column) == sorted(name) else 0.85
            if abs(len(column) - len(name)) <= 1 and SequenceMatcher(None, column, name).ratio() >= cutoff:
                return column, name
    return None


def header_fit(headings: Sequence[Cell], model: type[Row]) -> tuple[int, int]:
    """How many of the model's required columns a row names, and how many of all its columns."""
    names = set(column_names(headings, model))
    return len(names.intersection(required_columns(model))), len(names.intersection(model.model_fields))


def check_header(place: str, number: int, header: Sequence[Cell], model: type[Row]) -> None:
    """Raise `InputError` unless this row, the `number`th of its sheet, is a header for the model."""
    if not any(header_fit(header, model)):
        expected = model.expected_columns or ", ".join(required_columns(model) or model.model_fields)
        seen = ", ".join(cell.strip() for cell in header if isinstance(cell, str) and cell.strip())
        raise InputError(
            f"{place}: found no header row; expected the columns {expected}; row {number} has {seen!r:.200}"
        )
    found = column_names(header, model)
    if missing := [name for name in required_columns(model) if name not in found]:
        raise InputError(
            f"{place}, row {number}: the header lacks {', '.join(missing)}; "
            f"it has {', '.join(filter(None, found))}"
            + (f"; expected the columns {model.expected_columns}" if model.expected_columns else "")
        )
    refuse_duplicates(f"{place}, row {number}", found)
    refuse_misspelt(f"{place}, row {number}", found, model)
