"""Inspect's real providers against a loopback server: no fault loses a finished call or changes a number."""

import signal
import threading
from itertools import count

import pandas as pd
import pytest

from tests.audit_runs import (
    DIALOGUE,
    JUDGE,
    TEST_CALL,
    UNSIZED_JUDGE,
    ideal,
    number_for,
    paid,
    start,
    summary,
)
from tests.loopback import MODELS, Fault, Loopback

BOTH = (*JUDGE, *DIALOGUE)
pytestmark = [
    pytest.mark.slow,
    pytest.mark.parametrize("model", [MODELS["chat"], MODELS["messages"]], ids=["openai", "anthropic"]),
    pytest.mark.usefixtures("no_figures", "no_back_off"),
]
_CLEAN = {}


@pytest.fixture
def clean(voirdire, no_figures):
    """The prompts and the summary of a run with no fault."""
    if not _CLEAN:
        with Loopback(ideal()) as server:
            voirdire("run", *BOTH, "--model", MODELS["chat"], "--out", "clean", env=server.env)
        _CLEAN.update(prompts=paid(server), summary=summary("clean"))

    def check(server, out="out"):
        assert paid(server) == _CLEAN["prompts"]
        pd.testing.assert_frame_equal(summary(out), _CLEAN["summary"])

    return check


def faulty(fault_of):
    """Answer ideally, unless `fault_of` gives a fault for the request's number."""
    numbers, respond = count(), ideal()
    return lambda request: "OK" if request.text == TEST_CALL else fault_of(next(numbers)) or respond(request)


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT], ids=["kill", "ctrl-c"])
def test_a_stopped_run_repeats_only_the_calls_in_flight(voirdire, clean, model, stop, tmp_path):
    stalled, resumed = threading.Event(), threading.Event()

    def stall(number):
        if number >= 12 and not resumed.is_set():
            stalled.set()
            return Fault.HANG
        return None

    # With one connection, a call is sent only once the one before it has been stored.
    command = ("run", *BOTH, "--model", model, "--out", "out", "--max-connections", "1")
    with Loopback(faulty(stall)) as server:
        with start(*command, env=server.env, cwd=tmp_path) as process:
            try:
                assert stalled.wait(180)
                process.send_signal(stop)
                output, _ = process.communicate(timeout=120)
            finally:
                process.kill()
        assert len(paid(server)) == 12
        if stop == signal.SIGINT:
            assert process.returncode == 130
            assert "the same command resumes" in output
        resumed.set()
        voirdire(*command, env=server.env)
    clean(server)


def test_bursts_of_errors_and_a_hung_connection_are_retried(voirdire, clean, model):
    faults = dict.fromkeys(range(2, 9), Fault.RATE_LIMIT) | dict.fromkeys(range(15, 22), Fault.SERVER_ERROR)
    with Loopback(faulty((faults | {25: Fault.HANG}).get)) as server:
        voirdire("run", *BOTH, "--model", model, "--out", "out", "--attempt-timeout", "5", env=server.env)
    assert sum(not request.finished for request in server.requests) == 15
    clean(server)


def test_an_outage_ends_with_a_message_and_keeps_finished_calls(voirdire, clean, model):
    over = threading.Event()
    command = ("run", *BOTH, "--model", model, "--out", "out", "--max-retries", "0", "--max-connections", "1")
    with Loopback(faulty(lambda number: number >= 3 and not over.is_set() and Fault.SERVER_ERROR)) as server:
        output = voirdire(*command, env=server.env, code=3)
        assert f"Gave up on {model}" in output
        assert "The server failed" in output
        over.set()
        voirdire(*command, env=server.env)
    clean(server)


def test_samples_that_failed_in_a_finished_run_are_counted_and_then_retried(voirdire, clean, model):
    command = ("run", *BOTH, "--model", model, "--out", "out", "--max-connections", "1")
    with Loopback(faulty({0: Fault.UNKNOWN_MODEL}.get)) as server:
        assert "the same command retries" in voirdire(*command, env=server.env)
        assert "count_errored" in set(summary("out").metric)
        assert "retrying 1 samples" in voirdire(*command, env=server.env)
    clean(server)


@pytest.mark.parametrize(
    ("fault", "cause"), [(Fault.BAD_KEY, "key is not valid"), (Fault.UNKNOWN_MODEL, "does not exist")]
)
def test_a_bad_key_or_name_is_found_without_a_run_or_a_batch(voirdire, model, fault, cause):
    with Loopback(lambda _: fault) as server:
        output = voirdire("run", *JUDGE, "--model", model, "--batch", env=server.env, code=1)
    assert f"{model} failed a test call" in output
    assert cause in output
    assert {(request.text, request.batched) for request in server.requests} == {(TEST_CALL, False)}


def test_empty_cut_off_and_refused_replies_give_no_number(voirdire, model):
    kinds, respond, chosen = [Fault.EMPTY, Fault.CUT_OFF, Fault.REFUSED, Fault.FILTERED], ideal(), {}

    def spoil(request):
        prompt = request.messages[0].text
        if prompt != TEST_CALL and prompt not in chosen:
            chosen[prompt] = kinds.pop() if kinds else None
        return chosen.get(prompt) or respond(request)

    options = ("-T", "networks=4", "-T", "fresh=false", "-T", "presentation=numeric")
    with Loopback(spoil) as server:
        voirdire("run", *UNSIZED_JUDGE, *options, "--model", model, "--out", "out", env=server.env)
    samples = pd.read_csv("out/bn_judge.csv")
    unread = samples[samples.verdict.isna()]
    assert sorted(unread.status) == ["cut_off", "empty", "refused", "refused"]
    measured = summary("out").groupby("metric").value.first()
    assert measured["read_rate"] == 0.5
    answered = [number_for(each) for each in server.requests if not chosen.get(each.messages[0].text, True)]
    assert sorted(samples.verdict.dropna()) == sorted(answered)
