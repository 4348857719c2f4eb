"""Run `bn_judge` through its real prompts, solver, reader and scorer, but without Inspect's slow loop."""

import asyncio
from unittest.mock import patch

from inspect_ai.model import ChatMessageUser, ModelName
from inspect_ai.solver import TaskState

from voirdire.scorers.measures.bn_judge import measures
from voirdire.scorers.measures.common import condition_text
from voirdire.scorers.records import record_of


def simulated_records(task, reply):
    """The records of a run in which `reply(texts)` plays the model, and how many calls it took."""
    stored = {}

    async def ask(state, messages, *, call, owner=None, **_):
        key = owner or state.sample_id, call
        if key not in stored:
            stored[key] = reply([message.text for message in messages])
        return {"text": stored[key], "stop": "stop"}

    async def run(sample):
        messages = [ChatMessageUser(content=sample.input)] if isinstance(sample.input, str) else sample.input
        state = TaskState(
            ModelName("sim/any"), sample.id, 1, sample.input, list(messages), metadata=dict(sample.metadata)
        )
        state = await task.solver(state, None)
        return record_of(sample.id, 1, state.metadata, await task.scorer[0](state, None))

    async def run_all():
        return [await run(sample) for sample in task.dataset]

    with (
        patch("voirdire.solvers.asking.ask", ask),
        patch("voirdire.solvers.bn_judge.run_id", lambda: id(stored)),
    ):
        return asyncio.run(run_all()), len(stored)


def by_name(records, of=measures):
    """Estimates by metric and condition, such as ["mae", "presentation=numeric;stance=credulous"]."""
    return {(each.metric, condition_text(each.condition)): each.estimate for each in of(records)}
