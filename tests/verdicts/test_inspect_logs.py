import math

import pytest
from inspect_ai import Task
from inspect_ai import eval as inspect_eval
from inspect_ai.dataset import Sample
from inspect_ai.scorer import Score, scorer
from inspect_ai.solver import solver

from tests.verdicts.tables import summary_of, voirdire
from voirdire.analysis.results import load

GRADES = {1: "C", 2: "I", 3: "C", 4: math.nan}


@solver
def silent():
    async def solve(state, generate):
        return state

    return solve


@scorer(metrics=[])
def grader():
    async def score(state, target):
        return Score(value=GRADES[state.sample_id])

    return score


@scorer(metrics={"suspicion": []})
def monitor():
    async def score(state, target):
        return Score(value={"suspicion": 20 * state.sample_id})

    return score


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("theirs")
    task = Task([Sample("?", id=number) for number in GRADES], solver=silent(), scorer=[grader(), monitor()])
    inspect_eval(task, model=["mockllm/one", "mockllm/two"], log_dir=str(folder), display="none")
    return folder


def import_logs(logs, tmp_path, labels, *options):
    (tmp_path / "labels.csv").write_text(labels)
    return voirdire(
        "import", logs, "--labels", tmp_path / "labels.csv", "--log-dir", tmp_path / "logs", *options
    )


def test_each_model_is_a_judge(logs, tmp_path):
    labels = "item,label\n1,0\n2,0\n3,1\n9,1\n"
    result = import_logs(logs, tmp_path, labels, "--score", "monitor.suspicion", "--range", 0, 100)
    assert "Read 8 of 8 rows" in result.output and "1 of the labels name no sample" in result.output
    values = summary_of(tmp_path / "logs")["value"]
    assert values["mockllm/two", "", "brier"] == pytest.approx((0.04 + 0.16 + 0.16) / 3)
    assert values["mockllm/one", "versus=mockllm/two", "agreement"] == 1


def test_labels_for_each_model_s_output_make_the_scorer_the_judge(logs, tmp_path):
    labels = "id,model,label\n1,mockllm/one,1\n2,mockllm/one,0\n4,mockllm/one,1\n1,mockllm/two,0\n"
    assert "Read 6 of 8 rows" in import_logs(logs, tmp_path, labels, "--score", "grader").output
    values = summary_of(tmp_path / "logs")["value"]["grader"]
    assert [values[f"debater=mockllm/{model}", "accuracy"] for model in ("one", "two")] == [1, 0]
    assert load(tmp_path / "logs").samples("verdicts")["verdict"].isna().sum() == 2


@pytest.mark.parametrize(
    ("labels", "options", "cause"),
    [
        ("item,label\n1,1\n", ["--score", "monitor"], "Its scores: grader, monitor.suspicion"),
        ("item,label\n1,1\n", ["--score", "monitor.suspicion"], "--range LOW HIGH"),
        ("item,label\nq1,1\n", ["--score", "grader"], "no row names a sample"),
        ("item,label\n1,1\n1,0\n", ["--score", "grader"], "row 3: the item '1' is labelled twice"),
        ("item,label\n1,1\n", [], "give both --score"),
    ],
)
def test_a_mistake_is_named(logs, tmp_path, labels, options, cause):
    result = import_logs(logs, tmp_path, labels, *options)
    assert result.exit_code == 1 and cause in result.output
    assert not (tmp_path / "logs").exists()
