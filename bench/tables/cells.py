"""The types of cells, which read values as people and spreadsheets write them."""

import re
import unicodedata
from typing import Annotated, TypeVar

from pydantic import AfterValidator, BeforeValidator, FiniteFloat, ValidationInfo

_FLAG_WORDS = {
    **dict.fromkeys(("true", "yes", "1", "t", "y", "on"), True),
    **dict.fromkeys(("false", "no", "0", "f", "n", "off"), False),
}
# How R, pandas and databases write an empty cell.
MISSING = ("NA", "N/A", "n/a", "<NA>", "NaN", "nan", "NULL", "null", "None")

T = TypeVar("T")


def _keyword(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def read_flag(value: object) -> bool | None:
    """True or false in any of their usual spellings, and `None` for anything else."""
    return _FLAG_WORDS.get(re.sub(r"^([01])(\.0+|,00?)?(e[-+]?0+)?$", r"\1", str(value).strip().lower()))


def _flag(value: object) -> bool:
    flag = read_flag(value)
    if flag is None:
        raise ValueError("write true or false, yes or no, or 1 or 0")
    return flag


def _trimmed(text: str) -> str:
    return unicodedata.normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ").strip()


def _flag_as_text(value: object) -> object:
    return str(value).lower() if isinstance(value, bool) else value


def _one_spelling(text: str, info: ValidationInfo) -> str:
    """The context holds the first spelling of each name in each column of the file."""
    if info.context is not None:
        name = " ".join(unicodedata.normalize("NFKC", text).casefold().removesuffix(".").split())
        first = info.context.setdefault((info.field_name, name), text)
        if first != text:
            raise ValueError(f"an earlier row has {first!r:.80}; spell the two alike, or clearly apart")
    return text


def _identifier(text: str) -> str:
    # Different long numbers become the same text in this way.
    if re.fullmatch(r"\d([.,]\d+)?[eE]\+\d\d", text):
        raise ValueError("a spreadsheet has rounded it; format the column as text and fill it in again")
    # A column of whole numbers with a gap in it comes out of pandas as 1.0, 2.0.
    return "" if text in MISSING else re.sub(r"^(\d+)\.0$", r"\1", text)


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
Flag = Annotated[bool, BeforeValidator(_flag)]
Number = Annotated[FiniteFloat, BeforeValidator(_number)]
Trimmed = Annotated[str, BeforeValidator(_flag_as_text), AfterValidator(_trimmed)]
Identifier = Annotated[Trimmed, AfterValidator(_identifier)]
"""An optional name for a row. `NaN` is no name, and `7.0` is `7`."""
SharedIdentifier = Annotated[Identifier, AfterValidator(_one_spelling)]
"""One that links rows, such as a cluster. Two spellings of it would split them, and are refused."""
Category = Annotated[Trimmed, AfterValidator(_one_spelling)]
"""A name by which results are split, such as a judge or a group. Two spellings of it are refused."""
