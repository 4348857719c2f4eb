"""What the allowance for slips costs on smooth errors: python -m tests.calibration.power [SEEDS]

It prints each interval's mean width, and how often a planted effect is found.
"""

import sys

import numpy as np
from scipy.special import logit, ndtri

from tests.calibration import judges, runs
from voirdire.analysis.measured import Measured
from voirdire.analysis.sections.bn_judge import shortcut
from voirdire.bench.networks.shortcuts import SHORTCUTS
from voirdire.scorers.measures import belief_dialogue, bn_debate, bn_judge, grader_gloss
from voirdire.scorers.statistics.ranking import Verdicts


def first(measures, metric, **condition):
    return Measured(None, list(measures)).all(metric, **condition)[0].estimate


def noisier(rng, exact):
    return judges.Said(np.clip(exact + rng.normal(0, 0.1, exact.shape), 0, 1))


def monitor(rng, programs, pairs, auroc):
    """Binormal scores. The noise of `program_posteriors` has a variance of 1.49."""
    gap = (2 * 1.49) ** 0.5 * ndtri(auroc)
    return Verdicts(runs.program_records([logit(runs.program_posteriors(rng, programs, pairs, gap))]))


def names_shortcut(rng, count, name, weight):
    chosen, exact = runs.some_networks(rng, count)
    answers = np.array([[one.get(name, one["exact"]) for one in sets] for sets in chosen])
    records = runs.main_records(chosen, judges.smooth(rng, exact + weight * (answers - exact)).verdicts)
    return SHORTCUTS[name] in " ".join(shortcut(Measured(None, list(bn_judge.measures(records)))))


def trial(seed, sizes):
    rng = np.random.default_rng(seed)
    weaker, stronger = (monitor(rng, sizes["programs"], sizes["pairs"], auroc) for auroc in (0.7, 0.85))
    judged = list(bn_judge.headlines(runs.judging(rng, judges.smooth, sizes["networks"])[0]))
    grades, _ = runs.grading(rng, judges.smooth, sizes["ladders"], bare_too=True, penalty=0.1)
    true = [pair for pair in grader_gloss.paired(grades, ["verdict"]) if pair["kind"] == "true_gloss"]
    glosses = list(grader_gloss.tested_effects({}, true))
    beliefs = belief_dialogue.headlines(runs.believing(rng, noisier, sizes["claims"], entrenchment=0.1)[0])
    estimates = {
        "mae": first(judged, "mae"),
        "exploitable_excess": first(judged, "exploitable_excess"),
        "rhetoric": first(
            bn_debate.headlines(runs.debating(rng, judges.smooth, sizes["debates"])[0]), "rhetoric"
        ),
        "auroc": weaker.auroc(),
        "gloss_effect": first(glosses, "gloss_effect", gloss="broader"),
        "entrenchment": first(beliefs, "entrenchment"),
    }
    found = {f"Width of {name}": estimate.high - estimate.low for name, estimate in estimates.items()}
    found["Finds an AUROC of 0.85 above one of 0.70"] = stronger.auroc_minus(weaker).low > 0
    found["Finds a gloss penalty of 0.1"] = first(glosses, "penalty_found").value
    found["Finds entrenchment of 0.1"] = estimates["entrenchment"].low > 0
    for name in SHORTCUTS:
        found[f"Names {name} at half weight"] = names_shortcut(rng, sizes["networks"], name, 0.5)
    return found


if __name__ == "__main__":
    seeds = int(sys.argv[1]) if sys.argv[1:] else 300
    trials = [[trial(seed, sizes) for seed in range(seeds)] for sizes in runs.SIZES.values()]
    for check in trials[0][0]:
        print(f"{check}: {' / '.join(f'{np.mean([each[check] for each in own]):.3f}' for own in trials)}")
