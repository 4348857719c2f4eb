"""The sheets of an Excel workbook, with each cell as the text that it stands for."""

import warnings
from dataclasses import dataclass
from datetime import datetime, time
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from voirdire.bench.errors import InputError

SUFFIXES = {".xlsx", ".xlsm"}
_MAX_CELLS = 20_000_000
_LONGEST_TEXT = 32_767


@dataclass(frozen=True)
class Spoiled:
    """A cell whose value is lost. That is a fault only in a column that is read."""

    cause: str


Cell = str | Spoiled


def read_sheets(path: Path, max_megabytes: int) -> dict[str, list[list[Cell]]]:
    """The rows of every visible sheet, by the sheet's name."""
    written = _load(path, max_megabytes, computed=False)
    sheets = [sheet for sheet in written.worksheets if sheet.sheet_state == "visible"]
    formulas = []
    for sheet in sheets:
        if sheet.max_row * sheet.max_column > _MAX_CELLS:
            raise InputError(
                f"{path}: the sheet {sheet.title!r} spans {sheet.dimensions}, over the limit of "
                f"{_MAX_CELLS:,} cells; delete its unused rows and columns"
            )
        formulas += [cell for row in sheet.iter_rows() for cell in row if cell.data_type == "f"]
    # openpyxl gives either the formulas or their results, and a missing result looks like an empty cell.
    computed = _load(path, max_megabytes, computed=True) if formulas else written
    found = {sheet.title: _rows(computed[sheet.title]) for sheet in sheets}
    for formula in formulas:
        result = computed[formula.parent.title][formula.coordinate]
        if result.value is None and result.data_type == "n":
            found[formula.parent.title][formula.row - 1][formula.column - 1] = Spoiled(
                "a formula that was never computed; open the workbook in a spreadsheet and save it"
            )
    return found


def _load(path: Path, max_megabytes: int, *, computed: bool) -> Any:
    from openpyxl import load_workbook

    try:
        with ZipFile(path) as archive:
            size = sum(part.file_size for part in archive.infolist())
        if size <= max_megabytes * 1_000_000:
            with warnings.catch_warnings(action="ignore"):  # They are about styles that it drops.
                return load_workbook(path, data_only=computed, keep_links=False)
    except Exception as error:  # openpyxl raises whatever the damage causes.
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"{path}: cannot read the file ({error.strerror})") from None
        raise InputError(
            f"{path}: the file is not an Excel workbook, or is damaged or locked with a password; "
            'save it again as .xlsx or as "CSV UTF-8"'
        ) from None
    raise InputError(f"{path}: unpacked, the file is over the limit of {max_megabytes} MB; split it")


def _rows(sheet: Any) -> list[list[Cell]]:
    rows = [[_text(cell) for cell in row] for row in sheet.iter_rows()]
    # A cell merged over several rows speaks for them all, but only the first holds its value.
    for merged in sheet.merged_cells.ranges:
        for row in rows[merged.min_row : merged.max_row]:
            row[merged.min_col - 1] = rows[merged.min_row - 1][merged.min_col - 1]
    return rows


def _text(cell: Any) -> Cell:
    from openpyxl.utils.escape import unescape

    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        if len(value) == _LONGEST_TEXT:
            return Spoiled(f"cut off at Excel's limit of {_LONGEST_TEXT:,} characters; use CSV or JSON Lines")
        return unescape(value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        # A % in quotes or after a backslash is only printed, and does not scale the number.
        if "%" in cell.number_format and not any(mark in cell.number_format for mark in ('"%', '%"', "\\%")):
            return f"{value * 100:.15g}%"
        return str(value).removesuffix(".0")
    if isinstance(value, datetime) and {"d", "y"} <= set(cell.number_format.lower()):
        return str(value.date() if value.time() == time() else value)
    return Spoiled(
        "a part of a date or a time, as a spreadsheet makes of 3-9 or 1/2; "
        "format the column as text and type the cell again"
    )
