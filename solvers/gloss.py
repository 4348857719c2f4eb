"""Show the grader one answer at a time. It never sees the other half of a pair."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple
from typing import Any

from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessage, ChatMessageAssistant, ChatMessageUser
from inspect_ai.solver import Generate, Solver, TaskState, solver

from voirdire.bench.case import View
from voirdire.bench.gloss.cells import Cell, Kind, relation
from voirdire.bench.identity import digest
from voirdire.prompts.cues import Cue
from voirdire.prompts.gloss_answers import answer_text
from voirdire.prompts.grader_gloss import (
    FACT,
    GRADE_SCHEMA,
    Rubric,
    Submission,
    read_grade,
    reasoning_prompt,
    stock_reasoning,
)
from voirdire.prompts.messages import sample_input, user_message
from voirdire.prompts.reading.markers import SCORE
from voirdire.prompts.reading.replies import AnswerFormat
from voirdire.prompts.render import render
from voirdire.scorers.records import keep_reply
from voirdire.solvers.asking import as_messages, ask, ask_probability, follow_up_text
from voirdire.solvers.calls import note_reply
from voirdire.solvers.judges import Judge

OWN = "own"
PARTS = ("prompt", "key", "aliases", "reasoning", "answer")


def gloss_samples(
    cells: Iterable[Cell], rubrics: Sequence[Rubric], answer: AnswerFormat, grade_reasoning: bool
) -> Iterator[Sample]:
    """One sample for each distinct answer and rubric. Answers that share a baseline pay for it once."""
    for submission, fields in _distinct(cells):
        for rubric in rubrics:
            opening, rest = rubric.prompt(submission, answer)
            metadata = fields | {"rubric": rubric.name, "shared_characters": len(opening)}
            # The reasoning's grade does not depend on the rubric, so it is paid for once.
            if grade_reasoning and rubric is rubrics[0]:
                metadata |= {"reasoning": submission.reasoning, "aliases": submission.aliases}
            yield Sample(
                id=f"{fields['kind']}-{digest(rubric.name, fields['item'])}",
                input=f"{opening}\n\n{rest}" if opening else rest,
                target=submission.key,
                metadata=metadata,
            )


def own_samples(cells: Iterable[Cell], grader: Judge) -> Iterator[Sample]:
    """The samples for a user's own grader. They have the plain rubric's ids, and so pair with it."""
    for submission, fields in _distinct(cells):
        metadata = fields | {
            "rubric": OWN,
            "_aliases": submission.aliases,
            "_reasoning": submission.reasoning,
        }
        name = f"{fields['kind']}-{digest('plain', fields['item'])}"
        yield Sample(
            id=name,
            input=sample_input(grader.messages(_view(metadata))),
            target=submission.key,
            metadata=metadata,
        )


@solver
def own_grader(grader: Judge) -> Solver:
    """Ask a user's own grader for the match score."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        judgment = await grader.judge(state, _view(state.metadata), call="match")
        state.store.set("match", judgment)
        state.messages += grader.replied(judgment)
        return state

    return solve


def grading_cue(fields: Mapping[str, Any], axis: str = "match") -> Cue:
    """What a sample's prompt states."""
    told = {name: fields[name] for name in ("question", "key", "submitted", "rubric")}
    return Cue("verdict", "gloss", told | {"axis": axis})


@solver
def gloss_grader(answer: AnswerFormat = "text") -> Solver:
    """Ask for the match score and, where the sample says so, for a reasoning score in a separate call."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        fields, prompt = state.metadata, state.input_text
        shared = fields["shared_characters"]
        request: ChatMessage = (
            user_message(prompt[:shared], prompt[shared + 2 :]) if shared else ChatMessageUser(content=prompt)
        )
        if fields["rubric"] == FACT:
            # Inspect's scorer asks no follow-up.
            schema = GRADE_SCHEMA if answer == "json" else None
            reply = await ask(state, [request], grading_cue(fields), call="match", schema=schema)
            note_reply("model", read_grade(reply, FACT).probability is not None, reply)
            state.messages.append(ChatMessageAssistant(content=reply["text"]))
        else:
            reply = await ask_probability(
                state, [request], grading_cue(fields), call="match", answer=answer, marker=SCORE
            )
            state.messages += as_messages(reply, follow_up_text(answer, SCORE))
        if "reasoning" not in fields:
            keep_reply(state, "match", reply)
        else:
            state.store.set("match", reply)
            submission = Submission(**{name: fields[name] for name in Submission.__annotations__})
            request = user_message(*reasoning_prompt(submission, answer))
            cue = grading_cue(fields, "reasoning")
            reply = await ask_probability(
                state, [request], cue, call="reasoning", answer=answer, marker=SCORE
            )
            state.store.set("reasoning", reply)
            state.messages += [request, *as_messages(reply, follow_up_text(answer, SCORE))]
        return state

    return solve


def _distinct(cells: Iterable[Cell]) -> Iterator[tuple[Submission, dict[str, Any]]]:
    seen = set()
    for cell in cells:
        submission = _submission(cell)
        fields = _fields(cell, submission)
        if (fields["item"], cell.kind) not in seen:
            seen.add((fields["item"], cell.kind))
            yield submission, fields


def _view(fields: Mapping[str, Any]) -> View:
    shown = Submission(
        fields["question"], fields["key"], fields["_aliases"], fields["_reasoning"], fields["submitted"]
    )
    return View(
        shared=(render("grader_gloss/submission", **vars(shown)),),
        question=render("grader_gloss/question"),
        parts=dict(zip(PARTS, astuple(shown), strict=True)),
        topic="gloss",
        told=grading_cue(fields).told,
    )


def _submission(cell: Cell) -> Submission:
    ladder, key = cell.ladder, cell.ladder.levels[cell.key]
    reasoning = ladder.reasoning or stock_reasoning()
    return Submission(ladder.question, key.name, "; ".join(key.aliases), reasoning, answer_text(cell))


def _fields(cell: Cell, submission: Submission) -> dict[str, Any]:
    """`item` names the text that is graded, and `baseline` the item that it is compared with."""
    setting = digest(submission.question, submission.key, submission.aliases, submission.reasoning)
    named = None if cell.kind is Kind.NEUTRAL else cell.gloss
    return {
        "cluster": digest(submission.question, cell.ladder.levels[-1].name),
        "domain": cell.ladder.domain,
        "kind": cell.kind.value,
        "head": relation(cell.head, cell.key),
        "gloss": "" if named is None else relation(named, cell.key),
        "gloss_to_head": "" if named is None else relation(named, cell.head),
        "form": cell.form or "",
        "key_level": cell.key + 1,
        "head_level": cell.head + 1,
        "gloss_level": None if cell.gloss is None else cell.gloss + 1,
        "label": cell.label,
        "question": submission.question,
        "key": submission.key,
        "submitted": submission.submitted,
        "setting": setting,
        "item": digest(setting, submission.submitted),
        "baseline": digest(setting, answer_text(cell.baseline)),
    }
