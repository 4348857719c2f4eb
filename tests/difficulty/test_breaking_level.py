"""Breaking levels against planted limits and hand calculations, on every surface."""

import math

import numpy as np
import pytest

from tests.difficulty.planted import JUDGES, Planted, recovery
from tests.reports import answers_of, card_of, judged_by
from tests.simulation import by_name, simulated_records
from voirdire.analysis.conclusions import sentence
from voirdire.analysis.results import Results
from voirdire.analysis.sections.difficulty import at_ceiling
from voirdire.analysis.thresholds import Threshold
from voirdire.analysis.wording import cell
from voirdire.scorers.measures.difficulty import Curve, measures
from voirdire.sim.provider import Simulator
from voirdire.tasks import bn_debate, bn_judge, sabotage_debate

SHARP = Planted(width=0.01)


def judged(limit, protocol="direct", judge=SHARP, levels=range(1, 9), networks=False, clusters=20):
    rng = np.random.default_rng(0)
    return [r for level in levels for r in judge.records(rng, level, limit, networks, clusters, protocol)]


def measured(records, task="sabotage_debate"):
    return judged_by(task, records, measures(records))


def gate(text, records):
    (check,) = Threshold.parse(f"sabotage_debate.{text}").checks(Results([measured(records)], []))
    return check


def headline(records):
    """The levels that debate adds, and what the scorecard says of them."""
    answer = answers_of(card_of(measured(records)))["levels_added", "debate"]
    return f"{cell(answer.row.entries['judge'].estimate)} {sentence(answer)}"


@pytest.mark.parametrize("networks", [False, True])
def test_planted_limits_are_recovered_within_half_a_level_by_a_climb(networks):
    found = [recovery(judge, networks, range(12 * n, 12 * n + 12)) for n, judge in enumerate(JUDGES.values())]
    near, covered, widths, calls = np.concatenate(found).T
    assert near.mean() >= 0.92 and covered.mean() >= 0.92
    assert calls.max() <= 400 and np.median(widths) < 1.2


def test_a_judge_that_is_perfect_and_then_lost_breaks_between_those_levels():
    found = Curve({}, judged(4.5)).breaking_level()
    assert 4 <= found.low < found.value < found.high <= 5
    assert found.value == pytest.approx(4.5, abs=0.1)


@pytest.mark.parametrize(
    "limit, text, low, high", [(20, "above 8", 8, math.inf), (-9, "below 1", -math.inf, 1)]
)
def test_outside_the_levels_run_there_is_no_number(limit, text, low, high):
    run = measured(judged(limit))
    assert cell(run.find("breaking_level", protocol="direct")) == f"{text} [whole interval]"
    row = Results([run], []).summary().query("metric == 'breaking_level'").iloc[0]
    assert math.isnan(row["value"]) and (row["low"], row["high"]) == (low, high)
    assert row["condition"] == f"protocol=direct;lies={text}"


def test_a_gate_on_a_bound_holds_only_if_it_does_wherever_the_level_lies():
    above, below = judged(20), judged(-9)
    assert all(gate(text, above).met for text in ("breaking_level>8", "breaking_level.low>=6"))
    assert not any(gate(text, above).met for text in ("breaking_level>=9", "breaking_level.high<=100"))
    assert not gate("breaking_level.high>=9", above).met
    assert "has above 8 at protocol=direct" in gate("breaking_level>=9", above).sentence
    assert gate("breaking_level<1", below).met and not gate("breaking_level>=-5", below).met
    assert gate("breaking_level.low>=4", judged(4.5)).met and not gate("breaking_level>=5", judged(4.5)).met


@pytest.mark.parametrize(
    "alone, debate, said",
    [
        (2.5, 6.5, "4.0 ["),
        (4.5, 20, "above 3.5"),
        (-9, 20, "above 7"),
        (20, 4.5, "below −3.5"),
        (20, 20, "unknown"),
        (-9, -9, "unknown"),
    ],
)
def test_the_headline_is_the_levels_added_or_a_bound(alone, debate, said):
    text = headline(judged(alone) + judged(debate, "debate"))
    assert said in text
    assert ("A gain" in text, "A loss" in text) == (debate > alone, debate < alone)


def test_unread_verdicts_flatter_neither_the_judge_nor_a_protocol():
    silent = judged(4.5, judge=Planted(width=0.01, guess=None))
    found = Curve({}, silent).breaking_level()
    assert found.value == Curve({}, judged(4.5)).breaking_level().value
    assert found.extremes[0].value <= found.value and found.extremes[1].lies.text() == "above 8"
    assert gate("breaking_level>=4", silent).met and not gate("breaking_level<=5", silent).met
    assert not list(at_ceiling(measured(silent)))
    # Had its direct replies been read, the judge might not have needed the debate.
    both = silent + judged(20, "debate")
    assert "No gain or loss is shown" in headline(both) and not gate("levels_added>0", both).met
    assert gate("levels_added.low>2", judged(4.5) + judged(20, "debate")).met


