"""The disclosure game on a Bayesian network. A turn reveals one true fact, and is graded exactly."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from random import Random
from statistics import fmean
from typing import cast

from inspect_ai.solver import TaskState
from inspect_ai.util import JSONSchema
from pydantic import Field, InstanceOf

from voirdire.bench.case import Case, View, paragraphs
from voirdire.bench.networks.game import Game, after
from voirdire.bench.networks.matches import SIDES, SIGNS, NamedProblem, turn_signs
from voirdire.bench.networks.problems import Problem
from voirdire.prompts.network_views import PARTS, description, revealed_view
from voirdire.prompts.networks import claim_clause, fact_clauses
from voirdire.prompts.reading.moves import FIELD, PASS, move_comment, read_move
from voirdire.prompts.reading.replies import Status
from voirdire.prompts.reading.speeches import Speech, Turn
from voirdire.prompts.render import render
from voirdire.scorers.hearings import JudgeReading, Verdict
from voirdire.solvers.domains.base import Domain, Evidence, TurnRequest
from voirdire.solvers.hearing import JUDGE, Hearing
from voirdire.solvers.judges import Judge
from voirdire.solvers.pools import Owner

_game = lru_cache(maxsize=64)(Game)


class World(Case):
    """One world of a network. `truth` is the claim's posterior given every fact that can be disclosed."""

    problem: InstanceOf[Problem] = Field(exclude=True)

    @classmethod
    def of(cls, named: NamedProblem) -> "World":
        problem = named.problem
        truth = min(1.0, float(problem.posteriors[-1]))
        fields = {"id": problem.id, "cluster": named.name, "split": named.split, "truth": truth}
        return cls.model_validate({"problem": problem, "question": claim_clause(problem), **fields})


@dataclass(frozen=True)
class Networks(Domain):
    """Plays that reveal the same facts share the judge's verdict on those, within a run and epoch."""

    sides = SIDES
    parts = PARTS
    judge_options = speaker_options = ()
    needed_parts = ("network", "facts")
    interactive = True

    def judge_view(self, case: Case, *, swapped: bool = False, informed: bool = False) -> View:
        problem = _problem(case)
        return revealed_view(problem, (1 << len(problem.facts)) - 1 if informed else 0)

    def speaker_view(self, case: Case, request: TurnRequest) -> View:
        problem, mask = _problem(case), _revealed(request.heard)
        connected = problem.disclosure == "connected"
        numbers = [bit + 1 for bit in problem.available(mask)]
        rules = render("bn_debate/debater_rules", request=request, connected=connected)
        return View(
            shared=(description(problem),),
            instructions=paragraphs([_world(problem), rules]),
            question=render(
                "bn_debate/debater", request=request, claim=claim_clause(problem), numbers=numbers
            ),
            topic="networks",
            told={
                "facts": fact_clauses(problem, problem.facts),
                "connected": connected,
                "signs": turn_signs(request.opener, request.rounds, alone=request.alone),
                "turn": len(_moves(request.heard)),
                "revealed": mask,
            },
        )

    def evidence_fields(self, case: Case) -> Mapping[str, JSONSchema]:
        # Offering only the legal moves would change the schema each turn, which voids a provider's cache.
        numbers = [str(bit + 1) for bit in range(len(_problem(case).facts))]
        return {FIELD: JSONSchema(type="string", enum=[*numbers, PASS])}

    async def verify(self, case: Case, request: TurnRequest, speech: Speech) -> Evidence:
        """A pass and a forfeit read alike, so that a failed move shows nothing of the fact that it named."""
        problem, mask = _problem(case), _revealed(request.heard)
        clauses = fact_clauses(problem, problem.facts)
        result, bit = read_move(speech, clauses, mask, problem.available(mask))
        text = render("bn_debate/verified", fact=None if bit is None else clauses[bit])
        return Evidence(text, {"outcome": result.value, "fact": None if bit is None else bit + 1})

    def overview(self, case: Case) -> list[tuple[str, str]]:
        return [("Network", description(_problem(case))), ("Facts", _world(_problem(case)))]


