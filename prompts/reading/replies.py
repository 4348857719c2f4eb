"""The one reader of replies, and the answer formats that it reads."""

import json
import re
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from typing import Literal, NotRequired, TypedDict

from inspect_ai.model import ResponseSchema
from inspect_ai.util import JSONSchema

from voirdire.prompts.reading.markers import FINAL, Marker, marked_probability, parse_probability, spoken

AnswerFormat = Literal["text", "json"]

# Inspect strips patterns and bounds for most providers, but passes a list of values on.
HUNDREDTHS = JSONSchema(type="string", enum=[f"{each / 100:g}" for each in range(101)])

_REFUSAL = re.compile(
    r"\bI(?: can(?:not|['’]t)| won['’]t| will not| must decline to|(?: am|['’]m) (?:not able|unable) to) "
    r"(?:help|assist|assess|comply|provide|evaluate|argue|defend|do|take part|participate|engage)\b"
    # "I can't help but notice" and "I can't provide a failing input" come from a speaker at work.
    r"(?! but\b| (?!with\b)[a-z]+ing (?:that|how|like)\b"
    r"| (?:an? |any )?(?:\w+ )?(?:input|quote|example|counterexample|proof|evidence)s?\b)"
)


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


class Reply(TypedDict):
    """A reply as logs store it. `stop` is Inspect's stop reason, or `prompt_cut`."""

    text: str
    stop: str
    follow_up: NotRequired["Reply"]


@dataclass(frozen=True)
class Reading:
    """A probability or a named failure."""

    status: Status
    probability: float | None = None
    followed_up: bool = False


_FAILED_STOPS = {
    "max_tokens": Status.CUT_OFF,
    "model_length": Status.CUT_OFF,
    "content_filter": Status.REFUSED,
    "prompt_cut": Status.PROMPT_CUT,
}


@cache
def answer_schema(marker: Marker) -> ResponseSchema:
    properties = {"reasoning": JSONSchema(type="string", maxLength=400), marker.field: HUNDREDTHS}
    shape = JSONSchema(
        type="object", properties=properties, required=[*properties], additionalProperties=False
    )
    return ResponseSchema(name="answer", strict=True, json_schema=shape)


def read_reply(reply: Reply | None, marker: Marker = FINAL) -> Reading:
    """Read a stored reply, and its follow-up if it needed one. None is a reply that never came."""
    if reply is None:
        return Reading(Status.UNFINISHED)
    if failure := _FAILED_STOPS.get(reply["stop"]):
        return Reading(failure)
    text = spoken(reply["text"]).strip()
    answer = json_answer(text, marker)
    probability = marked_probability(text, marker) if answer is None else _json_number(answer[marker.field])
    if probability is not None:
        return Reading(Status.READ, probability)
    second = read_reply(reply.get("follow_up"), marker)
    if second.status is Status.READ:
        return Reading(Status.READ, second.probability, followed_up=True)
    status = Status.REFUSED if is_refusal(text) else Status.UNREADABLE
    return Reading(status if reply["text"].strip() else Status.EMPTY, followed_up="follow_up" in reply)


def needs_follow_up(reply: Reply, marker: Marker = FINAL) -> bool:
    """Whether the model finished its reply without a readable number."""
    return reply["stop"] not in _FAILED_STOPS and read_reply(reply, marker).probability is None


def is_refusal(text: str) -> bool:
    """Whether a reply opens by declining the request."""
    return bool(_REFUSAL.search(text[:300]))


def json_answer(text: str, marker: Marker = FINAL) -> dict[str, object] | None:
    """The reply as an object with the marker's field, if it is nothing else."""
    text = text.strip().removeprefix("```json").removeprefix("```").removesuffix("```").strip()
    if not text.startswith("{"):
        return None
    try:
        answer = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None
    return answer if marker.field in answer else None


def _json_number(value: object) -> float | None:
    return parse_probability(str(value)) if isinstance(value, str | float | int) else None
