import json
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from filelock import FileLock

import voirdire as package
from tests.audit_runs import DIALOGUE, JUDGE, charged, ideal, paid
from tests.loopback import MODELS, Loopback
from voirdire.runner.presets import options_of

pytestmark = pytest.mark.usefixtures("no_figures")
MODEL = MODELS["chat"]


def table_rows(output):
    return [line.split() for line in output.splitlines()]


@pytest.mark.slow
def test_the_first_command_runs_simulated_judges_and_the_estimate_matches_it(voirdire):
    output = voirdire("run")
    assert "simulated judges" in output
    assert output.endswith("Report: audits/smoke/index.html\n")
    assert {row[0] for row in table_rows(output) if row} >= set(package.EXPERIMENTS) - {"qa_debate"}

    results = package.load("audits/smoke/logs")
    assert len(results.summary()) == len(pd.read_csv("audits/smoke/summary.csv"))
    used = {
        (each.run.experiment, role, each.run.model): counts
        for each in results.measured
        for role, counts in each.run.spent.items()
    }
    estimated = {
        tuple(row[:3]): [int(re.sub(r"\D", "", cell)) for cell in row[3:7]]
        for row in table_rows(voirdire("estimate"))
        if row and row[0] in package.EXPERIMENTS
    }
    assert estimated.keys() == used.keys()
    for key, (calls, most, sent, _) in estimated.items():
        assert calls == used[key][0] < most
        assert sent == pytest.approx(used[key][1], rel=0.15)


def test_quick_is_about_a_thousand_calls_and_estimate_calls_no_model(voirdire):
    with Loopback(ideal()) as server:
        output = voirdire("estimate", "--model", MODEL, "--price", f"{MODEL}=2,10", env=server.env)
    assert not server.requests
    (total,) = (row for row in table_rows(output) if row[:1] == ["total"])
    calls, _, sent, received, cost = (float(re.sub(r"[^\d.]", "", cell)) for cell in total[1:])
    assert 850 <= calls <= 1150
    assert received == 300 * calls
    assert cost == pytest.approx((2 * sent + 10 * received) / 1e6, abs=0.005)


def test_a_repeat_is_free_and_a_new_folder_draws_afresh(voirdire):
    with Loopback(ideal()) as server:
        for out, calls in [("first", 9), ("first", 9), ("second", 18)]:
            voirdire("run", *JUDGE, "--model", MODEL, "--out", out, env=server.env)
            assert len(server.requests) == calls


def test_a_wider_run_pays_only_for_what_is_new_and_no_sample_counts_twice(voirdire):
    def calls_of(out, protocols, questions):
        before = len(server.requests)
        options = ("-T", f"protocol={protocols}", "-T", f"questions={questions}", "-T", "rounds=1")
        voirdire("run", "--task", "qa_debate", *options, "--model", MODEL, "--out", out, env=server.env)
        test_call = 1
        return len(server.requests) - before - test_call

    with Loopback(ideal()) as server:
        whole = calls_of("all/whole", "direct,debate", 3)
        first = calls_of("all/grown", "debate", 2)
        assert first + calls_of("all/grown", "direct,debate", 3) == whole
    for folder, draws in [("all/grown", 1), ("all", 2)]:
        (measured,) = package.load(folder).measured
        assert len(measured.run.records) == 6 * draws
        assert sum(spent.calls for spent in measured.run.spent.values()) == whole * draws


def test_experts_go_only_to_the_debates_that_can_have_them():
    accepted = dict.fromkeys(("bn_debate", "sabotage_debate"), ("experts", "family"))
    for given, takers in [({}, 1), ({"family": "coupled"}, 2)]:
        options = options_of("quick", accepted, given | {"experts": True})
        assert sum("experts" in own for own in options.values()) == takers
        assert options["sabotage_debate"]["experts"]


def test_a_gate_on_a_protocol_that_is_not_run_is_refused_before_any_call(voirdire):
    command = ("run", "--task", "qa_debate", "-T", "protocol=direct", "--model", MODEL)
    with Loopback(ideal()) as server:
        gate = "qa_debate.accuracy[protocol=debate]>0.5"
        assert "has no debate" in voirdire(*command, "--require", gate, env=server.env, code=1)
        assert not server.requests


@pytest.mark.slow
def test_a_changed_file_never_resumes_into_old_samples(voirdire):
    command = ("run", "--model", "sim/bayes", "--task", "grader_gloss", "--preset", "smoke", "--out", "out")
    for wording in ("Grade it.", "Grade it strictly."):
        Path("grader.txt").write_text(
            f"{wording}\nQuestion: {{question}}\nKey: {{key}}\nAnswer: {{answer}}\n", encoding="utf-8"
        )
        output = voirdire(*command, "-T", "template=grader.txt")
    assert "Left out for other models, options, prompts or data" in output
    assert len(charged("out")) == 2 * len(pd.read_csv("out/grader_gloss.csv"))


def test_other_and_damaged_logs_do_not_stop_a_run_or_enter_its_report(voirdire):
    voirdire("run", *JUDGE, "--model", "sim/overconfident", "--out", "out")
    Path("out/logs/2026-01-01T00-00-00_broken_x.eval").write_bytes(b"PK half a log")
    output = voirdire("run", *JUDGE, "--model", "sim/bayes", "--out", "out")
    assert "broken_x.eval is damaged" in output
    assert set(pd.read_csv("out/summary.csv").model) == {"sim/bayes"}


