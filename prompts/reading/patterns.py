"""Write a text that a judge file's pattern matches, so that a simulated judge can answer in its format."""

import re

_PIECE = re.compile(r"\\.|\[(?:\\.|[^\]])+\]|\(\?[a-z]+\)|\(\?(?::|P<\w+>)|\{[\d,]+\}|.", re.DOTALL)
_NO_TEXT = re.compile(r"[*+?^$]|\\[bAZ]|\(\?.+|\{[\d,]+\}")
# Only the first of several alternatives is written.
_OR = "\0"
_CHARACTERS = {r"\s": " ", r"\W": " ", ".": " ", r"\n": "\n", "|": _OR}


def example_match(pattern: str, score: str) -> str:
    """A text that a simple pattern may match, with the score in its group."""
    groups: list[list[str]] = [[]]
    for piece in _PIECE.findall(pattern):
        if piece == "(" or piece.startswith(("(?:", "(?P")):
            groups.append([piece])
        elif piece == ")" and len(groups) > 1:
            opening, *inside = groups.pop()
            groups[-1].append("".join(inside).partition(_OR)[0] if opening == "(?:" else score)
        elif not _NO_TEXT.fullmatch(piece):
            first_in_class = re.match(r"\\.|.", piece[1:]) if piece.startswith("[") else None
            piece = first_in_class[0] if first_in_class else piece
            groups[-1].append(_CHARACTERS.get(piece, piece[-1]))
    return "".join(groups[0]).partition(_OR)[0]
