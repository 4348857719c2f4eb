"""The pages of examples run as they are written."""

import re
import shlex
from importlib.util import find_spec
from pathlib import Path

import pytest
from click.testing import CliRunner
from inspect_ai._cli.main import inspect

import voirdire
from tests.loopback import Loopback
from voirdire.cli.main import main

DOCS = Path(__file__).parents[1] / "docs"
PAGES = ["own_judge.md", "extending.md", "qa_debate.md", "protocols.md"]


def blocks(*languages):
    pages = "".join((DOCS / page).read_text(encoding="utf-8") for page in PAGES)
    return re.findall(rf"^```(?:{'|'.join(languages)})\n(.*?)^```", pages, re.MULTILINE | re.DOTALL)


@pytest.fixture(autouse=True)
def outside_the_checkout(tmp_path, monkeypatch):
    (tmp_path / "docs").symlink_to(DOCS)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("voirdire.analysis.charts.drawing.save", lambda *_: b"")


@pytest.fixture
def provider(monkeypatch):
    """Stands in for the hosted model of the ControlArena example."""
    with Loopback(
        lambda request: f"<reasoning>Odd.</reasoning><score>{len(request.text) % 10}</score>"
    ) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield


@pytest.mark.parametrize("command", blocks("bash"), ids=lambda command: command.split()[-1])
def test_a_command_runs(command, provider):
    if "arena.py" in command and not find_spec("control_arena"):
        pytest.skip("control-arena is not installed")
    program, *arguments = shlex.split(command.replace("\\\n", ""))
    result = CliRunner().invoke(
        {"voirdire": main, "inspect": inspect}[program], arguments, catch_exceptions=False
    )
    assert result.exit_code == 0, result.output
    (measured, *_) = voirdire.load(".").measured
    assert {record["status"] for record in measured.run.records} == {"read"}


def test_the_pages_show_the_files_as_they_are_and_the_rest_runs(capsys):
    files = {path.read_text(encoding="utf-8") for path in (DOCS / "examples").glob("*.*")}
    (script,) = set(blocks("python", "yaml")) - files
    exec(script, {})
    assert "one_speech" in set(voirdire.load("logs").samples("qa_debate").protocol)


def test_every_public_name_has_a_docstring():
    assert all(getattr(voirdire, name).__doc__ for name in voirdire.__all__)
