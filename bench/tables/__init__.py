"""The one reader for tables that users bring: JSON Lines, a JSON array, CSV, TSV or an Excel workbook."""

from voirdire.bench.tables.cells import (
    Category,
    Flag,
    Identifier,
    Keyword,
    Number,
    SharedIdentifier,
    Trimmed,
    read_flag,
)
from voirdire.bench.tables.reading import iter_rows, read_rows, read_text
from voirdire.bench.tables.rows import Located, Row

__all__ = [
    "Category",
    "Flag",
    "Identifier",
    "Keyword",
    "Located",
    "Number",
    "Row",
    "SharedIdentifier",
    "Trimmed",
    "iter_rows",
    "read_flag",
    "read_rows",
    "read_text",
]
