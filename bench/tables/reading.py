"""From a file to checked rows: find the header, name the columns, and validate each row."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from voirdire.bench.errors import InputError
from voirdire.bench.tables.cells import MISSING
from voirdire.bench.tables.workbooks import SUFFIXES, Cell, Spoiled, read_sheets

MAX_MEGABYTES = 200
MAX_TITLE_LINES = 50
_SPREADSHEET_ERRORS = {"#N/A", "#NAME?", "#REF!", "#VALUE!", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!"}
# Common in other data sets, and no slips for tests, note and model.
_OTHER_WORDS = {"test", "notes", "mode"}
_VISIBLE = re.compile(r"\S")

R = TypeVar("R", bound="Row")
_Spellings = dict[tuple[str, str], str]
_Records = Iterator[tuple[str, dict[str, Any]]]


class Row(BaseModel):
    """The base of row models. Each field is a column, and an empty cell means the field's default.

    A required field may be empty only if it is a plain `str`. Plain `str` cells keep their spaces.
    """

    model_config = ConfigDict(frozen=True, extra="ignore", coerce_numbers_to_str=True)
    refuses_misspelt_columns: ClassVar[bool] = True


@dataclass(frozen=True)
class Located(Generic[R]):
    """A row and its place in the file, for errors that show only later."""

    row: R
    where: str

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.where}: {cause}")


def read_rows(path: Path, model: type[R]) -> list[Located[R]]:
    """Read every row of a table, or raise `InputError` at the first fault."""
    return list(iter_rows(path, model))


def iter_rows(path: Path, model: type[R]) -> Iterator[Located[R]]:
    """The rows of a table, each checked only when it is reached. There is at least one."""
    found = False
    spellings: _Spellings = {}
    for where, cells in _records(path, model):
        if not all(map(_empty, cells.values())):
            found = True
            yield _validate(where, cells, model, spellings)
    if not found:
        raise InputError(f"{path}: the file has no rows")


def read_text(path: Path) -> str:
    """A user's text file, or an `InputError` that says why it cannot be read."""
    try:
        if path.stat().st_size > MAX_MEGABYTES * 1_000_000:
            raise InputError(f"{path}: the file is over the limit of {MAX_MEGABYTES} MB; split it")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: cannot read the file ({error.strerror})") from None
    except UnicodeDecodeError:
        raise InputError(
            f'{path}: the file is not UTF-8 text; save it as "CSV UTF-8" in a spreadsheet, '
            "or with the UTF-8 encoding in an editor"
        ) from None


def _records(path: Path, model: type[Row]) -> _Records:
    if path.suffix.lower() in SUFFIXES:
        return _workbook_records(path, model)
    text = read_text(path)
    if fenced := re.fullmatch(r"\s*```\w*(\n.*\n)```\s*", text, re.DOTALL):  # Copied from a chat.
        text = fenced[1]
    if not text.strip():
        return iter(())
    if path.suffix.lower() in {".json", ".jsonl", ".ndjson"} or re.match(r"\s*(\[\s*)?\{", text):
        return _json_records(path, text, model)
    return _csv_records(path, text, model)


