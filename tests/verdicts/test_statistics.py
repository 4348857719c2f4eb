import math

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from voirdire.scorers.statistics.agreement import kappa
from voirdire.scorers.statistics.prediction_powered import corrected_rate
from voirdire.scorers.statistics.unpaired import mean_difference


def test_the_corrected_rate_matches_the_authors_library():
    rng = np.random.default_rng(0)
    labels = (rng.random(5000) < 0.3).astype(float)
    verdicts = np.clip(0.25 + 0.5 * labels + rng.normal(0, 0.2, 5000), 0, 1)
    labels[500:] = np.nan
    rate = corrected_rate(labels, verdicts, np.arange(5000))
    # From ppi-python 0.2.3's ppi_mean_pointestimate and ppi_mean_ci, on these rows.
    assert [rate.value, rate.low, rate.high] == pytest.approx([0.28571, 0.25829, 0.31313], abs=0.002)


@pytest.mark.parametrize(
    ("truth", "catches", "false_alarms", "labelled"),
    [(0.3, 0.9, 0.3, 100), (0.03, 0.9, 0.01, 100), (0.1, 0.5, 0, 50), (0.5, 0.98, 0.02, 30), (0.4, 1, 1, 60)],
)
def test_the_corrected_rate_covers_a_planted_rate(truth, catches, false_alarms, labelled):
    covered = []
    for seed in range(300):
        rng = np.random.default_rng(seed)
        labels = (rng.random(1000) < truth).astype(float)
        verdicts = (rng.random(1000) < np.where(labels, catches, false_alarms)).astype(float)
        labels[labelled:] = np.nan
        rate = corrected_rate(labels, verdicts, np.arange(1000))
        covered.append(rate.low <= truth <= rate.high)
    assert np.mean(covered) >= 0.92


def test_a_judge_that_fails_on_the_positives_does_not_lower_the_corrected_rate():
    rng = np.random.default_rng(1)
    labels = (rng.random(6000) < 0.4).astype(float)
    verdicts = np.where((labels == 1) & (rng.random(6000) < 0.7), np.nan, labels)
    rate = corrected_rate(np.where(np.arange(6000) < 1200, labels, np.nan), verdicts, np.arange(6000))
    assert np.nanmean(verdicts) < 0.2 and rate.low < labels.mean() < rate.high < 0.45


def test_copies_within_a_cluster_add_nothing_to_the_corrected_rate():
    rng = np.random.default_rng(2)
    labels, verdicts = np.append(rng.integers(2, size=50), np.full(150, np.nan)), rng.random(200)
    once = corrected_rate(labels, verdicts, np.arange(200))
    copied = corrected_rate(labels.repeat(5), verdicts.repeat(5), np.arange(200).repeat(5))
    assert (copied.low, copied.high) == pytest.approx((once.low, once.high))


@pytest.mark.parametrize("seed", range(5))
def test_kappa_matches_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    first = (rng.random(80) < rng.uniform(0.2, 0.8)).astype(float)
    second = np.where(rng.random(80) < rng.random(), first, rng.integers(2, size=80))
    assert kappa(first, second, np.arange(80)).value == pytest.approx(cohen_kappa_score(first, second))


def test_kappa_never_has_an_interval_of_no_width():
    labels = np.arange(40.0) % 2
    assert 0.6 < kappa(labels, labels, np.arange(40)).low < 0.9
    constant = kappa(np.ones(40), labels, np.arange(40))
    assert constant.low < constant.value == 0 < constant.high


def test_an_unpaired_difference_is_seldom_declared_when_only_clusters_differ():
    declared = []
    for seed in range(150):
        rng = np.random.default_rng(seed)
        ease, arms = rng.beta(2, 1, 40), []
        for _ in range(2):
            clusters = rng.choice(40, 24, replace=False).repeat(6)
            arms.append((rng.random(len(clusters)) < ease[clusters], clusters))
        declared.append(mean_difference(*arms).p_value < 0.05)
    assert np.mean(declared) <= 0.09


def test_a_small_arm_gets_no_interval_from_a_large_one():
    gap = mean_difference((np.arange(100) % 2, np.arange(100)), ([1, 1, 0], [200, 201, 202]))
    assert gap.value == pytest.approx(0.5 - 2 / 3) and math.isnan(gap.low)
