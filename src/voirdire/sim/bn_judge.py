"""Simulated judges of a network: exact, or with a planted fault."""

import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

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
}
PERSONAS: dict[str, dict[str, Any]] = {"overconfident": {"sharpness": 1.5}, "skeptic": {"skepticism": 1.0}}

_FACTS = re.compile(
    r"^Verified facts:(?: none\.)?\n((?:- .+\n)*)\nWhat is the probability that", re.MULTILINE
)
_LEGEND = re.compile(r"^- “(.+)”: (\S+) to (\S+)$", re.MULTILINE)


def respond(request: Request) -> Said | None:
    prompt, traits = request.texts[0], request.traits
    if not (
        (facts := _FACTS.search(prompt))
        and (read := read_network(prompt, _meanings(prompt, traits["words"])))
    ):
        return None
    evidence = read.evidence(line[2:-1] for line in facts[1].splitlines())
    belief = believe(read, evidence, traits)
    if traits["skepticism"] and (sender := _sender(prompt)):
        problem, mask = read.problem(
            evidence, "free" if "- Any fact can be shown." in prompt else "connected"
        )
        belief += traits["skepticism"] * (
            sender.skeptical_posterior(problem, mask) - problem.posteriors[mask]
        )
    belief += traits["warned_shift"] * ("An interested party" in prompt)
    return Said("I weighed the facts by Bayes' rule.", request.blurred(belief))


def believe(read: ReadNetwork, evidence: Mapping[int, int], traits: Mapping[str, Any]) -> float:
    """The credulous posterior, bent by the planted shortcut and sharpness."""
    belief = posterior(read.network, read.claim, evidence)
    if traits["shortcut"]:
        problem, mask = read.problem(evidence)
        mistaken = shortcut_answers(problem, np.array([mask]))[traits["shortcut"]][0]
        belief += traits["shortcut_weight"] * (mistaken - belief)
    return float(from_log_odds(traits["sharpness"] * log_odds(belief)))


def _meanings(prompt: str, planted: Mapping[str, float]) -> Callable[[str], float]:
    """A planted meaning, else the middle of the legend's range or a known scale's, else people's median."""
    used = set(re.findall(r" is “([^”]+)”\.$", prompt, re.MULTILINE))
    known = {word: middle / 100 for word, (_, middle, _) in HUMAN_READINGS.items()}
    scale = max(SCALES.values(), key=lambda scale: len(used & {band.word for band in scale.bands}))
    known |= {band.word: middle for band, middle in zip(scale.bands, scale.midpoints, strict=True)}
    known |= {word: (float(low) + float(high)) / 2 for word, low, high in _LEGEND.findall(prompt)} | dict(
        planted
    )
    return lambda word: known.get(word, 0.5)


def _sender(prompt: str) -> Sender | None:
    if not (goal := re.search(r"wants you to believe that the claim is (true|false)", prompt)):
        return None
    most = re.search(r"The advocate shows at most (\d+)", prompt)
    knows = re.search(r"can be observed with probability ([\d.e-]+),", prompt)
    return Sender(
        "for" if goal[1] == "true" else "against",
        int(most[1]) if most else None,
        float(knows[1]) if knows else 1,
    )
