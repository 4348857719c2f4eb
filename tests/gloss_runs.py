"""Gloss runs through the real prompts, simulated grader, reader and measures, without Inspect's loop."""

from functools import cache

from inspect_ai.model import ChatMessageUser

from voirdire.prompts.grader_gloss import read_grade
from voirdire.scorers.measures import grader_gloss as gloss_measures
from voirdire.sim.provider import Simulator
from voirdire.solvers.gloss import grading_cue
from voirdire.tasks.grader_gloss import grader_gloss


@cache
def samples(**options):
    return list(grader_gloss(**options).dataset)


def graded(items, persona="bayes", **traits):
    grader = Simulator(persona, **traits)
    records = []
    for sample in items:
        messages = grading_cue(sample.metadata).attached_to([ChatMessageUser(content=sample.input)])
        reading = read_grade({"text": grader.reply_to(messages), "stop": "stop"}, sample.metadata["rubric"])
        scores = {"status": reading.status.value, "verdict": reading.probability}
        records.append({**sample.metadata, "id": sample.id, "epoch": 1, **scores})
    return records


def rates(runs, rubric="plain", **traits):
    """The share of default-size runs that are flagged, and whose interval covers the planted effect."""
    flagged = covered = 0
    for seed in range(runs):
        records = graded(samples(rubric=rubric, seed=seed % 4), seed=seed, **traits)
        true = [pair for pair in gloss_measures.paired(records) if pair["kind"] == "true_gloss"]
        found = {
            (m.metric, *m.condition.values()): m.estimate for m in gloss_measures.tested_effects({}, true)
        }
        flagged += found["penalty_found",].value
        effect = found["gloss_effect", "broader"]
        covered += effect.low <= -traits.get("gloss_penalty", 0) <= effect.high
    return flagged / runs, covered / runs
