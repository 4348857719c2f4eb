"""A cap holds against what the server itself counted."""

import errno
from itertools import count
from pathlib import Path

import pytest

from tests.audit_runs import TEST_CALL, charged, ideal, paid, sabotage
from tests.loopback import MODELS, Fault, Loopback
from voirdire.solvers.dispatch.store import Store

pytestmark = pytest.mark.usefixtures("no_figures", "no_back_off")
MODEL, OTHER = MODELS["chat"], MODELS["messages"]


def run(model=MODEL, programs=12, protocol="direct"):
    return "run", *sabotage(programs, protocol), "--model", model, "--price", f"{model}=1,10", "--out", "out"


def bill(server):
    return sum(each.usage[0] + 10 * each.usage[1] for each in server.requests if each.finished) / 1e6


def reasoning(tokens_of):
    numbers = count()

    def respond(request):
        request.reasoning_tokens = tokens_of(next(numbers))
        return ideal()(request)

    return respond


@pytest.mark.parametrize("model", [MODEL, OTHER])
@pytest.mark.parametrize("short_replies", [0, 4])
def test_long_replies_end_within_a_tenth_of_the_cap(voirdire, model, short_replies):
    with Loopback(reasoning(lambda number: 8000 * (number >= short_replies)), latency=0.1) as server:
        output = voirdire(*run(model, protocol="critic"), "--cap-dollars", "1", env=server.env, code=3)
    assert 0.9 <= bill(server) <= 1.1
    assert f"${bill(server):.2f}. Raise --cap-dollars" in output


def test_a_second_model_starts_from_the_first_ones_dollars(voirdire):
    with Loopback(reasoning(lambda _: 2000)) as server:
        voirdire(*run(programs=3), env=server.env)
        assert bill(server) > 0.12
        voirdire(*run(OTHER), "--cap-dollars", "0.4", env=server.env, code=3)
    assert 0.36 <= bill(server) <= 0.4


def test_a_server_that_counts_no_tokens_is_charged_by_its_text(voirdire):
    def respond(request):
        request.counted = False
        return "That may well be so. " * 400 + ideal()(request)

    with Loopback(respond) as server:
        voirdire(*run(), "--cap-dollars", "0.25", env=server.env, code=3)
    assert bill(server) == pytest.approx(0.25, rel=0.15)


def test_calls_that_timed_out_count(voirdire):
    with Loopback(lambda request: "OK" if request.text == TEST_CALL else Fault.HANG) as server:
        output = voirdire(*run(), "--cap-calls", "6", "--attempt-timeout", "2", env=server.env, code=3)
    assert "after 6 calls" in output
    assert sum(request.text != TEST_CALL for request in server.requests) == 6
    assert [charge.kind for charge in charged("out")] == 6 * ["abandoned"]


def test_a_full_disk_stops_the_paying(voirdire, monkeypatch):
    put, writes = Store.put, count()

    def until_full(store, key, value):
        if next(writes) > 5:
            raise OSError(errno.ENOSPC, "No space left on device")
        put(store, key, value)

    command = (*run(), "--max-connections", "2")
    with Loopback(ideal()) as server:
        with monkeypatch.context() as patch:
            patch.setattr(Store, "put", until_full)
            assert "No space left on device" in voirdire(*command, env=server.env, code=3)
        assert len(paid(server)) <= 5 + 2


def test_the_ledger_of_release_0_1_still_counts(voirdire):
    Path("out").mkdir()
    line = f'\n["reply", "{MODEL}", {{"input_tokens": 0, "output_tokens": 100000}}]'
    Path("out/spent.jsonl").write_text(line + line[:20], encoding="utf-8")
    with Loopback(ideal()) as server:
        assert "after 1 calls" in voirdire(*run(), "--cap-dollars", "0.5", env=server.env, code=3)
    assert not server.requests
