"""Would bn_judge gain by fewer sets on more networks? python -m tests.calibration.sets [SEEDS]

Each design takes a random few of a network's sets, so all estimate the same `mae`. The control variate is
p(1 - p) of the exact posterior, whose mean over all networks costs no call. The study's judgments need
VOIRDIRE_REFERENCE_DATA.
"""

import os
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from tests.calibration import judges
from tests.calibration.runs import SETS, SIZES
from voirdire.bench.networks.reveal_sets import efficient_sets
from voirdire.scorers.statistics.estimates import mean
from voirdire.tasks.bn_judge import bn_judge

NETWORKS = SIZES["default"]["networks"]
# Networks, sets of each, and whether the control variate is used. The first is the default.
DESIGNS = [(NETWORKS, SETS, False), (NETWORKS, SETS, True), (38, 2, True), (100, 2, True)]
_POOL = 4000


def studied(folder, rng):
    """For each judge and choice of five sets: exact posteriors and verdicts, a row a draw of a network."""
    rows = pd.read_json(folder / "judgments.jsonl", lines=True).merge(pd.read_csv(folder / "expected.csv"))

    def at_random(own):
        return rng.permutation(len(own))[:SETS]

    def by_default(own):
        sets = SimpleNamespace(id=str(rng.integers(10**9)), legal=np.arange(len(own)), posteriors=own[:, 0])
        return efficient_sets(sets, SETS)

    for (judge, presentation), own in rows[rows.stance == "credulous"].groupby(["judge", "presentation"]):
        networks = [sets[["exact", "verdict"]].to_numpy() for _, sets in own.groupby("network")]
        for choose in (at_random, by_default):
            pool = np.array([sets[choose(sets)] for sets in networks * (_POOL // len(networks))])
            yield f"{judge}, {presentation}, {choose.__name__}", pool[..., 0], pool[..., 1]


def simulated(rng):
    """The same for simulated judges, on the default's own networks and sets."""
    networks = {}
    for sample in bn_judge(networks=300, fresh=False, presentation="verbal", stance="credulous").dataset:
        one = sample.metadata
        networks.setdefault(one["cluster"], []).append((one["exact"], one["ideal"]))
    pool = np.array([sets for sets in networks.values() if len(sets) == SETS] * 10)
    exact, ideal = pool[..., 0], pool[..., 1]
    # As in tests/speed/bn_judge_design.py: it reads words, stretches each network in its own way, and slips.
    belief = logit(ideal) * rng.lognormal(0.1, 0.05, (len(pool), 1)) + rng.normal(0, 0.2, exact.shape)
    yield (
        "reader of words",
        exact,
        np.where(rng.random(exact.shape) < 0.03, rng.random(exact.shape), expit(belief)),
    )
    for name in ("smooth", "3% reversed", "underconfident"):
        yield name, exact, judges.all_judges()[name](rng, exact).verdicts


def precision(rng, exact, verdicts, design, seeds):
    """The root mean square error of `mae`, and its interval's mean width and coverage."""
    networks, sets, controlled = design
    errors, control = np.abs(verdicts - exact), exact * (1 - exact)
    control -= control.mean()
    found = []
    for _ in range(seeds):
        chosen = (
            rng.integers(len(exact), size=(networks, 1)),
            rng.random((networks, SETS)).argsort()[:, :sets],
        )
        values = errors[chosen]
        if controlled:
            slope = np.polyfit(control[chosen].mean(axis=1), values.mean(axis=1), 1)[0]
            values = values - slope * control[chosen]
        level, furthest = max(values.mean(), 0), 0.5 + np.abs(exact[chosen] - 0.5).mean()
        estimate = mean(
            values.ravel(), np.repeat(range(networks), sets), (0, 1), room=(level, furthest - level)
        )
        found.append((estimate.value, estimate.low, estimate.high))
    value, low, high = np.transpose(found)
    truth = errors.mean()
    return (
        np.mean((value - truth) ** 2) ** 0.5,
        np.mean(high - low),
        np.mean((low <= truth) & (truth <= high)),
    )


def main(seeds):
    rng, folder = np.random.default_rng(0), os.environ.get("VOIRDIRE_REFERENCE_DATA")
    real = studied(Path(folder) / "published-study", rng) if folder else []
    print(f"Standard error, width and coverage over {seeds} seeds of {DESIGNS}")
    for name, exact, verdicts in (*real, *simulated(rng)):
        cells = ("{:.4f} {:.4f} {:.0%}".format(*precision(rng, exact, verdicts, d, seeds)) for d in DESIGNS)
        print(f"{name}: mae {np.abs(verdicts - exact).mean():.4f} | {' | '.join(cells)}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2000)
