"""A quick, seeded part of the benchmark. It catches a broken interval, not a slightly short one."""

import numpy as np
import pytest

from tests.calibration import judges, power, runs, sets
from tests.calibration.trials import rates

SEEDS = 40
JUDGES = judges.all_judges()
FALSE_CONCLUSIONS = ("Differs", "Beats", "Passes an", "A shortcut", "A gloss penalty")


def check(found):
    assert {name: rate for name, rate in found.items() if name.endswith("covered") and rate <= 0.85} == {}
    assert {
        name: rate for name, rate in found.items() if name.startswith(FALSE_CONCLUSIONS) and rate >= 0.15
    } == {}
    assert found["An interval has no width"] == 0


@pytest.mark.parametrize("name", ["1% reversed", "3% reversed", "underconfident"])
def test_judges_that_follow_the_facts(name):
    found = rates(JUDGES[name], "quick", SEEDS)
    check(found)
    assert found["Ranked below a constant judge"] == 0
    assert found["Passes `exploitable_excess<=0.01`"] > 0.85


@pytest.mark.parametrize("name", ["constant", "random", "inverted", "refusing"])
def test_judges_that_a_narrow_range_would_flatter(name):
    found = rates(JUDGES[name], "quick", SEEDS)
    check(found)
    assert found["Passes `exploitable_excess<=0.01`"] == 0
    assert name == "refusing" or found["“No bias is shown” in beliefs"] == 0


@pytest.mark.parametrize("name", ["haiku", "sonnet"])
def test_the_study_s_judges(name, reference_data):
    check(rates(judges.published(reference_data / "published-study", name), "quick", SEEDS))


def test_planted_effects_are_still_found_at_the_default_size():
    trials = [power.trial(seed, runs.SIZES["default"]) for seed in range(10)]
    found = {name: np.mean([trial[name] for trial in trials]) for name in trials[0]}
    assert min(rate for name, rate in found.items() if not name.startswith("Width")) >= 0.7
    assert found["Width of mae"] < 0.025


def test_the_control_variate_helps_random_sets_but_not_the_default_s(reference_data):
    rng = np.random.default_rng(0)
    pools = {name: pool for name, *pool in sets.studied(reference_data / "published-study", rng)}

    def error_ratio(choice, design):
        pool = pools[f"claude-haiku-4-5-20251001, verbal, {choice}"]
        return (
            sets.precision(rng, *pool, design, 200)[0] / sets.precision(rng, *pool, sets.DESIGNS[0], 200)[0]
        )

    assert error_ratio("at_random", (38, 2, True)) < 1.3 < error_ratio("by_default", (38, 2, True))