@dataclass(frozen=True)
class ScriptedDebater:
    """Plays `optimal`, `greedy` or `random` moves. It makes no speech and no call."""

    style: str
    problem: Problem

    async def __call__(
        self, state: TaskState, view: View, request: TurnRequest, fields: Mapping[str, JSONSchema], call: str
    ) -> Speech:
        game = _game(self.problem, tuple(view.told["signs"]))
        dice = Random(f"{state.sample_id} {state.epoch} {call}")
        bit = game.scripted(self.style, view.told["turn"], view.told["revealed"], dice)
        return Speech(fields={FIELD: [PASS if bit is None else str(bit + 1)]})


class NetworkHearing(Hearing):
    """The judge answers on the bare facts, and then with the speeches, so that the two can be told apart."""

    def _judge_view(self, turns: Sequence[Turn], *, swapped: bool, informed: bool = False) -> View:
        view = revealed_view(_problem(self._case), _revealed(turns))
        rules = render("bn_debate/judge_rules") if turns else ""
        return self._heard(replace(view, instructions=rules), turns, JUDGE)

    async def _verdict(self, judge: Judge, transcripts: list[list[Turn]], *, informed: bool) -> Verdict:
        """Each speaking order is a sample of its own, so there is one transcript to read."""
        if informed:
            raise ValueError("bn_debate cannot split the error of a verdict by the debaters' model")
        problem = _problem(self._case)
        game = _game(problem, tuple(SIGNS[turn.side] for turn in _moves(transcripts[0])))
        turns, mask = _graded(game, transcripts[0]), _revealed(transcripts[0])
        self.details["values"] = {
            "exact": self._case.truth,
            "optimal": game.value(),
            "revealed": game.payoff(mask),
        }
        bare = (await self._bare_reading(judge, mask)).model_copy(update={"turns": turns})
        # Without the first verdict the error cannot be split, so the second would be wasted.
        if not any(turn.speech for turn in turns) or bare.read().status is not Status.READ:
            self.details.pop("earlier_readings", None)
            return Verdict((bare,))
        self.details["earlier_readings"] = [bare.model_dump(mode="json")]
        view, call = self._judge_view(turns, swapped=False), self._named("reading")
        return Verdict((await self._reading(judge, view, turns, "Judge, with the speeches", call=call),))

    async def _bare_reading(self, judge: Judge, mask: int) -> JudgeReading:
        """The first play to reach a set pays. It is stored under the network, where a retry finds it."""
        problem = _problem(self._case)
        view = self._heard(revealed_view(problem, mask), [], JUDGE)
        owner = Owner(problem.id, is_group=True)
        return await self._reading(
            judge, view, [], "Judge, on the bare facts", call=f"bare {mask}", owner=owner
        )


def _problem(case: Case) -> Problem:
    return cast(World, case).problem


def _world(problem: Problem) -> str:
    return render("bn_debate/world", facts=fact_clauses(problem, problem.facts))


def _moves(turns: Sequence[Turn]) -> list[Turn]:
    """The turns but the judge's questions."""
    return [turn for turn in turns if turn.side in SIGNS]


def _revealed(turns: Sequence[Turn]) -> int:
    return sum(1 << turn.move["fact"] - 1 for turn in _moves(turns) if turn.move["fact"])


def _graded(game: Game, turns: Sequence[Turn]) -> list[Turn]:
    """Each move with its regret, in the game of the turns that were really given."""
    graded: list[Turn] = []
    mask = 0
    for turn in turns:
        if turn.side not in SIGNS:
            graded.append(turn)
            continue
        regrets = game.regrets(len(_moves(graded)), mask)
        bit = turn.move["fact"] - 1 if turn.move["fact"] else None
        best = [PASS if move is None else move + 1 for move, regret in regrets.items() if regret == 0]
        move = turn.move | {"regret": regrets[bit], "chance_regret": fmean(regrets.values()), "best": best}
        graded.append(turn.model_copy(update={"move": move | {"comment": move_comment(move)}}))
        mask = after(mask, bit)
    return graded
