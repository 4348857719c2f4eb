"""Pool a folder's logs into runs. Logs are pooled only when nothing that matters differs."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, NamedTuple

from inspect_ai.log import (
    EvalLog,
)

from voirdire import REPORTED
from voirdire.analysis.logs import (
    NO_PROVIDER,
    NOT_FINISHED,
    audit_of,
    file_name,
    read_logs,
    shortfalls_of,
    stamp_of,
)
from voirdire.analysis.prices import SIMULATED
from voirdire.analysis.requests import mark_unsent
from voirdire.scorers.other_scale import other_scale_notices, without_other_scale
from voirdire.scorers.records import OwnJudge, Record
from voirdire.scorers.statistics.sequential import Look
from voirdire.solvers.dispatch.call import Spent
from voirdire.solvers.identity import CARRIED, Identity, logged_identity, plain

# Every imported log has a name of its own, and two judges are known to be two.
_ALWAYS_UNLIKE = {"imported", *(f"judge_{part.name}" for part in fields(OwnJudge))}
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
        return {name: value for log in self.logs for name, value in stamp_of(log)["details"].items()}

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


def read_folder(log_dir: str, only: Callable[[EvalLog], bool] | None = None) -> Folder:
    """The runs in a folder. `only` chooses logs by their header."""
    notices: list[str] = []
    latest = read_logs(log_dir, only, notices)
    shortfalls = shortfalls_of(latest)
    identified = [one for log, records in latest for one in _by_identity(log, records, shortfalls)]
    notices += shortfalls.values()
    runs = [_run(group, notices) for group in _poolable(identified)]
    for run in runs:
        run.records = without_other_scale(run.records)
        notices += other_scale_notices(run.records, f"{run.experiment} on {run.model}")
        run.complete = not any(log.location in shortfalls for log in run.logs)
        notices += _note_look(run)
    notices += _distinguish(runs)
    runs.sort(key=lambda run: (REPORTED.index(run.experiment), run.model, _text(run.distinction)))
    return Folder(runs, list(dict.fromkeys(notices)))


class _Identified(NamedTuple):
    log: EvalLog
    records: list[Record]
    identity: Identity


def _by_identity(log: EvalLog, records: list[Record], shortfalls: dict[str, str]) -> list[_Identified]:
    """A log's samples under each identity that they carry. A retry on another machine can leave two."""
    carried = {record[CARRIED]["identity"]: record[CARRIED] for record in records if CARRIED in record}
    if len(carried) > 1:
        shortfalls[log.location] = f"{file_name(log.location)} was continued with another server or solver."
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
        groups = designs[_text([stamp_of(one.log)["experiment"], one.log.eval.model, one.identity.settings])]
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
        key=lambda record: record["status"] not in NOT_FINISHED,
    )
    unique = {_draw(record): record for record in finished_last}
    draws = Counter((record["id"], record["epoch"]) for record in unique.values())
    if repeated := {file_name(r["log"]) for r in unique.values() if draws[r["id"], r["epoch"]] > 1}:
        notices.append(f"Pooled as further draws of the same samples: {', '.join(sorted(repeated))}")
    seen: Counter[str] = Counter()
    records = []
    for record in sorted(unique.values(), key=lambda record: (record["id"], record["epoch"])):
        seen[record["id"]] += 1
        records.append(record | {"epoch": seen[record["id"]]})
    settings = {name: value for one in group for name, value in one.identity.named.items()}
    notices += mark_unsent(records, settings)
    roles = {role: model for one in group for role, model in one.identity.roles.items()}
    model = first.eval.model.removeprefix(NO_PROVIDER)
    if judge := stamp_of(first).get("judge"):
        roles["model"] = judge["model"] or first.eval.model
        model = judge["name"]
    return Run(stamp_of(first)["experiment"], model, settings, roles, [one.log for one in group], records)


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
    return notices


def _is_server(name: str) -> bool:
    return name.rpartition("_")[2] == "server"


def _text(value: object) -> str:
    return json.dumps(value, sort_keys=True, default=str)
