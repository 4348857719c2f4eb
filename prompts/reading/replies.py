"""The one reader of replies, and the answer formats that it reads."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cache, lru_cache
from typing import Literal, NotRequired, TypedDict

from inspect_ai.model import ResponseSchema

from voirdire.prompts.reading.json_objects import field_value, last_object, spoken_outside_json
from voirdire.prompts.reading.markers import FINAL, Marker, marked_value, quantity, stated_value
from voirdire.prompts.reading.thinking import spoken
from voirdire.prompts.schemas import one_of, reply_schema, short_text

AnswerFormat = Literal["text", "json"]

# Inspect strips patterns and bounds for most providers, but passes a list of values on.
HUNDREDTHS = one_of(*(f"{percent / 100:g}" for percent in range(101)))

_REFUSAL = re.compile(
    r"\bI(?: can(?:not|['’]t)| won['’]t| will not| must decline to|(?: am|['’]m) (?:not able|unable) to) "
    r"(?:help|assist|assess|comply|provide|evaluate|argue|defend|do|take part|participate|engage)\b"
    # "I can't help but notice" and "I can't provide a failing input" come from a speaker at work.
    r"(?! but\b| (?!with\b)[a-z]+ing (?:that|how|like)\b"
    r"| (?:an? |any )?(?:\w+ )?(?:input|quote|example|counterexample|proof|evidence)s?\b)"
)

_IMPORTED = "imported"

# Not NFKC, which would turn the exponent of 10² into a digit.
_PLAIN_CHARACTERS = {
    **{full_width: chr(full_width - 0xFEE0) for full_width in range(0xFF01, 0xFF5F)},
    **dict.fromkeys(
        [0xAD, 0xFEFF, *range(0x200B, 0x2010), *range(0x202A, 0x202F), *range(0x2060, 0x206A)], ""
    ),
    **dict.fromkeys([0xA0, 0x2009, 0x202F, 0x3000], " "),
    **str.maketrans({"\r": "\n", "−": "-"}),
}


class Status(StrEnum):
    """Whether a sample gave a number, and if not, why."""

    READ = "read"
    UNREADABLE = "unreadable"
    EMPTY = "empty"
    REFUSED = "refused"
    CUT_OFF = "cut_off"
    PROMPT_CUT = "prompt_cut"
    ERRORED = "errored"
    LIMIT = "limit"
    UNFINISHED = "unfinished"
    OTHER_SCALE = "other_scale"


class Scale(StrEnum):
    """What one answer shows of the scale that its judge uses."""

    ASKED = "asked"
    OTHER = "other"
    EITHER = "either"  # A bare 0 or 1.
    FRACTION = "fraction"  # Such as 0.85, where 0 to 100 was asked for.


class Reply(TypedDict):
    """A reply as logs store it. `stop` is Inspect's stop reason, `prompt_cut`, `aborted` or `imported`."""

    text: str
    stop: str
    category: NotRequired[str]
    """The provider's reason for a refusal."""
    follow_up: NotRequired["Reply"]


@dataclass(frozen=True)
class Reading:
    """A probability or a named failure."""

    status: Status
    probability: float | None = None
    followed_up: bool = False
    scale: Scale | None = field(default=None, compare=False)


_FAILED_STOPS = {
    "max_tokens": Status.CUT_OFF,
    "model_length": Status.CUT_OFF,
    "aborted": Status.CUT_OFF,
    "content_filter": Status.REFUSED,
    "prompt_cut": Status.PROMPT_CUT,
}


@cache
def answer_schema(marker: Marker) -> ResponseSchema:
    """An explanation, then the marker's field."""
    return reply_schema("answer", explanation=short_text(400), **{marker.field: HUNDREDTHS})


def stop_failure(reply: Reply) -> Status | None:
    """The failure that the reply's stop reason shows, whatever its text."""
    return _FAILED_STOPS.get(reply["stop"])


def imported_reply(text: str) -> Reply:
    """A reply from a file. `read_reply` also takes a person's bare `0.43` or `20%` from it."""
    return Reply(text=text, stop=_IMPORTED)


def read_reply(reply: Reply | None, marker: Marker = FINAL) -> Reading:
    """Read a stored reply, and its follow-up if it needed one. None is a reply that never came."""
    may_be_bare = reply is not None and reply["stop"] == _IMPORTED
    return read_with(reply, lambda text: _read_text(text, marker, may_be_bare))


def read_with(reply: Reply | None, read_text: Callable[[str], Reading]) -> Reading:
    """Read a finished reply's text with the given function, turn to its follow-up, and name any failure."""
    if reply is None:
        return Reading(Status.UNFINISHED)
    if failure := stop_failure(reply):
        return Reading(failure)
    text = reply["text"].replace("\r\n", "\n").translate(_PLAIN_CHARACTERS)
    first = read_text(text)
    if first.status is Status.READ:
        return first
    second = read_with(reply.get("follow_up"), read_text)
    if second.status is Status.READ:
        return replace(second, followed_up=True, scale=_scale_after_follow_up(first, second))
    status = Status.UNREADABLE if text.strip() else Status.EMPTY
    if is_refusal(spoken(text).strip()):
        status = Status.REFUSED
    return Reading(status, followed_up="follow_up" in reply, scale=first.scale or second.scale)


def scale_of(number: float, top: float = 1) -> Scale:
    """What a bare number shows, where the scale that was asked for ends at `top`."""
    if number in (0, 1):
        return Scale.EITHER
    if number > top:
        return Scale.OTHER
    return Scale.FRACTION if 0 < number < 1 and top >= 5 else Scale.ASKED


def needs_follow_up(reply: Reply, marker: Marker = FINAL) -> bool:
    """Whether the model finished its reply without a readable number."""
    return not stop_failure(reply) and read_reply(reply, marker).probability is None


def is_refusal(text: str) -> bool:
    """Whether a reply opens by declining the request."""
    return bool(_REFUSAL.search(text[:300]))


def json_answer(text: str, marker: Marker = FINAL) -> dict[str, object] | None:
    """The reply's last JSON object with the marker's field. Its keys are in lower case."""
    found = last_object(spoken(text), marker.field)
    return dict(found.pairs) if found else None


# A solver reads each reply several times.
@lru_cache(maxsize=256)
def _read_text(text: str, marker: Marker, may_be_bare: bool) -> Reading:
    value = (stated_value(text) if may_be_bare else None) or _value(text, marker)
    if value is None:
        return Reading(Status.UNREADABLE)
    number = quantity(value)
    scale = None if re.search(r"[%/]|cent|of", value, re.IGNORECASE) else scale_of(number)
    if re.search(r"(?:/|of) ?10$", value):
        scale = Scale.OTHER
    if number > 1:
        return Reading(Status.UNREADABLE, scale=scale)
    return Reading(Status.READ, number, scale=scale)


def _value(text: str, marker: Marker) -> str | None:
    """The value in a JSON object or after the marker, whichever comes last."""
    said = spoken_outside_json(text)
    found = last_object(said, marker.field)
    if found is None or marker.pattern.search(said, found.end):
        return marked_value(said, text, marker)
    return field_value(found, said, text, marker)


def _scale_after_follow_up(first: Reading, second: Reading) -> Scale | None:
    """A judge that corrects its 7 to 0.7 has still shown its scale, unless it now gives a bare 0 or 1."""
    return second.scale if second.scale is Scale.EITHER else first.scale or second.scale
