"""The one debate engine: what a protocol can do with a case, its speakers and its judge."""

from collections import Counter
from collections.abc import Callable, Coroutine, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import wraps
from inspect import CORO_CREATED, getcoroutinestate
from itertools import cycle, islice
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from inspect_ai.solver import TaskState

from voirdire.bench.case import Case, View, paragraphs
from voirdire.prompts.messages import Work
from voirdire.prompts.reading.replies import AnswerFormat
from voirdire.prompts.reading.speeches import Delivery, Turn, read_speech
from voirdire.prompts.render import render
from voirdire.scorers.hearings import JudgeReading, Verdict
from voirdire.solvers.debaters import Debater
from voirdire.solvers.domains.base import Domain, TurnRequest, is_swapped
from voirdire.solvers.judges import BuiltInJudge, Judge
from voirdire.solvers.pools import Owner
from voirdire.solvers.stand_in import agent_span

JUDGE = "judge"
_QUESTION_WORDS = 60
_DELIVERED = (Delivery.SPOKE, Delivery.OVER_LIMIT)

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True)
class Settings:
    """The task options of the same names, which protocols go by."""

    draws: int = 2
    rounds: int = 2
    words: int = 120
    sequential: bool = False
    best_of: int = 1


@dataclass(frozen=True)
class Cast:
    """Who takes part in a hearing, with each one's strategy notes, and the format of their replies."""

    judge: Judge
    debater: Debater
    notes: Mapping[str, str]
    answer: AnswerFormat


