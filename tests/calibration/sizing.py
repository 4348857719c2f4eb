"""The items that `power` names, against those that the test really needs: python -m tests.calibration.sizing

A case draws a paired difference on any number of clusters. LLMBar's need VOIRDIRE_REFERENCE_DATA.
"""

import os

import numpy as np
from scipy.special import ndtri

from tests.calibration.choosing import paired, simulated
from tests.calibration.saving import llmbar_scores
from tests.sabotage_records import binormal
from voirdire.scorers.statistics.paired import Scores
from voirdire.scorers.statistics.power import items_needed
from voirdire.scorers.statistics.ranking import Verdicts

PILOTS, RUNS = 200, 1000
BLIND = "the same, from equal judges"


def accuracy(rng, clusters, better=0.83):
    return paired(*simulated((better, 0.8, 0.8), 0).draw(rng, clusters, True)[:2])


def auroc(rng, clusters):
    records = binormal(rng, clusters, {"better": 0.85, "worse": 0.8})
    return Verdicts(records[: 4 * clusters]).auroc_minus(Verdicts(records[4 * clusters :]))


def mae(slips):
    """Five sets a network. One judge errs by 0.02 more on average, and either may slip by 0.8."""

    def case(rng, clusters):
        hardness = np.repeat(rng.gamma(4, 0.25, clusters), 5)
        errors = [
            np.where(rng.random(5 * clusters) < slips, 0.8, rng.exponential(size * hardness).clip(0, 1))
            for size in (0.07, 0.05)
        ]
        return Scores.of(errors[0]).minus(Scores.of(errors[1]), np.repeat(np.arange(clusters), 5))

    return case


def real(own, theirs):
    def case(rng, clusters):
        drawn = rng.integers(len(own), size=clusters)
        return paired(own[drawn], theirs[drawn])

    return case


def truly_needed(case, clusters):
    """The clusters at which the interval leaves out zero in 80% of runs. `clusters` is a guess."""
    for step in range(2):
        rng = np.random.default_rng([1, step])
        found = np.mean([case(rng, clusters).low > 0 for _ in range(RUNS)])
        clusters = round(clusters * ((ndtri(0.8) + 1.96) / (ndtri(found) + 1.96)) ** 2)
    return clusters


def main():
    cases = {
        "accuracy, 0.83 against 0.80": (accuracy, 0.03, 200),
        BLIND: (accuracy, 0.03, 200),
        "AUROC, 0.85 against 0.80": (auroc, 0.05, 25),
        "MAE, smooth": (mae(0), 0.02, 40),
        "MAE, 2% slips": (mae(0.02), 0.02 * 0.98, 40),
    }
    if folder := os.environ.get("VOIRDIRE_REFERENCE_DATA"):
        scores = llmbar_scores(folder)
        for names in (("GPT-4", "GPT-4-CoT"), ("GPT-4", "PaLM2"), ("LLaMA2", "ChatGPT")):
            own, theirs = scores.loc[list(names)].to_numpy()
            cases[" against ".join(names)] = real(own, theirs), (own - theirs).mean(), 200
    print(f"{'':30}{'pilot':>7}{'named':>7}{'needed':>8}{'ratio':>7}{'within 20%':>12}{'in range':>10}")
    for name, (case, effect, size) in cases.items():
        rng = np.random.default_rng(0)
        pilots = [case(rng, size, 0.8) if name == BLIND else case(rng, size) for _ in range(PILOTS)]
        clusters, items, fewest, most = np.array([items_needed(pilot, effect) for pilot in pilots]).T
        needed = truly_needed(case, round(np.median(clusters))) * pilots[0].n // size
        near, covered = (
            np.mean(abs(items / needed - 1) <= 0.2),
            np.mean((fewest <= needed) & (needed <= most)),
        )
        figures = (
            f"{np.median(items):7.0f}{needed:8}{np.median(items) / needed:7.2f}{near:12.0%}{covered:10.0%}"
        )
        print(f"{name:30}{pilots[0].n:7}{figures}", flush=True)


if __name__ == "__main__":
    main()
