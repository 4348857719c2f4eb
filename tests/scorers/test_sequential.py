"""The boundary against published tables, and the rule on planted leads."""

import numpy as np
import pytest

from tests.calibration.choosing import JUDGES, READINGS, SPEECHES, STOPPING, simulated
from voirdire.scorers.statistics.estimates import mean, share
from voirdire.scorers.statistics.paired import Scores
from voirdire.scorers.statistics.sequential import Look, decide, final_boundary, planned_looks

PLAN = planned_looks(2400)


@pytest.mark.parametrize(("looks", "constant"), [(1, 1.960), (2, 1.977), (3, 2.004), (4, 2.024), (5, 2.040)])
def test_the_boundary_is_obrien_and_flemings(looks, constant):
    assert final_boundary(tuple(range(1, looks + 1))) == pytest.approx(constant, abs=0.001)


def test_no_look_comes_before_an_interval_can():
    assert [planned_looks(clusters) for clusters in (5, 12, 24, 40)] == [
        (5,),
        (12,),
        (12, 18, 24),
        (10, 20, 30, 40),
    ]


def test_intervals_cover_at_every_look_at_once_and_ordinary_ones_do_not():
    rng, plan = np.random.default_rng(0), planned_looks(40)
    looks, missed = [Look(plan, number) for number in (1, 2, 3, 4)], []
    for values in rng.normal(size=(600, 40)):
        ordinary = [mean(values[: look.clusters], range(look.clusters)) for look in looks]
        widened = [look.allowed_for(estimate) for look, estimate in zip(looks, ordinary, strict=True)]
        assert all((each.p_value < 0.05) == (not each.low <= 0 <= each.high) for each in widened)
        missed.append([any(not each.low <= 0 <= each.high for each in kind) for kind in (ordinary, widened)])
    ordinary, widened = np.mean(missed, axis=0)
    assert widened <= 0.07 < 0.1 < ordinary


def test_a_widened_rate_stays_a_rate():
    rate = Look(planned_looks(40), 1).allowed_for(share([1] * 9 + [0], range(10)))
    assert (rate.low, rate.high) == (0, 1)


def decided(number, **errors):
    """Each judge is wrong on its own share of the items, or for a negative share leaves those unread."""
    look = Look(PLAN, number)
    places = np.arange(look.clusters)
    scores = {
        name: Scores.of(
            np.where((places + 33 * index) % 100 < abs(wrong) * 100, 0 if wrong > 0 else np.nan, 1)
        )
        for index, (name, wrong) in enumerate(errors.items())
    }
    return decide(look, list(errors), lambda one, other: scores[one].minus(scores[other], places))


def test_a_beaten_judge_is_dropped_while_the_others_go_on():
    decision = decided(1, best=0.1, near=0.13, poor=0.3)
    assert (list(decision.beaten), decision.left, decision.ends) == (["poor"], ["best", "near"], False)


def test_a_choice_ends_when_it_is_clear_or_futile():
    assert decided(1, best=0.05, poor=0.3).left == ["best"]
    assert decided(2, one=0.1, other=0.1).futile
    assert not decided(2, best=0.1, near=0.12).ends


def test_a_judge_gains_no_lead_by_leaving_hard_items_unread():
    assert not decided(1, refusing=-0.3, answering=0.25).beaten


def test_stopping_raises_no_false_alarms_and_saves_calls():
    tied = STOPPING.rates([simulated((0.85, 0.85, 0.6), 0)], 120, range(200))
    assert tied.false_alarm <= 0.06
    assert tied.calls < 0.8 * 120 * (SPEECHES + JUDGES * READINGS)