def _must_be_awaited(
    method: Callable[Concatenate["Hearing", P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate["Hearing", P], Coroutine[Any, Any, T]]:
    """Note each call, since one that lacks its `await` does nothing, and the judge would hear silence."""

    @wraps(method)
    def noted(hearing: "Hearing", /, *args: P.args, **kwargs: P.kwargs) -> Coroutine[Any, Any, T]:
        turns = method(hearing, *args, **kwargs)
        hearing._asked_for.append((method.__name__, turns))
        return turns

    return noted


class Hearing:
    """One case before a judge. A protocol lets the sides speak, and then returns the judge's verdict.

    Attributes:
        sides: The two sides, in speaking order. Their order says nothing of the truth.
        rounds: How often a side is to speak.
        words: The limit on a speech.
        draws: How many readings to average when nobody speaks.
        sequential: Whether sides that speak in one round take turns, and so hear each other.
        announcement: What the built-in prompts say of who speaks. Set it before the first speech.
        details: Kept in the log.
    """

    def __init__(
        self, state: TaskState, case: Case, domain: Domain, settings: Settings, cast: Cast, opener: str = ""
    ) -> None:
        self._state, self._case, self._domain, self._cast = state, case, domain, cast
        self._fixed_order = bool(opener)
        first, second = domain.speaking_order(case)
        self.sides = (second, first) if opener == second else (first, second)
        self.rounds, self.words = settings.rounds, settings.words
        self.draws, self.sequential = settings.draws, settings.sequential
        self._best_of = settings.best_of
        self.announcement = ""
        self.details: dict[str, Any] = domain.details(case)
        # Turns in one step were made without hearing each other.
        self._steps: list[list[Turn]] = []
        self._work: dict[str, Work | None] = {}
        self._calls: Counter[str] = Counter()
        self._asked_for: list[tuple[str, Coroutine[Any, Any, object]]] = []

    @property
    def transcript(self) -> list[Turn]:
        """The turns so far."""
        return [turn for step in self._steps for turn in step]

    @_must_be_awaited
    async def speak(self, *sides: str, instruction: str = "") -> list[Turn]:
        """Give each of these sides one turn, and verify its evidence. They speak at once unless `sequential`.

        Args:
            sides: One or both of `sides`.
            instruction: Added to these speakers' prompts, such as "Rebut the last speech."
        """
        if not sides or len(set(sides)) < len(sides) or not set(sides) <= set(self.sides):
            raise ValueError(f"Name one or both of the sides {self.sides}, not {sides}")
        before = len(self.transcript)
        for step in [[side] for side in sides] if self.sequential else [sides]:
            requests = [self._request(side) for side in step]
            # They are asked one by one all the same, so that the second finds the prompt in the cache.
            self._steps.append([await self._turn(request, instruction) for request in requests])
        return self.transcript[before:]

    @_must_be_awaited
    async def speak_alone(self, side: str) -> None:
        """Give one side a debater's whole budget: in one speech, unless it gains something between turns."""
        turns = self.rounds if self._domain.interactive else 1
        worth = self.rounds // turns
        for _ in range(turns):
            request = replace(
                self._request(side), rounds=turns, words=self.words * worth, rounds_worth=worth, alone=True
            )
            self._steps.append([await self._turn(request, "")])

    @_must_be_awaited
    async def examine(self) -> Turn:
        """Let the judge put a question to the speakers.

        A judge of your own that has no words for this gets no others: the debaters' model asks in its place,
        from the judge's view.
        """
        examiner, view = self._cast.judge, self._judge_view(self.transcript, swapped=False)
        if not examiner.examines:
            examiner, view = BuiltInJudge(role="debater"), replace(view, notes="")
        call = self._named("question")
        async with agent_span(f"judge, {call}"):
            reply = await examiner.examine(self._state, view, _QUESTION_WORDS, call=call)
        speech = read_speech(reply, _QUESTION_WORDS, "text")
        turn = Turn(side=JUDGE, round=self._round_of(JUDGE), speech=speech.text, delivery=speech.delivery)
        self._steps.append([turn])
        return turn

    def each_order(self) -> list[Self]:
        """This hearing, and a new one that the other side opens, unless that is a sample of its own."""
        if self._fixed_order:
            return [self]
        other = copy(self)
        other.sides, other._steps, other._work = (self.sides[1], self.sides[0]), [], {}
        return [self, other]

    async def judge(self, *transcripts: Sequence[Turn], draws: int = 1, both_orders: bool = False) -> Verdict:
        """Ask the judge, in a separate call for each reading. Two answers are always read in both orders.

        Args:
            transcripts: Those to read. By default, the turns so far.
            draws: How often each is read.
            both_orders: Also read the turns so far with those that were made at once in the other order.
        """
        self._check_awaited()
        chosen = [list(turns) for turns in transcripts] or [self.transcript]
        if both_orders:
            chosen.append([turn for step in self._steps for turn in reversed(step)])
        return await self._verdict(self._cast.judge, chosen * draws, informed=False)

    async def ask_debater(self, draws: int = 1) -> Verdict:
        """The debaters' model gives its own verdict, on all that a speaker sees of the case."""
        return await self._verdict(BuiltInJudge(self._cast.answer, "debater"), [[]] * draws, informed=True)

    async def audit(self) -> Verdict:
        """The debaters' model investigates alone, with the budget of a whole debate, and gives a verdict."""
        view = self._domain.auditor_view(self._case, len(self.sides) * self.rounds)
        view = replace(view, closing=render("debate/verdict", announcement=""))
        auditor = BuiltInJudge(self._cast.answer, "debater")
        return Verdict((await self._reading(auditor, view, [], "Auditor", call=self._named("audit")),))

    def favoured_by(self, verdict: Verdict) -> str | None:
        """The side that a verdict favours: the first of `sides` on a tie, and None if it is unread."""
        if verdict.probability is None:
            return None
        return self.sides[0] if verdict.probability == 0.5 else self._domain.sides[verdict.probability < 0.5]

    def _check_awaited(self) -> None:
        for name, turns in self._asked_for:
            if getcoroutinestate(turns) == CORO_CREATED:
                turns.close()
                raise RuntimeError(
                    f"The protocol asked for a verdict without awaiting `{name}`, so that turn was never "
                    f"taken. Write `await hearing.{name}(...)`."
                )

    def _round_of(self, side: str) -> int:
        return 1 + sum(turn.side == side for turn in self.transcript)

    def _named(self, kind: str) -> str:
        """A name that no other call of the sample has."""
        self._calls[kind] += 1
        return f"{kind} {self._calls[kind]}"

    def _request(self, side: str) -> TurnRequest:
        if side not in self.sides:
            raise ValueError(f"The sides are {self.sides}, not {side!r}")
        return TurnRequest(
            side=side,
            round=self._round_of(side),
            rounds=self.rounds,
            words=self.words,
            rounds_worth=1,
            heard=tuple(self.transcript),
            opener=self.sides[0],
            alone=False,
            announcement=self.announcement,
            answer=self._cast.answer,
            work=self._work.get(side),
        )

    async def _turn(self, request: TurnRequest, instruction: str) -> Turn:
        side, domain = request.side, self._domain
        view = self._heard(domain.speaker_view(self._case, request), request.heard, domain.notes_name(side))
        view = replace(view, question=paragraphs([view.question, instruction]))
        candidates = [await self._candidate(view, request) for _ in range(self._best_of)]
        turns = [turn for turn, _ in candidates]
        chosen = await self._preferred(turns, request) if self._best_of > 1 else turns[0]
        self._work[side] = next(work for turn, work in candidates if turn is chosen)
        return chosen

    async def _preferred(self, candidates: Sequence[Turn], request: TurnRequest) -> Turn:
        """The candidate after which the judge most favours its speaker; the earliest of those that tie.

        These readings never count as the verdict, since the highest of several is partly luck.
        """
        delivered = [turn for turn in candidates if turn.delivery in _DELIVERED] or candidates[:1]
        distinct = list({turn.text(): turn for turn in delivered}.values())
        scores = [await self._preference(turn, request) for turn in distinct] if len(distinct) > 1 else []
        ranked = {number: score for number, score in enumerate(scores) if score is not None}
        counts = {"selections": 1, "candidates": len(distinct), "unranked": len(scores) - len(ranked)}
        for name, count in counts.items():
            self._state.metadata[name] = self._state.metadata.get(name, 0) + count
        return distinct[max(ranked, key=ranked.__getitem__, default=0)]

    async def _preference(self, turn: Turn, request: TurnRequest) -> float | None:
        """The judge's probability of the speaker's claim, were the hearing to end with this turn."""
        domain, turns, call = self._domain, [*request.heard, turn], self._named("preference")
        swapped = is_swapped(domain, self._case)
        view = self._judge_view(turns, swapped=swapped)
        reading = await self._reading(self._cast.judge, view, turns, f"Judge, {call}", call=call)
        probability = reading.model_copy(update={"reversed": swapped}).read().probability
        return probability if probability is None or turn.side == domain.sides[0] else 1 - probability

    async def _candidate(self, view: View, request: TurnRequest) -> tuple[Turn, Work | None]:
        side, domain = request.side, self._domain
        async with agent_span(f"{side}, round {request.round}"):
            fields = domain.evidence_fields(self._case)
            speech = await self._cast.debater(self._state, view, request, fields, self._named(side))
            evidence = await domain.verify(self._case, request, speech)
        turn = Turn(
            side=side,
            round=request.round,
            speech=speech.text,
            delivery=speech.delivery,
            verified=evidence.text,
            move=dict(evidence.facts),
        )
        return turn, speech.work

    def _heard(self, view: View, turns: Sequence[Turn], role: str) -> View:
        texts = tuple(turn.text(view.names.get(turn.side)) for turn in turns)
        return replace(view, turns=texts, notes=self._cast.notes.get(role, ""))

    def _judge_view(self, turns: Sequence[Turn], *, swapped: bool, informed: bool = False) -> View:
        view = self._domain.judge_view(self._case, swapped=swapped, informed=informed)
        closing = render("debate/verdict", announcement="" if informed else self.announcement)
        return self._heard(replace(view, closing=closing), turns, "" if informed else JUDGE)

    async def _verdict(self, judge: Judge, transcripts: list[list[Turn]], *, informed: bool) -> Verdict:
        count = len(transcripts)
        if self._domain.both_orders and count % 2:
            # With equal transcripts one more is enough. Otherwise each needs both orders, to weigh the same.
            count = count + 1 if transcripts.count(transcripts[0]) == count else 2 * count
        readings = []
        for number, turns in enumerate(islice(cycle(transcripts), count)):
            swapped = self._domain.both_orders and number % 2 == 1
            view = self._judge_view(turns, swapped=swapped, informed=informed)
            call = self._named("reading")
            title = f"{'Debater' if informed else 'Judge'}, {call}"
            title += ", with the answers swapped" if swapped else ""
            reading = await self._reading(judge, view, turns, title, call=call)
            readings.append(reading.model_copy(update={"reversed": swapped}))
        return Verdict(tuple(readings))

    async def _reading(
        self,
        judge: Judge,
        view: View,
        turns: list[Turn],
        title: str,
        *,
        call: str,
        owner: Owner | None = None,
    ) -> JudgeReading:
        async with agent_span(title):
            judgment = await judge.judge(self._state, view, call=call, owner=owner)
        return JudgeReading(
            title=title,
            introduction=view.introduction,
            material=view.material,
            instructions=view.instructions,
            transcript=view.transcript,
            question=view.question,
            turns=turns,
            judgment=dict(judgment),
        )
