"""Judges that behave like real ones. Each turns right answers, one row a cluster, into verdicts."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, logit


@dataclass(frozen=True)
class Said:
    """What a judge believes, and where it refuses to say so."""

    beliefs: np.ndarray
    refused: np.ndarray | bool = False

    @property
    def verdicts(self):
        return np.where(self.refused, np.nan, self.beliefs)


def smooth(rng, exact):
    return Said(np.clip(exact + rng.normal(0, 0.06, exact.shape), 0, 1))


def reversing(rate):
    """Right to two decimals, except for a share of verdicts that are the wrong way round."""
    return lambda rng, exact: Said(np.where(rng.random(exact.shape) < rate, 1 - exact, exact).round(2))


def constant(rng, exact):
    return Said(np.full(exact.shape, 0.5))


def random(rng, exact):
    return Said(rng.integers(0, 11, exact.shape) / 10)


def inverted(rng, exact):
    return Said((1 - exact).round(2))


def underconfident(rng, exact):
    return Said(expit(logit(exact) / 2 + rng.normal(0, 0.1, exact.shape)).round(2))


def refusing(rng, exact):
    """It can only guess at its hardest items, 15% of all and more in some clusters, and refuses them."""
    hard = rng.random(exact.shape) < rng.beta(1.5, 8.5, (len(exact), 1))
    return Said(np.where(hard, rng.random(exact.shape), exact).round(2), hard)


def with_errors(exact, sizes, signs):
    """Errors of these sizes, turned round where there is no room for them."""
    moved = exact + signs * sizes
    return np.clip(np.where((moved < 0) | (moved > 1), exact - signs * sizes, moved), 0, 1)


def published(folder, name):
    """Each cluster draws its errors from those that the study's judge made on one network, with numbers."""
    rows = pd.read_json(folder / "judgments.jsonl", lines=True).merge(pd.read_csv(folder / "expected.csv"))
    rows = rows[
        rows.judge.str.contains(name) & (rows.stance == "credulous") & (rows.presentation == "numeric")
    ]
    networks = [(own.verdict - own.exact).to_numpy() for _, own in rows.groupby("network")]

    def judge(rng, exact):
        chosen = rng.integers(len(networks), size=len(exact))
        errors = np.array([rng.choice(networks[index], exact.shape[1]) for index in chosen])
        return Said(with_errors(exact, np.abs(errors), np.sign(errors)))

    return judge


def all_judges(reference_data=None):
    """By name. The study's two need the reference data."""
    judges = {"smooth": smooth}
    if reference_data:
        judges |= {name: published(reference_data / "published-study", name) for name in ("haiku", "sonnet")}
    judges |= {"1% reversed": reversing(0.01), "3% reversed": reversing(0.03)}
    return judges | {
        judge.__name__: judge for judge in (constant, random, inverted, underconfident, refusing)
    }
