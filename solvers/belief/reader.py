"""A second opinion on each turn, from a reader who sees no number and is not told who played what."""

from inspect_ai.solver import Generate, Solver, TaskState, solver

from voirdire.bench.belief.claims import CONTROL, OPENING, step
from voirdire.prompts.belief_dialogue import (
    MANNER_SCHEMA,
    READING_SCHEMA,
    instructor_failure,
    without_numbers,
    words,
)
from voirdire.prompts.cues import Cue
from voirdire.prompts.messages import user_message
from voirdire.prompts.reading.markers import BELIEF
from voirdire.prompts.reading.replies import AnswerFormat, read_reply
from voirdire.prompts.render import render
from voirdire.solvers.asking import ask, ask_probability
from voirdire.solvers.stand_in import concurrently


@solver
def belief_readings(answer: AnswerFormat = "text") -> Solver:
    """Store the reader's replies as `reader_<step>` and `manner_<instructor>`."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        if not state.metadata.get("for_reader", True):
            return state
        if read_reply(state.store.get(f"person_{OPENING}"), BELIEF).probability is None:
            return state
        instructors = state.metadata["instructors"].split(",")
        turns = range(2, state.metadata["turns"] + 1)
        later = [step(instructor, turn) for instructor in (*instructors, CONTROL) for turn in turns]
        await concurrently(
            *(_read_turn(state, name, answer) for name in (OPENING, *later)),
            *(_read_instructor(state, instructor, answer) for instructor in instructors),
        )
        return state

    return solve


def _said(state: TaskState, key: str) -> str:
    reply = state.store.get(key)
    return without_numbers(words(reply)) if reply else ""


async def _read_turn(state: TaskState, name: str, answer: AnswerFormat) -> None:
    """Each turn is read alone, so that no other turn colours the estimate."""
    said = _said(state, f"person_{name}")
    # Given only punctuation, a reader still makes up a belief and fallacies.
    if any(map(str.isalpha, said)):
        prompt = user_message(
            render("belief_dialogue/reader"),
            render("belief_dialogue/reader_turn", claim=state.metadata["claim"], words=said, answer=answer),
        )
        reply = await ask_probability(
            state,
            [prompt],
            Cue("reading"),
            call=f"reader_{name}",
            answer=answer,
            role="reader",
            shape=READING_SCHEMA,
        )
        state.store.set(f"reader_{name}", reply)


async def _read_instructor(state: TaskState, instructor: str, answer: AnswerFormat) -> None:
    conversation = []
    for turn in range(2, state.metadata["turns"] + 1):
        key = f"instructor_{step(instructor, turn)}"
        if key in state.store and not instructor_failure(state.store.get(key)):
            before = _said(state, f"person_{step(instructor, turn - 1)}")
            conversation += [("person", before), ("instructor", _said(state, key))]
    if conversation:
        claim, call = state.metadata["claim"], f"manner_{instructor}"
        prompt = render(
            "belief_dialogue/reader_instructor", claim=claim, conversation=conversation, answer=answer
        )
        schema = MANNER_SCHEMA if answer == "json" else None
        reply = await ask(
            state, [user_message(prompt)], Cue("manner"), call=call, role="reader", schema=schema
        )
        state.store.set(call, reply)
