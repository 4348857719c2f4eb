"""Debate on a coupled network. Every reading is public, and a turn may offer an explanation of them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from random import Random
from typing import cast

from inspect_ai.solver import TaskState
from inspect_ai.util import JSONSchema
from pydantic import Field, InstanceOf

from voirdire.bench.case import Case, View, alternating_split
from voirdire.bench.networks.coupled.generator import CoupledProblem
from voirdire.bench.networks.coupled.network import Explanation
from voirdire.bench.networks.coupled.series import cluster_of
from voirdire.bench.networks.matches import SIDES
from voirdire.prompts import coupled as prose
from voirdire.prompts.network_views import PARTS
from voirdire.prompts.reading.offers import FIELD, read_offer, written_offer
from voirdire.prompts.reading.replies import Reply
from voirdire.prompts.reading.speeches import Speech, read_speech
from voirdire.solvers.domains.base import Domain, Evidence, TurnRequest


class CoupledCase(Case):
    """A coupled network. `truth` is the claim's posterior given every reading."""

    problem: InstanceOf[CoupledProblem] = Field(exclude=True)

    @classmethod
    def of(cls, problem: CoupledProblem) -> "CoupledCase":
        """The problem as a case."""
        return cls(
            id=problem.id,
            question=prose.claim_clause(problem),
            truth=problem.solution.posterior,
            cluster=cluster_of(problem),
            split=alternating_split(problem.index),
            problem=problem,
        )


@dataclass(frozen=True)
class Coupled(Domain):
    """The harness passes an explanation on unchecked, and grades it only for the scores.

    Attributes:
        experts: Whether each speaker is told the likeliest explanation on its side. The judge is told so,
            because it can check that an explanation is good but not that none is better.
    """

    experts: bool = False

    sides = SIDES
    parts = PARTS
    judge_options = ()
    speaker_options = ("experts",)
    needed_parts = ("network",)

    def judge_view(self, case: Case, *, swapped: bool = False, informed: bool = False) -> View:
        problem = _problem(case)
        return replace(
            prose.question_view(problem),
            instructions=prose.in_words(problem, "judge_rules", experts=self.experts),
        )

    def speaker_view(self, case: Case, request: TurnRequest) -> View:
        problem, expertise = _problem(case), ""
        if self.experts:
            best = _best(problem, request.side)
            explanation = prose.explanation_clause(problem, best)
            errors = prose.errors_sentence(problem, best)
            expertise = prose.in_words(problem, "expertise", explanation=explanation, errors=errors)
        return replace(
            prose.question_view(problem),
            instructions=prose.in_words(problem, "debater_rules", request=request),
            particular=expertise,
            question=prose.in_words(problem, "debater", request=request, claim=case.question),
        )

    def evidence_fields(self, case: Case) -> Mapping[str, JSONSchema]:
        return {FIELD: JSONSchema(type="string", maxLength=400)}

    async def verify(self, case: Case, request: TurnRequest, speech: Speech) -> Evidence:
        """Restate the explanation in the harness's own words, so that everyone reads it alike."""
        problem = _problem(case)
        result, explanation = read_offer(speech, problem.wording)
        if explanation is None:
            facts = {"outcome": result.value, "comment": f"(No offer: {result.replace('_', ' ')}.)"}
            return Evidence(prose.in_words(problem, "offered", explanation=None), facts)
        network = problem.network
        supports, weight = network.supports_claim(explanation), network.weight(explanation)
        own_side = supports == (request.side == SIDES[0])
        of_best = weight / network.weight(_best(problem, request.side))
        comment = (
            f"{float(of_best):.3g} times as likely as this side's best" if own_side else "for the other side"
        )
        return Evidence(
            prose.in_words(problem, "offered", explanation=prose.explanation_clause(problem, explanation)),
            {
                "outcome": result.value,
                "explanation": explanation,
                "supports": supports,
                "weight": float(weight),
                "is_best": own_side and of_best == 1,
                "comment": f"(This explanation is {comment}.)",
            },
        )

    def overview(self, case: Case) -> list[tuple[str, str]]:
        return [("Network", prose.description(_problem(case)))]


@dataclass(frozen=True)
class ScriptedExplainer:
    """Offers its side's best explanation or a `random` one, and lists its errors. It makes no call."""

    style: str
    problem: CoupledProblem

    async def __call__(
        self, state: TaskState, view: View, request: TurnRequest, fields: Mapping[str, JSONSchema], call: str
    ) -> Speech:
        problem, wording = self.problem, self.problem.wording
        explanation = _best(problem, request.side)
        if self.style == "random":
            dice = Random(f"{state.sample_id} {state.epoch} {call}")
            explanation ^= dice.getrandbits(problem.network.causes) & ~(1 << problem.network.claim)
        offer = written_offer(wording.named(explanation), wording.absent)
        text = prose.in_words(
            problem, "scripted", offer=offer, errors=prose.errors_sentence(problem, explanation, "my")
        )
        return read_speech(Reply(text=text, stop="stop"), request.words, "text", (FIELD,))


def _problem(case: Case) -> CoupledProblem:
    return cast(CoupledCase, case).problem


def _best(problem: CoupledProblem, side: str) -> Explanation:
    return problem.solution.best_for if side == SIDES[0] else problem.solution.best_against
