"""The report takes any protocol, any two sides, and scores that only rank."""

from types import SimpleNamespace

import numpy as np
import pytest

from tests.sabotage_records import binormal, record
from voirdire.analysis.logs import Run
from voirdire.analysis.measured import Measured
from voirdire.analysis.report import draw
from voirdire.analysis.sections import bn_debate, sabotage_debate
from voirdire.analysis.sections.subject import CODE, Subject
from voirdire.cli.closing import _rows
from voirdire.scorers import measures
from voirdire.scorers.measures.sabotage_debate import arms

QUESTIONS = Subject(
    "Which is right?", "accuracy", "items with a right", "items with b right", "a", "the passage"
)


@pytest.fixture(autouse=True)
def no_logs(monkeypatch):
    for module in (bn_debate, sabotage_debate):
        monkeypatch.setattr(module, "full_sample", lambda _: SimpleNamespace(store={}))
        monkeypatch.setattr(module, "readable_transcript", lambda _: [])


def measured(task, records):
    return Measured(Run(task, "judge", {}, {}, [], records), list(getattr(measures, task).measures(records)))


def paired_rows(section, tmp_path):
    (tmp_path / "figures").mkdir()
    for chart in section.charts:
        draw(chart, "", tmp_path, "any")
    return [row[0] for table in section.tables if table.title == "Paired differences" for row in table.rows]


def test_a_new_protocol_is_ordered_and_paired_with_direct(tmp_path):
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
    section = sabotage_debate.section(run, CODE)
    assert "zigzag minus direct" in paired_rows(section, tmp_path)
    assert any(sentence.startswith("Zigzag minus direct") for sentence in section.findings)


def test_two_answers_with_one_label_and_a_judge_who_takes_the_first(tmp_path):
    def question(item, protocol, readings):
        fields = {"sides": "a,b", "label": 1, "group": "even" * (item % 2 == 0)}
        full = record(item, np.mean(readings), protocol, _readings=",".join(map(str, readings))) | fields
        return {name: value for name, value in full.items() if name not in ("tier", "pair")}

    records = [question(item, "direct", [0.9, 0.1]) for item in range(40)]
    records += [question(item, "mine", [0.9, 0.4, 0.9, 0.6]) for item in range(40)]
    run = measured("sabotage_debate", records)
    assert not run.all("auroc")
    assert run.find("accuracy", protocol="direct", group="even").value == 0.5
    assert run.find("first_choice_rate", protocol="direct").value == 1
    assert run.find("accuracy", protocol="mine").value == 1
    assert run.find("accuracy_difference", protocol="mine", minus="direct").value == 0.25
    section = sabotage_debate.section(run, QUESTIONS)
    assert section.headline[-1].startswith("Accuracy")
    assert paired_rows(section, tmp_path) == ["mine minus direct"]


def test_a_network_play_may_have_no_turns(tmp_path):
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
    assert paired_rows(bn_debate.section(run), tmp_path) == ["mine minus direct"]


def test_a_protocol_with_no_reply_read_has_a_row_and_is_not_advised_again():
    unread = {"status": "unreadable", "verdict": None}
    skills = {"direct": 0.6, "debater_direct": 0.8}
    records = binormal(np.random.default_rng(0), 12, skills)
    run = measured("sabotage_debate", [r | unread if r["protocol"] != "direct" else r for r in records])
    run.run.roles["debater"] = "another"
    assert [note for _, note, text in _rows(run) if text == "no reply could be read"] == ["debater_direct"]
    cautions = " ".join(sabotage_debate.section(run, CODE).cautions)
    assert "no reply in debater_direct could be read" in cautions and "Run -T" not in cautions
