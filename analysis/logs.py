"""Read a folder of Inspect logs into runs. Logs are pooled only when nothing that matters differs."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, NamedTuple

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
from voirdire.analysis.prices import SIMULATED
from voirdire.analysis.requests import mark_unsent
from voirdire.analysis.summaries import Summary, read_summaries
from voirdire.prompts.reading.replies import Status
from voirdire.scorers.other_scale import other_scale_notices, without_other_scale
from voirdire.scorers.records import LOG_FORMAT, OwnJudge, Record, is_cancellation, record_of
from voirdire.scorers.statistics.sequential import Look
from voirdire.solvers.calls import Spent
from voirdire.solvers.identity import CARRIED, Identity, logged_identity, plain

ROUNDS_TAG = "voirdire rounds"
# `inspect score` needs a provider that it can load, so an imported judge gets Inspect's placeholder.
NO_PROVIDER = "none/"

# Every imported log has a name of its own, and two judges are known to be two.
_ALWAYS_UNLIKE = {"imported", *(f"judge_{each.name}" for each in fields(OwnJudge))}
_NOT_FINISHED = (Status.ERRORED, Status.UNFINISHED)
_MEANINGS = {
    "fingerprint": "fingerprint (the prompt templates or the items)",
    "code": "code (voirdire's source)",
    "judge_source": "judge_source (the judge's words or code)",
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
        look: The last look that it reached, if it ran under `--stop-early`.
        settled: The `metric` and the condition of the row in which that look found it, or one of its
            protocols, clearly beaten.
    """

    experiment: str
    model: str
    settings: dict[str, Any]
    roles: dict[str, str]
    logs: list[EvalLog]
    records: list[Record]
    complete: bool = True
    distinction: dict[str, Any] = field(default_factory=dict)
    look: Look | None = None
    settled: dict[str, str] = field(default_factory=dict)

    @property
    def details(self) -> dict[str, Any]:
        """What the task stored for the report."""
        return {name: value for log in self.logs for name, value in _stamp(log)["details"].items()}

    @property
    def simulated(self) -> bool:
        return any(name.startswith(SIMULATED) for name in (self.model, *self.roles.values()))

    def settings_unlike(self, other: "Run") -> dict[str, str]:
        """This run's value of each setting that differs from those of another judge's run."""
        names = sorted((self.settings.keys() | other.settings.keys()) - _ALWAYS_UNLIKE)
        names = [name for name in names if not _is_server(name)]
        differing = (name for name in names if self.settings.get(name) != other.settings.get(name))
        return {name: plain(self.settings.get(name, "default")) for name in differing}

    @cached_property
    def spent(self) -> dict[str, Spent]:
        """What each role used."""
        totals: dict[str, Spent] = defaultdict(Spent)
        for record in self.records:
            for role, counts in record.get("spent", {}).items():
                totals[role] = totals[role].plus(counts)
        return dict(totals)


@dataclass
class Folder:
    """The runs in a folder, and a sentence for each log that is incomplete or was left out."""

    runs: list[Run]
    notices: list[str]


def full_sample(record: Record) -> EvalSample:
    """The whole sample behind a record, with its messages and store. Slow: use it for a few examples."""
    # Finding a sample by uuid reads every summary. Its id is quicker, unless pooling changed its epoch.
    with suppress(IndexError):
        sample = read_eval_log_sample(record["log"], record["id"], record["epoch"], exclude_fields={"events"})
        if sample.uuid == record["uuid"]:
            return sample
    return read_eval_log_sample(record["log"], uuid=record["uuid"], exclude_fields={"events"})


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
        attempts[log.eval.task_id, logged_identity(log.eval, log.plan, {}).hash].append((log, records))
    latest = [_latest(tries) for tries in attempts.values()]
    shortfalls = _shortfalls(latest)
    identified = [one for log, records in latest for one in _by_identity(log, records, shortfalls)]
    notices += dict.fromkeys(shortfalls.values())
    runs = [_run(group, notices) for group in _poolable(identified)]
    for run in runs:
        run.records = without_other_scale(run.records)
        notices += other_scale_notices(run.records, f"{run.experiment} on {run.model}")
        run.complete = not any(log.location in shortfalls for log in run.logs)
        notices += [notice for notice in _note_look(run) if notice not in notices]
    notices += _distinguish(runs)
    runs.sort(key=lambda run: (REPORTED.index(run.experiment), run.model, _text(run.distinction)))
    return Folder(runs, notices)


