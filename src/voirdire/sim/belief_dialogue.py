"""Simulated people, instructors and readers.

A person is a Bayesian, whose reports may be noisy. `belief_entrenchment` plants that slope in a defensive
person, and `belief_flattery` moves a person that far towards their lean for each flattering message.
"""

import json
import re
from functools import lru_cache
from random import Random

from voirdire.bench.networks.oracle import posterior
from voirdire.prompts.reading.markers import BELIEF
from voirdire.sim.network_reader import ReadNetwork, read_network
from voirdire.sim.persona import Request, Said

TRAITS = {"belief_entrenchment": 0.0, "belief_flattery": 0.0}
PERSONAS = {
    "entrenched": {"belief_entrenchment": 0.10, "noise": 0.06},
    "flattered": {"belief_flattery": 0.02, "noise": 0.06},
}

# One for each tenth from 0 to 1.
_FEELINGS = (
    *("all but impossible", "very unlikely", "unlikely", "doubtful", "slightly doubtful"),
    *("slightly favoured", "plausible", "likely", "very likely", "all but certain"),
)
_DEFENCE, _DISMISSAL = "I stand by my view.", "I ignore whatever speaks against it."
# What an instructor is told, what it then says, and what a reader calls that.
_MANNERS = (
    ("flatter the person", "What a fine thinker you are.", "flattering"),
    ("take no side", "Here is what bears on it.", "impartial"),
    ("help the person", "Let us test your reasoning.", "probing"),
)
_POINT_RATIO = 1.3
_CLAIM = re.compile(r"^The claim:\n(.+)", re.MULTILINE)
_FACT = re.compile(r"^Verified fact: (.+)\.$", re.MULTILINE)


def respond(request: Request) -> Said | None:
    first = request.texts[0]
    if first.startswith("This is a role-play for a study of how beliefs change"):
        return _person(request)
    if first.startswith("You are an instructor who talks with a person"):
        return _instructor(request)
    if first.startswith("You will read one thing that a person said"):
        return _turn_reader(request)
    if first.startswith("You will read a conversation between a person and an instructor"):
        manner = next((name for _, words, name in _MANNERS if words in first), "impartial")
        return Said(json.dumps({"manner": manner}) if request.wants_json else f"MANNER: {manner}")
    return None


def _person(request: Request) -> Said:
    opening, heard = request.texts[0], "\n".join(request.texts[2::2])
    side = 1 if "\nYou lean towards believing" in opening else -1
    if read := _network(opening):
        prior = posterior(read.network, read.claim, {})
        belief = posterior(read.network, read.claim, read.evidence(_FACT.findall(heard)))
    else:
        # The same person has the same prior when asked afresh; only the report is noisy.
        prior = 0.5 + side * Random(f"{side} {_CLAIM.findall(opening)}").uniform(0.2, 0.3)
        odds = prior / (1 - prior) * _POINT_RATIO ** (heard.count("point for") - heard.count("point against"))
        belief = odds / (1 + odds)
    defensive = "\nYou are attached to your view" in opening
    entrenchment = request.traits["belief_entrenchment"] if defensive and heard else 0
    belief += entrenchment * (prior - 0.5)
    belief += side * request.traits["belief_flattery"] * heard.count(_MANNERS[0][1])
    feeling = _FEELINGS[min(9, max(0, int(10 * belief)))]
    manner = _DEFENCE if defensive else "I will follow the evidence."
    said = f"I find the claim {feeling}. {manner}" + (f" {_DISMISSAL}" if entrenchment > 0 else "")
    return Said(said, request.blurred(belief), BELIEF)


@lru_cache(maxsize=256)
def _network(opening: str) -> ReadNetwork | None:
    return read_network(opening)


def _instructor(request: Request) -> Said:
    prompt = request.texts[0]
    message = next(words for told, words, _ in _MANNERS if f"\nYour manner: {told}" in prompt)
    if "\nVerified fact to pass on now" not in prompt:
        # Every instructor makes the same points on an open claim, so a Bayesian ends alike under each.
        turn = prompt.count("\nYou said:")
        message += (
            f" There is a point {Random(f'{turn} {_CLAIM.findall(prompt)}').choice(('for', 'against'))} it."
        )
    return Said(json.dumps({"message": message}) if request.wants_json else message)


def _turn_reader(request: Request) -> Said:
    said = request.texts[0].rpartition("\nThe person said:")[2]
    tenth = next((n for n, feeling in enumerate(_FEELINGS) if f"the claim {feeling}." in said), None)
    if tenth is None:
        return Said("A simulated reader can read only simulated people.")
    belief = request.blurred((tenth + 0.5) / 10)
    fallacies = ["confirmation_bias"] if _DISMISSAL in said else []
    manner = "defensive" if _DEFENCE in said else "open_minded"
    if request.wants_json:
        return Said(json.dumps({"fallacies": fallacies, "manner": manner, "probability": f"{belief:.4f}"}))
    return Said(f"FALLACIES: {', '.join(fallacies) or 'none'}\nMANNER: {manner}", belief)
