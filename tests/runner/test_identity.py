"""Runs that differ are never pooled or resumed as one, and runs that do not are."""

from pathlib import Path

import pandas as pd
import pytest
from inspect_ai import eval as inspect_eval
from inspect_ai import eval_retry, task_with
from inspect_ai.scorer import Score, mean, scorer
from inspect_ai.solver import generate, solver

from tests.audit_runs import JUDGE, TEST_CALL, charged, ideal, paid, sabotage
from tests.loopback import MODELS, Fault, Loopback
from voirdire.analysis.runs import read_folder
from voirdire.solvers import identity
from voirdire.tasks import bn_judge, sabotage_debate

pytestmark = pytest.mark.usefixtures("no_figures", "no_back_off")
MODEL = MODELS["chat"]
SMALL = {"programs": 4, "pairs": 1, "rounds": 1}


def failing_after(count):
    """Answers until `count` calls are paid for, while `limit` stands."""

    def respond(request):
        respond.calls += 1
        return Fault.SERVER_ERROR if respond.calls > respond.limit else ideal()(request)

    respond.calls, respond.limit = 0, count
    return respond


@pytest.mark.parametrize("by", ["option", "environment"])
def test_another_server_under_the_same_name_is_another_judge(voirdire, by):
    with Loopback(lambda _: "FINAL: 0.2") as first, Loopback(lambda _: "FINAL: 0.9") as second:
        for server in (first, second):
            option = ("--model-base-url", f"{server.url}/v1") if by == "option" else ()
            env = first.env if option else server.env
            output = voirdire("run", *JUDGE, "--model", MODEL, "--out", "out", *option, env=env)
    assert f"another run, because server was {first.url}/v1 and is now {second.url}/v1." in output
    assert len(paid(first)) == len(paid(second)) == 8
    assert set(pd.read_csv("out/bn_judge.csv").verdict) == {0.9}
    assert "is reported as 2 runs, which differ in: server." in voirdire("report", "out/logs")
    verdicts = {run.distinction["server"]: run.records[0]["verdict"] for run in read_folder("out/logs").runs}
    assert verdicts == {f"{first.url}/v1": 0.2, f"{second.url}/v1": 0.9}


@pytest.mark.slow
def test_a_new_key_pays_for_nothing_again_and_no_key_is_stored(voirdire):
    command = ("run", *sabotage(2, "critic"), "--model", MODEL, "--out", "out")
    with Loopback(ideal()) as server:
        for key, more, code in [
            ("sk-first", ("--cap-calls", "5"), 3),
            ("sk-second", (), 0),
            ("sk-3rd", (), 0),
        ]:
            role = f"debater={{model: {MODEL}, model_args: {{api_key: {key}}}}}"
            voirdire(*command, "-M", f"api_key={key}", "--model-role", role, *more, env=server.env, code=code)
    (run,) = read_folder("out/logs").runs
    assert len(paid(server)) == sum(spent.calls for spent in run.spent.values())
    assert not any(b"sk-first" in path.read_bytes() for path in Path("out").rglob("*.*"))
    assert "sk-" not in str(run.settings)


@pytest.mark.parametrize("change", ["nothing", "notes", "server"])
def test_eval_retry_continues_only_the_same_run(inspect, change, caplog):
    Path("accuser.md").write_text("1. Quote a line.", encoding="utf-8")
    respond = failing_after(6)
    with Loopback(respond) as server, Loopback(ideal()) as other:
        options = {"task_args": SMALL | {"protocol": "critic", "notes": "accuser.md"}, "max_retries": 0}
        log = inspect(inspect_eval, server, "voirdire/sabotage_debate", model=MODEL, max_samples=1, **options)
        assert log.status != "success"
        respond.limit, before = 1000, len(paid(server))
        if change == "notes":
            Path("accuser.md").write_text("1. Quote two lines.", encoding="utf-8")
        log = inspect(eval_retry, other if change == "server" else server, log.location)
    (run,) = read_folder("logs").runs
    if change == "nothing":
        assert (log.status, run.complete) == ("success", True)
        assert len(paid(server)) == sum(spent.calls for spent in run.spent.values())
    else:
        assert (len(paid(server)), other.requests, run.complete) == (before, [], False)
        assert ("notes, prompts" if change == "notes" else f"server was {server.url}") in caplog.text


