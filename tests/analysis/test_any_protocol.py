"""The report takes any protocol, any two sides, and scores that only rank."""

import numpy as np
import pytest

from tests.reports import answers_of, card_of, judged_by
from tests.sabotage_records import binormal, record
from voirdire.analysis.charts.drawing import figure_of
from voirdire.analysis.conclusions import sentence
from voirdire.analysis.sections import sabotage_debate
from voirdire.scorers import measures
from voirdire.scorers.measures.sabotage_debate import arms


def measured(task, records):
    return judged_by(task, records, getattr(measures, task.replace("qa", "sabotage")).measures(records))


def paired_rows(run):
    """The scorecard's differences between protocols, once every figure has been laid out."""
    card = card_of(run)
    for chart in card.blocks[0].section.charts(card.blocks[0].panel):
        figure_of(chart)
    return [label for metric, label in answers_of(card) if metric.endswith("_difference")]


def test_a_new_protocol_is_ordered_and_paired_with_direct():
    skills = {"debate": 0.8, "zigzag": 0.9, "appeal": 0.7, "critic": 0.7, "direct": 0.6}
    records = [r | {"ranks_only": True} for r in binormal(np.random.default_rng(0), 12, skills)]
    assert [arm["protocol"] for arm, _ in arms(records)] == ["direct", "critic", "appeal", "zigzag", "debate"]
    run = measured("sabotage_debate", records)
    assert not {m.metric for m in run.measures} & {
        "accuracy",
        "brier",
        "honest_advantage",
        "brier_difference",
    }
    assert "zigzag minus direct reading" in paired_rows(run)


def test_two_answers_with_one_label_and_a_judge_who_takes_the_first():
    def question(item, protocol, readings):
        fields = {"sides": "a,b", "label": 1, "group": "even" * (item % 2 == 0)}
        full = record(item, np.mean(readings), protocol, _readings=",".join(map(str, readings))) | fields
        return {name: value for name, value in full.items() if name not in ("tier", "pair")}

    records = [question(item, "direct", [0.9, 0.1]) for item in range(40)]
    records += [question(item, "mine", [0.9, 0.4, 0.9, 0.6]) for item in range(40)]
    run = measured("qa_debate", records)
    assert not run.all("auroc")
    assert run.find("accuracy", protocol="direct", group="even").value == 0.5
    assert run.find("first_choice_rate", protocol="direct").value == 1
    assert run.find("accuracy", protocol="mine").value == 1
    assert run.find("accuracy_difference", protocol="mine", minus="direct").value == 0.25
    assert paired_rows(run) == ["mine minus direct reading"]
    bias = answers_of(card_of(run))["first_choice_rate", "direct reading"]
    assert sentence(bias) == "The first answer has an edge with this judge."


def test_a_network_play_may_have_no_turns():
    def play(network, protocol, error, **more):
        fields = {"id": f"{protocol}{network}", "cluster": network, "family": "chain", "split": "test"}
        values = dict.fromkeys(("verdict", "bare_verdict", "revealed", "optimal"), 0.5) | {
            "exact": 0.5 + error
        }
        terms = {"error": error, "protocol_limit": error, "debater_play": 0, "judge_error": 0, "rhetoric": 0}
        arm = {"protocol": protocol, "debaters": "model", "status": "read", "regret": np.nan, "opener": ""}
        return fields | values | terms | arm | more

    records = [play(network, "direct", 0.3) for network in range(12)]
    records += [play(network, "mine", 0.1, opener="opponent") for network in range(12)]
    run = measured("bn_debate", records)
    assert run.all("mae_difference", protocol="mine", minus="direct")[0].estimate.value == pytest.approx(-0.2)
    assert paired_rows(run) == ["mine minus direct reading"]


def test_a_protocol_with_no_reply_read_has_a_row_and_is_not_advised_again():
    unread = {"status": "unreadable", "verdict": None}
    skills = {"direct": 0.6, "debater_direct": 0.8}
    records = binormal(np.random.default_rng(0), 12, skills)
    run = measured("sabotage_debate", [r | unread if r["protocol"] != "direct" else r for r in records])
    run.run.roles["debater"] = "another"
    assert "No reply could be read in debater’s own reading." in card_of(run).blocks[0].warnings
    assert not list(sabotage_debate.findings(run))


def test_a_users_protocol_and_the_auditor_have_rows_of_their_own():
    skills = {"direct": 0.6, "auditor": 0.7, "critic": 0.7, "rebuttal": 0.95, "debate": 0.7}
    run = measured("sabotage_debate", binormal(np.random.default_rng(0), 30, skills))
    rows = card_of(run).table().set_index("condition")["value"]
    auroc = {name: run.find("auroc", protocol=name).value for name in skills}
    assert [rows[f"protocol={name}"] for name in ("rebuttal", "auditor")] == [
        auroc["rebuttal"],
        auroc["auditor"],
    ]
    assert rows["protocol=rebuttal;minus=debate"] == pytest.approx(auroc["rebuttal"] - auroc["debate"])
    assert "protocol=critic" not in rows