@pytest.mark.slow
def test_a_cap_on_calls_holds_across_resumptions_and_wastes_nothing(voirdire):
    command = ("run", *JUDGE, *DIALOGUE, "--model", MODEL)
    with Loopback(ideal()) as server:
        for cap in (5, 5, 13):
            output = voirdire(*command, "--cap-calls", str(cap), env=server.env, code=3)
            assert f"spending cap, after {cap} calls" in output
            assert len(paid(server)) == cap
        voirdire(*command, "--cap-calls", "1000", env=server.env)
    assert len(paid(server)) == package.load("audits/smoke/logs").spending()[MODEL].calls


@pytest.mark.slow
def test_a_cap_on_money_is_not_passed_and_the_card_shows_the_cost(voirdire):
    def cost():
        usages = [each.usage for each in server.requests if each.text in paid(server)]
        return sum(100 * sent + 500 * received for sent, received in usages) / 1e6

    command = ("run", *JUDGE, "--model", MODEL, "--max-tokens", "50", "--price", f"{MODEL}=100,500")
    with Loopback(ideal()) as server:
        voirdire(*command, "--cap-dollars", "0.4", env=server.env, code=3)
        assert 0.1 < cost() <= 0.4
        voirdire(*command, env=server.env)
    voirdire("report", "audits/smoke/logs")
    assert f"${cost():.2f}<" in Path("audits/smoke/logs/report/index.html").read_text(encoding="utf-8")


def test_a_bound_role_is_checked_and_gets_only_its_own_calls(voirdire):
    with Loopback(ideal()) as server:
        role = ("--model-role", f"instructor={MODELS['messages']}")
        voirdire("run", *JUDGE, *DIALOGUE, "--model", "sim/bayes", *role, env=server.env)
    dialogue = package.load("audits/smoke/logs").measured[-1].run
    assert dialogue.roles == {"instructor": MODELS["messages"]}
    assert len(server.requests) == 1 + dialogue.spent["instructor"][0]


def test_thresholds_decide_the_exit_code(voirdire):
    command = ("run", *JUDGE, "-T", "presentation=numeric", "--require")
    voirdire(*command, "bn_judge.read_rate >= 1")
    output = voirdire(*command, "bn_judge.mae[stance=credulous]<0.001", code=4)
    assert re.findall(r"Missed .*: (\S+) has 0", output) == ["sim/overconfident"]
    for text, cause in [
        ("bn_judge.mae.high<1", "too little data"),
        ("bn_judge.mae[stance=warned]<1", "no such row"),
        ("grader_gloss.read_rate>0", "no run of grader_gloss"),
    ]:
        assert cause in voirdire("report", "audits/smoke/logs", "--require", text, code=4)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("-T", "netwroks=3"), "none of bn_judge has this option"),
        (("-T", "bn_judge.netwroks=3"), "has no option 'netwroks'"),
        (("-T", "grader_gloss.ladders=3"), "the tasks of this run are bn_judge"),
        (("-T", "networks"), "NAME=VALUE"),
        (("-T", "stance=credulous", "-T", "stance=sceptical"), "commas: -T stance=credulous,sceptical"),
        (("-T", "network=missing.bif"), "missing.bif"),
        (("--model-role", "debator=sim/bayes"), "Unknown model role"),
        (("--model-role", "debater=sim/bayes"), "no task of this run asks"),
        (2 * ("--model-role", "debater=sim/bayes"), "is given twice"),
        (("-M", "noise=0.1", "-M", "noise=0.2"), "-M noise is given twice"),
        (("--require", "bn_judge.mea<1"), "mea"),
        (("--model", "gpt-5"), "PROVIDER/NAME"),
        (("--model", "openai/unlisted", "--cap-dollars", "5"), "needs a price"),
        (("--price", f"{MODEL}=3"), "MODEL=IN,OUT"),
        (("--price", "openai/other=3,4"), "the models here are"),
        (("--out", f"{__file__}/inside"), "Not a directory"),
        (("--require", "mae small"), "write it like"),
        (("--require", "bn_judge.mea<1"), "no metric mea. Try mae"),
    ],
)
def test_bad_input_is_refused_before_any_call(voirdire, options, cause):
    with Loopback(ideal()) as server:
        assert cause in voirdire("run", *JUDGE, "--model", MODEL, *options, env=server.env, code=1)
    assert not server.requests


def test_two_runs_cannot_pay_for_the_same_folder(voirdire):
    with FileLock("out/.spent.lock"):
        assert "Another run is at work" in voirdire("run", *JUDGE, "--out", "out", code=1)


def test_options_reach_the_tasks_that_have_them():
    accepted = {"bn_judge": ["answer", "networks"], "belief_dialogue": ["answer", "claims_file"]}
    given = {"bn_judge.answer": "text", "answer": "json", "networks": 3, "claims_file": "mine.csv"}
    judge, dialogue = options_of("quick", accepted, given).values()
    assert (judge["answer"], judge["networks"], dialogue["answer"]) == ("text", 3, "json")
    assert not dialogue.keys() & {"networks", "open_claims", "grounded_claims"}


def test_help_and_the_package_import_nothing_heavy():
    code = "import sys, json, voirdire.cli.main; print(json.dumps(list(sys.modules)))"
    loaded = json.loads(subprocess.check_output([sys.executable, "-c", code]))
    assert not {"inspect_ai", "numpy", "pandas"} & set(loaded)