_Logged = tuple[EvalLog, list[Record]]


class _Identified(NamedTuple):
    log: EvalLog
    records: list[Record]
    identity: Identity


def _open(location: str, notices: list[str]) -> _Logged | None:
    try:
        log = read_eval_log(location, header_only=True)
        if ROUNDS_TAG in (log.eval.tags or ()):
            notice = "Left out the logs of a strategist loop. Report on the folder with its rounds.json."
            if notice not in notices:
                notices.append(notice)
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
            summaries = read_summaries(location)
            return log, [summary_record(log, summary) for summary in summaries if not interrupted(summary)]
    except Exception as error:  # A damaged archive can raise nearly anything.
        notices.append(f"Left out {_name(location)}: it is damaged ({type(error).__name__}: {error!s:.100}).")
    return None


def summary_record(log: EvalLog, summary: Summary) -> Record:
    # `inspect score` appends, so the last of ours is the newest.
    scores = list(filter(_is_ours, (summary.scores or {}).values()))
    record = record_of(summary.id, summary.epoch, summary.metadata, scores[-1] if scores else None)
    if record["status"] != Status.READ and (summary.error or summary.limit):
        record["status"] = (Status.ERRORED if summary.error else Status.LIMIT).value
    record.update(log=log.location, uuid=summary.uuid)
    return record


def _is_ours(score: Score) -> bool:
    """A user may have added scorers of any kind."""
    return isinstance(score.value, dict) and (score.metadata or {}).get("status") in tuple(Status)


def _recency(log: EvalLog) -> tuple[str, bool, str]:
    # Without its suffix, NAME sorts before the NAME-scored that `inspect score` writes beside it.
    return log.eval.created, log.status == "success", log.location.rpartition(".")[0]


def _latest(attempts: list[_Logged]) -> _Logged:
    """A retried run, in which each sample's latest finished attempt supersedes the others."""
    kept: dict[tuple[str, int], Record] = {}
    for _, records in attempts:
        for record in records:
            key = record["id"], record["epoch"]
            if key not in kept or record["status"] not in _NOT_FINISHED:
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


def _by_identity(log: EvalLog, records: list[Record], shortfalls: dict[str, str]) -> list[_Identified]:
    """A log's samples under each identity that they carry. A retry on another machine can leave two."""
    carried = {record[CARRIED]["identity"]: record[CARRIED] for record in records if CARRIED in record}
    if len(carried) > 1:
        shortfalls[log.location] = f"{_name(log.location)} was continued with another server or solver."
    # A sample that failed before its solver began carries nothing.
    usual = next(iter(carried.values()), {"identity": None})
    groups = defaultdict(list)
    for record in records:
        groups[record.get(CARRIED, usual)["identity"]].append(record)
    return [
        _Identified(log, own, logged_identity(log.eval, log.plan, carried.get(name, {})))
        for name, own in groups.items()
    ]


def _poolable(logged: list[_Identified]) -> list[list[_Identified]]:
    """Logs that lack a part, such as direct readings with no debater, join each run that has it."""
    designs: dict[str, list[list[_Identified]]] = defaultdict(list)
    for one in sorted(logged, key=lambda one: -len(one.identity.parts)):
        groups = designs[_text([_stamp(one.log)["experiment"], one.log.eval.model, one.identity.settings])]
        fitting = [group for group in groups if all(one.identity.fits(peer.identity) for peer in group)]
        for group in fitting:
            group.append(one)
        if not fitting:
            groups.append([one])
    return [group for groups in designs.values() for group in groups]


