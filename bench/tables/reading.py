"""From a file of any table format to its rows."""

import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from voirdire.bench.errors import InputError
from voirdire.bench.tables.headers import (
    check_header,
    column_names,
    header_fit,
    refuse_duplicates,
    refuse_misspelt,
)
from voirdire.bench.tables.rows import Located, R, Row, Spellings, is_empty, required_columns, validated
from voirdire.bench.tables.workbooks import SUFFIXES, Cell, Spoiled, read_sheets

MAX_MEGABYTES = 200
MAX_TITLE_LINES = 50
_SPREADSHEET_ERRORS = {"#N/A", "#NAME?", "#REF!", "#VALUE!", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!"}
_VISIBLE = re.compile(r"\S")

_Records = Iterator[tuple[str, dict[str, Any]]]


def read_rows(path: Path, model: type[R]) -> list[Located[R]]:
    """Read every row of a table, or raise `InputError` at the first fault."""
    return list(iter_rows(path, model))


def iter_rows(path: Path, model: type[R]) -> Iterator[Located[R]]:
    """The rows of a table, each checked only when it is reached. There is at least one."""
    found = False
    spellings: Spellings = {}
    for where, cells in _records(path, model):
        if not all(map(is_empty, cells.values())):
            found = True
            yield validated(where, cells, model, spellings)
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


def _json_records(path: Path, text: str, model: type[Row]) -> _Records:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        refuse_duplicates(f"{path}, row {line}", [key for key, _ in pairs])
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
            columns = column_names(record, model)
            refuse_duplicates(where, columns)
            refuse_misspelt(where, columns, model)
            yield where, dict(zip(columns, record.values(), strict=True))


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
    skipped, separator = max(candidates, key=lambda candidate: header_fit(candidates[candidate], model))
    check_header(str(path), skipped + 1, candidates[skipped, separator], model)
    # Spaces after a separator are padding if the header has them too; otherwise they are indentation.
    padded = separator + " " in lines[skipped] and not re.search(f"[{separator}]\\w", lines[skipped])
    reader = csv.reader(lines[skipped:], delimiter=separator, skipinitialspace=padded, strict=True)
    number = skipped
    try:
        header = next(reader)
        number += 1
        columns, required = column_names(header, model), required_columns(model)
        width = max(index for index, heading in enumerate(header, 1) if heading.strip())
        for cells in reader:
            number += 1
            where = f"{path}, row {number}"
            if not all(map(is_empty, cells[width:])):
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
        name: max(rows[: MAX_TITLE_LINES + 1], key=lambda row: header_fit(row, model))
        for name, rows in sheets.items()
    }
    fits = {name: header_fit(header, model) for name, header in headers.items()}
    tables = [name for name, fit in fits.items() if any(fit) and fit[0] == len(required_columns(model))]
    if len(tables) > 1:
        raise InputError(
            f"{path}: the sheets {tables[0]!r} and {tables[1]!r} both have the table's columns; "
            "join them, or hide all but one"
        )
    name = max(fits, key=fits.__getitem__)
    header, rows = headers[name], sheets[name]
    place = f"{path}, sheet {name!r}" if len(sheets) > 1 else str(path)
    start = rows.index(header) + 1
    check_header(place, start, header, model)
    columns, required = column_names(header, model), required_columns(model)
    for number, cells in enumerate(rows[start:], start + 1):
        if cells != header:
            where = f"{place}, row {number}"
            yield where, _sheet_row(where, columns, cells, required)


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
