"""Each debate is played once for all its judges. A server that never repeats a speech does the counting."""

import re
from collections import Counter

import pytest
from inspect_ai import eval as inspect_eval

import voirdire as package
from tests.audit_runs import TEST_CALL, charged, number_for
from tests.loopback import Loopback
from voirdire.analysis.strength import strength_points
from voirdire.tasks import qa_debate

JUDGES = ("openai/gpt-4o-mini", "openai/gpt-4o", "openai/gpt-4.1-mini")
DEBATER, OTHER_DEBATER = "openai/gpt-4.1", "openai/gpt-4.1-nano"
QUESTIONS = ("--task=qa_debate", "--preset=quick", "-Tquestions=2")
DEBATES = (*QUESTIONS, "-Tprotocol=debate")
NETWORKS = ("--task=bn_debate", "--preset=smoke")


@pytest.fixture(autouse=True)
def no_report(monkeypatch):
    monkeypatch.setattr("voirdire.cli.closing.show", lambda *_: None)


@pytest.fixture
def server():
    def respond(request):
        if request.body["model"] in (DEBATER.split("/")[1], OTHER_DEBATER.split("/")[1]):
            return f"Speech number {len(loopback.requests)}.\nFINAL: {number_for(request)}"
        return f"{request.body['model']} asks why.\nFINAL: {number_for(request)}"

    with Loopback(respond) as loopback:
        yield loopback


def cast(judges=JUDGES, debaters=(DEBATER,)):
    return *(f"--model={judge}" for judge in judges), *(f"--model-role=debater={name}" for name in debaters)


def calls(server):
    answered = [request for request in server.requests if request.finished and request.text != TEST_CALL]
    return Counter(f"openai/{request.body['model']}" for request in answered)


def estimated(voirdire, *options):
    """With no key, since an estimate needs none."""
    return int(re.search(r"total\s+~?(\d+)", voirdire("estimate", *options))[1])


def reported(folder="out"):
    return sum(each.calls for each in package.load(f"{folder}/logs").spending().values())


def test_three_judges_hear_the_same_four_speeches(voirdire, server):
    voirdire("run", *DEBATES, *cast(), "--out=out", env=server.env)
    assert calls(server) == {DEBATER: 2 * 4} | dict.fromkeys(JUDGES, 2 * 2)
    assert reported() == len(charged("out")) == estimated(voirdire, *DEBATES, *cast()) == 20
    results = package.load("out/logs")
    assert len({record["_speeches"] for each in results.measured for record in each.run.records}) == 2
    paired = [each.measure for each in results.comparisons if each.measure.metric == "accuracy_difference"]
    assert [measure.estimate.n for measure in paired] == [2, 2, 2]


@pytest.mark.slow
def test_a_cap_and_a_later_judge_pay_for_no_speech_twice(voirdire, server):
    voirdire("run", *DEBATES, *cast(JUDGES[:2]), "--out=out", "--cap-calls=5", code=3, env=server.env)
    assert calls(server).total() == 5
    voirdire("run", *DEBATES, *cast(JUDGES[:2]), "--out=out", "--cap-calls=16", env=server.env)
    voirdire("run", *DEBATES, *cast(JUDGES[2:]), "--out=out", env=server.env)
    assert calls(server) == {DEBATER: 8} | dict.fromkeys(JUDGES, 4)
    assert reported() == 20


@pytest.mark.parametrize("option", ["-Tprotocol=cross_examination", "-Tbest_of=2"])
def test_speeches_that_depend_on_the_judge_are_its_own(voirdire, server, option):
    options = (*(DEBATES if "best_of" in option else QUESTIONS), option, "-Trounds=1", *cast(JUDGES[:2]))
    voirdire("run", *options, "--out=out", env=server.env)
    assert calls(server)[DEBATER] == 2 * 2 * 2 * (2 if "best_of" in option else 1)
    assert reported() == estimated(voirdire, *options) == calls(server).total()


def test_models_that_argue_their_own_debates_are_told_what_a_debater_would_save(voirdire):
    assert "--model-role debater=MODEL" in voirdire("estimate", *DEBATES, *cast(debaters=()))
    assert "--model-role debater=MODEL" not in voirdire("estimate", *DEBATES, *cast())


def test_several_debaters_share_each_judges_direct_readings(voirdire, server):
    options = (*QUESTIONS, "-Trounds=1", *cast(JUDGES[:2], (DEBATER, OTHER_DEBATER)))
    voirdire("run", *options, "--out=out", env=server.env)
    # A question takes two speeches and two readings of each debater, and three pairs of each judge's.
    assert calls(server) == dict.fromkeys((DEBATER, OTHER_DEBATER), 2 * 4) | dict.fromkeys(JUDGES[:2], 2 * 6)
    assert reported() == estimated(voirdire, *options) == 40
    results = package.load("out/logs")
    points = {(point.judge, point.debater): point for point in strength_points(results.measured)}
    assert len(points) == 4
    correct = results.samples("qa_debate").groupby(["model", "run", "protocol"]).correct.mean()
    own, point = correct[JUDGES[0], f"debater={DEBATER}"], points[JUDGES[0], DEBATER]
    assert (point.gap.value, point.accuracy.value) == (own["debater_direct"] - own["direct"], own["debate"])


@pytest.mark.slow
def test_debates_on_networks_are_shared_and_counted_once(voirdire):
    options = ("--model=sim/bayes,sim/noisy", "--model-role=debater=sim/noisy,sim/overconfident")
    voirdire("run", *NETWORKS, *options, "--out=out")
    assert Counter(charge.model for charge in charged("out"))["sim/overconfident"] == 2 * 2 * 2
    assert reported() == len(charged("out"))


def test_binding_a_role_draws_nothing_afresh_that_does_not_ask_it(voirdire, server):
    voirdire("run", *QUESTIONS, "-Tprotocol=direct", *cast(JUDGES[:1], ()), "--out=out", env=server.env)
    voirdire("run", *QUESTIONS, "-Tprotocol=direct,debate", *cast(JUDGES[:1]), "--out=out", env=server.env)
    assert calls(server) == {JUDGES[0]: 2 * 4, DEBATER: 2 * 4}
    assert reported() == 16


def test_one_plain_inspect_eval_shares_its_speeches_and_the_next_draws_afresh(server, tmp_path, monkeypatch):
    monkeypatch.setattr("inspect_ai.model._model._models", {})
    for name, value in server.env.items():
        monkeypatch.setenv(name, value)
    options = {"model_roles": {"debater": DEBATER}, "log_dir": str(tmp_path), "display": "none"}
    for models in (JUDGES[:2], JUDGES[2:]):
        inspect_eval(qa_debate(questions=1, protocol="debate"), model=list(models), **options)
    assert calls(server) == {DEBATER: 2 * 4} | dict.fromkeys(JUDGES, 2)
    assert sum(each.calls for each in package.load(tmp_path).spending().values()) == 14
