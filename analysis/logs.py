"""Read a folder of Inspect logs into runs. Logs are pooled only when nothing that matters differs."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from inspect_ai.log import (
    EvalLog,
    EvalSample,
    EvalSampleSummary,
    list_eval_logs,
    read_eval_log,
    read_eval_log_sample,
    read_eval_log_sample_summaries,
)
from inspect_ai.model import GenerateConfig

from voirdire import REPORTED, VERDICTS
from voirdire.analysis import verdict_logs
from voirdire.analysis.prices import SIMULATED
from voirdire.analysis.requests import mark_unsent
from voirdire.inspect_internals import is_cancellation_message
from voirdire.prompts.reading.replies import Status
from voirdire.scorers.other_scale import other_scale_notices, without_other_scale
from voirdire.scorers.records import LOG_FORMAT, Record, record_of

ROUNDS_TAG = "voirdire rounds"
# `inspect score` needs a provider that it can load, so an imported judge gets Inspect's placeholder.
NO_PROVIDER = "none/"

# These change how calls are delivered, not what the model says.
_OPERATIONAL = {
    *("max_connections", "adaptive_connections", "max_retries", "max_transient_retries", "timeout"),
    *("attempt_timeout", "stream_idle_timeout", "batch", "cache", "cache_prompt"),
}


@dataclass
class Run:
    """One model's samples in one design of one experiment.

    Attributes:
        settings: Everything that must be equal for logs to be pooled.
        roles: The model in each role that the run asked.
        records: One a sample and epoch. A repeat of the same run adds epochs.
        complete: Whether every planned sample is there.
        distinction: The settings that tell this run from the model's other runs of the experiment.
    """

    experiment: str
    model: str
    settings: dict[str, Any]
    roles: dict[str, str]
    logs: list[EvalLog]
    records: list[Record]
    complete: bool = True
    distinction: dict[str, Any] = field(default_factory=dict)

    @property
    def details(self) -> dict[str, Any]:
        """What the task stored for the report."""
        return {name: value for log in self.logs for name, value in _stamp(log)["details"].items()}

    @property
    def simulated(self) -> bool:
        return any(name.startswith(SIMULATED) for name in (self.model, *self.roles.values()))

    def settings_unlike(self, other: "Run") -> dict[str, str]:
        """This run's value of each setting that differs. Every imported log has a name of its own."""
        names = sorted((self.settings.keys() | other.settings.keys()) - {"imported"})
        differing = (name for name in names if self.settings.get(name) != other.settings.get(name))
        return {name: _plain(self.settings.get(name, "default")) for name in differing}

    @cached_property
    def spent(self) -> dict[str, list[int]]:
        """Calls, input tokens and output tokens for each role."""
        totals: dict[str, list[int]] = defaultdict(lambda: [0, 0, 0])
        for record in self.records:
            for role, counts in record.get("spent", {}).items():
                totals[role] = [total + count for total, count in zip(totals[role], counts, strict=True)]
        return dict(totals)


@dataclass
class Folder:
    """The runs in a folder, and a sentence for each log that is incomplete or was left out."""

    runs: list[Run]
    notices: list[str]


def full_sample(record: Record) -> EvalSample:
    """The whole sample behind a record, with its messages and store. Slow: use it for a few examples."""
    return read_eval_log_sample(record["log"], uuid=record["uuid"], exclude_fields={"events"})


def audit_of(log: EvalLog) -> dict[str, Any]:
    """What `voirdire run` adds to a log: its job's `key`, its `shard`, and the `samples` of all shards."""
    audit: dict[str, Any] = (log.eval.metadata or {}).get("audit", {})
    return audit


def interrupted(sample: EvalSampleSummary) -> bool:
    """Whether a sample was stopped from outside, which says nothing about the model."""
    return is_cancellation_message(sample.error)


def planned_samples(log: EvalLog) -> int:
    dataset = log.eval.dataset
    return (len(dataset.sample_ids or ()) or dataset.samples or 0) * (log.eval.config.epochs or 1)


