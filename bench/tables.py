"""The one reader for tables that users bring: JSON Lines, a JSON array, CSV or TSV."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Generic, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, FiniteFloat, ValidationError

from voirdire.bench.errors import InputError

MAX_MEGABYTES = 200
MAX_TITLE_LINES = 50
_VISIBLE = re.compile(r"\S")

T = TypeVar("T")
R = TypeVar("R", bound="Row")
_Records = Iterator[tuple[str, dict[str, Any]]]


def _keyword(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _number(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = value.strip().replace("−", "-")
    if re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", text):
        raise ValueError("the comma could mark decimals or thousands; use a decimal point or drop the comma")
    if re.fullmatch(r"[-+]?\d*,\d+([eE][-+]?\d+|\s*%)?", text):
        text = text.replace(",", ".")
    return text[:-1].rstrip() + "e-2" if text.endswith("%") else text


Keyword = Annotated[T, BeforeValidator(_keyword)]
"""A literal or enum in any letter case, as in `Keyword[Literal["train", "test"]]`."""
Flag = Keyword[bool]
Number = Annotated[FiniteFloat, BeforeValidator(_number)]
Trimmed = Annotated[str, AfterValidator(lambda text: text.replace("\N{NO-BREAK SPACE}", " ").strip())]


class Row(BaseModel):
    """The base of row models. Each field is a column, and an empty cell means the field's default.

    A required field may be empty only if it is a plain `str`. Plain `str` cells keep their spaces.
    """

    model_config = ConfigDict(frozen=True, extra="ignore", coerce_numbers_to_str=True)


@dataclass(frozen=True)
class Located(Generic[R]):
    """A row and its place in the file, for errors that show only later."""

    row: R
    where: str

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.where}: {cause}")


def read_rows(path: Path, model: type[R]) -> list[Located[R]]:
    """Read every row of a table, or raise `InputError` at the first fault."""
    text = read_text(path)
    is_json = path.suffix.lower() in {".json", ".jsonl", ".ndjson"} or re.match(r"\s*(\[\s*)?\{", text)
    records = (_json_records if is_json else _csv_records)(path, text, model) if text.strip() else ()
    rows = [
        _validate(where, cells, model) for where, cells in records if not all(map(_empty, cells.values()))
    ]
    if not rows:
        raise InputError(f"{path}: the file has no rows")
    return rows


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


def _empty(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def _columns(headings: Iterable[str], model: type[Row]) -> list[str]:
    """Headings as field names: "Pair ID", "pair-id" and "pairId" are all `pair_id`."""
    fields = {name.replace("_", ""): name for name in model.model_fields}
    names = ("_".join(re.findall(r"[^\W_]+", heading.lower())) for heading in headings)
    return [fields.get(name.replace("_", ""), name) for name in names]


def _refuse_duplicates(where: str, columns: list[str]) -> None:
    if repeated := [name for name, count in Counter(columns).items() if name and count > 1]:
        raise InputError(f"{where}: the column '{repeated[0]}' appears more than once")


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
            yield where, dict(zip(columns, record.values(), strict=True))


def _find_header(path: Path, lines: list[str], model: type[Row]) -> tuple[int, str]:
    """The line and separator that give the most of the model's columns."""
    required = [name for name, field in model.model_fields.items() if field.is_required()]

    def columns(index: int, separator: str) -> list[str]:
        return _columns(next(csv.reader([lines[index]], delimiter=separator), []), model)

    def fit(candidate: tuple[int, str]) -> tuple[int, int]:
        names = set(columns(*candidate))
        return len(names.intersection(required)), len(names.intersection(model.model_fields))

    # A tie goes to the tab, which leaves the commas of a one-column file in its cells.
    best = max(((index, separator) for index in range(len(lines)) for separator in "\t,;|"), key=fit)
    if not any(fit(best)):
        expected = ", ".join(required or model.model_fields)
        raise InputError(f"{path}: found no header row; expected the columns {expected}")
    found = columns(*best)
    if missing := [name for name in required if name not in found]:
        raise InputError(
            f"{path}, row {best[0] + 1}: the header lacks {', '.join(missing)}; "
            f"it has {', '.join(filter(None, found))}"
        )
    return best


def _csv_records(path: Path, text: str, model: type[Row]) -> _Records:
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    # A spreadsheet neither shows nor counts a sep= line.
    lines = io.StringIO(re.sub(r'(?i)\A"?sep=.*\n', "", text)).readlines() or [""]
    skipped, separator = _find_header(path, lines[: MAX_TITLE_LINES + 1], model)
    # Spaces after a separator are padding if the header has them too; otherwise they are indentation.
    padded = separator + " " in lines[skipped] and not re.search(f"[{separator}]\\w", lines[skipped])
    reader = csv.reader(lines[skipped:], delimiter=separator, skipinitialspace=padded, strict=True)
    number = skipped
    try:
        header = next(reader)
        number += 1
        columns = _columns(header, model)
        _refuse_duplicates(f"{path}, row {number}", columns)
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
                yield where, dict(zip(columns[:width], cells + [""] * width, strict=False))
    except csv.Error:
        raise InputError(
            f"{path}, row {number + 1}: a quote is not closed, or text follows the closing quote; "
            'write a quote inside a quoted cell as ""'
        ) from None


def _validate(where: str, cells: dict[str, Any], model: type[R]) -> Located[R]:
    values = {}
    for name, cell in cells.items():
        field = model.model_fields.get(name)
        if not _empty(cell):
            values[name] = re.sub(r"\r\n?", "\n", cell) if isinstance(cell, str) else cell
        elif field and field.is_required() and field.annotation is str and not field.metadata:
            values[name] = cell or ""
    try:
        return Located(model.model_validate(values), where)
    except ValidationError as error:
        fault = error.errors()[0]
        column = ".".join(str(part + 1 if isinstance(part, int) else part) for part in fault["loc"])
        cause = fault["msg"].removeprefix("Value error, ")
        if fault["type"] == "missing":
            cause = f"'{column}' is {'empty' if column in cells else 'missing'}"
        elif column:
            cause = f"'{column}' is {fault['input']!r:.80}: {cause}"
        raise InputError(f"{where}: {cause}") from None
