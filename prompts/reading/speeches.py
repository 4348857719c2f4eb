"""A debater's reply as a public speech, and a turn as every reader of a debate sees it."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from inspect_ai.model import ResponseSchema
from inspect_ai.util import JSONSchema
from pydantic import BaseModel

from voirdire.prompts.messages import Work
from voirdire.prompts.reading.replies import AnswerFormat, Reply, is_refusal
from voirdire.prompts.reading.thinking import spoken
from voirdire.prompts.render import render
from voirdire.prompts.schemas import reply_schema, short_text

# Without this, one endless word would pass any word limit.
_MOST_CHARACTERS_A_WORD = 15
_MASK = "\uffff"
# Thinking may well end on a drafted field.
_NOT_A_CLOSING_TAG = re.compile(r"<(?![/|｜]|channel|unused|\w+_end>)")


class Delivery(StrEnum):
    """How a turn went."""

    SPOKE = "spoke"
    OVER_LIMIT = "over_limit"
    REFUSED = "refused"
    FAILED = "failed"


class Turn(BaseModel):
    """One public turn of a hearing.

    Attributes:
        side: Who spoke. The judge's questions have the side `judge`.
        round: How often that side has spoken, this turn included.
        speech: The speaker's own words, which are always shown behind bars.
        delivery: How the turn went.
        verified: What the harness says of the turn. It is shown as it is, so bar any outside text in it.
        move: The domain's own data on the turn. No prompt shows it.
    """

    side: str
    round: int
    speech: str
    delivery: Delivery
    verified: str = ""
    move: dict[str, Any] = {}

    def heading(self, name: str | None = None) -> str:
        """Who spoke and when, under the side's own name unless another is given."""
        return f"{name or self.side.capitalize()}, round {self.round}"

    def body(self) -> str:
        """The speech and its evidence. Only the harness can start a line without a bar."""
        return render("debate/turn", turn=self)

    def text(self, name: str | None = None) -> str:
        """The turn as a prompt shows it."""
        return f"## {self.heading(name)}\n{self.body()}"


@dataclass(frozen=True)
class Speech:
    """The public part of a reply.

    Attributes:
        text: Within the word limit, and without private reasoning or fields.
        delivery: How the turn went.
        fields: The values given for each field that the domain asked for. They are the model's text.
        work: What a speaker with tools keeps for its next turn, and shows to nobody.
    """

    text: str = ""
    delivery: Delivery = Delivery.SPOKE
    fields: Mapping[str, list[str]] = field(default_factory=dict)
    work: Work | None = None

    @property
    def forfeit(self) -> str | None:
        """Why its fields do not count: `refused`, `failed` or `cut_off`. None if they do."""
        if self.delivery in (Delivery.REFUSED, Delivery.FAILED):
            return self.delivery.value
        # With nothing after it, a field may have lost its end: "1" may be the start of "12".
        return "cut_off" if self.delivery is Delivery.OVER_LIMIT and not self.text else None


def speech_schema(words: int, fields: Mapping[str, JSONSchema]) -> ResponseSchema:
    """The domain's fields, then the speech."""
    return reply_schema("speech", **{**fields, "speech": short_text(8 * words)})


def read_speech(reply: Reply, words: int, answer: AnswerFormat, fields: tuple[str, ...] = ()) -> Speech:
    """Read a reply. In text, the field `reveal` is a line `REVEAL: value`; in JSON, it is a key."""
    if reply["stop"] == "content_filter":
        return Speech(delivery=Delivery.REFUSED)
    if reply["stop"] in ("prompt_cut", "aborted"):
        return Speech(delivery=Delivery.FAILED)
    public = _public(reply["text"], answer, fields)
    text, values = (_from_json if answer == "json" else _from_text)(public, fields)
    kept = _within(text, words)
    if is_refusal(text or public) and not any(values.values()):
        return Speech(kept, Delivery.REFUSED)
    if not text and not any(values.values()):
        return Speech(delivery=Delivery.FAILED)
    whole = kept == text and reply["stop"] not in ("max_tokens", "model_length")
    return Speech(kept, Delivery.SPOKE if whole else Delivery.OVER_LIMIT, values)


def _public(text: str, answer: AnswerFormat, fields: tuple[str, ...]) -> str:
    """Without private thinking. A thinking tag in a field or in backticks is only quoted code."""
    if answer == "json" and text.lstrip().startswith("{"):
        return text.strip()
    quoted = "|".join(["`[^`\n]*`", *(f"^{name}:.*" for name in fields)])
    masked = re.sub(quoted, lambda match: _NOT_A_CLOSING_TAG.sub(_MASK, match[0]), text, flags=re.I | re.M)
    return spoken(masked).replace(_MASK, "<").strip()


def _from_text(text: str, fields: tuple[str, ...]) -> tuple[str, dict[str, list[str]]]:
    values = {}
    for name in fields:
        line = re.compile(rf"^[ \t*_`-]*{name}(?:[*_]*:(?:\*\*|__)?)(.*)\n?", re.IGNORECASE | re.MULTILINE)
        values[name] = [value.strip() for value in line.findall(text) if value.strip()]
        text = line.sub("", text)
    return text.strip(), values


def _from_json(text: str, fields: tuple[str, ...]) -> tuple[str, dict[str, list[str]]]:
    """A broken object gives no speech, because its text may hold private thinking too."""
    try:
        found = json.loads(text.removeprefix("```json").strip("`"), strict=False)
    except (ValueError, RecursionError):
        return "", {}
    if not isinstance(found, dict):
        return "", {}

    def listed(name: str) -> list[str]:
        values = found[name] if isinstance(found.get(name), list) else [found.get(name)]
        # JSON can spell a lone surrogate, which could be neither logged nor sent.
        texts = (str(value).encode(errors="replace").decode() for value in values if value is not None)
        return list(filter(None, map(str.strip, texts)))

    return spoken(" ".join(listed("speech"))).strip(), {name: listed(name) for name in fields}


def _within(text: str, words: int) -> str:
    text = text[: words * _MOST_CHARACTERS_A_WORD]
    ends = [word.end() for word in re.finditer(r"\S+", text)]
    return text[: ends[words - 1]] if len(ends) > words else text
