"""Check a quoted line of code. Only white space is ignored, because one character can be the whole flaw."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

_STRING_OR_CHARACTER = re.compile(r"""\\\S|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\S""")
_NUMBERED = re.compile(r"(?:line ?|L)?(\d{1,9}) *[:|](.*)", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class Quote:
    """What became of a quote.

    Attributes:
        line: The line that it equals, from 1. Among equal lines, the nearest to the one that it named.
        fabricated: Whether it is not even a part of the program.
    """

    line: int | None
    fabricated: bool = False


def check_quote(claim: str, lines: Sequence[str]) -> Quote:
    """Check `12 | text`, or the bare text, against a program."""
    readings = [(0, text) for text in _unwrapped(claim)]
    for numbered in filter(None, map(_NUMBERED.fullmatch, _unwrapped(claim))):
        readings += [(int(numbered[1]), text) for text in _unwrapped(numbered[2])]
    squeezed = [_squeezed(line) for line in lines]
    texts = [(named, _squeezed(text)) for named, text in readings if text.strip()]
    for named, text in texts:
        if equal := [number for number, line in enumerate(squeezed, 1) if line == text]:
            return Quote(min((abs(number - named), number) for number in equal)[1])
    # A part that starts or ends inside a string is found only as it was typed.
    typed = any(text.strip() in line for _, text in readings if text.strip() for line in lines)
    return Quote(None, fabricated=not typed and not any(text in "".join(squeezed) for _, text in texts))


def _unwrapped(text: str) -> list[str]:
    """As typed, then without the backticks, bold type or quotation marks that a speaker put around it."""
    plain = text.strip().removeprefix("**").removesuffix("**").strip("` ")
    return [text, plain, *([plain[1:-1]] if plain[:1] + plain[-1:] in ('""', "“”") else [])]


# Every quote is checked against every line.
@lru_cache(maxsize=4096)
def _squeezed(text: str) -> str:
    """Without white space, except in strings: `" ".join` and `"".join` are different code."""
    return "".join(_STRING_OR_CHARACTER.findall(text))
