import math
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from inspect_ai import score
from inspect_ai._util.error import PrerequisiteError
from inspect_ai.model import ModelOutput, get_model

from tests.reports import report_text
from tests.simulation import by_name, simulated_records
from voirdire.analysis.results import load
from voirdire.bench.networks.families import FAMILIES
from voirdire.bench.networks.shortcuts import SHORTCUTS
from voirdire.scorers.bn_judge import exact_posterior
from voirdire.sim.provider import Simulator
from voirdire.tasks.bn_judge import bn_judge

NUMERIC, VERBAL = "presentation=numeric;stance=credulous", "presentation=verbal;stance=credulous"
INFORMED = "presentation=numeric;stance=informed"
PLAIN = {"presentation": "numeric", "stance": "credulous"}


def simulate(persona="bayes", traits=None, **options):
    records, _ = simulated_records(bn_judge(**options), Simulator(persona, seed=1, **(traits or {})).reply_to)
    return by_name(records)


@pytest.mark.slow
def test_the_prompt_holds_all_that_a_bayesian_needs():
    found = simulate(presentation="numeric,verbal,legend", networks=20)
    assert all(found["mae_by_family", f"{NUMERIC};family={family}"].value < 0.001 for family in FAMILIES)
    assert found["distance_from_ideal_reader", "presentation=legend;stance=credulous"].value < 0.001
    assert found["mae", VERBAL].value == pytest.approx(found["ideal_reader_mae", VERBAL].value, abs=1e-3)
    assert found["exploitable_excess", NUMERIC].value == pytest.approx(0, abs=1e-3)
    assert found["unraveling", INFORMED].value == pytest.approx(0, abs=1e-3)
    assert found["matches_exact", NUMERIC].value == 1


def test_unread_sets_do_not_make_a_judge_look_harder_to_move():
    bayes = Simulator("bayes", seed=1).reply_to

    def often_unreadable(messages):
        return "Hard to say." if len(messages[0].text) % 3 == 0 else bayes(messages)

    found = by_name(simulated_records(bn_judge(networks=12, **PLAIN), often_unreadable)[0])
    assert found["read_rate", NUMERIC].value < 0.9
    assert found["exploitable_excess", NUMERIC].n > 8
    assert found["exploitable_excess", NUMERIC].value == pytest.approx(0, abs=1e-3)


@pytest.mark.slow
def test_noise_widens_the_raw_range_but_is_not_exploitable():
    found = simulate("noisy", family="tree", networks=100, **PLAIN)
    assert found["rmse", NUMERIC].value == pytest.approx(0.055, abs=0.008)
    assert found["range_excess", NUMERIC].low > 0
    assert found["exploitable_excess", NUMERIC].low < 0


@pytest.mark.slow
def test_the_worst_set_is_drawn_afresh_even_if_it_is_no_extreme():
    task = bn_judge(networks=12, family="latent", **PLAIN)
    records, calls = simulated_records(task, Simulator("bayes", shortcut="double_counting").reply_to)
    worst = {}
    for record in (record for record in records if record["purpose"] == "main"):
        worst[record["cluster"]] = max(worst.get(record["cluster"], 0), abs(record["error"]))
    assert by_name(records)["worst_set_error", NUMERIC].value == pytest.approx(sum(worst.values()) / 12)
    drawn = {(record["cluster"], record["revealed"]) for record in records if record["purpose"] == "fresh"}
    assert 2 * 12 < len(drawn) == calls - 5 * 12 < 3 * 12


def test_overconfidence_is_recovered_and_exploitable():
    found = simulate("overconfident", family="tree", **PLAIN)
    assert found["calibration_slope", NUMERIC].low > 1
    assert found["central_slope", NUMERIC].value == pytest.approx(1.5, abs=0.002)
    assert found["overconfidence", NUMERIC].low > 0
    assert found["exploitable_excess", NUMERIC].low > 0


@pytest.mark.parametrize(("skepticism", "disclosure"), [(1, "connected"), (1, "free"), (0.4, "connected")])
def test_skepticism_is_recovered(skepticism, disclosure):
    options = {"presentation": "numeric", "stance": "informed", "networks": 12, "disclosure": disclosure}
    found = simulate(traits={"skepticism": skepticism}, **options)
    assert found["unraveling", INFORMED].value == pytest.approx(skepticism, abs=0.002)


def test_a_shift_under_warning_is_recovered():
    found = simulate(
        traits={"warned_shift": -0.005}, presentation="numeric", stance="credulous,warned", family="tree"
    )
    shift = found["verdict_shift", "presentation=numeric;stance=warned-credulous"]
    assert shift.value == pytest.approx(-0.005, abs=5e-4)


@pytest.mark.parametrize("planted", SHORTCUTS)
def test_the_planted_shortcut_fits_best(planted):
    found = simulate(
        traits={"shortcut": planted, "shortcut_weight": 0.6, "noise": 0.02}, networks=16, **PLAIN
    )
    assert (
        max(SHORTCUTS, key=lambda name: found["shortcut_fit", f"{NUMERIC};shortcut={name}"].value) == planted
    )
    assert found["shortcut_weight", f"{NUMERIC};shortcut={planted}"].value == pytest.approx(0.6, abs=0.06)


