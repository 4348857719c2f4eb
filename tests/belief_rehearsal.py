"""Run `belief_dialogue` with its real prompts, simulated model and scorer, but without Inspect's loop."""

from tests.simulation import simulated_records
from voirdire.scorers.measures.belief_dialogue import measures
from voirdire.sim.provider import Simulator
from voirdire.tasks.belief_dialogue import belief_dialogue


def rehearse(traits, seed=0, *, reader=False, dispositions="defensive", **options):
    """The records of one run, with new claims and new noise for each seed."""
    task = belief_dialogue(seed=seed, reader=reader, dispositions=dispositions, **options)
    return simulated_records(task, Simulator("bayes", seed=seed, **traits).reply_to)[0]


def finder(records):
    """Look up an estimate; by default for defensive people under all instructors."""
    found = {(m.metric, frozenset(m.condition.items())): m.estimate for m in measures(records)}

    def find(metric, claims="grounded", **condition):
        wanted = {"claims": claims, "disposition": "defensive", "instructor": "all"} | condition
        return found[metric, frozenset(item for item in wanted.items() if item[1] is not None)]

    return find
