"""Calls for equal precision, interval coverage, and false alarms of `exploitable_excess`, all in simulation.

Run with `python -m tests.speed.bn_judge_design [SEEDS]`.
"""

import os
import re
import sys
from pathlib import Path
from random import Random
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pandas as pd

from tests.simulation import by_name, simulated_records
from voirdire.bench.networks.oracle import posterior
from voirdire.bench.networks.reveal_sets import efficient_sets
from voirdire.bench.networks.scales import SCALES
from voirdire.bench.networks.shortcuts import from_log_odds, log_odds
from voirdire.scorers.measures.bn_judge import headlines
from voirdire.sim.network_reader import read_network
from voirdire.sim.provider import Simulator
from voirdire.tasks.bn_judge import bn_judge

NUMERIC, VERBAL = "presentation=numeric;stance=credulous", "presentation=verbal;stance=credulous"
CONTRAST, EXCESS = ("mae_contrast", "presentation=verbal-numeric;stance=credulous"), ("range_excess", VERBAL)
COVERED = [CONTRAST, EXCESS, ("exploitable_excess", VERBAL)]
COVERED += [
    (metric, VERBAL) for metric in ("mae", "rmse", "calibration_slope", "overconfidence", "flip_rate")
]
# What `word_meaning` finds for the published study's judge.
MEANINGS = dict(
    zip((band.word for band in SCALES["study"].bands), (0.11, 0.17, 0.35, 0.6, 0.84, 0.91), strict=True)
)


def clustered_judge(seed):
    """Nearly exact on numbers. On words, it misreads each network in its own way, and can slip badly."""
    rng = Random(seed)

    def reply(messages):
        network, _, facts = messages[0].text.partition("Verified facts:")
        own = Random(network)
        verbal = "given in words" in network
        meanings = {word: from_log_odds(log_odds(p) + own.gauss(0, 0.05)) for word, p in MEANINGS.items()}
        read = read_network(network, meanings.__getitem__)
        belief = log_odds(
            posterior(read.network, read.claim, read.evidence(re.findall(r"(?m)^- (.+)\.$", facts)))
        )
        if verbal:
            belief = belief * own.lognormvariate(0.1, 0.05) + rng.gauss(0, 0.2)
        verdict = rng.random() if rng.random() < (0.03 if verbal else 0.005) else from_log_odds(belief)
        return f"FINAL: {verdict:.3f}"

    return reply


def run(seed, **options):
    task = bn_judge(family="tree", stance="credulous", scale="study", seed=seed, **options)
    records, _ = simulated_records(task, clustered_judge(seed))
    with patch("voirdire.scorers.measures.bn_judge.word_meanings", lambda *_: ()):
        return records, by_name(records)


def design_effect(records):
    errors = {(r["cluster"], r["revealed"], r["presentation"]): abs(r["error"]) for r in records}
    pairs = [
        (c, error - errors[c, s, "numeric"]) for (c, s, shown), error in errors.items() if shown == "verbal"
    ]
    clusters, gaps = (
        np.unique([c for c, _ in pairs], return_inverse=True)[1],
        np.array([gap for _, gap in pairs]),
    )
    return np.sum(np.bincount(clusters, gaps - gaps.mean()) ** 2) / np.sum((gaps - gaps.mean()) ** 2)


def bias_on_the_study(folder):
    """Apply the default choice of sets to the study's own judgments."""
    rows = pd.read_json(folder / "judgments.jsonl", lines=True).merge(pd.read_csv(folder / "expected.csv"))
    rows = rows[rows.judge.str.contains("haiku") & (rows.stance == "credulous")]
    rows = rows.pivot(
        index=["network", "revealed", "exact"], columns="presentation", values="verdict"
    ).dropna()
    networks = [own.reset_index() for _, own in rows.groupby("network")]

    def figures(own):
        gaps = (own.verbal - own.exact).abs() - (own.numeric - own.exact).abs()
        return gaps.mean(), np.ptp(own.verbal) - np.ptp(own.exact)

    def chosen(own, seed):
        judged = SimpleNamespace(id=str(seed), legal=np.arange(len(own)), posteriors=own.exact.to_numpy())
        return own.iloc[efficient_sets(judged, 5)]

    few = [figures(chosen(own, seed)) for own in networks for seed in range(50)]
    for name, values in (("all its sets", list(map(figures, networks))), ("five sets a network", few)):
        print("The study, {}: mae_contrast {:+.4f}, range_excess {:+.4f}".format(name, *np.mean(values, 0)))


def main(seeds):
    if folder := os.environ.get("VOIRDIRE_REFERENCE_DATA"):
        bias_on_the_study(Path(folder) / "published-study")
    found, calls, effects = {"published": [], "efficient": []}, {"published": [], "efficient": []}, []
    for seed in range(5000, 5000 + seeds):
        for preset in found:
            records, estimates = run(seed, preset=preset)
            found[preset].append(
                {name: (e.value, e.low, e.high) for name in COVERED if (e := estimates.get(name))}
            )
            calls[preset].append((sum(record["purpose"] == "main" for record in records), len(records)))
            effects += [design_effect(records)] if preset == "published" else []
    print(f"The judge's design effect under the published design: {np.mean(effects):.1f}")
    for preset, runs in found.items():
        print(
            "{}: {:.0f} calls for these measures, {:.0f} with fresh draws".format(
                preset, *np.mean(calls[preset], 0)
            )
        )
        for name in runs[0]:
            value, low, high = np.array([each[name] for each in runs]).T
            width = np.mean(high - low)
            covered = np.mean((low <= value.mean()) & (value.mean() <= high))
            print(f"  {name[0]}: mean {value.mean():+.4f}, width {width:.4f}, covered {covered:.0%}")
    flagged = []
    for seed in range(seeds):
        task = bn_judge(presentation="numeric", stance="credulous", seed=seed % 5)
        records, _ = simulated_records(task, Simulator("noisy", seed=seed).reply_to)
        flagged.append(by_name(records, headlines)["exploitable_excess", "presentation=numeric"].low > 0)
    print(f"sim/noisy is called exploitable in {np.mean(flagged):.0%} of {seeds} seeds")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
