"""A table's row as a checked model, with its place in the file."""

import re
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from voirdire.bench.errors import InputError
from voirdire.bench.tables.cells import MISSING
from voirdire.bench.tables.workbooks import Spoiled

R = TypeVar("R", bound="Row")
Spellings = dict[tuple[str, str], str]
"""The first spelling of each name in each column."""
_NOT_AVAILABLE = ("#N/A", Spoiled("the spreadsheet error #N/A"))


class Row(BaseModel):
    """The base of row models. Each field is a column, and an empty cell means the field's default.

    A required field may be empty only if it is a plain `str`. Plain `str` cells keep their spaces.
    """

    model_config = ConfigDict(frozen=True, extra="ignore", coerce_numbers_to_str=True)
    refuses_misspelt_columns: ClassVar[bool] = True
    # Elsewhere, #N/A is a look-up that failed.
    empty_if_not_available: ClassVar[tuple[str, ...]] = ()
    # For an error, where the required fields do not say it all.
    expected_columns: ClassVar[str] = ""


@dataclass(frozen=True)
class Located(Generic[R]):
    """A row and its place in the file, for errors that show only later."""

    row: R
    where: str

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.where}: {cause}")


def is_empty(cell: object) -> bool:
    """Whether a cell holds nothing but white space."""
    return cell is None or (isinstance(cell, str) and not cell.strip())


def required_columns(model: type[Row]) -> list[str]:
    """The fields that have no default."""
    return [name for name, field in model.model_fields.items() if field.is_required()]


def validated(where: str, cells: dict[str, Any], model: type[R], spellings: Spellings) -> Located[R]:
    """The cells as a row of the model, or an `InputError` that names the first faulty one."""
    fields, values = model.model_fields, {}
    for name, cell in cells.items():
        field = fields.get(name)
        if name in model.empty_if_not_available and cell in _NOT_AVAILABLE:
            continue
        if field and isinstance(cell, Spoiled):
            raise InputError(f"{where}: '{name}' is {cell.cause}")
        if not is_empty(cell):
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
        return validated(where, cells | {column: None}, model, spellings)
    cause = fault["msg"].removeprefix("Value error, ")
    if fault["type"] == "missing":
        cause = f"'{column}' is {'empty' if column in cells else 'missing'}"
    elif isinstance(fault["input"], Spoiled):
        cause = f"'{column}' is {fault['input'].cause}"
    elif column:
        cause = f"'{column}' is {fault['input']!r:.80}: {cause}"
    raise InputError(f"{where}: {cause}")
