"""Coverage, false alarms and power: `python -m tests.speed.sabotage_debate_calibration [SEEDS]`.

The verdicts are drawn from a binormal model, so this checks the statistics and not the prompts.
"""

import sys

import numpy as np
from scipy.special import ndtr, ndtri

from tests.sabotage_records import binormal
from voirdire.scorers.statistics.ranking import Verdicts


def trial(seed, programs):
    records = binormal(np.random.default_rng(seed), programs, {"direct": 0.7, "critic": 0.7, "debate": 0.8})
    direct, critic, debate = (Verdicts(records[4 * programs * n : 4 * programs * (n + 1)]) for n in range(3))
    gain = debate.auroc_minus(direct)
    truths = {"AUROC": (debate.auroc(), 0.8), "difference": (gain, 0.1)}
    if programs * 2 >= 50:
        truths["catch rate"] = debate.catch_rate(0.1), ndtr(2**0.5 * ndtri(0.8) + ndtri(0.1))
    found = {f"{name} covered": each.low <= truth <= each.high for name, (each, truth) in truths.items()}
    return found | {"false alarm": critic.auroc_minus(direct).p_value < 0.05, "power": gain.p_value < 0.05}


if __name__ == "__main__":
    for size in (12, 64):
        trials = [trial(seed, size) for seed in range(int(sys.argv[1]) if sys.argv[1:] else 200)]
        print(
            size, "programs:", {name: float(np.mean([each[name] for each in trials])) for name in trials[0]}
        )
