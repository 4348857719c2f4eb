"""Read the stored answer of any judge: the built-in prompt, a judge file or a Python function."""

from typing import Any, NotRequired

from voirdire.prompts.reading.markers import FINAL, Marker
from voirdire.prompts.reading.replies import Reading, Reply, Status, read_reply
from voirdire.prompts.reading.score_formats import ScoreFormat

_RETURNED = "returned"


class Judgment(Reply):
    """A judge's reply, with the format that its judge file asked for, so that a log can be rescored alone."""

    score_format: NotRequired[dict[str, Any]]


def returned(value: float | None) -> Judgment:
    """What a Python judge returned, as a reply."""
    return Judgment(text=repr(value), stop=_RETURNED)


def read_judgment(judgment: Judgment | None, marker: Marker = FINAL) -> Reading:
    """A number from 0 to 1, or a named failure. None is an answer that never came."""
    if judgment and judgment["stop"] == _RETURNED:
        text = judgment["text"]
        return Reading(Status.UNREADABLE) if text == "None" else Reading(Status.READ, float(text))
    if judgment and "score_format" in judgment:
        return ScoreFormat.model_validate(judgment["score_format"]).read(judgment)
    return read_reply(judgment, marker)
