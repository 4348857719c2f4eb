"""The one reader for tables that users bring: JSON Lines, a JSON array, CSV, TSV or an Excel workbook."""

from voirdire.bench.tables.cells import Flag, Identifier, Keyword, Number, Trimmed, read_flag
from voirdire.bench.tables.reading import Located, Row, iter_rows, read_rows, read_text

__all__ = [
    "Flag",
    "Identifier",
    "Keyword",
    "Located",
    "Number",
    "Row",
    "Trimmed",
    "iter_rows",
    "read_flag",
    "read_rows",
    "read_text",
]