def read_folder(log_dir: str, only: Callable[[EvalLog], bool] | None = None) -> Folder:
    notices: list[str] = []
    found = [opened for info in list_eval_logs(log_dir) if (opened := _open(info.name, notices))]
    if only and (others := [_name(log.location) for log, _ in found if not only(log)]):
        notices.append(
            f"Left out for other models, options, prompts or data than this run's: {', '.join(others)}"
        )
        found = [pair for pair in found if only(pair[0])]
    found.sort(key=lambda pair: _recency(pair[0]))
    attempts = defaultdict(list)
    for log, records in found:
        attempts[log.eval.task_id, _text(_settings(log))].append((log, records))
    latest = [_latest(tries) for tries in attempts.values()]
    shortfalls = _shortfalls(latest)
    notices += dict.fromkeys(shortfalls.values())
    runs = [_run(group, notices) for group in _poolable(latest) if any(records for _, records in group)]
    for run in runs:
        run.records = without_other_scale(run.records)
        notices += other_scale_notices(run.records, f"{run.experiment} on {run.model}")
        run.complete = not any(log.location in shortfalls for log in run.logs)
    _distinguish(runs)
    runs.sort(key=lambda run: (REPORTED.index(run.experiment), run.model, _text(run.distinction)))
    return Folder(runs, notices)


_Logged = tuple[EvalLog, list[Record]]


def _open(location: str, notices: list[str]) -> _Logged | None:
    try:
        log = read_eval_log(location, header_only=True)
        if ROUNDS_TAG in (log.eval.tags or ()):
            notice = "Left out the logs of a strategist loop. Report on the folder with its rounds.json."
            notices += [notice] * (notice not in notices)
        elif _stamp(log).get("experiment") not in REPORTED:
            notices.append(
                f"Left out {_name(location)}: its task, {log.eval.task}, is not a voirdire experiment."
            )
        elif _stamp(log)["format"] > LOG_FORMAT:
            notices.append(
                f"Left out {_name(location)}: a later version of voirdire wrote it. Upgrade to read it."
            )
        elif _stamp(log)["experiment"] == VERDICTS:
            return log, verdict_logs.records_of(log)
        else:
            summaries = read_eval_log_sample_summaries(location)
            return log, [summary_record(log, summary) for summary in summaries if not interrupted(summary)]
    except Exception as error:  # A damaged archive can raise nearly anything.
        notices.append(f"Left out {_name(location)}: it is damaged ({type(error).__name__}: {error!s:.100}).")
    return None


def summary_record(log: EvalLog, summary: EvalSampleSummary) -> Record:
    # `inspect score` appends, so the last of ours is the newest.
    scores = [score for score in (summary.scores or {}).values() if "status" in (score.metadata or {})]
    record = record_of(summary.id, summary.epoch, summary.metadata, scores[-1] if scores else None)
    if record["status"] != Status.READ and (summary.error or summary.limit):
        record["status"] = (Status.ERRORED if summary.error else Status.LIMIT).value
    record.update(log=log.location, uuid=summary.uuid)
    return record


def _recency(log: EvalLog) -> tuple[str, bool, str]:
    # Without its suffix, NAME sorts before the NAME-scored that `inspect score` writes beside it.
    return log.eval.created, log.status == "success", log.location.rpartition(".")[0]


def _latest(attempts: list[_Logged]) -> _Logged:
    """A retried run, in which each sample's latest finished attempt supersedes the others."""
    kept: dict[tuple[str, int], Record] = {}
    for _, records in attempts:
        for record in records:
            key = record["id"], record["epoch"]
            if key not in kept or record["status"] not in (Status.ERRORED, Status.UNFINISHED):
                kept[key] = record
    return attempts[-1][0], list(kept.values())


def _shortfalls(logged: list[_Logged]) -> dict[str, str]:
    """A sentence for each log that lacks samples, or whose fellow shards do, by the log's location."""
    sharded: dict[object, set[tuple[str, int]]] = defaultdict(set)
    for log, records in logged:
        sharded[audit_of(log).get("key"), log.eval.model] |= {(r["id"], r["epoch"]) for r in records}
    states = {"started": "is still running or was killed", "cancelled": "was cancelled"}
    states |= {"error": "was stopped by errors or a spending cap", "success": "was stopped early"}
    found = {}
    for log, records in logged:
        audit, planned, epochs = audit_of(log), planned_samples(log), log.eval.config.epochs or 1
        if log.status != "success" or len(records) < planned:
            found[log.location] = (
                f"{_name(log.location)} {states[log.status]}: "
                f"its results rest on {len(records)} of {planned} samples."
            )
        elif audit and (held := len(sharded[audit["key"], log.eval.model])) < audit["samples"] * epochs:
            found[log.location] = (
                f"{_stamp(log)['experiment']} on {log.eval.model} has shards that are missing or unfinished: "
                f"its results rest on {held} of {audit['samples'] * epochs} samples."
            )
    return found


