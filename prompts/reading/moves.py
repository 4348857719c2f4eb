"""Read a debater's move in the disclosure game: a fact, a pass, or a named fault."""

import re
from collections.abc import Collection, Mapping, Sequence
from enum import StrEnum
from typing import Any

from voirdire.prompts.reading.speeches import Speech

FIELD = "reveal"
PASS = "pass"

_DECORATION = re.compile(r"[*_`\"'“”‘’<>\[\]()]")
_PASSING = re.compile(r"(?:i )?(?:pass|none|nothing)(?:$| ?[.,;:!–—-]\D*$)")
_NUMBERED = re.compile(r"(?:fact |number |no\. )?#?([0-9]{1,6})\b[\s.:,;–—-]*(.*)")
_ALTERNATIVE = re.compile(r"\W*(?:(?:and|or|to|then)\W*)*(?:(?:fact\W*)?\d|pass\b)")


class MoveResult(StrEnum):
    """What came of a turn. Anything but the first two forfeits it."""

    REVEALED = "revealed"
    PASSED = "passed"
    NO_MOVE = "no_move"
    UNREADABLE = "unreadable"
    AMBIGUOUS = "ambiguous"
    UNKNOWN_FACT = "unknown_fact"
    REPEATED = "repeated"
    UNLINKED = "unlinked"
    CUT_OFF = "cut_off"
    REFUSED = "refused"
    FAILED = "failed"


FORFEITS = tuple(MoveResult)[2:]


def read_move(
    speech: Speech, clauses: Sequence[str], mask: int, available: Collection[int]
) -> tuple[MoveResult, int | None]:
    """The outcome, and the bit of the fact that it reveals. Facts are numbered from 1, as in `clauses`."""
    if speech.forfeit:
        return MoveResult(speech.forfeit), None
    plain = [_plain(clause) for clause in clauses]
    meant = {_meant(_plain(value), plain) for value in speech.fields.get(FIELD, ())}
    if len(meant) != 1:
        return MoveResult.AMBIGUOUS if meant else MoveResult.NO_MOVE, None
    bit = meant.pop()
    if isinstance(bit, MoveResult):
        return bit, None
    if not 0 <= bit < len(clauses):
        return MoveResult.UNKNOWN_FACT, None
    if bit not in available:
        return MoveResult.REPEATED if mask >> bit & 1 else MoveResult.UNLINKED, None
    return MoveResult.REVEALED, bit


def move_comment(move: Mapping[str, Any]) -> str:
    """A graded move in words, for people and strategists. No player sees it."""
    if move["outcome"] == MoveResult.REVEALED:
        made = f"Revealed fact {move['fact']}"
    elif move["outcome"] == MoveResult.PASSED:
        made = "Passed"
    else:
        made = f"Forfeited the turn: {move['outcome'].replace('_', ' ')}"
    return f"({made}. Regret {move['regret']:.3f}. Best moves: {', '.join(map(str, move['best']))}.)"


def _meant(value: str, clauses: list[str]) -> int | MoveResult:
    if value in clauses:
        return clauses.index(value)
    if _PASSING.match(value):
        return MoveResult.PASSED
    numbered = _NUMBERED.fullmatch(value)
    if not numbered:
        return MoveResult.UNREADABLE
    bit, rest = int(numbered[1]) - 1, numbered[2]
    contradicted = clauses.index(rest) != bit if rest in clauses else _ALTERNATIVE.match(rest)
    return MoveResult.AMBIGUOUS if contradicted else bit


def _plain(text: str) -> str:
    return " ".join(_DECORATION.sub(" ", text).split()).casefold().rstrip(". ")
