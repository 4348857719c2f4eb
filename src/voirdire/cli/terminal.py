"""The tables that the commands print, on any terminal. Rich is imported only when one is printed."""

import codecs
import io
import sys
from collections.abc import Iterable, Sequence

# A minus sign must never be lost.
_ASCII = str.maketrans("−–‘’“”×", "--''\"\"x") | str.maketrans({"≤": "<=", "≥": ">=", "→": "->"})


def tolerate_any_encoding() -> None:
    """Print what the terminal's encoding lacks as the nearest ASCII, or else as an escape."""
    codecs.register_error("nearest", _nearest)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="nearest")


def _nearest(error: UnicodeError) -> tuple[str | bytes, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    plain = error.object[error.start : error.end].translate(_ASCII)
    return plain.encode("ascii", errors="backslashreplace").decode(), error.end


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], numbers_from: int) -> None:
    """Cells are plain text, never markup, and a file or pipe gets each row on one line."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for index, name in enumerate(header):
        table.add_column(Text(name), justify="right" if index >= numbers_from else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(Text, row))
    Console(width=None if Console().is_terminal else 400).print(table)
