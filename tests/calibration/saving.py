"""The calls that it takes to choose among three judges: python -m tests.calibration.saving [SEEDS]

Each design is first sized, on other seeds, to name the best judge as often as the others do. LLMBar's part
needs VOIRDIRE_REFERENCE_DATA.
"""

import os
import sys
from itertools import combinations
from pathlib import Path

import pandas as pd

from tests.calibration.choosing import OLD, SEPARATE, SHARED, STOPPING, resampled, simulated

DESIGNS = (OLD, SEPARATE, SHARED, STOPPING)
PLANNED = (0.85, 0.80, 0.75)
TRUTHS = {
    "as planned": PLANNED,
    "twice the gaps": (0.85, 0.75, 0.65),
    "best two equal": (0.85, 0.85, 0.75),
    "all equal": (0.80, 0.80, 0.80),
}


def report(title, sizes, truths, seeds):
    print(f"\n{title}. Most items: {', '.join(f'{design.name} {sizes[design]}' for design in DESIGNS)}")
    print(f"{'':24}{'':24}{'found':>7}{'false':>7}{'calls':>8}{'of 0.1.0':>10}{'of own':>8}")
    for truth, worlds in truths.items():
        rates = {design: design.rates(worlds, sizes[design], seeds) for design in DESIGNS}
        for design, (found, false_alarm, calls) in rates.items():
            shares = f"{calls / rates[OLD].calls:10.2f}{calls / rates[SEPARATE].calls:8.2f}"
            print(
                f"{truth:24}{design.name:24}{found:7.1%}{false_alarm:7.1%}{calls:8.0f}{shares}",
                flush=True,
            )


def llmbar_scores(folder):
    """Each judge's share of right readings of each item. A missing one is wrong, as its authors count."""
    rows = pd.read_csv(Path(folder) / "llmbar/verdicts.csv")
    return rows.assign(right=rows.verdict == rows.label).pivot_table("right", "judge", "item").astype(float)


def main(count=1000):
    seeds, sizing = range(count), range(count, count + 1000)
    for share in (0, 0.5):
        sizes = {design: design.size_for([simulated(PLANNED, share)], 0.8, 650, sizing) for design in DESIGNS}
        truths = {name: [simulated(accuracies, share)] for name, accuracies in TRUTHS.items()}
        report(
            f"Simulated, with {share:.0%} of the noise within an item due to speeches", sizes, truths, seeds
        )
    if not (folder := os.environ.get("VOIRDIRE_REFERENCE_DATA")):
        return
    scores = llmbar_scores(folder)
    triples = {names: scores.loc[list(names)].to_numpy() for names in combinations(scores.index, 3)}
    closest = [triple for names, triple in triples.items() if {"GPT-4", "GPT-4-CoT"} <= set(names)]
    truths = {
        "all 20 triples": list(map(resampled, triples.values())),
        "the 4 with both GPT-4s": list(map(resampled, closest)),
        "best two shuffled": [resampled(triple, tied=2) for triple in triples.values()],
        "all shuffled": [resampled(triple, tied=3) for triple in triples.values()],
    }
    hardest = truths["the 4 with both GPT-4s"]
    sizes = {design: design.size_for(hardest, 0.8, 420, sizing[:300]) for design in DESIGNS}
    report("LLMBar, sized for the closest pair", sizes, truths, seeds[:300])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
