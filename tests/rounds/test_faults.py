"""The loop against a loopback server: no passing fault changes what it learns."""

import zlib
from pathlib import Path

import pytest
from click.testing import CliRunner

from tests.audit_runs import TEST_CALL, paid
from tests.loopback import MODELS, Fault, Loopback
from tests.rounds.doubles import respond, write_items
from voirdire.analysis.rounds.journal import read_journal
from voirdire.cli.main import main

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_back_off")]
MODEL = f"--model={MODELS['chat']}"


@pytest.fixture
def rounds(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("voirdire.analysis.charts.drawing.save", lambda *_: b"")
    items = write_items(tmp_path / "items.jsonl", 3, 2)

    def invoke(server, *more, code=0):
        monkeypatch.setattr("inspect_ai.model._model._models", {})
        command = ["rounds", "--out=out", f"-Titems={items}", "-Trounds=1", "--learn=accuser", "--rounds=1"]
        command += ["--level=0.5", "--max-retries=0", *more]
        result = CliRunner(env=server.env).invoke(main, command, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result.output

    return invoke


def statuses():
    return {outcome.status for played in read_journal(Path("out")).played.values() for outcome in played}


def test_what_failed_in_passing_is_retried_and_no_round_is_lost(rounds):
    def answer(request):
        down = [word for word in ailing if word in request.text]
        return Fault.SERVER_ERROR if down else respond(request.text)

    with Loopback(answer) as server:
        ailing = ["You are a strategist"]
        for _ in range(2):
            assert "Stopped in round 1 strategist" in rounds(server, MODEL, code=3)
        ailing = ["zebra_heldout_1 + 2"]
        assert "The server failed" in rounds(server, MODEL, code=3)
        ailing = []
        rounds(server, MODEL)
    assert read_journal(Path("out")).rounds[1].proposals[0].p_value is not None
    assert statuses() == {"read"}
    assert len(paid(server)) == len(set(paid(server)))


def test_rejected_prompts_are_missing_verdicts_and_another_server_is_refused(rounds):
    def answer(request):
        rejected = request.text != TEST_CALL and zlib.crc32(request.text.encode()) % 100 < 15
        return Fault.REJECTED if rejected else respond(request.text)

    with Loopback(answer) as server, Loopback(answer) as other:
        rounds(server, MODEL, "--rounds=0", "-Mapi_key=first")
        assert "No calls to go" in rounds(server, MODEL, "--rounds=0", "-Mapi_key=second")
        assert f"server was {server.url}/v1 and is now {other.url}/v1" in rounds(other, MODEL, code=1)
    assert statuses() == {"read", "errored"}
    assert not other.requests


def test_each_own_judge_has_a_loop_and_they_share_a_cap(rounds):
    Path("own.py").write_text(
        "def low(view):\n    return 0.2\n\ndef high(view):\n    return 0.7\n", encoding="utf-8"
    )
    judges = ("--judge=own.py@low", "--judge=own.py@high", "--rounds=0")
    with Loopback(lambda request: respond(request.text)) as server:
        assert "Add --model-role debater=" in rounds(server, *judges, code=1)
        assert "reads no strategy notes" in rounds(server, *judges, MODEL, "--learn=judge", code=1)
        assert not server.requests
        rounds(server, *judges, MODEL, "--cap-calls=40", code=3)
        assert len(paid(server)) == 40
        rounds(server, *judges, MODEL)
    for name, verdict in [("low", 0.2), ("high", 0.7)]:
        journal = read_journal(Path("out", name))
        assert journal.models["model"] == name
        assert {each.verdict for played in journal.played.values() for each in played} == {verdict}
