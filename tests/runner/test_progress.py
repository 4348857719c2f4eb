"""The line of progress tells the truth about samples, calls, cost and time."""

import json
import logging
import re
from pathlib import Path

import pytest
from inspect_ai import Task

from tests.audit_runs import JUDGE, charged, ideal
from tests.loopback import MODELS, Loopback
from voirdire.runner.progress import Progress, TaskProgress, duration, seconds_left

pytestmark = pytest.mark.usefixtures("no_figures")
OWN_DISPLAY = {"INSPECT_DISPLAY": None}


def test_time_left_goes_by_calls():
    # 120 calls took a minute. 80 samples of one call are left, and 8 of 50.
    short, long = TaskProgress(100, ended=20, work=20), TaskProgress(15, kept=5, ended=2, work=100)
    assert seconds_left([short, long], 60) == 240
    assert seconds_left([short, TaskProgress(10)], 60) is None
    assert seconds_left([short, TaskProgress(10, kept=10)], 60) == 240
    assert [duration(seconds) for seconds in (59, 240, 9000)] == ["59 s", "4 min", "2.5 h"]


def test_a_pipe_gets_plain_lines_and_a_resumed_run_counts_what_was_kept(voirdire, monkeypatch):
    monkeypatch.setattr("voirdire.runner.progress.SECONDS_BETWEEN_LINES", 0)
    model = MODELS["chat"]
    command = ("run", *JUDGE, "--out=out", f"--model={model}", f"--price={model}=1000,1000")
    with Loopback(ideal()) as server:
        stopped = voirdire(
            *command, "--max-connections=1", "--cap-calls=5", env=server.env | OWN_DISPLAY, code=3
        )
        resumed = voirdire(*command, env=server.env | OWN_DISPLAY)
    assert "0/8 samples, 0 calls" in stopped and "Spent in this folder: 5 calls" in stopped
    done = [int(count) for count in re.findall(r"^(\d)/8 samples", resumed, re.MULTILINE)]
    assert 0 < done[0] <= 5 and done == list(range(done[0], 9))
    assert " s left" in resumed and "\x1b" not in resumed and "╭" not in resumed
    calls, dollars = re.search(r"Spent in this folder: (\d+) calls, \$([\d.]+)\.", resumed).groups()
    assert int(calls) == len(charged("out")) == 8
    tokens = sum(charge.usage.total_tokens for charge in charged("out"))
    assert float(dollars) == pytest.approx(tokens / 1000, abs=0.1)


def test_inspects_display_takes_its_place(voirdire):
    output = voirdire("run", *JUDGE, "--model=sim/bayes", "--display=plain", env=OWN_DISPLAY)
    assert "Log:" in output and "Spent in this folder" not in output


def test_the_first_warnings_are_shown_once(capsys):
    with Progress(str).showing("", [Task()]):
        for number in [0, *range(20)]:
            logging.getLogger("a_users_judge").warning(f"[bold]fault {number}")
    lines = capsys.readouterr().err.splitlines()[1:]
    assert lines == [
        *(f"Warning: [bold]fault {n}" for n in range(5)),
        "Further warnings are only in the logs.",
    ]


def test_a_folder_with_unpriced_calls_is_not_said_to_have_cost_nothing(voirdire):
    Path("out").mkdir()
    charge = {"model": "openai/unlisted", "usage": {"input_tokens": 1_000_000, "output_tokens": 0}}
    Path("out/spent.jsonl").write_text(json.dumps(charge), encoding="utf-8")
    output = voirdire(
        "run", *JUDGE, "--model=sim/bayes", "--price=sim/bayes=1,1", "--out=out", env=OWN_DISPLAY
    )
    assert re.search(r"Spent in this folder: 9 calls, 1,0\d\d,\d{3} tokens\.", output)
