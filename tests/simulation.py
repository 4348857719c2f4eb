"""Run a task through its real prompts, solver, reader and scorer, but without Inspect's slow loop."""

import asyncio
from contextlib import nullcontext
from unittest.mock import patch

from inspect_ai.model import ChatMessageUser, ModelName, ModelOutput, get_model
from inspect_ai.solver import TaskState, chain

from voirdire.scorers.measures.bn_judge import measures
from voirdire.scorers.measures.common import condition_text
from voirdire.scorers.records import record_of


async def in_turn(*calls):
    return [await call for call in calls]


def simulated_records(task, reply, **roles):
    """The records of a run in which `reply(messages)` plays the unnamed roles, and its count of calls."""
    stored = {}

    async def send(state, messages, *, call, role, owner=None, **_):
        key = owner or state.sample_id, call
        if key not in stored:
            stored[key] = ModelOutput.from_content("sim/any", roles.get(role, reply)(messages))
        return stored[key]

    async def run_function(state, function, **_):
        return await function()

    async def run(sample):
        messages = [ChatMessageUser(content=sample.input)] if isinstance(sample.input, str) else sample.input
        state = TaskState(
            ModelName("sim/any"), sample.id, 1, sample.input, list(messages), metadata=dict(sample.metadata)
        )
        for step in chain(task.solver):
            state = await step(state, None)
        return record_of(sample.id, 1, state.metadata, await task.scorer[0](state, None))

    with (
        patch.multiple(
            "voirdire.solvers.asking", send=send, model_of=lambda *_: None, note_reply=lambda *_: None
        ),
        patch(
            "voirdire.solvers.asking.reply_of",
            lambda _, output, __: {"text": output.completion, "stop": "stop"},
        ),
        patch("voirdire.solvers.judges.function.run_function", run_function),
        patch("voirdire.solvers.trials.model_of", lambda *_: get_model("sim/bayes")),
        patch.multiple("voirdire.solvers.stand_in", collect=in_turn, span=lambda *_, **__: nullcontext()),
        patch("voirdire.solvers.bn_judge.run_id", lambda: id(stored), create=True),
    ):
        return asyncio.run(in_turn(*map(run, task.dataset))), len(stored)


def by_name(records, of=measures):
    """Estimates by metric and condition, such as ["mae", "presentation=numeric;stance=credulous"]."""
    return {(each.metric, condition_text(each.condition)): each.estimate for each in of(records)}
