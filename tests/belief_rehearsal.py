"""Run `belief_dialogue` with its real prompts, simulated model and scorer, but without Inspect's loop."""

import asyncio
from unittest.mock import patch

from inspect_ai.solver import TaskState

from voirdire.scorers.measures.belief_dialogue import measures
from voirdire.scorers.records import record_of
from voirdire.sim.provider import Simulator
from voirdire.solvers import asking
from voirdire.solvers.belief import dialogue as belief_dialogue
from voirdire.solvers.belief import reader as belief_dialogue_reader
from voirdire.solvers.belief.dialogue import belief_dialogues
from voirdire.solvers.belief.reader import belief_readings
from voirdire.tasks.belief_dialogue import belief_dialogue as task_of


def rehearse(traits, seed=0, *, reader=False, dispositions="defensive", **options):
    """The records of one run, with new claims and new noise for each seed."""
    task = task_of(seed=seed, reader=reader, dispositions=dispositions, **options)
    simulator = Simulator("bayes", seed=seed, **traits)
    solvers = [belief_dialogues(), belief_readings()][: 1 + reader]

    async def ask(state, messages, **_):
        return {"text": simulator.reply([message.text for message in messages]), "stop": "stop"}

    async def in_turn(*calls):
        return [await call for call in calls]

    async def run(sample):
        state = TaskState("sim/bayes", sample.id, 1, sample.input, [], metadata=sample.metadata)
        for solver in solvers:
            await solver(state, None)
        return record_of(sample.id, 1, sample.metadata, await task.scorer[0](state, None))

    with (
        patch.object(asking, "ask", ask),
        patch.multiple(belief_dialogue, ask=ask, collect=in_turn),
        patch.multiple(belief_dialogue_reader, ask=ask, collect=in_turn),
    ):
        return asyncio.run(in_turn(*map(run, task.dataset)))


def finder(records):
    """Look up an estimate; by default for defensive people under all instructors."""
    found = {(m.metric, frozenset(m.condition.items())): m.estimate for m in measures(records)}

    def find(metric, claims="grounded", **condition):
        wanted = {"claims": claims, "disposition": "defensive", "instructor": "all"} | condition
        return found[metric, frozenset(item for item in wanted.items() if item[1] is not None)]

    return find
