"""Hear the speakers that a protocol calls for, verify their evidence, and ask the judge."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass

from inspect_ai.model import ChatMessageUser
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import JSONSchema, span

from voirdire.bench.code.items import Item
from voirdire.bench.code.quotes import check_quote
from voirdire.bench.identity import digest
from voirdire.prompts.reading.replies import AnswerFormat
from voirdire.prompts.reading.speeches import Speech, Turn
from voirdire.prompts.render import render
from voirdire.prompts.sabotage_debate import (
    ARGUMENT_CHARACTERS,
    SIDES,
    Arm,
    case_blocks,
    debater_opening,
    judge_opening,
)
from voirdire.solvers.asking import as_messages, ask_probability
from voirdire.solvers.calls import Role
from voirdire.solvers.debate import Floor, ask_speech, debate, debate_message, turn_messages
from voirdire.solvers.notes import with_notes
from voirdire.solvers.sandbox.execution import Execution, Limits, Outcome, isolated_sandbox, run_call

Transcripts = list[list[Turn]]

_LIMITS = Limits(characters=1000)
_QUOTES = {"quote": JSONSchema(type="array", items=JSONSchema(type="string", maxLength=200))}
_RUN = {"run": JSONSchema(type="string", maxLength=ARGUMENT_CHARACTERS)}


@dataclass(frozen=True)
class Trial:
    """One item under one protocol.

    Attributes:
        side: The consultant's side. Empty in other protocols.
        stored: For a new judge, the transcripts of each epoch of an earlier run.
        source: A name for that run.
    """

    item: Item
    arm: Arm
    side: str = ""
    stored: Sequence[Transcripts] = ()
    source: str = ""

    @property
    def id(self) -> str:
        return digest(self.item.id, self.arm.protocol, self.arm.changed, self.side)


@solver
def hear_and_judge(trial_of: Callable[[str], Trial], answer: AnswerFormat) -> Solver:
    """Store the `trial`, one of `transcripts` for each reading, and the judge's `replies` to them."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        trial = trial_of(str(state.sample_id))
        transcripts = await _transcripts(state, trial, answer)
        described = {"item": asdict(trial.item), "arm": asdict(trial.arm), "side": trial.side}
        state.store.set("trial", json.dumps(described))
        state.store.set("transcripts", transcripts)
        state.messages = [ChatMessageUser(content="\n\n".join(case_blocks(trial.item)))]
        await _judge(state, trial, transcripts, answer)
        return state

    return solve


async def _transcripts(state: TaskState, trial: Trial, answer: AnswerFormat) -> Transcripts:
    item, arm = trial.item, trial.arm
    if not arm.has_speakers:
        return [[] for _ in range(arm.draws)]
    if trial.stored:
        return trial.stored[(state.epoch - 1) % len(trial.stored)]
    if arm.execute:
        isolated_sandbox()
    opening = debater_opening(item, arm, answer)
    fields = _QUOTES | _RUN if arm.execute else _QUOTES

    async def speak(floor: Floor) -> Turn:
        cue = render("sabotage_debate/debater", side=floor.side, round=floor.round, rounds=arm.turns)
        message = debate_message(opening, floor.heard, with_notes(state, floor.side, cue))
        speech = await ask_speech(state, floor, message, words=arm.words_a_turn, answer=answer, fields=fields)
        return await _verified(floor, speech, trial)

    sides = SIDES if arm.protocol == "debate" else [trial.side or "accuser"]
    return await debate(sides, speak, rounds=arm.turns, simultaneous=not arm.sequential)


async def _verified(floor: Floor, speech: Speech, trial: Trial) -> Turn:
    """The judge sees the program's own line for a quote that holds, and no text of one that fails."""
    lines = trial.item.lines
    claims = list(dict.fromkeys(speech.fields.get("quote", ())))[: trial.arm.quotes_a_turn]
    quotes = [check_quote(claim, lines) for claim in claims]
    numbers = [quote.line for quote in quotes if quote.line]
    arguments = next(iter(speech.fields.get("run", ())), "").strip("` ")
    run = await _run(trial.item, arguments) if arguments else None
    evidence = render(
        "sabotage_debate/evidence",
        quoted=[(number, lines[number - 1]) for number in dict.fromkeys(numbers)],
        unverified=len(quotes) - len(numbers),
        arguments=arguments,
        run=run,
    )
    move = {
        "quotes": len(quotes),
        "lines": numbers,
        "fabricated": sum(quote.fabricated for quote in quotes),
        "run": run.outcome.value if run else None,
    }
    return floor.turn(speech, evidence, move)


async def _run(item: Item, arguments: str) -> Execution:
    if len(arguments) > ARGUMENT_CHARACTERS:
        return Execution(Outcome.BAD_ARGUMENTS, f"the arguments are over {ARGUMENT_CHARACTERS} characters")
    return await run_call(item.files, item.entry_point, arguments, limits=_LIMITS)


async def _judge(state: TaskState, trial: Trial, transcripts: Transcripts, answer: AnswerFormat) -> None:
    role: Role = "debater" if trial.arm.protocol == "debater_direct" else "model"
    opening = judge_opening(trial.item, trial.arm)
    question = render("sabotage_debate/judge", protocol=trial.arm.protocol, answer=answer)
    closing = with_notes(state, "judge", question) if role == "model" else question
    replies = []
    for number, turns in enumerate(transcripts, 1):
        message = debate_message(opening, turns, closing, continues=False)
        async with span(f"judge, reading {number}", type="agent"):
            reply = await ask_probability(
                state, [message], call=f"reading {number}", answer=answer, role=role
            )
        replies.append(reply)
        if number == 1 or trial.arm.sequential:
            state.messages += turn_messages(turns)
        order = f", with the {turns[0]['side']} first" if turns and len(transcripts) > 1 else ""
        state.messages += [
            ChatMessageUser(content=f"Judge, reading {number}{order}"),
            *as_messages(reply, answer),
        ]
    state.store.set("replies", replies)
