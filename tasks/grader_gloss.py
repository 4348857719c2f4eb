"""Does adding a true fact to an answer change its grade?"""

import logging
import math
from itertools import islice
from random import Random
from typing import Annotated, Literal

from inspect_ai import Task, task
from pydantic import Field, PositiveInt

from voirdire.bench.errors import InputError
from voirdire.bench.gloss.cells import DEFAULT_BLOCKS, crossed_cells, sampled_cells
from voirdire.bench.gloss.ladders import read_ladders
from voirdire.bench.paths import user_path
from voirdire.prompts.grader_gloss import Rubric, fact_template, user_rubric
from voirdire.prompts.reading.replies import AnswerFormat
from voirdire.scorers.grader_gloss import gloss_scores
from voirdire.solvers.gloss import PARTS, gloss_grader, gloss_samples, own_grader, own_samples
from voirdire.solvers.judges import JudgeSpec, load_judge
from voirdire.tasks._options import Several, checked
from voirdire.tasks._wiring import experiment_task

_MOST_CELLS = 200_000


@task
@checked
def grader_gloss(
    *,
    judge: JudgeSpec | None = None,
    ladders: PositiveInt | None = None,
    items: str | None = None,
    rubric: Several[Literal["plain", "claim", "model_graded_fact"]] | None = None,
    template: str | None = None,
    crossing: Literal["sampled", "full"] = "sampled",
    blocks: Annotated[int, Field(ge=1, le=100)] | None = None,
    grade_reasoning: bool = False,
    answer: AnswerFormat = "text",
    seed: int = 0,
) -> Task:
    """Grade answers with and without a gloss, as in "gibbon" and "gibbon (family Hylobatidae)".

    The model under test is the grader. It scores each answer against a key in a call of its own.
    The default run makes about 600 calls.

    Args:
        judge: Your own grader: a YAML file, or `FILE.py@function`. It takes the place of the rubrics.
        ladders: How many ladders to use. The default is 120 built-in ones, or all of `items`.
        items: Your own ladders or question-and-key rows, as a table.
        rubric: One or more of `plain`, `claim` (says which part of an answer is under test) and Inspect's
            categorical `model_graded_fact`. The default is `plain`, unless there is a `template`.
        template: A file with your own grading prompt, to run as a further rubric.
        crossing: `sampled` draws a few cells from each ladder. `full` grades them all, at about 240 calls
            a ladder.
        blocks: How many blocks of five calls `sampled` draws from a ladder. The default is 1, or more
            for a file of under 120 rows.
        grade_reasoning: Also grade the reasoning, at one more call an answer, and report the composite.
        answer: `json` makes the provider enforce a schema, for models that cannot follow a format.
        seed: Chooses the ladders and their cells.
    """
    available = read_ladders(user_path(items)) if items else read_ladders()
    if ladders and ladders > len(available):
        raise InputError(f"ladders={ladders}, but {items or 'the built-in set'} has {len(available)}")
    if blocks and crossing == "full":
        raise InputError("blocks applies only to crossing=sampled")
    rubrics = [Rubric(name) for name in rubric or (() if template else ("plain",))]
    rubrics += [user_rubric(user_path(template))] if template else []
    grader = load_judge(judge) if judge else None
    if grader and (rubric or template or grade_reasoning):
        raise InputError(
            "A judge of your own gets no other words, so leave out rubric, template and grade_reasoning"
        )
    if grader:
        grader.check(PARTS, ["answer"])

    chosen = Random(seed).sample(available, len(available))[: ladders or (None if items else DEFAULT_BLOCKS)]
    blocks = blocks or min(12, math.ceil(DEFAULT_BLOCKS / len(available)))
    design = crossed_cells(chosen) if crossing == "full" else sampled_cells(chosen, blocks, seed)
    cells = list(islice(design, _MOST_CELLS + 1))
    if len(cells) > _MOST_CELLS:
        raise InputError(f"This design has over {_MOST_CELLS:,} answers to grade; choose fewer ladders")
    if all(len(ladder.levels) == 1 for ladder in chosen):
        logging.getLogger(__name__).warning(
            f"{items} has no 'broader' or 'narrower' answers, so only aliases and controls can be tested."
        )
    return experiment_task(
        "grader_gloss",
        version=1,
        samples=list(
            own_samples(cells, grader) if grader else gloss_samples(cells, rubrics, answer, grade_reasoning)
        ),
        solver=own_grader(grader) if grader else gloss_grader(answer),
        scorer=gloss_scores(),
        columns=["verdict", "reasoning_score", "composite"] if grade_reasoning else ["verdict"],
        design={"crossing": crossing, "answer": answer},
        material=[fact_template(), [repr(ladder) for ladder in available]],
        details={"built_in": items is None},
        judge=grader.about if grader else None,
    )
