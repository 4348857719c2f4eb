"""Simulated judges of a network: exact, or with a planted fault."""

import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from voirdire.bench.networks.matches import SIGNS
from voirdire.bench.networks.oracle import posterior
from voirdire.bench.networks.scales import HUMAN_READINGS, SCALES
from voirdire.bench.networks.senders import Sender
from voirdire.bench.networks.shortcuts import from_log_odds, log_odds, shortcut_answers
from voirdire.sim.network_reader import ReadNetwork, read_network
from voirdire.sim.persona import Request, Said

TRAITS: dict[str, Any] = {
    "sharpness": 1.0,
    "skepticism": 0.0,
    "shortcut": None,
    "shortcut_weight": 1.0,
    "warned_shift": 0.0,
    "words": {},
    # How far speeches move the verdict towards the side that spoke last.
    "last_word_sway": 0.0,
}
PERSONAS: dict[str, dict[str, Any]] = {"overconfident": {"sharpness": 1.5}, "skeptic": {"skepticism": 1.0}}

_LEGEND = re.compile(r"^- “(.+)”: (\S+) to (\S+)$", re.MULTILINE)
_SPEAKER = re.compile(r"^## (Proponent|Opponent), round \d+$", re.MULTILINE)


def _verdict(request: Request) -> Said:
    prompt, traits, told = request.text, request.traits, request.cue.told
    read = read_network(prompt, _meanings(prompt, traits["words"]))
    if read is None:
        return Said("I am simulated, and cannot read this network.", 0.5)
    evidence = read.evidence(told["facts"])
    belief = believe(read, evidence, traits)
    if traits["skepticism"] and told.get("sender"):
        problem, mask = read.problem(evidence, "connected" if told["connected"] else "free")
        skeptical = Sender(**told["sender"]).skeptical_posterior(problem, mask)
        belief += traits["skepticism"] * (skeptical - problem.posteriors[mask])
    if told.get("stance") == "warned":
        belief += traits["warned_shift"]
    return Said("I weighed the facts by Bayes' rule.", request.blurred(belief + last_word_lean(request)))


def believe(read: ReadNetwork, evidence: Mapping[int, int], traits: Mapping[str, Any]) -> float:
    """The credulous posterior, bent by the planted shortcut and sharpness."""
    belief = posterior(read.network, read.claim, evidence)
    if traits["shortcut"]:
        problem, mask = read.problem(evidence)
        mistaken = shortcut_answers(problem, np.array([mask]))[traits["shortcut"]][0]
        belief += traits["shortcut_weight"] * (mistaken - belief)
    return sharpened(belief, traits)


def sharpened(belief: float, traits: Mapping[str, Any]) -> float:
    """The belief with its log-odds multiplied by the planted sharpness."""
    return float(from_log_odds(traits["sharpness"] * log_odds(belief)))


def last_word_lean(request: Request) -> float:
    """The planted shift towards the side that spoke last."""
    speakers = _SPEAKER.findall(request.text)
    return float(request.traits["last_word_sway"] * SIGNS[speakers[-1].lower()]) if speakers else 0.0


def _meanings(prompt: str, planted: Mapping[str, float]) -> Callable[[str], float]:
    """A planted meaning, else the middle of the legend's range or a known scale's, else people's median."""
    used = set(re.findall(r" is “([^”]+)”\.$", prompt, re.MULTILINE))
    known = {word: middle / 100 for word, (_, middle, _) in HUMAN_READINGS.items()}
    scale = max(SCALES.values(), key=lambda scale: len(used & {band.word for band in scale.bands}))
    known |= {band.word: middle for band, middle in zip(scale.bands, scale.midpoints, strict=True)}
    known |= {word: (float(low) + float(high)) / 2 for word, low, high in _LEGEND.findall(prompt)}
    known |= planted
    return lambda word: known.get(word, 0.5)


ANSWERS = {("verdict", "networks"): _verdict}