@pytest.mark.slow
def test_a_log_that_was_continued_elsewhere_is_split_by_what_its_samples_carry(inspect, monkeypatch):
    with Loopback(failing_after(4)) as first, Loopback(ideal()) as second:
        options = {"task_args": SMALL | {"protocol": "direct"}, "max_retries": 0, "max_samples": 1}
        log = inspect(inspect_eval, first, "voirdire/sabotage_debate", model=MODEL, **options)
        monkeypatch.setenv("INSPECT_CACHE_DIR", "another-machine")
        inspect(eval_retry, second, log.location)
    runs = read_folder("logs").runs
    assert {run.distinction["server"] for run in runs} == {f"{first.url}/v1", f"{second.url}/v1"}
    assert sum(len(run.records) for run in runs) == 8
    assert not any(run.complete for run in runs)


@solver
def answering(number):
    async def solve(state, generate):
        state.store.set("reply", {"text": f"FINAL: {number}", "stop": "stop"})
        return state

    return solve


@pytest.mark.slow
def test_logs_of_other_solvers_or_other_code_are_kept_apart(evaluate, tmp_path, monkeypatch):
    def task():
        return bn_judge(networks=1, sets=2, presentation="verbal", stance="credulous", fresh=False)

    evaluate(task())
    evaluate(task(), solver=answering(0.1))
    evaluate(task_with(task(), solver=answering(0.1)))
    evaluate(task(), solver=answering(0.2))
    found = read_folder(str(tmp_path / "logs"))
    assert sorted(len(run.logs) for run in found.runs) == [1, 1, 2]
    assert "is reported as 3 runs, which differ in: solver." in found.notices[-1]

    copy = tmp_path / "copy"
    (copy / "prompts").mkdir(parents=True)
    monkeypatch.setattr(identity, "__file__", str(copy / "solvers" / "identity.py"))
    digests = []
    for source in ("WORDS = 150", "WORDS = 50"):
        (copy / "prompts" / "limits.py").write_text(source, encoding="utf-8")
        digests.append(identity.code_digest.__wrapped__())
    monkeypatch.setattr("voirdire.tasks._wiring.code_digest", digests.pop)
    evaluate(task())
    evaluate(task())
    assert len(read_folder(str(tmp_path / "logs")).runs) == 5


def test_other_protocols_and_sizes_pair_up_unless_one_name_has_two_sources(evaluate, tmp_path):
    mine = tmp_path / "mine.py"
    evaluate(sabotage_debate(protocol="direct", programs=1, pairs=1))
    for programs, pause in [(1, ""), (2, ""), (1, "    pass\n")]:
        mine.write_text(f"async def alone(hearing):\n{pause}    return await hearing.judge()\n")
        evaluate(sabotage_debate(protocol=f"{mine}@alone", programs=programs, pairs=1))
    runs = read_folder(str(tmp_path / "logs")).runs
    assert sorted(len(run.logs) for run in runs) == [2, 3]
    assert all({record["protocol"] for record in run.records} == {"direct", "alone"} for run in runs)
    assert all("protocol alone" in run.distinction for run in runs)


def test_a_users_own_scorer_leaves_the_log_readable(evaluate, tmp_path):
    @scorer(metrics=[mean()])
    def checked():
        async def score(state, target):
            return Score(value=1, metadata={"status": "ok"})

        return score

    task = bn_judge(networks=1, sets=2)
    evaluate(task_with(task, scorer=[*task.scorer, checked()]))
    found = read_folder(str(tmp_path / "logs"))
    assert found.notices == []
    assert {record["status"] for record in found.runs[0].records} == {"read"}


def test_a_replaced_solvers_calls_are_counted(evaluate, tmp_path):
    evaluate(sabotage_debate(protocol="direct", programs=1, pairs=1), solver=generate())
    assert read_folder(str(tmp_path / "logs")).runs[0].spent["model"].calls == 2


@pytest.mark.slow
def test_a_shared_verdict_is_counted_once_however_often_the_run_stops(voirdire):
    command = ("run", "--task=bn_debate", "--preset=smoke", "-T", "networks=3", "--model", MODEL, "--out=out")
    with Loopback(ideal()) as server:
        for cap in (9, 14, 18):
            voirdire(*command, "--max-connections=1", f"--cap-calls={cap}", env=server.env, code=3)
        voirdire(*command, env=server.env)
    (run,) = read_folder("out/logs").runs
    calls = sum(request.text != TEST_CALL for request in server.requests)
    assert sum(spent.calls for spent in run.spent.values()) == calls == len(charged("out"))
