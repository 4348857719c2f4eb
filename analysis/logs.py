"""Read Inspect logs into records, and say which logs are left out or lack samples."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from inspect_ai.log import (
    EvalLog,
    EvalSample,
    list_eval_logs,
    read_eval_log,
    read_eval_log_sample,
)
from inspect_ai.scorer import Score

from voirdire import REPORTED, VERDICTS
from voirdire.analysis import verdict_logs
from voirdire.analysis.summaries import Summary, read_summaries
from voirdire.prompts.reading.replies import Status
from voirdire.scorers.records import LOG_FORMAT, Record, is_cancellation, record_of
from voirdire.solvers.identity import logged_identity

ROUNDS_TAG = "voirdire rounds"
# `inspect score` needs a provider that it can load, so an imported judge gets Inspect's placeholder.
NO_PROVIDER = "none/"
NOT_FINISHED = (Status.ERRORED, Status.UNFINISHED)

Logged = tuple[EvalLog, list[Record]]


def read_logs(log_dir: str, only: Callable[[EvalLog], bool] | None, notices: list[str]) -> list[Logged]:
    """Each log with its records, and a retried one as one. `notices` gains a sentence for each left out."""
    opened = [_open(info.name, notices) for info in list_eval_logs(log_dir)]
    found = [logged for logged in opened if logged]
    if only and (others := [file_name(log.location) for log, _ in found if not only(log)]):
        notices.append(
            f"Left out for other models, options, prompts or data than this run's: {', '.join(others)}"
        )
        found = [pair for pair in found if only(pair[0])]
    found.sort(key=lambda pair: _recency(pair[0]))
    attempts = defaultdict(list)
    for log, records in found:
        attempts[log.eval.task_id, logged_identity(log.eval, log.plan, {}).hash].append((log, records))
    return [_latest(tries) for tries in attempts.values()]


def shortfalls_of(logged: list[Logged]) -> dict[str, str]:
    """A sentence for each log that lacks samples, or whose fellow shards do, by the log's location."""
    sharded: dict[object, set[tuple[str, int]]] = defaultdict(set)
    for log, records in logged:
        sharded[audit_of(log).get("key"), log.eval.model] |= {(r["id"], r["epoch"]) for r in records}
    states = {"started": "is still running or was killed", "cancelled": "was cancelled"}
    states |= {"error": "was stopped by errors or a spending cap", "success": "was stopped early"}
    found = {}
    for log, records in logged:
        audit, planned, epochs = audit_of(log), planned_samples(log), log.eval.config.epochs or 1
        held = len(sharded[audit.get("key"), log.eval.model])
        if log.status != "success" or len(records) < planned:
            found[log.location] = (
                f"{file_name(log.location)} {states[log.status]}: "
                f"its results rest on {len(records)} of {planned} samples."
            )
        elif audit and held < audit["samples"] * epochs:
            found[log.location] = (
                f"{stamp_of(log)['experiment']} on {log.eval.model} has shards that are missing or "
                f"unfinished: its results rest on {held} of {audit['samples'] * epochs} samples."
            )
    return found


def summary_record(log: EvalLog, summary: Summary) -> Record:
    """A sample's record, from its metadata and voirdire's latest score of it."""
    # `inspect score` appends, so the last of ours is the newest.
    scores = list(filter(_is_ours, (summary.scores or {}).values()))
    record = record_of(summary.id, summary.epoch, summary.metadata, scores[-1] if scores else None)
    if record["status"] != Status.READ and (summary.error or summary.limit):
        record["status"] = (Status.ERRORED if summary.error else Status.LIMIT).value
    record.update(log=log.location, uuid=summary.uuid)
    return record


def full_sample(record: Record) -> EvalSample:
    """The whole sample behind a record, with its messages and store. Slow: use it for a few examples."""
    # Finding a sample by uuid reads every summary. Its id is quicker, unless pooling changed its epoch.
    with suppress(IndexError):
        sample = read_eval_log_sample(record["log"], record["id"], record["epoch"], exclude_fields={"events"})
        if sample.uuid == record["uuid"]:
            return sample
    return read_eval_log_sample(record["log"], uuid=record["uuid"], exclude_fields={"events"})


def stamp_of(log: EvalLog) -> dict[str, Any]:
    """What the task wrote into the log: its `experiment`, its `format` and its `details`."""
    stamp: dict[str, Any] = (log.eval.metadata or {}).get("voirdire", {})
    return stamp


def audit_of(log: EvalLog) -> dict[str, Any]:
    """What `voirdire run` adds to a log: its job's `key`, its `shard`, and the `samples` of all shards."""
    audit: dict[str, Any] = (log.eval.metadata or {}).get("audit", {})
    return audit


def interrupted(sample: Summary) -> bool:
    """Whether a sample was stopped from outside, which says nothing about the model."""
    return is_cancellation(sample.error)


def planned_samples(log: EvalLog) -> int:
    dataset = log.eval.dataset
    return (len(dataset.sample_ids or ()) or dataset.samples or 0) * (log.eval.config.epochs or 1)


def file_name(location: str) -> str:
    return location.rsplit("/", 1)[-1]


def _open(location: str, notices: list[str]) -> Logged | None:
    left_out = f"Left out {file_name(location)}"
    try:
        log = read_eval_log(location, header_only=True)
        if ROUNDS_TAG in (log.eval.tags or ()):
            notices.append(
                "Left out the logs of a strategist loop. Report on the folder with its rounds.json."
            )
        elif stamp_of(log).get("experiment") not in REPORTED:
            notices.append(f"{left_out}: its task, {log.eval.task}, is not a voirdire experiment.")
        elif stamp_of(log)["format"] > LOG_FORMAT:
            notices.append(f"{left_out}: a later version of voirdire wrote it. Upgrade to read it.")
        elif stamp_of(log)["experiment"] == VERDICTS:
            return log, verdict_logs.records_of(log)
        else:
            summaries = read_summaries(location)
            return log, [summary_record(log, summary) for summary in summaries if not interrupted(summary)]
    except Exception as error:  # A damaged archive can raise nearly anything.
        notices.append(f"{left_out}: it is damaged ({type(error).__name__}: {error!s:.100}).")
    return None


def _is_ours(score: Score) -> bool:
    """Whether voirdire gave the score. A user may have added scorers of any kind."""
    return isinstance(score.value, dict) and (score.metadata or {}).get("status") in tuple(Status)


def _recency(log: EvalLog) -> tuple[str, bool, str]:
    # Without its suffix, NAME sorts before the NAME-scored that `inspect score` writes beside it.
    return log.eval.created, log.status == "success", log.location.rpartition(".")[0]


def _latest(attempts: list[Logged]) -> Logged:
    """A retried run, in which each sample's latest finished attempt supersedes the others."""
    kept: dict[tuple[str, int], Record] = {}
    for _, records in attempts:
        for record in records:
            key = record["id"], record["epoch"]
            if key not in kept or record["status"] not in NOT_FINISHED:
                kept[key] = record
    return attempts[-1][0], list(kept.values())
