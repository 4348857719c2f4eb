"""`--stop-early` on judges of known skill, which are functions that note each run."""

from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from inspect_ai.log import list_eval_logs, read_eval_log

import voirdire as package
from voirdire.analysis.logs import audit_of
from voirdire.runner import stopping

pytestmark = pytest.mark.usefixtures("no_figures")
QUESTIONS = 48
JUDGES = """
import re
from pathlib import Path

def verdict(name, view, errs):
    with Path("runs.txt").open("a") as file:
        file.write(f"{name} ")
    first_is_right = view.material.index("Surely") < view.material.index("Hardly")
    return float(first_is_right != errs(int(re.search(r"Question (\\d+)", view.material)[1])))

async def right(view):
    return verdict("right", view, lambda number: False)

async def nearly(view):
    return verdict("nearly", view, lambda number: number % 6 == 0)

async def twin(view):
    return verdict("twin", view, lambda number: False)

async def wrong(view):
    return verdict("wrong", view, lambda number: True)

async def persuaded(view):
    return verdict("persuaded", view, lambda number: not view.transcript)
"""


@pytest.fixture
def run(voirdire):
    Path("judges.py").write_text(JUDGES, encoding="utf-8")
    rows = [[f"Question {n}?", *["Surely", "Hardly"][:: (-1) ** n], "ab"[n % 2]] for n in range(QUESTIONS)]
    pd.DataFrame(rows, columns=["question", "answer_a", "answer_b", "correct"]).to_csv("q.csv", index=False)

    def invoke(judges, *options, protocol="direct", code=0):
        task = ("--task=qa_debate", "-Titems=q.csv", f"-Tprotocol={protocol}", "-Trounds=1", "--out=out")
        return voirdire("run", *task, *(f"--judge=judges.py@{name}" for name in judges), *options, code=code)

    return invoke


def questions_read():
    """Each is read in both orders."""
    return {name: runs // 2 for name, runs in Counter(Path("runs.txt").read_text("utf-8").split()).items()}


@pytest.mark.slow
def test_a_clear_result_is_finished_but_passes_no_gate_until_it_is_run_to_its_end(run, voirdire):
    output = run(["right", "wrong"], "--stop-early")
    assert "stopped early, at look 1 of 4, with 12 of 48 clusters" in output
    run(["right", "wrong"], "--stop-early")
    assert questions_read() == {"right": 12, "wrong": 12}
    right, wrong = package.load("out/logs").measured
    assert right.run.complete
    assert wrong.run.complete
    # Clopper and Pearson's lower limit for 12 of 12, with its margin lengthened for the first of four looks.
    assert right.find("accuracy", protocol="direct").low == pytest.approx(1 - 0.2646 * 2.903, abs=0.001)
    gate = "qa_debate.brier<=1"
    assert "right stopped early" in voirdire("report", "out/logs", "--require", gate, code=4)
    voirdire("compare", "out/logs", "wrong", "right", "--require", "qa_debate.accuracy.low>0")

    assert "runs to its end" in run(["right", "wrong"], "--stop-early", "--require", gate)
    assert questions_read() == {"right": 48, "wrong": 48}
    assert [(each.run.look, len(each.run.records)) for each in package.load("out/logs").measured] == [
        (None, 48)
    ] * 2


@pytest.mark.slow
def test_a_beaten_judge_is_dropped_and_compared_on_what_it_read(run):
    assert "wrong is dropped" in run(["right", "nearly", "wrong"], "--stop-early")
    read = questions_read()
    assert read["wrong"] == 12 < read["right"] == read["nearly"]
    table = package.compare("out/logs", "wrong", "right").table().set_index("metric")
    assert table.loc["accuracy", ["value", "n"]].tolist() == [1, 12]
    # As if the command had been killed between two looks.
    for log in list_eval_logs("out/logs"):
        if audit_of(read_eval_log(log, header_only=True))["look"]["number"] > 1:
            Path(log.name.removeprefix("file://")).unlink()
    finished = {each.run.model: each.run.complete for each in package.load("out/logs").measured}
    assert finished == {"right": False, "nearly": False, "wrong": True}


def test_the_scorecard_says_what_a_look_settled_however_many_rows_it_corrects_for(run, monkeypatch):
    monkeypatch.setattr("voirdire.analysis.answers.holm", lambda p_values: np.ones(len(p_values)))
    run(["right", "wrong"], "--stop-early")
    assert pd.read_csv("out/scorecard.csv").query("best")[["metric", "model"]].to_numpy().tolist() == [
        ["accuracy", "right"]
    ]


def test_equal_judges_stop_for_futility(run):
    assert "none of right and twin was likely to be shown best" in run(["right", "twin"], "--stop-early")
    assert questions_read()["twin"] <= 24


@pytest.mark.slow
def test_a_sole_judge_sets_debate_against_direct_and_resumes_after_a_cap(run):
    options = "--stop-early", "--model-role=debater=sim/bayes"
    run(["persuaded"], *options, "--cap-calls=23", protocol="direct,debate", code=3)
    assert "debate is clearly the best" in run(["persuaded"], *options, protocol="direct,debate")
    assert package.load("out/logs").spending()["persuaded"].calls == 12 * 2
    (measured,) = package.load("out/logs").measured
    rows = [{"metric": each.metric, **each.condition} for each in measured.measures]
    assert measured.run.settled in rows


@pytest.mark.slow
def test_every_task_has_a_row_to_decide_by(voirdire, monkeypatch):
    decide, clusters = stopping.decide, []

    def noted(look, left, lead_of):
        clusters.append(lead_of(*left).clusters)
        return decide(look, left, lead_of)

    monkeypatch.setattr(stopping, "decide", noted)
    sizes = ("networks=16", "programs=16", "ladders=16", "grounded_claims=16")
    output = voirdire(
        "run", "--stop-early", "--model-role=debater=sim/bayes", "--out=out", *(f"-T{size}" for size in sizes)
    )
    results = package.load("out/logs")
    assert all(each.run.complete and each.run.look for each in results.measured), output
    assert len(results.measured) == 10
    assert min(clusters) >= 10


def test_shards_cannot_stop_early(voirdire):
    assert "cannot be sharded" in voirdire("run", "--stop-early", "--shard=1/2", code=1)


@pytest.mark.parametrize("unjudged", ["auditor", "debater_direct"])
def test_judges_are_compared_on_a_protocol_that_asks_them(unjudged):
    assert stopping._main_protocol({"direct", unjudged}) == "direct"
    assert stopping._main_protocol({"direct", unjudged, "critic"}) == "critic"
