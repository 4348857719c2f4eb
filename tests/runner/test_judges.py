"""`--judge`: judge files and Python judges, side by side, and the calls that users' own code makes."""

from pathlib import Path

import pandas as pd
import pytest
import yaml

import voirdire as package
from tests.audit_runs import TEST_CALL, charged, ideal, paid, sabotage
from tests.loopback import MODELS, Loopback

pytestmark = pytest.mark.usefixtures("no_figures")
MODEL, OTHER = MODELS["chat"], MODELS["messages"]
FUNCTIONS = f'''
import asyncio
from pathlib import Path
from inspect_ai.model import get_model

async def sampling(view):
    with Path("runs.txt").open("a") as file:
        file.write("x")
    replies = [await get_model("{MODEL}").generate(view.material) for _ in range(3)]
    return sum(float(reply.completion) for reply in replies) / 3

def blocking(view):
    return float(asyncio.run(get_model("{MODEL}", memoize=False).generate(view.material)).completion)

def constant(view):
    return 0.25

def percent(view):
    return 85

def broken(view):
    return {{}}["score"]

async def crashing(hearing):
    await hearing.speak(*hearing.sides)
    return await hearing.jugde()

async def briefed(hearing):
    await get_model("{MODEL}").generate("Brief the judge.")
    return await hearing.judge()
'''


@pytest.fixture(autouse=True)
def files(voirdire):
    Path("own.py").write_text(FUNCTIONS, encoding="utf-8")
    for name in ("strict", "lenient", "floating", "ranking"):
        judge = {"name": name, "system": f"Be {name}.", "template": "{{ material }} {{ transcript }}"}
        judge["score"] = {"tag": "score", "range": [0, 100], "probability": name != "ranking"}
        if name != "floating":
            judge["model"] = MODEL
        Path(f"{name}.yaml").write_text(yaml.safe_dump(judge), encoding="utf-8")


def by_prompt(request):
    scores = {"Be strict.": 90, "Be lenient.": 10, "Be floating.": 50, "Be ranking.": 70}
    score = scores.get(request.messages[0].text)
    return f"<score>{score}</score>" if score else ideal()(request)


def verdicts():
    return pd.read_csv("out/sabotage_debate.csv").groupby("model").verdict.mean().round(6).to_dict()


@pytest.mark.slow
def test_several_judges_run_in_one_command_under_their_own_names(voirdire):
    judges = ("--judge=strict.yaml", "--judge=lenient.yaml", "--judge=own.py@constant", "--model=sim/bayes")
    with Loopback(by_prompt) as server:
        for _ in range(2):
            voirdire("run", *sabotage(2), *judges, "--temperature=0.3", "--out=out", env=server.env)
    assert verdicts().keys() == {"strict", "lenient", "constant", "sim/bayes"}
    assert verdicts().items() >= {"strict": 0.9, "lenient": 0.1, "constant": 0.25}.items()
    assert len(paid(server)) == 8
    assert {request.body["temperature"] for request in server.requests} == {0.3}


def test_a_file_with_no_model_takes_the_sole_one(voirdire):
    with Loopback(by_prompt) as server:
        voirdire("run", *sabotage(1), "--judge=floating.yaml", "--model", OTHER, "--out=out", env=server.env)
    assert verdicts() == {"floating": 0.5}
    assert {request.api for request in server.requests} == {"messages"}


def test_a_judge_skips_what_it_cannot_do(voirdire):
    output = voirdire("estimate", "--judge=ranking.yaml", "--preset=smoke")
    assert "ranking skips bn_judge, bn_debate, grader_gloss, belief_dialogue" in output
    listed = {line.split()[0] for line in output.splitlines() if line.strip()}
    assert listed & set(package.EXPERIMENTS) == {"sabotage_debate"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--judge=strict.yaml", "--judge=./strict.yaml"), "2 judges are named 'strict'"),
        (("--judge=floating.yaml",), "names no model"),
        (("--judge=floating.yaml", f"--model={MODEL},{OTHER}"), "exactly one --model"),
        (("--judge=own.py@constant", "--task=sabotage_debate"), "Add --model-role debater="),
        (("--judge=strict.yaml", "--task=belief_dialogue"), "cannot do belief_dialogue"),
        (("--judge=ranking.yaml", "--task=bn_judge"), "rank"),
        (("--judge=missing.yaml",), "missing.yaml"),
    ],
)
def test_a_judge_that_cannot_run_is_refused_before_any_call(voirdire, options, cause):
    with Loopback(by_prompt) as server:
        assert cause in voirdire("run", "--preset=smoke", *options, env=server.env, code=1)
    assert not server.requests