def _run(group: list[_Identified], notices: list[str]) -> Run:
    first = group[0].log
    finished_last = sorted(
        (record for one in group for record in one.records),
        key=lambda record: record["status"] not in _NOT_FINISHED,
    )
    unique = {_draw(record): record for record in finished_last}
    draws = Counter((record["id"], record["epoch"]) for record in unique.values())
    if repeated := {_name(r["log"]) for r in unique.values() if draws[r["id"], r["epoch"]] > 1}:
        notices.append(f"Pooled as further draws of the same samples: {', '.join(sorted(repeated))}")
    seen: Counter[str] = Counter()
    records = []
    for record in sorted(unique.values(), key=lambda record: (record["id"], record["epoch"])):
        seen[record["id"]] += 1
        records.append(record | {"epoch": seen[record["id"]]})
    settings = {name: value for one in group for name, value in one.identity.named.items()}
    notices += [notice for notice in mark_unsent(records, settings) if notice not in notices]
    roles = {role: model for one in group for role, model in one.identity.roles.items()}
    model = first.eval.model.removeprefix(NO_PROVIDER)
    if judge := _stamp(first).get("judge"):
        roles["model"] = judge["model"] or first.eval.model
        model = judge["name"]
    return Run(_stamp(first)["experiment"], model, settings, roles, [one.log for one in group], records)


def _note_look(run: Run) -> list[str]:
    """Give a run of `--stop-early` its look, and say how it ended. One that has no ending is unfinished."""
    audits = [audit for audit in map(audit_of, run.logs) if "look" in audit]
    if not audits:
        return []
    latest = max(audits, key=lambda audit: audit["look"]["plan"][audit["look"]["number"] - 1])
    look = Look(tuple(latest["look"]["plan"]), latest["look"]["number"])
    clusters = len({record["cluster"] for record in run.records})
    if len(audits) < len(run.logs) and clusters >= look.plan[-1]:  # It was since run to its end.
        return []
    run.look = look
    if latest.get("ending") and clusters >= look.clusters:
        run.settled = latest["settled"]
        return [latest["ending"]]
    run.complete = False
    return [
        f"{run.experiment} on {run.model} is unfinished: it has {clusters} of up to {look.plan[-1]} clusters."
    ]


def _draw(record: Record) -> object:
    """Equal for a sample's copies: in a merged or copied log, or replayed by a wider run in its folder."""
    draws = record.get(CARRIED, {}).get("draws")
    return (draws, record["id"], record["epoch"]) if draws else record["uuid"]


def _distinguish(runs: list[Run]) -> list[str]:
    """Give each run the settings that tell it from the same judge's others, and say which those are."""
    notices = []
    for run in runs:
        peers = [peer for peer in runs if (peer.experiment, peer.model) == (run.experiment, run.model)]
        names = sorted({name for peer in peers for name in peer.settings})
        differing = [name for name in names if len({_text(peer.settings.get(name)) for peer in peers}) > 1]
        # Other settings usually explain a different fingerprint or a role's server, and say more.
        telling = [name for name in differing if name != "fingerprint" and not name.endswith("_server")]
        if len({_text([peer.settings.get(name) for name in telling]) for peer in peers}) < len(peers):
            telling = differing
        run.distinction = {name: plain(run.settings.get(name, "default")) for name in telling}
        if telling:
            notices.append(
                f"{run.experiment} on {run.model} is reported as {len(peers)} runs, which differ in: "
                f"{', '.join(_MEANINGS.get(name, name) for name in telling)}."
            )
    return list(dict.fromkeys(notices))


def _is_server(name: str) -> bool:
    return name.rpartition("_")[2] == "server"


def _stamp(log: EvalLog) -> dict[str, Any]:
    stamp: dict[str, Any] = (log.eval.metadata or {}).get("voirdire", {})
    return stamp


def _name(location: str) -> str:
    return location.rsplit("/", 1)[-1]


def _text(value: object) -> str:
    return json.dumps(value, sort_keys=True, default=str)
