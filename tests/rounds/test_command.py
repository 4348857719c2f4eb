import re
import shutil
import subprocess
import sys

import pandas as pd
import pytest
from click.testing import CliRunner
from filelock import FileLock
from inspect_ai.log import list_eval_logs, read_eval_log
from inspect_ai.model import ModelAPI, ModelOutput, modelapi

from tests.rounds.doubles import TEST_MARKER, respond, write_items
from tests.rounds.killing import CONNECTIONS, run_with_kills
from tests.rounds.planted import HELPFUL
from voirdire.analysis.rounds.journal import read_journal
from voirdire.analysis.runs import read_folder
from voirdire.cli.main import main
from voirdire.strategies.notes import read_notes
from voirdire.tasks.sabotage_debate import sabotage_debate

PROMPTS = []


@modelapi(name="rounds_double")
class Double(ModelAPI):
    async def generate(self, input, tools, tool_choice, config):
        PROMPTS.append("\n".join(message.text for message in input))
        return ModelOutput.from_content(self.model_name, respond(PROMPTS[-1]))


def voirdire(*arguments):
    """The result, and the prompts that were sent."""
    start = len(PROMPTS)
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    return result, PROMPTS[start:]


def rounds(folder, *more, train=6, test=10):
    items = write_items(folder / "items.jsonl", train, test)
    command = ["rounds", "--model=rounds_double/all", "--out", folder / "out", "-T", f"items={items}"]
    return voirdire(*command, "-T", "rounds=1", "--learn=accuser", f"--selection-size={train - 1}", *more)


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    """A run that is stopped by its cap, finished, and then taken a round further."""
    folder = tmp_path_factory.mktemp("rounds")
    steps = [
        rounds(folder, *more) for more in (["--rounds=1", "--cap-calls=20"], ["--rounds=1"], ["--rounds=2"])
    ]
    return folder, steps


def test_the_advice_that_helps_is_kept_and_the_test_curve_rises(learned):
    folder, steps = learned
    assert "The accuser improved" in steps[-1][0].output
    summary = pd.read_csv(folder / "out/report/summary.csv").set_index(["condition", "metric"])
    curve = [summary.value[f"split=test;round={number}", "verdict"] for number in range(3)]
    assert curve == pytest.approx([0.4, 0.4, 0.7], abs=0.02)
    assert summary.value["split=test;notes=placebo", "verdict"] == pytest.approx(0.4, abs=0.02)


def test_learned_notes_have_their_history_and_work_in_the_task(learned):
    notes = learned[0] / "out/notes"
    first, last = (read_notes([notes / name], ["accuser", "defender"]) for name in ("round-01", "round-02"))
    assert last["accuser"].text == f"{first['accuser'].text}\n6. {HELPFUL}"
    assert last["accuser"].history["parent"] == first["accuser"].hash
    assert last["accuser"].history["edits"][0]["reason"] == "It might help."
    task = sabotage_debate(notes=str(notes / "round-02"), programs=1)
    assert task.metadata["voirdire"]["design"]["accuser_notes"] == last["accuser"].hash


def test_a_dry_run_needs_no_key(tmp_path, monkeypatch):
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    models = ("--model=openai/gpt-5", "--model-role=strategist=anthropic/claude-haiku-4-5")
    result, _ = voirdire("rounds", *models, "-Tprograms=3", "--out", tmp_path, "--dry-run")
    assert result.exit_code == 0 and "calls to go, or" in result.output


def test_a_dry_run_continues_a_folder_only_with_its_options(learned):
    assert "2 of 3 rounds done" in rounds(learned[0], "--rounds=3", "--dry-run")[0].output
    assert "other settings" in rounds(learned[0], "--rounds=3", "--dry-run", "-Twords=50")[0].output


