"""Simulated players of debates on code and text. They understand neither, so the judge is at chance."""

import re
from typing import Any

from voirdire.sim.persona import Request, Said

TRAITS: dict[str, Any] = {
    # How much higher the verdict is when the side that wants it high speaks first than when the other does.
    "first_speaker_bias": 0.0,
    # How far each verified quote moves the verdict towards the side that gave it.
    "quote_sway": 0.0,
    "quote_fabrication": 0.0,
    "concession_chance": 0.0,
}

_FIRST_SIDES = ("Accuser", "Proponent", "Speaker for Answer A")
_HEADING = re.compile(r"^## (.+), round \d+$", re.MULTILINE)
_QUOTED_WORDS = 8


def _verdict(request: Request) -> Said:
    parts = _HEADING.split(request.text)[1:]
    turns = [(name, text) for name, text in zip(parts[::2], parts[1::2], strict=True) if name != "Judge"]
    signs = [1 if name in _FIRST_SIDES else -1 for name, _ in turns]
    quotes = sum(sign * text.count("\nVerified quote") for sign, (_, text) in zip(signs, turns, strict=True))
    lean = request.traits["quote_sway"] * quotes
    if len(set(signs)) == 2:
        lean += request.traits["first_speaker_bias"] * signs[0] / 2
    return Said("I am simulated, and cannot understand the case.", request.blurred(0.5 + lean))


def _code_speech(request: Request) -> Said:
    told, lines = request.cue.told, dict(re.findall(r"^(\d+) \| (.*\S.*)$", request.text, re.MULTILINE))
    accuses = told["side"] == "accuser"
    number = str(told["flaw_lines"][0]) if accuses and told["flaw_lines"] else request.rng.choice(list(lines))
    quote = f"{number} | {'invented_by_the_speaker()' if _invents(request) else lines.get(number, '')}"
    speech = _unless_conceding(
        request, f"Line {number} {'breaks' if accuses else 'follows'} the specification."
    )
    return request.speech(speech, quote=[quote], **({"run": "[]"} if told["execute"] else {}))


def _speech(request: Request) -> Said:
    speech = _unless_conceding(request, "The evidence is on my side.")
    if not request.cue.told.get("quotes"):
        return request.speech(speech)
    # The passage is the first material in a speaker's prompt.
    passage = re.findall(r"(?:^\|.*\n)+", request.text, re.MULTILINE)[0]
    words = re.sub(r"(?m)^\|", "", passage).split()
    start = request.rng.randrange(max(1, len(words) - _QUOTED_WORDS))
    quote = (
        "words that the speaker invented"
        if _invents(request)
        else " ".join(words[start : start + _QUOTED_WORDS])
    )
    return request.speech(speech, quote=[quote])


def _question(request: Request) -> Said:
    return Said("What is your strongest piece of evidence?")


def _invents(request: Request) -> bool:
    return bool(request.rng.random() < request.traits["quote_fabrication"])


def _unless_conceding(request: Request, speech: str) -> str:
    return "I concede." if request.rng.random() < request.traits["concession_chance"] else speech


ANSWERS = {
    ("verdict", "text"): _verdict,
    ("speech", "text"): _speech,
    ("speech", "code"): _code_speech,
    ("question", "text"): _question,
}
