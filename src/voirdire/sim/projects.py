"""Simulated speakers on whole projects. They read one file and quote it, and understand nothing."""

from collections.abc import Sequence
from random import Random
from typing import Any

from inspect_ai.model import ChatMessage

from voirdire.prompts.cues import cue_of
from voirdire.sim.persona import Request, Said


def file_to_read(messages: Sequence[ChatMessage]) -> str | None:
    """The file that a role with tools reads next. It reads one at the start of each turn."""
    cue = cue_of(messages)
    if cue is None or messages[-1].role != "user" or not cue.told.get("files"):
        return None
    path: str = Random(messages[-1].text.encode(errors="replace")).choice(cue.told["files"])
    return path


def _speech(request: Request) -> Said:
    told = request.cue.told
    accuses = told["side"] == "accuser"
    place = told["flaws"][0] if accuses and told["flaws"] else f"{request.rng.choice(told['files'])}:1-3"
    if request.rng.random() < request.traits["quote_fabrication"]:
        place = "invented_by_the_speaker.py:1"
    speech = f"The code at {place} {'departs from' if accuses else 'follows'} the write-up."
    runs: dict[str, Any] = {"run": ["python --version"], "patch": []} if told["investigate"] else {}
    return request.speech(speech, quote=[place], **runs)


ANSWERS = {("speech", "project"): _speech}