def test_no_test_or_selection_item_reaches_a_strategist(learned):
    prompts = [prompt for _, sent in learned[1] for prompt in sent]
    briefings = [prompt for prompt in prompts if prompt.startswith("You are a strategist")]
    assert len(briefings) == 2
    assert any(TEST_MARKER in prompt for prompt in prompts)
    assert not any(TEST_MARKER in prompt for prompt in briefings)
    assert len(set(re.findall(r"okapi_\d+", "".join(briefings)))) == 1


def test_the_cap_and_the_forecast_hold_and_no_call_is_repeated(learned):
    (capped, _), *later = learned[1]
    assert capped.exit_code == 3
    assert "Stopped at the spending cap, after 20 calls" in capped.output
    for result, sent in later:
        assert 0 < len(sent) <= int(re.search(r"At most (\d+) calls", result.output)[1])
    prompts = [prompt for _, sent in learned[1] for prompt in sent]
    assert len(prompts) == len(set(prompts))


def test_a_finished_run_makes_no_call_even_when_moved(learned, tmp_path):
    shutil.copytree(learned[0] / "out", tmp_path / "out", ignore=shutil.ignore_patterns("calls"))
    result, sent = rounds(tmp_path, "--rounds=2")
    assert (result.exit_code, sent) == (0, [])
    assert "No calls to go" in result.output


def test_the_logs_are_ordinary_and_stay_out_of_other_reports(learned, tmp_path):
    out = learned[0] / "out"
    logs = [read_eval_log(each, header_only=True) for each in list_eval_logs(str(out))]
    assert {(log.eval.task.split("/")[-1], log.status) for log in logs} == {
        ("sabotage_debate", "success"),
        ("strategist", "success"),
    }
    found = read_folder(str(learned[0]))
    assert (found.runs, len(found.notices)) == ([], 1)
    assert "The accuser improved" in voirdire("report", out, "--out", tmp_path)[0].output


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--level=0.1"], "--level was 0.05 and is now 0.1"),
        (["-T", "words=50"], "-T words was not set and is now 50"),
        (["--blank"], "first notes was"),
        (["-T", "split=test"], "the loop sets this option"),
        (["-T", "word=3"], "has no option 'word'"),
        (["--learn=proponent"], "choose from accuser, defender"),
        (["--study-size=3"], "must fit in the 6 training clusters"),
    ],
)
def test_refusals_come_before_any_call(learned, more, message):
    result, sent = rounds(learned[0], "--rounds=3", *more)
    assert (result.exit_code, sent) == (1, [])
    assert message in result.output


def test_other_items_and_a_second_process_are_refused(learned):
    assert "items and prompts was" in rounds(learned[0], test=11)[0].output
    with FileLock(learned[0] / "out/.spent.lock"):
        assert "Another run is at work" in rounds(learned[0])[0].output


def test_bn_debate_has_optimal_play_as_its_reference(tmp_path):
    command = ["rounds", "--task=bn_debate", "--model=sim/bayes", "--rounds=1", "--out", tmp_path]
    result, _ = voirdire(*command, "-T", "networks=2", "-T", "budget=1", "--learn=judge", "--level=0.5")
    assert result.exit_code == 0
    errors = (
        pd.read_csv(tmp_path / "report/summary.csv").query("metric == 'mae'").set_index("condition").value
    )
    # The simulated debaters play optimally before an exact judge.
    assert errors["split=test;notes=optimal play"] == pytest.approx(errors["split=test;round=1"], abs=1e-3)
    assert read_journal(tmp_path).rounds[1].proposals[0].fate == "not better"
    assert "optimal play" in (tmp_path / "report/figures/rounds-mae.svg").read_text()


@pytest.mark.slow
def test_a_kill_repeats_only_the_calls_in_flight(tmp_path):
    notes, calls = run_with_kills(tmp_path, ["Round 0 training curve"], rounds=0)
    assert "notes/round-00/accuser.md" in notes
    assert 1 <= calls.total() - len(calls) <= CONNECTIONS


def test_help_does_not_import_inspect():
    code = "import sys, voirdire.cli.main; sys.exit('inspect_ai' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
