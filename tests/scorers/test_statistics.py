import math

import numpy as np
import pytest
from scipy import stats

from voirdire.scorers.statistics import estimates as statistics
from voirdire.scorers.statistics.censored import Censored, Span
from voirdire.scorers.statistics.paired import Scores


def test_values_match_other_libraries():
    rng = np.random.default_rng(1)
    x, y, clusters = rng.normal(size=60), rng.normal(size=60), np.arange(60) // 3
    assert statistics.mean(y, clusters).value == pytest.approx(y.mean())
    assert statistics.slope(x, y, clusters).value == pytest.approx(stats.linregress(x, y).slope)
    assert statistics.slope_through_origin(x, y, clusters).value == pytest.approx(x @ y / (x @ x))
    assert statistics.root_mean_square([3, 4], [0, 1]).value == pytest.approx(math.sqrt(12.5))


@pytest.mark.parametrize("size", [400, 2000])
def test_independent_data_gives_the_textbook_interval(size):
    values = np.random.default_rng(2).normal(0.05, size=size)
    estimate, reference = statistics.mean(values, np.arange(size)), stats.ttest_1samp(values, 0)
    assert (estimate.low, estimate.high) == pytest.approx(tuple(reference.confidence_interval()), abs=0.01)
    assert estimate.p_value == pytest.approx(reference.pvalue, abs=0.04)


@pytest.mark.parametrize("count", [10, 48])
def test_intervals_cover_skewed_clustered_errors(count):
    rng = np.random.default_rng(3)
    clusters = np.repeat(np.arange(count), 6)
    covered = []
    for _ in range(400):
        errors = rng.gamma(2, 0.5, count)[clusters] * rng.exponential(0.06, len(clusters))
        rate = statistics.share(rng.random(len(clusters)) < rng.beta(0.5, 9.5, count)[clusters], clusters)
        average = statistics.mean(errors, clusters)
        covered.append((average.low <= 0.06 <= average.high, rate.low <= 0.05 <= rate.high))
    assert np.mean(covered, axis=0).min() >= 0.92


def test_too_few_clusters_give_no_interval():
    estimate = statistics.mean(np.arange(90), np.arange(90) % 9)
    assert estimate.value == 44.5
    assert math.isnan(estimate.low) and math.isnan(estimate.p_value)


def test_missing_values_are_left_out_not_zero():
    estimate = statistics.mean([1, math.nan, 3], ["a", "b", "c"])
    assert (estimate.value, estimate.n, estimate.clusters) == (2, 2, 2)
    assert math.isnan(statistics.mean([math.nan], ["a"]).value)
    assert math.isnan(statistics.mean([], []).value)
    assert math.isnan(statistics.slope([0.3] * 12, range(12), range(12)).value)


def test_data_that_never_vary_give_no_interval_of_zero_width():
    unbounded = statistics.mean(np.zeros(20), np.arange(20))
    assert math.isnan(unbounded.low) and unbounded.p_value == 1
    bounded = statistics.mean(np.zeros(60), np.arange(60) // 3, (-1, 1))
    assert (bounded.low, bounded.high, bounded.p_value) == pytest.approx((-3 / 60, 3 / 60, 1), abs=0.002)


def test_p_is_that_of_the_sign_flip_test():
    values = np.array([1, 2, 3, 4, 5, 6, 7, -1, -2, 8, 0, 5]) / 10
    exact = stats.permutation_test([values], np.mean, permutation_type="samples").pvalue
    assert exact - 0.005 < statistics.mean(values, np.arange(12)).p_value < exact + 0.03


def test_an_interval_leaves_out_zero_exactly_when_p_is_small():
    rng = np.random.default_rng(4)
    found = [statistics.mean(rng.normal(0.09, 0.2, 48), np.arange(48) // 4, (-1, 1)) for _ in range(200)]
    assert [each.p_value < 0.05 for each in found] == [each.low > 0 or each.high < 0 for each in found]
    assert 20 < sum(each.low > 0 for each in found) < 180


def test_one_more_failure_never_raises_a_rate_s_lower_limit():
    lows = [statistics.share(np.arange(200) >= failed, np.arange(200) // 5).low for failed in range(30)]
    assert lows == sorted(lows, reverse=True)


def test_missing_values_are_bounded_by_hand():
    first, second = Scores.of([0.5, math.nan, 0.2, math.nan]), Scores.of([0.1, 0.3, math.nan, math.nan])
    difference = first.minus(second, range(4))
    assert [each.value for each in (difference, *difference.extremes)] == pytest.approx(
        [0.4, -1.7 / 4, 2.3 / 4]
    )
    errors = Scores.errors(np.array([0.5, math.nan]), np.array([0.4, 0.3])).mean(range(2))
    assert [each.value for each in errors.extremes] == pytest.approx([0.05, 0.4])
    fit = statistics.slope([0, 1, 2], [0, 0.5, math.nan], range(3), y_bounds=(0, 1))
    assert [each.value for each in (fit, *fit.extremes)] == pytest.approx([0.5, 0, 0.5])


def test_an_unseen_event_keeps_an_upper_bound():
    assert statistics.share(np.zeros(20), np.arange(20)).high == pytest.approx(1 - 0.025 ** (1 / 20))


def test_independent_trials_get_the_exact_binomial_interval():
    rate = statistics.share(np.arange(10) < 4, np.arange(10))
    assert (rate.low, rate.high) == pytest.approx(tuple(stats.binomtest(4, 10).proportion_ci()))


def test_holm_by_hand():
    assert statistics.holm([0.04, math.nan, 0.01, 0.03]) == pytest.approx(
        [0.06, math.nan, 0.03, 0.06], nan_ok=True
    )


def test_a_negated_bound_turns_round():
    gap = Censored.of(Span(1, 1), Span(3, math.inf), Span(5, math.inf), n=100, clusters=20).negated()
    assert (gap.lies.text(), gap.low, gap.high) == ("below −3", -math.inf, -1)
