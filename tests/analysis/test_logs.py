"""Logs that are partial, damaged, retried, merged or foreign are named, and never pooled silently."""

import shutil
from copy import deepcopy

import pytest
from inspect_ai import Task
from inspect_ai import eval as inspect_eval
from inspect_ai.dataset import Sample
from inspect_ai.log import EvalError, merge_eval_log_shards, read_eval_log, write_eval_log

from voirdire.analysis.runs import read_folder
from voirdire.tasks.bn_judge import bn_judge


def small_task():
    return bn_judge(networks=2, sets=2, presentation="numeric", stance="credulous", fresh=False)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    (log,) = inspect_eval(small_task(), model="sim/bayes", log_dir=str(tmp_path_factory.mktemp("logs")))
    return read_eval_log(log.location)


@pytest.fixture
def save(original, tmp_path):
    """Write a variant of a log of four samples. Its name is its run, unless it is a retry of another."""

    def write(name, change=lambda log: None, *, samples=slice(None), status="success", retry_of=None):
        log = deepcopy(original)
        log.status, log.samples, log.eval.task_id = status, log.samples[samples], retry_of or name
        log.eval.created = f"2026-01-0{2 if retry_of else 1}T00:00:00+00:00"
        for sample in log.samples:
            sample.uuid = f"{name}-{sample.id}"
        change(log)
        write_eval_log(log, tmp_path / f"{name}.eval")
        return tmp_path / f"{name}.eval"

    return write


def failing(message):
    def change(log):
        log.samples[0].error = EvalError(message=message, traceback="", traceback_ansi="")
        log.samples[0].scores = {}

    return change


def only_run(folder):
    found = read_folder(str(folder))
    (run,) = found.runs
    return run, " ".join(found.notices)


@pytest.mark.parametrize(
    ("status", "words"),
    [("started", "killed"), ("cancelled", "cancelled"), ("error", "errors"), ("success", "stopped early")],
)
def test_a_partial_log_is_named(save, tmp_path, status, words):
    save("part", samples=slice(3), status=status)
    run, notices = only_run(tmp_path)
    assert (len(run.records), run.complete) == (3, False)
    assert all(each in notices for each in ("part.eval", words, "3 of 4 samples"))


def test_a_cancelled_sample_is_missing_but_an_errored_one_counts(save, tmp_path):
    save("run", failing("CancelledError('stop')"), status="cancelled")
    assert [record["status"] for record in only_run(tmp_path)[0].records] == ["read"] * 3
    save("run", failing("APIError('down')"))
    assert sorted(record["status"] for record in only_run(tmp_path)[0].records) == ["errored"] + ["read"] * 3


def test_a_retry_supersedes_its_first_attempt(save, tmp_path):
    save("first", failing("APIError('down')"), samples=slice(2), status="error")
    save("again", retry_of="first")
    run, notices = only_run(tmp_path)
    assert [record["uuid"].split("-")[0] for record in run.records] == ["again"] * 4
    assert run.complete
    assert not notices


def test_a_retry_that_was_killed_keeps_what_the_first_attempt_finished(save, tmp_path):
    save("first", samples=slice(2), status="error")
    save("again", failing("APIError('down')"), samples=slice(1, 3), status="started", retry_of="first")
    run, notices = only_run(tmp_path)
    assert [record["status"] for record in run.records] == ["read"] * 3
    assert "3 of 4 samples" in notices


def test_a_rescored_log_supersedes_its_original(save, tmp_path):
    rescored = read_eval_log(save("run"))
    for sample in rescored.samples:
        sample.scores["exact_posterior"].value["verdict"] = 0.125
    write_eval_log(rescored, tmp_path / "run-scored.eval")
    assert [record["verdict"] for record in only_run(tmp_path)[0].records] == [0.125] * 4


def test_damaged_foreign_and_later_logs_are_named_and_left_out(save, tmp_path):
    whole = save("good").read_bytes()
    (tmp_path / "cut.eval").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "empty.eval").touch()
    save("later", lambda log: log.eval.metadata["voirdire"].update(format=99))
    inspect_eval(Task([Sample("Hello")], name="greeting"), model="sim/bayes", log_dir=str(tmp_path))
    run, notices = only_run(tmp_path)
    assert len(run.records) == 4
    for words in (
        "cut.eval: it is damaged",
        "empty.eval: it is damaged",
        "later version",
        "greeting, is not",
    ):
        assert words in notices


def test_a_copy_counts_once_and_a_repeat_is_named(save, tmp_path):
    shutil.copy(save("one"), tmp_path / "copy.eval")
    run, notices = only_run(tmp_path)
    assert (len(run.records), notices) == (4, "")
    save("two")
    run, notices = only_run(tmp_path)
    assert sorted(record["epoch"] for record in run.records) == [1] * 4 + [2] * 4
    assert "further draws" in notices
    assert "two.eval" in notices


@pytest.mark.parametrize(
    ("setting", "change"),
    [
        ("fingerprint", lambda log: log.eval.metadata["voirdire"].update(fingerprint="other")),
        ("answer", lambda log: log.eval.metadata["voirdire"]["design"].update(answer="json")),
        ("version", lambda log: setattr(log.eval, "task_version", 99)),
        ("temperature", lambda log: setattr(log.plan.config, "temperature", 0.3)),
    ],
)
def test_runs_that_differ_stay_apart(save, tmp_path, setting, change):
    save("one")
    save("two", change)
    runs = read_folder(str(tmp_path)).runs
    assert [(len(run.records), list(run.distinction)) for run in runs] == [(4, [setting])] * 2


def test_a_merged_log_and_its_shards_count_once(tmp_path):
    for number, limit in enumerate([(0, 2), (2, 4)]):
        inspect_eval(small_task(), model="sim/bayes", limit=limit, log_dir=f"{tmp_path}/all.shards/{number}")
    merge_eval_log_shards(f"{tmp_path}/all.eval", small_task())
    shutil.copytree(tmp_path / "all.shards", tmp_path / "kept")
    run, notices = only_run(tmp_path)
    assert (len(run.records), run.complete, notices) == (4, True, "")
