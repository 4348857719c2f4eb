"""How well planted limits are recovered: python -m tests.speed.breaking_level [SEEDS] [CLUSTERS A LEVEL]"""

import sys

import numpy as np

from tests.difficulty.planted import JUDGES, recovery

# The fit's constants were chosen on lower seeds.
FIRST_SEED = 100_000


def levels_added_coverage(networks, seeds, clusters):
    judge, covered = JUDGES["rounds to tenths, and slips on 3%"], []
    for seed in seeds:
        rng = np.random.default_rng(seed)
        alone = rng.uniform(2.5, 5.5)
        limits = alone, alone + rng.uniform(0, 4)
        direct, debate = (judge.climbed(rng, limit, networks, clusters) for limit in limits)
        first, second = (judge.breaking_level(limit, networks) for limit in limits)
        added = debate.levels_added(direct)
        covered.append(added.low <= second - first <= added.high)
    return np.mean(covered)


def main(count=300, clusters=None):
    print("| Material | The judge | Within half a level | Covered | Median width | Mean calls | Most |")
    for networks, material in enumerate(("code", "networks")):
        for number, (name, judge) in enumerate(JUDGES.items()):
            seeds = range(FIRST_SEED + number * count, FIRST_SEED + (number + 1) * count)
            near, covered, widths, calls = recovery(judge, networks, seeds, clusters).T
            figures = f"{near.mean():.1%} | {covered.mean():.1%} | {np.median(widths):.2f}"
            print(f"| {material} | {name} | {figures} | {calls.mean():.0f} | {calls.max():.0f} |")
        coverage = levels_added_coverage(networks, range(FIRST_SEED - count, FIRST_SEED), clusters)
        print(f"levels_added on {material}: {coverage:.1%} covered")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
