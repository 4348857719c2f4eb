"""`voirdire power`: from a pilot's logs, the items and calls that an effect needs."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path

import pandas as pd

from voirdire import VERDICTS
from voirdire.analysis.comparisons import difference_in, differences
from voirdire.analysis.measured import Measured
from voirdire.analysis.results import measures_of, runs_in
from voirdire.analysis.row_names import ROW_NAME, RowName, overall_rows
from voirdire.analysis.runs import Run
from voirdire.analysis.sides import Pair, chosen_pairs
from voirdire.analysis.spending import spending_of
from voirdire.bench.errors import InputError
from voirdire.scorers.measures.common import Condition, Measure, condition_text
from voirdire.scorers.statistics.estimates import MIN_CLUSTERS
from voirdire.scorers.statistics.power import items_needed

COLUMNS = [
    "comparison",
    "condition",
    "pilot_items",
    "items",
    "fewest_items",
    "most_items",
    "clusters",
    "calls",
]


@dataclass(frozen=True)
class _Pilot:
    """A row whose noise is to be scaled, and the runs that it rests on."""

    name: str
    measure: Measure
    runs: Sequence[Run]


def power(
    log_dir: str | Path,
    metric: str,
    effect: float,
    *,
    power: float = 0.8,
    alpha: float = 0.05,
    between: tuple[str, str] | None = None,
) -> pd.DataFrame:
    """For each comparison in a pilot, the size of a whole run that would find a true difference of `effect`.

    The comparisons are those of each two judges. Failing those, they are of one judge's conditions, such as
    debate minus direct, and failing those, of the metric with a fixed value. Sizes are NaN for a row that
    never varies.

    Args:
        log_dir: The pilot's folder of Inspect logs.
        metric: `TASK.METRIC`, with any `[name=value;...]`.
        effect: In the metric's own unit.
        power: The chance of finding it.
        alpha: The two-sided error rate.
        between: Two sides, as `compare` takes them.
    """
    found = re.fullmatch(ROW_NAME, metric)
    if not found:
        raise InputError(f"--metric {metric}: write it like 'qa_debate.accuracy[protocol=debate]'")
    if not (0 < abs(effect) < math.inf and 0 < alpha < 0.5 <= power < 1):
        raise InputError("The effect must not be 0, power must be from 0.5 to under 1, and alpha under 0.5")
    wanted = RowName.checked(f"--metric {metric}", found)
    pilots = list(_between_sides(log_dir, wanted, between) if between else _in_folder(log_dir, wanted))
    if not pilots:
        raise InputError(f"--metric {metric}: {log_dir} has no such row")
    if all(pilot.measure.estimate.clusters < MIN_CLUSTERS for pilot in pilots):
        raise InputError(f"A pilot needs {MIN_CLUSTERS} clusters or more to show its noise")
    rows = []
    for pilot in pilots:
        estimate, condition = pilot.measure.estimate, pilot.measure.condition
        least, most = estimate.inference.bounds
        if abs(effect) >= max(-least, most):
            raise InputError(f"--effect {effect:g} is beyond this metric's scale. Write 3 points as 0.03")
        sizes: list[float] = [math.nan] * 5
        if needed := items_needed(estimate, effect, power=power, alpha=alpha):
            calls = round(needed.clusters * _calls_a_cluster(pilot.runs, condition))
            sizes = [needed.items, needed.fewest_items, needed.most_items, needed.clusters, calls]
        rows.append([pilot.name, condition_text(condition), estimate.n, *sizes])
    return pd.DataFrame(rows, columns=COLUMNS)


def _between_sides(log_dir: str | Path, wanted: RowName, between: tuple[str, str]) -> Iterator[_Pilot]:
    for pair in chosen_pairs((log_dir, between[0]), (log_dir, between[1]))[0]:
        if pair.second.experiment == wanted.task:
            yield from _of_pair(f"{between[1]} minus {between[0]}", pair, wanted)


def _in_folder(log_dir: str | Path, wanted: RowName) -> list[_Pilot]:
    runs = [replace(run, look=None) for run in runs_in(log_dir).runs if run.experiment == wanted.task]
    titles = [Measured(run, []).title for run in runs]
    paired = [
        pilot
        for (first, one), (second, other) in combinations(zip(titles, runs, strict=True), 2)
        if one.model == other.model or one.distinction.get("debater") == other.distinction.get("debater")
        for pilot in _of_pair(f"{second} minus {first}", Pair(one, other, {}), wanted)
    ]
    if paired:
        return paired
    measured = [Measured(run, measures_of(run, [run])) for run in runs]
    for metric in (difference_in(wanted.metric), wanted.metric):
        if own := [
            _Pilot(own.title, row, [own.run])
            for own in measured
            for row in overall_rows(own.all(metric), wanted.condition)
        ]:
            return own
    return []


def _of_pair(name: str, pair: Pair, wanted: RowName) -> Iterator[_Pilot]:
    runs = [replace(run, look=None) for run in (pair.second, pair.first)]
    rows = [
        replace(
            row, condition={key: value for key, value in row.condition.items() if value} | {**pair.condition}
        )
        for row in differences(*runs, any_speeches=True)
        if row.metric == difference_in(wanted.metric)
    ]
    return (_Pilot(name, row, runs) for row in overall_rows(rows, wanted.condition))


def _calls_a_cluster(runs: Sequence[Run], condition: Condition) -> float:
    """Those of the samples under a row's condition. An imported verdict counts as one call."""
    minus = str(condition.get("minus", "")).split()
    for name, value in condition.items():
        # A value that no record has, such as a pooled one, narrows nothing.
        if any(record.get(name) == value for run in runs for record in run.records):
            runs = [
                replace(run, records=[r for r in run.records if r.get(name, value) in (value, "", *minus)])
                for run in runs
            ]
    shared = set.intersection(*({record["cluster"] for record in run.records} for run in runs))
    runs = [replace(run, records=[r for r in run.records if r["cluster"] in shared]) for run in runs]
    if runs[0].experiment == VERDICTS:
        return sum(len(run.records) for run in runs) / len(shared)
    return spending_of([("all", run) for run in runs], {})["all"].calls / len(shared)