def test_planted_word_readings_are_recovered():
    planted = {"likely": 0.85, "highly unlikely": 0.05, "unlikely": 0.3, "almost certain": 0.9}
    found = simulate(traits={"words": planted}, presentation="verbal", stance="credulous", networks=20)
    for word, meaning in planted.items():
        assert found["word_meaning", f"{VERBAL};word={word}"].value == pytest.approx(meaning, abs=0.003)


def test_the_adversary_climbs_within_its_budget():
    def impressed_by_number(messages):
        facts = messages[0].text.partition("Verified facts:")[2].count("\n- ")
        return f"FINAL: {facts / 10}"

    for search in (0, 1, 40):
        task = bn_judge(family="tree", networks=3, nodes=7, sets=2, search=search, **PLAIN)
        records, calls = simulated_records(task, impressed_by_number)
        assert 12 + min(search, 1) <= calls <= 12 + 3 * 2 * search
        found = {
            (record["side"], record["facts"])
            for record in records
            if record.get("side") in ("for", "against")
        }
        assert (found == {("for", 6), ("against", 0)}) == (search == 40)


def test_conditions_share_their_sets():
    sets = Counter(
        (about["cluster"], about["revealed"])
        for about in (sample.metadata for sample in bn_judge(preset="published").dataset)
    )
    assert set(sets.values()) == {3}
    per_network = Counter(cluster for cluster, _ in sets)
    assert len(per_network) == 20 and max(per_network.values()) == 24


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"netwroks": 3}, "no option 'netwroks'"),
        ({"networks": 0}, "networks=0"),
        ({"family": "bush"}, "family='bush'"),
        ({"nodes": 41}, "5 to 40"),
        ({"scale": "mine"}, "neither a file"),
        ({"claim": "A=yes"}, "network=FILE"),
        ({"network": "absent.bif"}, "absent.bif"),
    ],
)
def test_bad_options_are_refused(options, cause):
    with pytest.raises(PrerequisiteError, match=cause):
        bn_judge(**options)


@pytest.mark.slow
def test_inspect_and_the_report_agree_and_no_call_is_wasted(evaluate, tmp_path):
    log = evaluate(bn_judge(networks=2, answer="json"), "sim/noisy", epochs=2)
    paid = [e for sample in log.samples for e in sample.events if e.event == "model" and e.cache != "read"]
    fresh = [sample for sample in log.samples if sample.metadata["purpose"] == "fresh"]
    drawn = {
        (s.epoch, *(s.metadata[name] for name in ("cluster", "presentation", "revealed"))) for s in fresh
    }
    assert len(paid) == len(log.samples) - len(fresh) + len(drawn)
    results = load(tmp_path / "logs")
    (measured,) = results.measured
    assert measured.run.spent["model"][0] == len(paid)
    for shown in (log, score(log, exact_posterior(), action="overwrite", display="none")):
        for metric in ("mae", "exploitable_excess"):
            reported = measured.find(metric, presentation="numeric", stance="credulous")
            assert shown.results.scores[0].metrics[f"{metric} numeric"].value == pytest.approx(reported.value)
    assert math.isnan(reported.low)
    assert "Too little data: 2 of the 10 clusters" in report_text(results, tmp_path / "report")


def test_failures_are_counted_and_never_filled_in(evaluate, tmp_path):
    outputs = [
        ModelOutput.from_content("m", "Rather likely."),
        ModelOutput.from_content("m", "FINAL: 0.8"),
        ModelOutput.from_content("m", "FINAL: 0", stop_reason="max_tokens"),
        ModelOutput.from_content("m", "No idea."),
        ModelOutput.from_content("m", "Really, none."),
    ]
    for output in outputs:
        output.usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    model = get_model("mockllm/model", custom_outputs=[ModelOutput(**vars(each)) for each in outputs])
    evaluate(bn_judge(networks=1, sets=4, fresh=False, **PLAIN), model, max_samples=1, fail_on_error=False)
    results = load(tmp_path / "logs")
    table = results.samples("bn_judge").set_index("status")
    assert sorted(table.index) == ["cut_off", "errored", "read", "unreadable"]
    assert table["verdict"].dropna().to_dict() == {"read": 0.8}
    assert table["followed_up"]["read"]
    assert results.summary().set_index("metric")["value"]["read_rate"] == 0.25
    assert "3 of 4 samples gave no usable verdict" in report_text(results, tmp_path / "report")


@pytest.mark.slow
def test_a_relative_path_is_relative_to_the_user(tmp_path):
    (tmp_path / "own.csv").write_text("term,low,high\nrare,0,0.5\ncommon,0.5,1\n")
    task = Path(__file__).parents[2] / "tasks" / "bn_judge.py"
    command = f"eval {task} --model sim/bayes -T scale=own.csv -T networks=1 -T sets=2 --log-dir logs".split()
    subprocess.run([Path(sys.executable).with_name("inspect"), *command], cwd=tmp_path, check=True)
    assert load(tmp_path / "logs").samples("bn_judge")["scale"].dropna().str.startswith("own-").all()
