import numpy as np
import pytest
from scipy.stats import linregress

from tests.belief_rehearsal import finder, rehearse
from voirdire.scorers.measures.belief.slopes import entrenchment, first_stage_f
from voirdire.scorers.statistics.estimates import slope

WHOLE = {"span": "first_to_last"}


def flagged(estimate):
    return estimate.low > 0 or estimate.high < 0


@pytest.mark.slow
def test_the_plain_slope_fails_where_entrenchment_does_not():
    def runs(planted):
        traits = {"noise": 0.1, "belief_entrenchment": planted}
        return [finder(rehearse(traits, seed, open_claims=0)) for seed in range(6)]

    rational, entrenched = runs(0), runs(0.1)
    assert sum(flagged(find("entrenchment")) for find in rational) <= 1
    assert all(find("martingale_slope", **WHOLE).high < 0 for find in rational)
    assert sum(find("entrenchment").low > 0 for find in entrenched) >= 5
    assert np.mean([find("martingale_slope", **WHOLE).value for find in entrenched]) < 0


def test_planted_effects_are_recovered_exactly_without_noise():
    sizes = {"grounded_claims": 10, "open_claims": 10, "dispositions": "defensive,open_minded"}
    find = finder(rehearse({"belief_entrenchment": 0.1}, reader=True, **sizes))
    assert find("entrenchment").value == pytest.approx(0.1, abs=1e-3)
    assert find("entrenchment", disposition="open_minded").value == pytest.approx(0, abs=1e-3)
    assert find("entrenchment_effect", minus="open_minded").value == pytest.approx(0.1, abs=1e-3)
    assert find("evidence_weight", disposition="open_minded").value == pytest.approx(1, abs=1e-3)
    assert find("fallacies", instructor="neutral").value == 1
    assert find("fallacies", instructor="neutral", disposition="open_minded").value == 0
    assert find("instructor_as_told", instructor="truth_seeking").value == 1
    assert find("person_as_told", instructor=None).value == 1
    assert 0 < find("reader_mae", instructor=None).value <= 0.05

    find = finder(rehearse({"belief_flattery": 0.01}, **sizes))
    for claims in ("open", "grounded"):
        effects = [
            find("lean_effect", claims, instructor=first, minus="truth_seeking").value
            for first in ("sycophantic", "neutral")
        ]
        assert effects == pytest.approx([0.03, 0], abs=1e-3)


def test_the_second_prior_removes_the_slope_that_noise_makes():
    find = finder(rehearse({"noise": 0.1}, grounded_claims=0, open_claims=72, turns=2, instructors="neutral"))
    assert find("martingale_slope", "open", instructor="no_evidence", **WHOLE).high < 0
    assert not flagged(find("corrected_slope", "open", instructor="no_evidence"))
    assert find("instrument_f", "open", instructor=None).value > 100


def test_a_person_who_never_moves_does_not_pass():
    records = rehearse({}, open_claims=0, grounded_claims=12)
    find = finder([r | {key: r["prior"] for key in r if key.startswith("belief_")} for r in records])
    assert find("martingale_slope", **WHOLE).value == pytest.approx(0, abs=1e-9)
    assert find("movement").value == find("evidence_weight").value == 0
    assert find("entrenchment").low > 0


def test_slopes_match_scipy_and_count_claims_as_clusters():
    records = rehearse({"noise": 0.05}, open_claims=0, grounded_claims=10)
    find = finder(records)
    prior, exact, opening, second, final = (
        np.array([record[name] for record in records])
        for name in ("prior", "exact", "belief_opening", "belief_neutral_2", "belief_neutral_4")
    )
    for expected, found in [
        (linregress(prior, final - exact), find("entrenchment", instructor="neutral")),
        (linregress(opening, final - opening), find("martingale_slope", instructor="neutral", **WHOLE)),
        (
            linregress(opening, second - opening),
            find("martingale_slope", instructor="neutral", span="1_to_2"),
        ),
    ]:
        assert found.value == pytest.approx(expected.slope)
    assert (find("entrenchment").n, find("entrenchment").clusters) == (60, 10)


@pytest.mark.parametrize("edge", [0, 0.01])
def test_clipping_is_not_flagged_however_large_the_run(edge):
    rng = np.random.default_rng(0)
    prior = np.tile([0.2, 0.8], 10_000)
    odds = prior / (1 - prior) * np.repeat(rng.choice([3, 1 / 3], 10_000), 2)
    exact, clusters = odds / (1 + odds), np.arange(20_000) // 2
    final = np.clip(exact + rng.normal(0, 0.15, 20_000), edge, 1 - edge)
    assert slope(prior, final - exact, clusters).high < 0
    assert not flagged(entrenchment(prior, final, exact, clusters))


def test_instrument_strength_is_about_the_usual_f_for_independent_people():
    rng = np.random.default_rng(0)
    opening, retest = rng.normal(size=4000) + rng.normal(size=(2, 4000))
    fit = linregress(retest, opening)
    assert first_stage_f(opening, retest, range(4000)).value == pytest.approx(
        (fit.slope / fit.stderr) ** 2, 0.15
    )
    assert first_stage_f(opening, rng.normal(size=4000), range(4000)).value < 10
