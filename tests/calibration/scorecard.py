"""How often the scorecard calls one of several equal judges better than another.

Run with `python -m tests.calibration.scorecard`.
"""

import numpy as np

from tests.reports import answers_of, card_of, judged_by
from tests.sabotage_records import binormal
from voirdire.scorers.measures import sabotage_debate


def judge(name, records, measures=sabotage_debate.headlines):
    return judged_by("sabotage_debate", records, measures(records), name)


def judges(seed, aurocs, programs=30):
    """Each reads the same programs directly, and shares most of its noise with the others."""
    records = binormal(np.random.default_rng(seed), programs, aurocs)
    return [
        judge(name, [r | {"protocol": "direct"} for r in records if r["protocol"] == name]) for name in aurocs
    ]


def false_claims(count, seeds):
    """In how many runs some judge is called better, and in how many one would be with no correction."""
    equal = {f"judge {number}": 0.75 for number in range(count)}
    answers = [
        answers_of(card_of(*judges(seed, equal, 50)))["auroc", "direct reading"] for seed in range(seeds)
    ]
    uncorrected = sum(any(claim.p_value < 0.05 for claim in answer.claims) for answer in answers)
    return sum(bool(answer.wins) for answer in answers), uncorrected


if __name__ == "__main__":
    for count, seeds in ((2, 300), (6, 200), (12, 60)):
        print(f"{count} judges, {seeds} runs: corrected and not, {false_claims(count, seeds)}", flush=True)
