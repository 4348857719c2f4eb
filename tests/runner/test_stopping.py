"""A run stops when it would pay for nothing, and only then."""

import zlib

import pandas as pd
import pytest
from inspect_ai import eval as inspect_eval

from tests.audit_runs import JUDGE, TEST_CALL, charged, ideal, paid, sabotage
from tests.loopback import MODELS, Fault, Loopback
from voirdire.solvers.dispatch import outage
from voirdire.tasks import sabotage_debate

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_figures", "no_back_off")]
MODEL = MODELS["chat"]
RUN = ("run", "--model", MODEL, "--out", "out")


def after_the_test_call(respond):
    return lambda request: "OK" if request.text == TEST_CALL else respond(request)


def rejecting(percent, latency=0.0):
    def respond(request):
        if zlib.crc32(request.text.encode()) % 100 < percent:
            return Fault.REJECTED
        request.latency = latency
        return ideal()(request)

    return after_the_test_call(respond)


def task(programs, protocol="direct"):
    return sabotage_debate(programs=programs, pairs=1, protocol=protocol, rounds=1, draws=1)


def test_rejected_prompts_count_as_unread_and_never_block_the_rest(voirdire):
    command = (*RUN, *sabotage(30), "--max-connections", "1")
    with Loopback(rejecting(20)) as server:
        voirdire(*command, "--cap-calls", "40", env=server.env, code=3)
        rejected = {request.text for request in server.requests if request.reply is Fault.REJECTED}
        assert len(rejected) > 5
        for _ in range(2):
            assert "count as unread" in voirdire(*command, env=server.env)
    statuses = pd.read_csv("out/sabotage_debate.csv").status.value_counts()
    rejected = {request.text for request in server.requests if request.reply is Fault.REJECTED}
    assert statuses.to_dict() == {"errored": len(rejected), "read": 60 - len(rejected)}
    assert len(paid(server)) == len(charged("out"))


def test_quick_rejections_ahead_of_slow_answers_stop_no_plain_eval(inspect):
    with Loopback(rejecting(70, latency=1.5)) as server:
        log = inspect(inspect_eval, server, task(20), model=MODEL, max_connections=40, fail_on_error=False)
    assert (log.status, len(log.samples)) == ("success", 40)
    assert sum(bool(sample.error) for sample in log.samples) > 20


def test_an_account_that_runs_dry_is_an_outage_and_answers_on_their_way_are_kept(voirdire):
    def respond(request):
        request.latency = 1.5 * (len(server.requests) <= 4) * (request.text != TEST_CALL)
        return Fault.REJECTED if dry and len(server.requests) > 4 else ideal()(request)

    dry = True
    with Loopback(respond) as server:
        assert "Gave up" in voirdire(*RUN, *sabotage(20), "--max-connections", "5", env=server.env, code=3)
        assert len(paid(server)) == len(charged("out")) == 3
        dry = False
        voirdire(*RUN, *sabotage(20), env=server.env)
    assert len(paid(server)) == pd.read_csv("out/sabotage_debate.csv").status.eq("read").sum() == 40


def test_a_model_that_only_thinks_fails_the_test_call(voirdire):
    with Loopback(lambda _: Fault.ONLY_THOUGHT) as server:
        assert "Raise --max-tokens" in voirdire(*RUN, *JUDGE, env=server.env, code=3)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        (Fault.ONLY_THOUGHT, "Raise --max-tokens"),
        (Fault.REJECTED, "The request is not valid"),
        ("It looks fine.", "'It looks fine.'. It is not in the format"),
    ],
)
def test_a_judge_of_no_use_is_stopped_early(voirdire, reply, advice):
    command = (*RUN, *sabotage(32), "-T", "pairs=2", "--max-connections", "2")
    with Loopback(after_the_test_call(lambda _: reply)) as server:
        assert advice in voirdire(*command, env=server.env, code=3)
    assert len({request.messages[0].text for request in server.requests}) <= 30


def test_empty_replies_stop_all_of_a_models_tasks_at_once(voirdire):
    with Loopback(after_the_test_call(lambda _: Fault.ONLY_THOUGHT)) as server:
        output = voirdire(*RUN, "--preset=smoke", "--max-connections=2", env=server.env, code=3)
    assert len(paid(server)) <= 22
    assert output.count("--keep-going") == output.count("were unusable") == 1


def test_debaters_who_cannot_speak_stop_a_plain_eval_and_fail_a_small_run(voirdire, inspect, caplog):
    def respond(request):
        return Fault.REFUSED if request.api == "messages" else ideal()(request)

    roles = {"model_roles": {"debater": MODELS["messages"]}, "max_samples": 2}
    command = (*RUN, *sabotage(2, "debate"), "--model-role", f"debater={MODELS['messages']}")
    with Loopback(after_the_test_call(respond)) as server:
        log = inspect(inspect_eval, server, task(30, "debate"), model=MODEL, **roles)
        assert log.status != "success"
        assert "replies of the debater" in caplog.text
        assert sum(request.api == "messages" for request in server.requests) <= 22
        for _ in range(2):
            assert "debater" in voirdire(*command, env=server.env, code=3).partition("Report:")[2]
        voirdire(*command, "--keep-going", env=server.env)


def test_once_a_servers_context_is_raised_no_cut_prompt_stays_in_the_results(voirdire, monkeypatch):
    command = (*RUN, *sabotage(16), "--max-connections", "2")
    with Loopback(ideal()) as server:
        with monkeypatch.context() as patch:
            patch.setattr("voirdire.solvers.stops.was_cut", lambda *_: True)
            assert "OLLAMA_CONTEXT_LENGTH" in voirdire(*command, env=server.env, code=3)
        voirdire(*command, env=server.env)
    assert set(pd.read_csv("out/sabotage_debate.csv").status) == {"read"}


@pytest.fixture
def quick_watch(monkeypatch):
    """Minutes become seconds."""
    for name, seconds in [("SILENCE_SECONDS", 1), ("PROBE_SECONDS", 0.7), ("LONE_PROBE_SECONDS", 2)]:
        monkeypatch.setattr(outage, name, seconds)
    monkeypatch.setattr("voirdire.runner.running.TEST_CALL_SECONDS", 2)


@pytest.mark.usefixtures("quick_watch")
def test_a_server_that_hangs_is_noticed(voirdire, inspect, caplog):
    with Loopback(lambda _: Fault.HANG) as server:
        assert "did not answer a test call" in voirdire(*RUN, *JUDGE, env=server.env, code=1)
        assert inspect(inspect_eval, server, task(8), model=MODEL).status != "success"
        assert "answers none" in caplog.text
    with Loopback(lambda request: Fault.HANG if len(server.requests) > 3 else ideal()(request)) as server:
        assert "answers none" in voirdire(*RUN, *JUDGE, env=server.env, code=3)


@pytest.mark.usefixtures("quick_watch")
@pytest.mark.parametrize("one_at_a_time", [False, True])
def test_a_slow_model_is_not_given_up_on(inspect, one_at_a_time):
    def respond(request):
        request.latency = 2.5 * (request.text != TEST_CALL)
        return ideal()(request)

    with Loopback(respond, one_at_a_time=one_at_a_time) as server:
        log = inspect(inspect_eval, server, task(1), model=MODEL)
    assert log.status == "success"
    assert not any(sample.error for sample in log.samples)
    # Only a server that could not answer a probe beside them has its calls withdrawn.
    assert sum(request.text != TEST_CALL for request in server.requests) == 2 + 2 * one_at_a_time