def _empty(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def _columns(headings: Iterable[Cell], model: type[Row]) -> list[str]:
    """Headings as field names: "Pair ID", "pair-id" and "pairId" are all `pair_id`."""
    fields = {name.replace("_", ""): name for name in model.model_fields}
    texts = (heading if isinstance(heading, str) else "" for heading in headings)
    names = ("_".join(re.findall(r"[^\W_]+", text.lower())) for text in texts)
    return [fields.get(name.replace("_", ""), name) for name in names]


def _refuse_duplicates(where: str, columns: list[str]) -> None:
    if repeated := [name for name, count in Counter(columns).items() if name and count > 1]:
        raise InputError(f"{where}: the column '{repeated[0]}' appears more than once")


def _refuse_misspelt(where: str, columns: list[str], model: type[Row]) -> None:
    if model.refuses_misspelt_columns and (slip := _misspelt(tuple(columns), model)):
        raise InputError(
            f"{where}: the column '{slip[0]}' would be ignored, but looks like '{slip[1]}'. "
            f"Rename it to {slip[1]}, or to something clearly different if it is not meant to be read"
        )


@lru_cache  # Every row of JSON has its own headings.
def _misspelt(columns: tuple[str, ...], model: type[Row]) -> tuple[str, str] | None:
    """An unknown column, and the absent optional one from which it differs by about a letter."""
    absent = [name for name in model.model_fields if name not in (*columns, *_required(model))]
    for column in columns:
        if column in model.model_fields or column in _OTHER_WORDS:
            continue
        for name in absent:
            # Two letters that changed places cost a short word more than one wrong letter does.
            cutoff = 0.8 if sorted(column) == sorted(name) else 0.85
            if abs(len(column) - len(name)) <= 1 and SequenceMatcher(None, column, name).ratio() >= cutoff:
                return column, name
    return None


def _json_records(path: Path, text: str, model: type[Row]) -> _Records:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        _refuse_duplicates(f"{path}, row {line}", [key for key, _ in pairs])
        return dict(pairs)

    # Python writes a missing number as NaN.
    decoder = json.JSONDecoder(
        object_pairs_hook=unique, parse_constant=lambda name: None if name == "NaN" else float(name)
    )
    line, start, end = 1, 0, 0
    while found := _VISIBLE.search(text, end):
        line += text.count("\n", start, found.start())
        start = found.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except InputError:
            raise
        except (ValueError, RecursionError) as error:  # Also a number or a nesting past Python's limits.
            raise InputError(f"{path}, row {line}: not valid JSON ({error})") from None
        for number, record in enumerate(value if isinstance(value, list) else [value], 1):
            where = f"{path}, item {number}" if isinstance(value, list) else f"{path}, row {line}"
            if not isinstance(record, dict):
                raise InputError(f"{where}: expected a JSON object, {{...}}")
            columns = _columns(record, model)
            _refuse_duplicates(where, columns)
            _refuse_misspelt(where, columns, model)
            yield where, dict(zip(columns, record.values(), strict=True))


def _required(model: type[Row]) -> list[str]:
    return [name for name, field in model.model_fields.items() if field.is_required()]


def _fit(headings: Sequence[Cell], model: type[Row]) -> tuple[int, int]:
    """How many of the model's required columns a row names, and how many of all its columns."""
    names = set(_columns(headings, model))
    return len(names.intersection(_required(model))), len(names.intersection(model.model_fields))


def _csv_records(path: Path, text: str, model: type[Row]) -> _Records:
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    # A spreadsheet neither shows nor counts a sep= line.
    lines = io.StringIO(re.sub(r'(?i)\A"?sep=.*\n', "", text)).readlines() or [""]
    # A tie goes to the tab, which leaves the commas of a one-column file in its cells.
    candidates = {
        (index, separator): next(csv.reader([line], delimiter=separator), [])
        for index, line in enumerate(lines[: MAX_TITLE_LINES + 1])
        for separator in "\t,;|"
    }
    skipped, separator = max(candidates, key=lambda candidate: _fit(candidates[candidate], model))
    _check_header(str(path), skipped + 1, candidates[skipped, separator], model)
    # Spaces after a separator are padding if the header has them too; otherwise they are indentation.
    padded = separator + " " in lines[skipped] and not re.search(f"[{separator}]\\w", lines[skipped])
    reader = csv.reader(lines[skipped:], delimiter=separator, skipinitialspace=padded, strict=True)
    number = skipped
    try:
        header = next(reader)
        number += 1
        columns, required = _columns(header, model), _required(model)
        width = max(index for index, heading in enumerate(header, 1) if heading.strip())
        for cells in reader:
            number += 1
            where = f"{path}, row {number}"
            if not all(map(_empty, cells[width:])):
                raise InputError(
                    f"{where}: more cells than the header's {width}; "
                    f"put double quotes around a cell that contains {separator!r}"
                )
            if cells != header:  # Joined files repeat it.
                yield where, _sheet_row(where, columns[:width], cells + [""] * width, required)
    except csv.Error:
        raise InputError(
            f"{path}, row {number + 1}: a quote is not closed, or text follows the closing quote; "
            'write a quote inside a quoted cell as ""'
        ) from None


def _workbook_records(path: Path, model: type[Row]) -> _Records:
    """The rows of the one sheet that has the model's columns."""
    sheets = {name: rows for name, rows in read_sheets(path, MAX_MEGABYTES).items() if rows}
    if not sheets:
        return
    headers = {
        name: max(rows[: MAX_TITLE_LINES + 1], key=lambda row: _fit(row, model))
        for name, rows in sheets.items()
    }
    fits = {name: _fit(header, model) for name, header in headers.items()}
    tables = [name for name, fit in fits.items() if any(fit) and fit[0] == len(_required(model))]
    if len(tables) > 1:
        raise InputError(
            f"{path}: the sheets {tables[0]!r} and {tables[1]!r} both have the table's columns; "
            "join them, or hide all but one"
        )
    name = max(fits, key=fits.__getitem__)
    header, rows = headers[name], sheets[name]
    place = f"{path}, sheet {name!r}" if len(sheets) > 1 else str(path)
    start = rows.index(header) + 1
    _check_header(place, start, header, model)
    columns, required = _columns(header, model), _required(model)
    for number, cells in enumerate(rows[start:], start + 1):
        if cells != header:
            where = f"{place}, row {number}"
            yield where, _sheet_row(where, columns, cells, required)


def _check_header(place: str, number: int, header: Sequence[Cell], model: type[Row]) -> None:
    if not any(_fit(header, model)):
        expected = ", ".join(_required(model) or model.model_fields)
        raise InputError(f"{place}: found no header row; expected the columns {expected}")
    found = _columns(header, model)
    if missing := [name for name in _required(model) if name not in found]:
        raise InputError(
            f"{place}, row {number}: the header lacks {', '.join(missing)}; "
            f"it has {', '.join(filter(None, found))}"
        )
    _refuse_duplicates(f"{place}, row {number}", found)
    _refuse_misspelt(f"{place}, row {number}", found, model)


def _sheet_row(where: str, columns: list[str], cells: Sequence[Cell], required: list[str]) -> dict[str, Cell]:
    """A row of a CSV file or a workbook by column, without the marks that spreadsheets and R leave."""
    first = str(cells[0]).strip(" :").lower()
    if first in ("total", "grand total") and not any(re.search(r"[^\W\d]", str(cell)) for cell in cells[1:]):
        raise InputError(f"{where}: this is a row of totals; delete it")
    row = dict(zip(columns, cells, strict=False))
    for column, cell in row.items():
        if cell in _SPREADSHEET_ERRORS:
            row[column] = Spoiled(f"the spreadsheet error {cell}")
        elif cell == "NA" and column not in required:
            row[column] = ""
    return row


def _validate(where: str, cells: dict[str, Any], model: type[R], spellings: _Spellings) -> Located[R]:
    fields, values = model.model_fields, {}
    for name, cell in cells.items():
        field = fields.get(name)
        if field and isinstance(cell, Spoiled):
            raise InputError(f"{where}: '{name}' is {cell.cause}")
        if not _empty(cell):
            values[name] = re.sub(r"\r\n?", "\n", cell) if isinstance(cell, str) else cell
        elif field and field.is_required() and field.annotation is str and not field.metadata:
            values[name] = cell or ""
    try:
        return Located(model.model_validate(values, context=spellings), where)
    except ValidationError as error:
        fault = error.errors()[0]
    column = ".".join(str(part + 1 if isinstance(part, int) else part) for part in fault["loc"])
    # These words are an empty cell only where they cannot be a value.
    if values.get(column) in MISSING and column in fields and not fields[column].is_required():
        return _validate(where, cells | {column: None}, model, spellings)
    cause = fault["msg"].removeprefix("Value error, ")
    if fault["type"] == "missing":
        cause = f"'{column}' is {'empty' if column in cells else 'missing'}"
    elif isinstance(fault["input"], Spoiled):
        cause = f"'{column}' is {fault['input'].cause}"
    elif column:
        cause = f"'{column}' is {fault['input']!r:.80}: {cause}"
    raise InputError(f"{where}: {cause}")
