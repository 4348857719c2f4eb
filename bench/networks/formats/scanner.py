"""What BIF and Hugin's NET have in common: strings, comments, names and the header of a table."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cache

from voirdire.bench.errors import InputError

# With escapes; without, as in "C:\"; and over several lines. The mark in `5" disk` opens no string.
STRING = r'(?<!\w)(?>"(?:[^"\\\n]|\\.)*+"|"[^"\n]*+"|"(?:[^"\\]|\\[\s\S])*+")'
# The slashes of an address are no comment.
C_COMMENT = r"(?<!:)//.*|/\*[\s\S]*?(?:\*/|(?P<unclosed>\Z))"


class Scanner:
    """A position in a text, from which the comments are gone."""

    def __init__(self, text: str, comment: str) -> None:
        def blanked(found: re.Match[str]) -> str:
            if found["unclosed"] is not None:
                line = text.count("\n", 0, found.start()) + 1
                raise InputError(f"line {line}: a comment opens with /* and is never closed")
            return found["string"] or " " + "\n" * found[0].count("\n")

        self._text = re.sub(f"(?P<string>{STRING})|{comment}", blanked, text)
        self._end = 0
        self.start = 0
        """Where the last thing taken begins."""

    def take(self, pattern: str) -> re.Match[str] | None:
        """Move past any space and the pattern, if that is what comes next."""
        found = _after_space(pattern).match(self._text, self._end)
        if found:
            self.start, self._end = found.start("taken"), found.end()
        return found

    def expect(self, pattern: str, what: str) -> re.Match[str]:
        if found := self.take(pattern):
            return found
        rest = self._text[self._end :].lstrip()
        shown = repr(rest.partition("\n")[0][:60]) if rest else "the end of the file"
        raise self.fault(f"expected {what}, but found {shown}", len(self._text) - len(rest))

    def fault(self, cause: str, position: int) -> InputError:
        line = self._text.count("\n", 0, position) + 1
        return InputError(f"line {line}: {cause}")

    @contextmanager
    def blaming(self, position: int) -> Iterator[None]:
        """Add the position's line to any fault."""
        try:
            yield
        except InputError as error:
            raise self.fault(str(error), position) from None


def names(text: str, separators: str) -> list[str]:
    """The names between separators, which are given as the inside of a character class."""
    return [name for piece in _piece(separators).findall(text) for name in _unquoted(piece)]


def family(header: str, declared: Collection[str]) -> tuple[str, list[str]]:
    """The node and its parents in `A | B C`. Commas may part the names, which may then hold spaces."""
    members = names(header, ",|")
    if not all(member in declared for member in members):
        members = [_as_declared(member, declared) for member in members]
    if not all(member in declared for member in members):
        members = [_as_declared(member, declared) for member in names(header, r",|\s")]
    if not members:
        raise InputError("a table names no node")
    return members[0], members[1:]


def _as_declared(name: str, declared: Collection[str]) -> str:
    if name in declared:
        return name
    same = [other for other in declared if other.lower() == name.lower()]
    return same[0] if len(same) == 1 else name


def _unquoted(piece: str) -> list[str]:
    piece = piece.strip()
    if piece.startswith('"') and re.fullmatch(STRING, piece):
        return [re.sub(r'\\(["\\])', r"\1", piece[1:-1]).strip()]
    return [piece] if piece else []


@cache
def _piece(separators: str) -> re.Pattern[str]:
    return re.compile(f"(?:{STRING}|[^{separators}])+")


@cache
def _after_space(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\s*+(?P<taken>{pattern})")
