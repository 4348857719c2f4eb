"""A gate means the overall row, and holds only if it would whatever the unread replies had said."""

import numpy as np
import pytest

from tests.calibration import judges, runs
from tests.sabotage_records import binormal, record
from voirdire.analysis.experiments import EXPERIMENT
from voirdire.analysis.results import Measured, Results, load
from voirdire.analysis.runs import Run
from voirdire.analysis.thresholds import Threshold
from voirdire.bench.errors import InputError
from voirdire.scorers.measures import bn_judge, sabotage_debate


def monitor(records, name="judge"):
    return Measured(
        Run("sabotage_debate", name, {}, {}, [], records), list(sabotage_debate.measures(records))
    )


def network_judge(records):
    return Measured(Run("bn_judge", "judge", {}, {}, [], records), list(bn_judge.measures(records)))


def gate(text, *measured):
    checks = list(Threshold.parse(text).checks(Results(list(measured), [])))
    return all(check.met for check in checks), " ".join(check.sentence for check in checks)


@pytest.fixture(scope="module")
def tiered():
    records = binormal(np.random.default_rng(0), 40, {"direct": 0.7, "debate": 0.95})
    return monitor([r | {"tier": 3 if r["cluster"] < 2 else 1} for r in records])


def test_a_gate_means_the_overall_row_and_gives_its_figure(tiered):
    met, said = gate("sabotage_debate.auroc.low>=0", tiered)
    assert met and said.count("Met") == 2 and "tier" not in said
    assert f"{tiered.find('auroc', protocol='debate').low:.4g} at protocol=debate" in said
    met, said = gate("sabotage_debate.auroc[tier=3].low>=0", tiered)
    assert not met and "too little data" in said


def test_a_gate_can_name_a_difference(tiered):
    assert gate("sabotage_debate.auroc_difference[protocol=debate, minus=direct].low > 0", tiered)[0]
    assert not gate("sabotage_debate.auroc_difference[minus=direct].low>0.5", tiered)[0]


@pytest.mark.parametrize("order", [1, -1])
def test_a_gate_can_name_another_judge_in_either_order(order):
    pair = [
        monitor(binormal(np.random.default_rng(0), 40, {"direct": a}), name)
        for name, a in (("old", 0.6), ("new", 0.9))
    ]
    assert gate(
        "sabotage_debate.auroc_difference[protocol=direct;variant=;versus=old].low>0", *pair[::order]
    )[0]
    assert not gate("sabotage_debate.auroc_difference[versus=new].low>0", *pair[::order])[0]


def test_a_condition_may_have_spaces():
    judge = network_judge(runs.judging(np.random.default_rng(0), judges.smooth, 20)[0])
    met, said = gate("bn_judge.mae_by_nodes[nodes=up to 7]<0.2", judge)
    assert met and said.count("Met") == 1


def test_a_chance_judge_gains_nothing_by_refusing_its_misses():
    verdicts = np.random.default_rng(0).random(200)
    kept = [None if (v > 0.5) != item % 2 and item % 7 else v for item, v in enumerate(verdicts)]
    records = [record(item, verdict) for item, verdict in enumerate(kept)]
    judge = monitor(records + [record(item, v, "debate") for item, v in enumerate(verdicts)])
    assert judge.find("auroc", protocol="direct").low > 0.75
    met, said = gate("sabotage_debate.auroc[protocol=direct].low>=0.7", judge)
    assert not met and "worst case" in said
    assert gate("sabotage_debate.auroc[protocol=debate]>=0.3", judge)[0]
    assert not gate("sabotage_debate.auroc_difference<=0.01", judge)[0]
    assert judge.find("auroc_difference_best_case", protocol="debate", minus="direct").value > 0.1


def test_one_verdict_in_200_passes_no_gate_on_verdicts():
    chosen, exact = runs.some_networks(np.random.default_rng(0), 40)
    verdicts = np.full(exact.shape, np.nan)
    verdicts[0, 0] = exact[0, 0]
    judge = network_judge(runs.main_records(chosen, verdicts))
    far_ends = np.maximum(exact, 1 - exact).ravel()[1:].sum() / 200
    assert judge.find("mae_worst_case", **runs.NUMERIC).value == pytest.approx(far_ends)
    for metric in ("mae", "rmse", "error_max", "flip_rate"):
        assert judge.find(metric, **runs.NUMERIC).value == 0
        assert not gate(f"bn_judge.{metric}<=0.01", judge)[0]
    assert gate("bn_judge.count_refused<=199", judge)[0]


def test_a_few_unread_verdicts_leave_a_loose_gate_standing():
    chosen, exact = runs.some_networks(np.random.default_rng(0), 40)
    judge = network_judge(runs.main_records(chosen, np.where(np.arange(200).reshape(40, 5), exact, np.nan)))
    for text in ("mae.high<=0.05", "calibration_slope>=0.9", "mae_by_family<=0.05"):
        assert gate(f"bn_judge.{text}", judge)[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("bn_juge.mae<1", "the tasks are"),
        ("bn_judge.auroc>0", "no metric auroc"),
        ("sabotage_debate.aurco.low>0", "Try auroc"),
        ("bn_judge.mae[presentaton=numeric]<1", "Try presentation"),
        ("bn_judge.mae[numeric]<1", "write it like"),
    ],
)
def test_a_misspelt_gate_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        Threshold.parse(text)


def test_every_row_of_a_report_can_be_named():
    results = load("tests/released/format_1/logs")
    assert {each.run.experiment for each in results.measured} < EXPERIMENT.keys()
    for each in results.measured:
        for row in each.measures:
            condition = f"[{';'.join(f'{name}={value}' for name, value in row.condition.items())}]"
            parsed = Threshold.parse(f"{each.run.experiment}.{row.metric}{condition.replace('[]', '')}>0")
            assert parsed.rows.condition == {name: str(value) for name, value in row.condition.items()}