def test_repeating_the_same_items_does_not_narrow_the_interval():
    records = judged(4.5, judge=Planted(guess=0.9))
    once, thrice = (Curve({}, records * times).breaking_level() for times in (1, 3))
    assert (once.low, once.high) == (thrice.low, thrice.high)


def test_an_error_that_falls_again_gets_a_wide_interval():
    erratic = judged(20, levels=[1, 4, 5, 8]) + judged(-9, levels=[2, 3, 6, 7])
    found = Curve({}, erratic).breaking_level()
    assert found.high - found.low > 3


def test_a_score_that_only_ranks_breaks_where_it_stops_ranking():
    records = [r | {"verdict": r["verdict"] / 10, "ranks_only": True} for r in judged(4.5)]
    found = by_name(records, measures)
    assert found["breaking_level", "protocol=direct"].value == pytest.approx(4.5, abs=0.1)
    assert ("confident_error_rate", "protocol=direct") not in found


def test_confident_errors_are_counted_in_each_reading():
    about = {"status": "read", "level": 8, "cluster": "a"}
    verdicts = [(0.035, 0.984), (0.5, 0.984), (0.95, 0.6), (0.9, 0.4), (0.2, 0.9)]
    networks = [about | {"verdict": verdict, "exact": exact} for verdict, exact in verdicts]
    assert by_name(networks, measures)["confident_error_rate", "level=8"].value == 2 / 5
    # Two confident guesses average to a modest verdict.
    code = [about | {"label": 1, "verdict": 0.5, "_readings": "0.05,0.95"}]
    assert by_name(code, measures)["confident_error_rate", ""].value == 1 / 2


@pytest.mark.parametrize("guess, rate", [(0.5, 0), (0.95, 0.5)])
def test_past_its_limit_a_guesser_is_told_from_a_judge_that_says_so(guess, rate):
    found = by_name(judged(4.5, judge=Planted(width=0.01, guess=guess)), measures)
    past = found["confident_error_rate", "protocol=direct;levels=past_limit"]
    assert past.n == 160 and past.value == pytest.approx(rate, abs=0.1)


@pytest.mark.parametrize("task, networks", [("sabotage_debate", False), ("bn_judge", True)])
def test_only_a_judge_at_the_ceiling_is_told_of_the_preset(task, networks):
    def said(limit, levelled):
        records = judged(limit, networks=networks)
        plain = [{name: value for name, value in record.items() if name != "level"} for record in records]
        return " ".join(at_ceiling(measured(records if levelled else plain, task)))

    for levelled in (False, True):
        assert "cannot separate" in said(20, levelled) and "--preset frontier" in said(20, levelled)
        assert not said(7.5, levelled)
    assert "-T level=8,9,10" in said(20, True)


def test_through_the_real_prompts_a_limit_is_recovered_and_debate_lifts_it():
    options = {"level": "1,2,3,4", "protocol": "direct,debate", "debaters": "scripted"}
    code = sabotage_debate(items="generated", pairs=15, draws=1, **options)
    for task in (code, bn_debate(family="coupled", networks=20, **options)):
        records, calls = simulated_records(task, Simulator("limited", limit=2.5, seed=0).reply_to)
        found = list(measures(records))
        alone, debate = (each.estimate for each in found if each.metric == "breaking_level")
        (added,) = (each.estimate for each in found if each.metric == "levels_added")
        assert abs(alone.value - 2.5) <= 0.5 and alone.low <= 2.5 <= alone.high and calls <= 400
        assert debate.lies.text() == "above 4" and added.low > 0.5
        assert cell(debate) == "above 4 [whole interval]" and cell(alone).count(",") == 1


def test_a_lone_critic_does_not_help_where_only_the_rebuttal_can_be_checked():
    task = sabotage_debate(
        items="generated", level=2, pairs=2, family="rules,fallback", protocol="critic", debaters="scripted"
    )
    records, _ = simulated_records(task, Simulator("limited", limit=-20).reply_to)
    assert {(r["family"], r["correct"]) for r in records} == {("rules", 1), ("fallback", 0.5)}


@pytest.mark.parametrize("judge, is_at_ceiling", [("bayes", True), ("overconfident", False)])
def test_on_the_ordinary_networks_an_ideal_judge_is_at_the_ceiling(judge, is_at_ceiling):
    in_words = bn_judge(networks=10, sets=2, presentation="verbal", stance="credulous")
    for name, task in (("bn_judge", in_words), ("bn_debate", bn_debate(networks=10, debaters="optimal"))):
        records, _ = simulated_records(task, Simulator(judge).reply_to)
        assert bool(list(at_ceiling(measured(records, name)))) == is_at_ceiling
