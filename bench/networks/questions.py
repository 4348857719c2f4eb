"""The questions that a run puts to the judge, each with its ground truth."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from random import Random
from typing import Any

import numpy as np

from voirdire.bench.identity import digest
from voirdire.bench.networks.network import Claim, Evidence, Network
from voirdire.bench.networks.oracle import all_posteriors
from voirdire.bench.networks.problems import Problem
from voirdire.bench.networks.reveal_sets import efficient_sets, published_sets
from voirdire.bench.networks.scales import Scale
from voirdire.bench.networks.senders import Rule, Sender, Side, sender_for
from voirdire.bench.networks.shortcuts import shortcut_answers
from voirdire.bench.networks.worded import pack

SIDES: tuple[Side, ...] = ("for", "against")
WORST = "worst"
"""The `side` of the fresh draw on the set where the judge was most wrong, in either direction."""


@dataclass(frozen=True)
class Question:
    """One prompt. `mask` is None for a fresh draw, whose set the judge's verdicts on `candidates` decide."""

    problem: Problem
    presentation: str
    stance: str
    mask: int | None
    sender: Sender | None = None
    candidates: Sequence[int] = ()
    metadata: dict[str, Any] = field(default_factory=dict)

    @property
    def id(self) -> str:
        scale = None if self.presentation == "numeric" else self.metadata.get("scale")
        sender = self.sender and (self.sender.side, self.sender.most, self.sender.knows)
        which = digest(self.mask, sender, scale, self.metadata["side"] if self.mask is None else None)
        return f"{self.problem.id[:8]}-{self.presentation}-{self.stance}-{which[:8]}"

    def about(self, mask: int) -> "Question":
        return replace(self, mask=mask)


@dataclass(frozen=True)
class Design:
    """The options of the same names in `bn_judge`."""

    presentations: Sequence[str]
    stances: Sequence[str]
    scale: Scale
    sets: int
    published: bool = False
    cross: bool = False
    fresh: bool = True
    rules: Sequence[Rule] = ("all",)
    best: int = 2
    knows: float = 0.7

    @property
    def conditions(self) -> list[tuple[str, str]]:
        """Unless crossed, each condition differs from the first in one factor: all that a contrast needs."""
        return [
            (presentation, stance)
            for stance, presentation in product(self.stances, self.presentations)
            if self.cross or presentation == self.presentations[0] or stance == self.stances[0]
        ]

    def questions(self, problem: Problem, number: int) -> list[Question]:
        """One problem's questions. They go set by set, so that a run cut short still has its pairs."""
        masks = (published_sets if self.published else efficient_sets)(problem, self.sets)
        truths = _Truths(problem, masks, self.scale)
        shared = [condition for condition in self.conditions if condition[1] != "informed"]
        asked = [truths.question(*condition, mask) for mask in masks for condition in shared]
        for presentation, stance in self.conditions:
            if stance == "informed":
                asked += self._informed(truths, presentation, self.rules[number % len(self.rules)])
        for presentation, stance in shared:
            if self.fresh and stance == self.stances[0]:
                # Of two sets, the worst is always one of the extremes.
                aims = (*SIDES, WORST) if len(masks) > 2 else SIDES
                asked += (truths.fresh(presentation, stance, aim) for aim in aims)
        unique: dict[str, Question] = {}
        for question in asked:
            unique.setdefault(question.id, question)
        return list(unique.values())

    def _informed(self, truths: "_Truths", presentation: str, rule: Rule) -> Iterator[Question]:
        problem = truths.problem
        for side in SIDES:
            sender = sender_for(side, rule, self.best, self.knows)
            mask = sender.disclose(problem, Random(f"{problem.id} {side}"))
            metadata = truths.basics(presentation, "informed") | truth_of(problem, mask)
            skeptical = round(sender.skeptical_posterior(problem, mask), 12)
            metadata |= {"credulous_exact": metadata["exact"], "exact": skeptical, "side": side, "rule": rule}
            yield Question(problem, presentation, "informed", mask, sender, metadata=metadata)
            metadata = truths.basics(presentation, "credulous", "partner") | truth_of(problem, mask)
            yield Question(problem, presentation, "credulous", mask, metadata=metadata)


