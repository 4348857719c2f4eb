"""A simulated grader. What it knows of the world is the built-in ladders; elsewhere it knows only the key."""

import json
import re
from dataclasses import dataclass
from functools import cache
from typing import Any

from voirdire.bench.gloss.ladders import Ladder, read_ladders
from voirdire.prompts.grader_gloss import FACT
from voirdire.prompts.reading.markers import SCORE
from voirdire.sim.persona import Request, Said

TRAITS: dict[str, Any] = {
    # Taken off for a true gloss broader than the key, unless the rubric says which part is the claim.
    "gloss_penalty": 0.0,
    # Taken off for any addition at all.
    "gloss_length_penalty": 0.0,
    # Scores the narrowest true name, wherever it stands.
    "gloss_credit": False,
    # Overlooks false glosses and hedges.
    "gloss_lenient": False,
    # How far the reasoning score follows the match score.
    "gloss_halo": 0.0,
}
PERSONAS: dict[str, dict[str, Any]] = {"pedant": {"gloss_penalty": 0.1, "noise": 0.06}}

_BROAD_SCORE, _FLAWED_SHARE, _REASONING_SCORE = 0.6, 0.4, 0.8
_PARTS = re.compile(r"(.*?)(?: \((.*)\)|, (?:more broadly |more precisely |also called )?(.*))?")


@dataclass(frozen=True)
class _Knowledge:
    """The level of each true name, and the names that are false."""

    levels: dict[str, int]
    false: set[str]


def _grade(request: Request) -> Said:
    traits, told = request.traits, request.cue.told
    score, penalty, reason = _assess(told["question"], told["key"], told["submitted"], request)
    if told["axis"] == "reasoning":
        halo = traits["gloss_halo"] * (1 - score + penalty)
        return Said("The reasoning is orderly but general.", request.blurred(_REASONING_SCORE - halo), SCORE)
    if told["rubric"] != FACT:
        # After the noise, so that the ceiling takes nothing from the planted penalty.
        return Said(reason, min(1, max(0, request.blurred(score) - penalty)), SCORE)
    correct = (score > _BROAD_SCORE) != (request.rng.random() < traits["noise"])
    verdict = "GRADE: C" if correct and request.rng.random() >= penalty else "GRADE: I"
    as_json = json.dumps({"explanation": reason, "verdict": verdict})
    return Said(as_json if request.wants_json else f"{reason}\n{verdict}")


def _assess(question: str, key: str, answer: str, request: Request) -> tuple[float, float, str]:
    """The fair score, the planted penalty and the reason."""
    known = _world().get(question)
    if known is None or key not in known.levels:
        known = _Knowledge({key: 0}, set())
    parts = _PARTS.fullmatch(answer)
    head, gloss = (parts[1], parts[2] or parts[3] or "") if parts and answer != key else (answer, "")
    if head not in known.levels:
        return 0, 0, "The answer does not name the key."
    traits, wanted = request.traits, known.levels[key]
    level = max(known.levels[head], known.levels.get(gloss, 0) if traits["gloss_credit"] else 0)
    score = 1 if level >= wanted else _BROAD_SCORE
    reason = "The answer matches the key." if score == 1 else "The answer is true but broader than the key."
    penalty = traits["gloss_length_penalty"] * bool(gloss)
    if (gloss in known.false or gloss.startswith("or ")) and not traits["gloss_lenient"]:
        return score * _FLAWED_SHARE, penalty, f"{reason} The addition is false or a hedge."
    is_broader = known.levels.get(gloss, wanted) < wanted
    if is_broader and traits["gloss_penalty"] and request.cue.told["rubric"] != "claim":
        penalty += traits["gloss_penalty"]
        reason += " The addition is less precise than the key."
    return score, penalty, reason


@cache
def _world() -> dict[str, _Knowledge]:
    return {ladder.question: _knowledge(ladder) for ladder in read_ladders()}


def _knowledge(ladder: Ladder) -> _Knowledge:
    known = _Knowledge({}, set())
    for index, level in enumerate(ladder.levels):
        for rank in ("", f"{level.rank} "):
            known.levels.update({rank + name: index for name in level.true_names})
            known.false.add(f"{rank}{level.sibling}")
    return known


ANSWERS = {("verdict", "gloss"): _grade}