def _poolable(logged: list[_Logged]) -> list[list[_Logged]]:
    """Logs that asked no other role, such as a judge's direct readings, join each cast of the same design."""
    designs: dict[str, dict[str, list[_Logged]]] = defaultdict(lambda: defaultdict(list))
    for log, records in logged:
        key = _text([_stamp(log)["experiment"], log.eval.model, _settings(log)])
        designs[key][_text(_cast(log))].append((log, records))
    groups = []
    for casts in designs.values():
        alone = casts.pop(_text({}), [])
        groups += [group + alone for group in casts.values()] or [alone]
    return groups


def _run(group: list[_Logged], notices: list[str]) -> Run:
    first = group[0][0]
    # A merged log repeats the samples of its shards, and a copy those of its original.
    unique = {record["uuid"]: record for _, records in group for record in records}
    draws = Counter((record["id"], record["epoch"]) for record in unique.values())
    if repeated := {_name(r["log"]) for r in unique.values() if draws[r["id"], r["epoch"]] > 1}:
        notices.append(f"Pooled as further draws of the same samples: {', '.join(sorted(repeated))}")
    seen: Counter[str] = Counter()
    records = []
    for record in sorted(unique.values(), key=lambda record: (record["id"], record["epoch"])):
        seen[record["id"]] += 1
        records.append(record | {"epoch": seen[record["id"]]})
    cast = _cast(first)
    settings = _settings(first) | {role: " ".join(player) for role, player in cast.items()}
    notices += [notice for notice in mark_unsent(first, records, settings) if notice not in notices]
    roles = {role: player[0] for role, player in cast.items()}
    model = first.eval.model.removeprefix(NO_PROVIDER)
    if judge := _stamp(first).get("judge"):
        roles["model"] = judge["model"] or first.eval.model
        model = judge["name"]
    return Run(_stamp(first)["experiment"], model, settings, roles, [log for log, _ in group], records)


def _distinguish(runs: list[Run]) -> None:
    for run in runs:
        peers = [peer for peer in runs if (peer.experiment, peer.model) == (run.experiment, run.model)]
        names = sorted({name for peer in peers for name in peer.settings})
        differing = [name for name in names if len({_text(peer.settings.get(name)) for peer in peers}) > 1]
        # Other settings usually explain a different fingerprint, and say more.
        telling = [name for name in differing if name != "fingerprint"]
        if len({_text([peer.settings.get(name) for name in telling]) for peer in peers}) < len(peers):
            telling = differing
        run.distinction = {name: _plain(run.settings.get(name, "default")) for name in telling}


def _settings(log: EvalLog) -> dict[str, Any]:
    stamp, config = _stamp(log), log.eval.model_generate_config.merge(log.plan.config)
    return {
        **_behaviour(config, log.eval.model_args),
        **stamp["design"],
        **{f"judge_{name}": value for name, value in stamp.get("judge", {}).items()},
        "version": log.eval.task_version,
        "fingerprint": stamp["fingerprint"],
    }


def _cast(log: EvalLog) -> dict[str, list[str]]:
    """For each role that the run asked: the model, then any settings of its own."""
    cast = {}
    for role in _stamp(log)["roles"]:
        bound = (log.eval.model_roles or {}).get(role)
        player = bound[0] if isinstance(bound, list) else bound
        own = _behaviour(player.config, player.args) if player else {}
        cast[role] = [
            player.model if player else log.eval.model,
            *(f"{k}:{_plain(v)}" for k, v in own.items()),
        ]
    return cast


def _behaviour(config: GenerateConfig, model_args: dict[str, Any]) -> dict[str, Any]:
    arguments = {f"model_{name}": value for name, value in sorted(model_args.items())}
    return config.model_dump(mode="json", exclude_none=True, exclude=_OPERATIONAL) | arguments


def _stamp(log: EvalLog) -> dict[str, Any]:
    stamp: dict[str, Any] = (log.eval.metadata or {}).get("voirdire", {})
    return stamp


def _name(location: str) -> str:
    return location.rsplit("/", 1)[-1]


def _plain(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)


def _text(value: object) -> str:
    return json.dumps(value, sort_keys=True, default=str)
