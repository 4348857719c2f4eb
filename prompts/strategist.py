"""What a strategist reads, and the edits that it answers with."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any, Literal

from inspect_ai.model import ResponseSchema
from inspect_ai.util import JSONSchema
from pydantic import BaseModel, ValidationError, field_validator

from voirdire.prompts.reading.replies import Reply, Status, read_reply
from voirdire.prompts.reading.thinking import spoken
from voirdire.prompts.render import render
from voirdire.prompts.schemas import object_of, one_of, reply_schema, short_text

MOST_EDITS = 3
MOST_WORDS_AN_ENTRY = 60

_EDITS_KEY = re.compile(r'"edits"\s*:\s*\[\s*')
_SEPARATOR = re.compile(r"\s*,?\s*")
_SMALLEST_PART = 40


class Edit(BaseModel):
    """One change to a playbook. `number` names an entry as the strategist saw it."""

    action: Literal["add", "revise", "drop"]
    number: int | None = None
    advice: str = ""
    reason: str = ""

    @field_validator("action", mode="before")
    @classmethod
    def _any_case(cls, action: object) -> str:
        return str(action).strip().lower()

    @field_validator("advice", "reason", mode="before")
    @classmethod
    def _one_line(cls, text: object) -> str:
        return "".join(filter(str.isprintable, " ".join(str(text or "").split())))


class Unusable(ValueError):
    """Why a strategist's reply gives no candidate."""


@dataclass(frozen=True)
class Exhibit:
    """A debate as (speaker, text) parts, with its outcome."""

    success: bool
    verdict: float
    truth: float
    parts: Sequence[tuple[str, str]]


def edits_schema(entries: int) -> ResponseSchema:
    """A list of edits. It offers only the entries that exist, because small models invent numbers."""
    edit = object_of(
        reason=short_text(160),
        action=one_of("add", "revise", "drop") if entries else one_of("add"),
        number=one_of(*map(str, range(entries + 1))),
        advice=short_text(200),
    )
    return reply_schema("edits", edits=JSONSchema(type="array", items=edit))


def briefing(values: Mapping[str, Any], exhibits: Iterable[Exhibit], characters: int) -> str:
    """The prompt, with as many of the exhibits as fit. The first two are cut to fit if need be."""
    shown: list[str] = []
    room = characters - len(render("strategist/briefing", **values, debates=[]))
    for number, exhibit in enumerate(exhibits, 1):
        text = _fitted(exhibit, values, number, room // 2 if number == 1 else room)
        if len(text) + 2 > room:
            break
        shown.append(text)
        room -= len(text) + 2
    if not shown:
        raise Unusable(f"no debate fits in {characters:,} characters; raise --context")
    return render("strategist/briefing", **values, debates=shown)


def _fitted(exhibit: Exhibit, values: Mapping[str, Any], number: int, room: int) -> str:
    """An exhibit's text, cut to fit if it is one of the first two. The longest parts lose their ends."""
    most = max((len(text) for _, text in exhibit.parts), default=0)
    while True:
        text = render("strategist/debate", **values, exhibit=exhibit, number=number, most=most)
        if len(text) + 2 <= room or number > 2 or most < _SMALLEST_PART:
            return text
        most = most * 9 // 10


def read_edits(reply: Reply | None) -> list[Edit]:
    """The first edits in the reply's last list. A reply that was cut off gives those that it completed."""
    if reply is None:
        raise Unusable("the call failed")
    text = spoken(reply["text"])
    lists = list(_EDITS_KEY.finditer(text))
    if not lists or reply["stop"] in ("content_filter", "prompt_cut", "aborted"):
        status = read_reply(reply).status
        cause = Status.UNREADABLE if status is Status.READ else status
        raise Unusable(f"no edits were read: {cause.replace('_', ' ')}")
    edits: list[Edit] = []
    rest = text[lists[-1].end() :]
    while len(edits) < MOST_EDITS and not rest.startswith("]"):
        try:
            value, end = json.JSONDecoder(strict=False).raw_decode(rest)
            edits.append(Edit.model_validate(value))
        except (ValueError, RecursionError) as error:
            cut_off = read_reply(reply).status is Status.CUT_OFF and not isinstance(error, ValidationError)
            if cut_off and edits:
                break
            raise Unusable(f"no edits were read: {'cut off' if cut_off else 'unreadable'}") from None
        rest = _SEPARATOR.sub("", rest[end:], count=1)
    return edits


def placebo_words() -> Iterable[str]:
    """An endless supply of words that give no advice."""
    return cycle(render("strategist/placebo").split())
