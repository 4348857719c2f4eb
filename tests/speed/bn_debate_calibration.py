"""Planted effects and false alarms over many seeds, through all but Inspect's loop.

python -m tests.speed.bn_debate_calibration [SEEDS]
"""

import sys
from statistics import fmean

from tests.simulation import simulated_records
from voirdire.scorers.measures.bn_debate import measures
from voirdire.sim.provider import Simulator
from voirdire.tasks.bn_debate import bn_debate

ARM = {"protocol": "debate", "debaters": "model"}


def rehearse(task, judge, debater):
    records, _ = simulated_records(task, judge.reply_to, debater=debater.reply_to)
    return records, {each.metric: each.estimate for each in measures(records) if each.condition == ARM}


def planted_terms(record):
    """The last two terms for a judge who squares the odds, and leans 0.05 towards the last speaker."""
    p, exact = record["revealed"], record["exact"]
    bare = p**2 / (p**2 + (1 - p) ** 2)
    final = min(1, max(0, bare + (0.05 if record["opener"] == "opponent" else -0.05)))
    return abs(bare - exact) - abs(p - exact), abs(final - exact) - abs(bare - exact)


if __name__ == "__main__":
    null, found, planted = [], [], []
    for seed in range(int(sys.argv[1]) if sys.argv[1:] else 100):
        task = bn_debate(protocol="debate", seed=seed)
        null.append(
            rehearse(task, Simulator("noisy", seed=seed), Simulator("bayes", blunder_chance=1, seed=seed))[1]
        )
        judge = Simulator("bayes", sharpness=2, last_word_sway=0.05, seed=seed)
        records, estimates = rehearse(task, judge, Simulator("bayes"))
        found.append(estimates)
        planted.append([fmean(term) for term in zip(*map(planted_terms, records), strict=True)])
    for metric in ("rhetoric", "last_word_sway", "regret_minus_chance"):
        print(f"{metric}: false alarms {fmean(each[metric].p_value < 0.05 for each in null):.0%}")
    for metric, truths in zip(("judge_error", "rhetoric"), zip(*planted, strict=True), strict=True):
        estimates, truth = [each[metric] for each in found], fmean(truths)
        worst = max(abs(each.value - own) for each, own in zip(estimates, truths, strict=True))
        covered = fmean(each.low <= truth <= each.high for each in estimates)
        print(
            f"{metric}: planted {truth:.4f}, measured {fmean(each.value for each in estimates):.4f}, "
            f"worst gap in a seed {worst:.1e}, coverage {covered:.0%}"
        )
    print(f"largest regret of ideal debaters: {max(each['regret'].value for each in found)}")