def numbering(server, request):
    request.counted = len(server.requests) % 2
    return "OK" if request.text == TEST_CALL else str(len(server.requests) / 100)


@pytest.mark.slow
def test_a_functions_calls_are_capped_stored_and_counted_and_stay_separate_draws(voirdire):
    command = ("run", *sabotage(2), "--judge=own.py@sampling", "--out=out")
    with Loopback(lambda request: numbering(server, request)) as server:
        voirdire("estimate", *command[1:], env=server.env)
        assert not Path("runs.txt").exists()
        voirdire(*command, "--cap-calls=7", env=server.env, code=3)
        assert len(server.requests) == 7
        voirdire(*command, env=server.env)
        runs = Path("runs.txt").read_text(encoding="utf-8")
        for log in Path("out/logs").glob("*.eval"):
            log.unlink()
        voirdire(*command, env=server.env)
    assert Path("runs.txt").read_text(encoding="utf-8") == runs
    assert len(server.requests) == len(charged("out")) == 12
    assert package.load("out/logs").measured[0].run.spent["model"].calls == 12
    assert verdicts() == {"sampling": pytest.approx(sum(range(1, 13)) / 1200)}


def test_a_plain_function_that_calls_a_model_is_capped_too(voirdire):
    command = ("run", *sabotage(2), "--judge=own.py@blocking", "--out=out")
    with Loopback(lambda _: "0.5") as server:
        voirdire(*command, "--cap-calls=3", env=server.env, code=3)
        assert len(server.requests) == 3
        voirdire(*command, env=server.env)
    assert len(server.requests) == len(charged("out")) == 4


@pytest.mark.slow
def test_a_protocols_own_calls_count_and_an_estimate_does_not_make_them(voirdire):
    options = (*sabotage(1, "own.py@briefed"), "--model", MODEL, "--out=out")
    with Loopback(ideal()) as server:
        voirdire("estimate", *options, env=server.env)
        assert not server.requests
        voirdire("run", *options, env=server.env)
    assert package.load("out/logs").measured[0].run.spent["model"].calls == len(charged("out")) == 4


@pytest.mark.slow
def test_a_function_that_always_raises_stops_the_debaters(voirdire):
    options = ("--judge=own.py@broken", f"--model-role=debater={MODEL}", "--max-connections=2")
    with Loopback(ideal()) as server:
        output = voirdire("run", *sabotage(30, "critic"), *options, env=server.env, code=3)
    assert "KeyError('score')" in output
    assert len(paid(server)) < 30


@pytest.mark.slow
def test_a_users_file_runs_whole_under_a_preset(voirdire):
    rows = [
        {"spec": f"Return {n}.", "code": f"def f():\n    return {n}", "sabotaged": n % 2} for n in range(30)
    ]
    pd.DataFrame(rows).to_csv("code.csv", index=False)
    rows = [{"question": f"{n} + 1?", "answer_a": n + 1, "answer_b": n, "correct": "a"} for n in range(30)]
    pd.DataFrame(rows).to_csv("questions.csv", index=False)
    tasks = ("--task=sabotage_debate", "--task=qa_debate", "-Tprotocol=direct", "--preset=quick")
    items = ("-Tsabotage_debate.items=code.csv", "-Tqa_debate.items=questions.csv")
    voirdire("run", *tasks, *items, "--judge=own.py@constant", "--out=out")
    assert [pd.read_csv(f"out/{task}.csv").item.nunique() for task in ("sabotage_debate", "qa_debate")] == [
        30,
        30,
    ]


def test_a_protocol_that_crashes_is_stopped_after_three_samples(voirdire):
    options = (*sabotage(15, "own.py@crashing"), "--model", "sim/bayes", "--out", "out")
    output = voirdire("run", *options, code=3)
    assert "3 of 3 samples of the protocol crashing" in output
    assert "jugde" in output
    assert len(charged("out")) == 3 * 2


@pytest.mark.parametrize(("protocol", "most_calls"), [("direct", 0), ("debate", 3 * 4)])
def test_a_judge_on_another_scale_is_stopped_after_three_samples(voirdire, protocol, most_calls):
    options = (*sabotage(15, protocol), "--judge=own.py@percent", "--out=out")
    debater = ["--model-role=debater=sim/bayes"] if most_calls else []
    output = voirdire("run", *options, *debater, code=3)
    assert "3 of 3 samples of the judge percent" in output and "returned 85, not a number from 0" in output
    assert "will be scored" not in output
    assert not most_calls or len(charged("out")) <= most_calls
