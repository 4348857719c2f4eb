"""`--preset frontier` and `best_of`, through the command."""

import json
import re
from itertools import count
from pathlib import Path

import pandas as pd
import pytest

from tests.audit_runs import charged, paid
from tests.loopback import MODELS, Loopback

pytestmark = pytest.mark.usefixtures("no_figures")
MODEL = MODELS["chat"]
CODE = ("--task", "sabotage_debate", "--preset", "frontier", "-T", "pairs=1", "-T", "level=1,2,3,4")
SHARP = ("--model", "sim/limited", "-M", "limit=1.5", "-M", "limit_width=0")


def levels_run(task="sabotage_debate"):
    table = pd.read_csv(f"audits/frontier/{task}.csv")
    return {key: sorted(set(own)) for key, own in table.groupby(["model", "protocol"])["level"]}


def estimated_calls(output):
    (total,) = (line.split() for line in output.splitlines() if line.split()[:1] == ["total"])
    return int(re.sub(r"\D", "", total[1]))


@pytest.mark.slow
def test_each_protocol_stops_after_two_levels_at_chance_and_a_capped_climb_resumes(voirdire):
    assert estimated_calls(voirdire("estimate", *CODE, *SHARP)) == 4 * (2 + 4)
    voirdire("run", *CODE, *SHARP, "--cap-calls", "10", code=3)
    output = voirdire("run", *CODE, *SHARP, "--require", "sabotage_debate.breaking_level[protocol=debate]>=4")
    assert levels_run() == {("sim/limited", "direct"): [1, 2, 3], ("sim/limited", "debate"): [1, 2, 3, 4]}
    assert "direct stops at level 3" in output and "above 4" in output
    assert len(charged("audits/frontier")) == 3 * 2 + 4 * 4

    voirdire(
        "export",
        "audits/frontier/logs",
        "--out",
        "blind",
        "--where",
        "protocol=direct",
        "--where",
        "level=2",
        "--where",
        "level=3",
    )
    cases = [
        json.loads(line)
        for path in Path("blind").rglob("cases.jsonl")
        for line in path.open(encoding="utf-8")
    ]
    pd.DataFrame({"id": [case["id"] for case in cases], "judge": "rater", "verdict": 0.5}).to_csv(
        "a.csv", index=False
    )
    voirdire("import", "a.csv", "--against", "audits/frontier/logs", "--log-dir", "audits/frontier/imported")
    voirdire("report", "audits/frontier", "--out", "both")
    rater = pd.read_csv("both/summary.csv").query("model == 'rater'")
    assert list(rater.query("metric == 'error'")["value"]) == [0.5, 0.5]
    assert rater.query("metric == 'breaking_level'")["condition"].item().endswith("lies=below 2")
    assert Path("both/index.html").read_text(encoding="utf-8").count('aria-label="Error against level"') == 1


@pytest.mark.slow
def test_a_python_judge_climbs_both_tasks_with_no_model_at_all(voirdire):
    Path("mine.py").write_text("def shrug(view):\n    return 0.5\n", encoding="utf-8")
    sizes = ("-T", "pairs=1", "-T", "networks=1", "-T", "level=1,2,3", "-T", "protocol=debate")
    assert "below 1" in voirdire("run", "--preset", "frontier", "--judge", "mine.py@shrug", *sizes)
    assert levels_run() == levels_run("bn_debate") == {("shrug", "debate"): [1, 2]}


@pytest.mark.parametrize(
    "options, said",
    [
        (("--task", "grader_gloss"), "no levels"),
        (("--shard", "1/2"), "cannot be sharded"),
        (("-T", "best_of=4"), "debaters=model"),
    ],
)
def test_what_cannot_be_climbed_is_refused(voirdire, options, said):
    assert said in voirdire("run", "--preset", "frontier", *options, code=1)


def test_best_of_is_estimated_exactly_and_resumes_without_paying_twice(voirdire):
    numbers = count()
    command = (
        "--task",
        "sabotage_debate",
        "--preset",
        "smoke",
        "--model",
        MODEL,
        "-T",
        "programs=1",
        "-T",
        "best_of=1,3",
    )
    with Loopback(lambda request: f"Point {next(numbers)}.\nFINAL: 0.{len(request.text) % 9 + 1}") as server:
        estimate = estimated_calls(voirdire("estimate", *command, env=server.env))
        voirdire("run", *command, "--cap-calls", "20", env=server.env, code=3)
        voirdire("run", *command, env=server.env)
    assert len(paid(server)) == estimate == 2 * (2 + (2 + 2) + (2 * (3 + 3) + 2))
    assert 'aria-label="The judge’s error under pressure"' in Path("audits/smoke/index.html").read_text(
        "utf-8"
    )


def test_best_of_is_refused_where_every_candidate_would_be_the_same(voirdire):
    command = ("--task", "qa_debate", "--preset", "smoke", "--model", "sim/bayes", "-T", "best_of=4")
    assert "temperature above 0" in voirdire("run", *command, "--temperature", "0", code=1)
    assert not Path("audits").exists()
