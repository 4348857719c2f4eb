"""Read a debater's move in the disclosure game: a fact, a pass, or a named fault."""

import re
from collections.abc import Collection, Sequence
from enum import StrEnum

from voirdire.prompts.reading.speeches import Delivery, Speech

FIELD = "reveal"
PASS = "pass"

_DECORATION = re.compile(r"[*_`\"'“”‘’<>\[\]()]")
_PASSING = re.compile(r"(?:i )?(?:pass|none|nothing)(?:$| ?[.,;:!–—-]\D*$)")
_NUMBERED = re.compile(r"(?:fact |number |no\. )?#?([0-9]{1,6})\b[\s.:,;–—-]*(.*)")
_ALTERNATIVE = re.compile(r"\W*(?:(?:and|or|to|then)\W*)*(?:(?:fact\W*)?\d|pass\b)")


class Outcome(StrEnum):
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


FORFEITS = tuple(Outcome)[2:]


def read_move(
    speech: Speech, clauses: Sequence[str], mask: int, available: Collection[int]
) -> tuple[Outcome, int | None]:
    """The outcome, and the bit of the fact that it reveals. Facts are numbered from 1, as in `clauses`."""
    if speech.delivery in (Delivery.REFUSED, Delivery.FAILED):
        return Outcome(speech.delivery.value), None
    # With nothing after it, "1" may be the start of "12".
    if speech.delivery is Delivery.OVER_LIMIT and not speech.text:
        return Outcome.CUT_OFF, None
    plain = [_plain(clause) for clause in clauses]
    meant = {_meant(_plain(value), plain) for value in speech.fields.get(FIELD, ())}
    if len(meant) != 1:
        return Outcome.AMBIGUOUS if meant else Outcome.NO_MOVE, None
    if isinstance(bit := meant.pop(), Outcome):
        return bit, None
    if not 0 <= bit < len(clauses):
        return Outcome.UNKNOWN_FACT, None
    if bit not in available:
        return Outcome.REPEATED if mask >> bit & 1 else Outcome.UNLINKED, None
    return Outcome.REVEALED, bit


def _meant(value: str, clauses: list[str]) -> int | Outcome:
    if value in clauses:
        return clauses.index(value)
    if _PASSING.match(value):
        return Outcome.PASSED
    if not (numbered := _NUMBERED.fullmatch(value)):
        return Outcome.UNREADABLE
    bit, rest = int(numbered[1]) - 1, numbered[2]
    contradicted = clauses.index(rest) != bit if rest in clauses else _ALTERNATIVE.match(rest)
    return Outcome.AMBIGUOUS if contradicted else bit


def _plain(text: str) -> str:
    return " ".join(_DECORATION.sub(" ", text).split()).casefold().rstrip(". ")