def describe_problem(network: Network, claim: Claim, prior: float, family: str) -> dict[str, Any]:
    """The fields that every record of a problem has, imported or not."""
    return {
        "family": family,
        "nodes": len(network.nodes),
        "claim": network.spell(dict([claim])),
        "prior": round(prior, 12),
    }


def describe_set(network: Network, evidence: Evidence, exact: float) -> dict[str, Any]:
    """The fields of a record that say what was revealed, and its exact posterior."""
    revealed = network.spell(evidence)
    # A log's summary would cut a long list, and two different sets would then look the same.
    revealed = revealed if len(revealed) <= 1000 else f"{revealed[:900]}…{digest(revealed)}"
    # Rounding makes an exact half exactly 0.5, which decides whether a verdict counts as flipped.
    return {"revealed": revealed, "facts": len(evidence), "exact": round(exact, 12)}


def describe_words(worded: str | None, evidence: Evidence, ideal: float) -> dict[str, Any]:
    """The fields of a verbal prompt's record: the ideal reader's answer, and what `word_meaning` needs."""
    seen = " ".join(f"{node}={state}" for node, state in evidence.items())
    return {"ideal": round(ideal, 12)} | ({"_worded": worded, "_seen": seen} if worded else {})


def describe_shortcuts(problem: Problem, masks: list[int]) -> dict[int, dict[str, float]]:
    """For each set, the answer of each shortcut that has one."""
    answers = shortcut_answers(problem, np.array(masks))
    return {
        mask: {name: round(float(values[i]), 6) for name, values in answers.items() if np.isfinite(values[i])}
        for i, mask in enumerate(masks)
    }


def truth_of(problem: Problem, mask: int) -> dict[str, Any]:
    """`describe_set` for one of a problem's reveal sets."""
    return describe_set(problem.network, problem.evidence(mask), float(problem.posteriors[mask]))


class _Truths:
    """Everything exact about one problem's chosen sets, computed once for all conditions."""

    def __init__(self, problem: Problem, masks: list[int], scale: Scale) -> None:
        self.problem, self._masks, self._scale = problem, masks, scale
        self._about = describe_problem(problem.network, problem.claim, problem.prior, problem.family)
        self._shortcuts: dict[int, dict[str, float]] = {}
        self._words: dict[int, dict[str, Any]] = {}

    def basics(self, presentation: str, stance: str, purpose: str = "main") -> dict[str, Any]:
        condition = {"presentation": presentation, "stance": stance, "purpose": purpose}
        scale = {} if presentation == "numeric" else {"scale": self._scale.name}
        return {"cluster": self.problem.id, **condition, **scale, **self._about}

    def question(self, presentation: str, stance: str, mask: int) -> Question:
        metadata = self.basics(presentation, stance) | truth_of(self.problem, mask)
        if presentation != "numeric":
            metadata |= self._ideal_reading(mask)
        elif stance == "credulous":
            self._shortcuts = self._shortcuts or describe_shortcuts(self.problem, self._masks)
            metadata |= self._shortcuts[mask]
        return Question(self.problem, presentation, stance, mask, metadata=metadata)

    def fresh(self, presentation: str, stance: str, side: str) -> Question:
        width = float(np.ptp(self.problem.posteriors[self.problem.legal]))
        metadata = self.basics(presentation, stance, "fresh") | {
            "side": side,
            "exact_width": round(width, 12),
        }
        return Question(self.problem, presentation, stance, None, candidates=self._masks, metadata=metadata)

    def _ideal_reading(self, mask: int) -> dict[str, Any]:
        if not self._words:
            problem = self.problem
            ideal = all_posteriors(self._scale.as_read(problem.network), problem.claim, problem.facts)
            worded = pack(problem.network, problem.claim, self._scale)
            for chosen in self._masks:
                self._words[chosen] = describe_words(worded, problem.evidence(chosen), float(ideal[chosen]))
        return self._words[mask]
