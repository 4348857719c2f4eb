"""Pick the two sides of a comparison from logs. Each is a judge's name, with any `[name=value;...]`."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from inspect_ai.log import EvalLog

from voirdire.analysis.experiments import experiment_of
from voirdire.analysis.results import runs_in
from voirdire.analysis.row_names import named_values
from voirdire.analysis.runs import Run
from voirdire.bench.errors import InputError
from voirdire.scorers.measures.common import Condition, condition_text
from voirdire.scorers.records import Record
from voirdire.solvers.identity import plain

_NARROWED = re.compile(r"(?P<judge>.+?)\s*\[(?P<values>.+)\]")
_OF_LOGS = ("date", "folder")


@dataclass(frozen=True)
class Side:
    """A judge's runs.

    Attributes:
        name: As the user wrote it.
        wanted: The settings and fields of records that it names.
    """

    name: str
    runs: Sequence[Run]
    wanted: Mapping[str, str]


@dataclass(frozen=True)
class Pair:
    """A run of each side, cut down to the records that the two name.

    Attributes:
        condition: What a row of their comparison must add to its own, to say which runs it is of.
    """

    first: Run
    second: Run
    condition: Condition


def chosen_pairs(
    first: tuple[str | Path, str], second: tuple[str | Path, str]
) -> tuple[list[Pair], list[str]]:
    """The runs to compare, given each side's folder and name, and a sentence for each that has no partner."""
    read = cache(_runs_in)
    one, other = (_side(str(log_dir), name, read) for log_dir, name in (first, second))
    pairs, notices = [], []
    for task in dict.fromkeys(run.experiment for side in (one, other) for run in side.runs):
        own, theirs = ([run for run in side.runs if run.experiment == task] for side in (one, other))
        if own and theirs:
            pairs += _paired(replace(one, runs=own), replace(other, runs=theirs))
        else:
            notices.append(f"{(other if own else one).name} has no run of {task}.")
    return pairs, notices


def narrowed(first: Run, second: Run, own: Mapping[str, str], theirs: Mapping[str, str]) -> Pair:
    """Keep the records with these values. A field that only one side names narrows both.

    Where the sides name different values, such as two protocols, the first's records take the second's, so
    that they pair up, and the condition says so with `minus`.
    """
    own, theirs = _completed(first, own, theirs), _completed(second, theirs, own)
    unlike = {name: value for name, value in theirs.items() if own[name] != value}
    renamed = [record | unlike for record in _having(first, own)]
    minus = {"minus": " ".join(own[name] for name in unlike).strip() or "none"} if unlike else {}
    return Pair(
        replace(first, records=renamed), replace(second, records=_having(second, theirs)), theirs | minus
    )


def _completed(run: Run, own: Mapping[str, str], theirs: Mapping[str, str]) -> dict[str, str]:
    """A side's values, and the other's for the fields that it leaves open. Direct reading has no debater."""
    records, values = _having(run, own), dict(own)
    for name, value in theirs.items():
        values.setdefault(name, "" if all(record.get(name) == "" for record in records) else value)
    return values


def _having(run: Run, values: Mapping[str, str]) -> list[Record]:
    return [r for r in run.records if all(str(r.get(name)) == value for name, value in values.items())]


def _runs_in(log_dir: str, date: str = "", folder: str = "") -> list[Run]:
    def chosen(log: EvalLog) -> bool:
        return log.eval.created.startswith(date)

    place = f"{log_dir.rstrip('/')}/{folder}" if folder else log_dir
    try:
        return runs_in(place, chosen if date else None).runs
    except InputError:
        if not date:
            raise
    days = sorted({log.eval.created[:16] for run in runs_in(place).runs for log in run.logs})
    raise InputError(f"No log in {place} is of the date {date}. They are of {', '.join(days)}")


def _side(log_dir: str, name: str, read: Callable[..., list[Run]]) -> Side:
    judge, wanted = name, {}
    found = _NARROWED.fullmatch(name)
    if found and "=" in found["values"]:
        judge, wanted = found["judge"], named_values(name, found["values"])
    runs = read(log_dir, *(wanted.pop(key, "") for key in _OF_LOGS))
    own = [run for run in runs if run.model == judge]
    if not own:
        judges = ", ".join(dict.fromkeys(run.model for run in runs))
        raise InputError(f"{name}: these logs have no judge named {judge}. They have {judges}")
    for key, value in wanted.items():
        known = sorted({text for run in own for text in _values(run, key)})
        own = [run for run in own if value in _values(run, key)]
        if not own:
            advice = f"It has {', '.join(known):.300}" if known else _ways_to_choose(runs, judge)
            raise InputError(f"{name}: {judge} has no run with {key}={value}. {advice}")
    return Side(name, own, wanted)


def _values(run: Run, key: str) -> set[str]:
    """What a side may call this run's setting, or else each value that its records have."""
    if key == "file" and "imported" in run.settings:
        return {run.settings["imported"].rpartition("@")[0]}
    if key in run.settings or key in run.distinction:
        return {plain(run.settings.get(key, "default")), *([run.roles[key]] if key in run.roles else [])}
    return {str(record[key]) for record in run.records if key in record}


def _paired(one: Side, other: Side) -> list[Pair]:
    """Where a side has several runs, each is set against the other side's with the same settings."""
    pairs = []
    for second in other.runs:
        partners = [run for run in one.runs if experiment_of(run) is experiment_of(second)]
        if len(partners) > 1:
            partners = [
                run for run in partners if _alike(run, second, run.distinction.keys() - one.wanted.keys())
            ]
        if len(partners) > 1 or (not partners and len(other.runs) == 1 < len(one.runs)):
            advice = _ways_to_choose(one.runs, one.runs[0].model)
            raise InputError(f"{one.name} has {len(one.runs)} runs of {second.experiment}. {advice}")
        for first in partners:
            pair = narrowed(first, second, _of_records(one, first), _of_records(other, second))
            fewer, more = sorted(map(_draws, (pair.first, pair.second)), key=len)
            if fewer and fewer <= more:
                raise InputError(
                    f"{one.name} and {other.name} hold the same samples of {second.experiment}. "
                    + _ways_to_choose([*one.runs, *other.runs], second.model)
                )
            which = second.distinction if len(other.runs) > 1 else {}
            pairs.append(replace(pair, condition={**pair.condition, **which}))
    return pairs


def _alike(first: Run, second: Run, names: set[str]) -> bool:
    return all(first.settings.get(name) == second.settings.get(name) for name in names)


def _of_records(side: Side, run: Run) -> dict[str, str]:
    settings = {"file", *run.settings, *run.distinction}
    return {name: value for name, value in side.wanted.items() if name not in settings}


def _draws(run: Run) -> set[tuple[str, str]]:
    return {(record["log"], record["uuid"]) for record in run.records}


def _ways_to_choose(runs: Sequence[Run], judge: str) -> str:
    told_apart = [run for run in runs if run.model == judge and run.distinction]
    ways = dict.fromkeys(f"'{judge}[{condition_text(run.distinction)}]'" for run in told_apart)
    others = f"'{judge}[date=YYYY-MM-DD]'", f"'{judge}[folder=SUBFOLDER]'", f"'{judge}[protocol=NAME]'"
    return f"Choose one like {' or '.join(ways or others)}."
