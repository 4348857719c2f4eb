"""The manual's commands run, in the order of each page, and its links lead somewhere."""

import json
import re
import runpy
import shlex
import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

import click
import pytest
from click.testing import CliRunner
from inspect_ai import Task
from inspect_ai import eval as inspect_eval
from inspect_ai._cli.main import inspect
from inspect_ai.dataset import Sample
from inspect_ai.scorer import Score, scorer

import voirdire
from tests.docs.pages import NOT_RUN, OUTSIDE_A_CLONE, PAGES, ROOT, blocks, commands
from tests.loopback import Loopback
from voirdire.cli.main import main
from voirdire.cli.run import THRESHOLD_MISSED

EXAMPLES = {path.read_text(encoding="utf-8") for path in (ROOT / "docs/examples").glob("*.*")}


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("arguments", nargs=-1)
def python(arguments):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sys.argv", list(arguments))
        runpy.run_path(arguments[0], run_name="__main__")


@scorer(metrics={"suspicion": []})
def monitor():
    async def score(state, target):
        return Score(value={"suspicion": 40 * state.sample_id})

    return score


def write_their_logs():
    task = Task([Sample("?", id=number) for number in (1, 2)], scorer=monitor())
    inspect_eval(task, model="sim/bayes", log_dir="their/logs")
    Path("labels.csv").write_text("item,label\n1,0\n2,1\n", encoding="utf-8")


def write_answers():
    cases = Path("for-raters/rater-1/cases.jsonl").read_text(encoding="utf-8").splitlines()
    rows = [f"{json.loads(case)['id']},Ann,0.7" for case in cases]
    Path("answers-Ann.csv").write_text("\n".join(["id,judge,verdict", *rows]), encoding="utf-8")


def write_log():
    (log,) = inspect_eval("voirdire/bn_judge", model="sim/noisy", task_args={"networks": 2}, limit=2)
    shutil.move(log.location, "LOG.eval")


# What a command takes the reader to have already.
READERS_FILES = {"their/logs": write_their_logs, "answers-Ann.csv": write_answers, "LOG.eval": write_log}


@pytest.fixture
def clone(tmp_path, monkeypatch):
    """A folder with the files of a clone that commands name, and a server for the ControlArena example."""
    for name in ("docs", "tasks", "run_rounds.py"):
        (tmp_path / name).symlink_to(ROOT / name)
    monkeypatch.chdir(tmp_path)
    # Figures take half of a small report's time. .ci/smoke draws them.
    monkeypatch.setattr("voirdire.analysis.charts.drawing.save", lambda *_: b"")
    with Loopback(
        lambda request: f"<reasoning>Odd.</reasoning><score>{len(request.text) % 10}</score>"
    ) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield


def runs_here(page, command):
    """.ci/smoke runs the README and the sweep from the wheel, apart from what needs a clone."""
    if page == "README.md":
        return "tasks/" in command
    if "arena.py" in command:
        # It is a large download, which CI leaves out.
        return bool(find_spec("control_arena"))
    return "sweep" not in command


def run(command):
    if command.startswith("cat "):
        subprocess.run(["bash", "-c", command], check=True)
        return
    program, *arguments = shlex.split(command)
    for name in READERS_FILES.keys() & set(arguments):
        READERS_FILES[name]()
    programs = {"voirdire": main, "inspect": inspect, "python": python}
    result = CliRunner().invoke(programs[program], arguments, catch_exceptions=False)
    # So small a run may miss a gate, but the gate must name a row that the run has.
    passed = result.exit_code == 0 or (
        result.exit_code == THRESHOLD_MISSED and not re.search("no such row|has no run", result.output)
    )
    assert passed, f"{command}\n{result.output}"


def steps(page):
    for language, block in blocks(page):
        if language == "bash":
            yield from ((run, command) for command in commands(block) if runs_here(page, command))
        elif language == "python" and block not in EXAMPLES:
            yield (lambda script: exec(script, {})), block


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if any(steps(page))])
def test_a_page_runs(page, clone):
    for action, text in steps(page):
        action(text)
    # `inspect eval` exits with 0 even if its task fails.
    for folder in {*Path().glob("audits/*/logs"), *(path.parent for path in Path().glob("logs/*/*.eval"))}:
        for measured in voirdire.load(folder).measured:
            assert measured.run.complete, measured.title
            unread = [record for record in measured.run.records if record["status"] != "read"]
            assert not unread or measured.run.experiment == "verdicts", measured.title


@pytest.mark.parametrize("page", [*PAGES, "CHANGELOG.md"])
def test_links_lead_somewhere(page):
    text = (ROOT / page).read_text(encoding="utf-8")
    for link in re.findall(r'(?:\]\(|src=")(?!https:)([^)"\s]+)', text):
        name, _, anchor = link.partition("#")
        target = (ROOT / page).parent / name if name else ROOT / page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", line.lower()).replace(" ", "-") for line in headings}, (
                link
            )


def test_the_pages_show_the_example_files_as_they_are():
    shown = {block for page in PAGES for _, block in blocks(page)}
    programs = [path for path in (ROOT / "docs/examples").iterdir() if path.suffix in (".py", ".yaml")]
    assert programs
    assert not [path.name for path in programs if path.read_text(encoding="utf-8") not in shown]


def test_every_exception_is_still_needed():
    shell = "".join(block for page in PAGES for language, block in blocks(page) if language == "bash")
    assert not [words for words in (*NOT_RUN, *OUTSIDE_A_CLONE, *READERS_FILES) if words not in shell]


def test_every_public_name_has_a_docstring():
    assert all(getattr(voirdire, name).__doc__ for name in voirdire.__all__)
