"""`voirdire compare`: one judge, prompt, debater or date against another, on the items that they share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from voirdire.analysis.answers import Claim
from voirdire.analysis.comparisons import difference_in, differences, unlike_settings
from voirdire.analysis.row_names import overall_rows
from voirdire.analysis.runs import Run
from voirdire.analysis.sides import Pair, chosen_pairs
from voirdire.analysis.thresholds import Check, Threshold
from voirdire.analysis.wording import SIMULATED_WARNING
from voirdire.bench.errors import InputError
from voirdire.prompts.reading.replies import Status
from voirdire.scorers.columns import grouped
from voirdire.scorers.measures.common import Condition, Measure, condition_text, with_cases
from voirdire.scorers.records import Record
from voirdire.scorers.statistics.estimates import holm

COLUMNS = ["task", "condition", "metric", "value", "low", "high", "p", "n", "clusters"]
_PARTS = ("group", "tier", "level")


@dataclass(frozen=True)
class Compared:
    """Two runs, and the second's measures minus the first's. Their metrics end in `_difference`."""

    pair: Pair
    measures: list[Measure]

    @property
    def task(self) -> str:
        return self.pair.second.experiment

    def overall(self, metric: str, /, **condition: str) -> list[Measure]:
        """A metric's rows with these values, without those for parts of the data that are not named."""
        name = difference_in(metric)
        return overall_rows([measure for measure in self.measures if measure.metric == name], condition)

    def every_overall(self) -> list[Measure]:
        """Those of every metric, in the measures' order."""
        metrics = dict.fromkeys(measure.metric for measure in self.measures)
        return sorted((row for metric in metrics for row in self.overall(metric)), key=self.measures.index)


@dataclass(frozen=True)
class HeadToHead:
    """Every difference between two sides, as the second minus the first.

    Attributes:
        notices: A sentence for each thing that changes how they should be read.
    """

    first: str
    second: str
    compared: list[Compared]
    notices: list[str]

    def table(self) -> pd.DataFrame:
        """The contents of `comparison.csv`."""
        rows = [
            [
                *(compared.task, condition_text(row.condition), row.metric.replace("_difference", "")),
                *(
                    getattr(row.estimate, name)
                    for name in ("value", "low", "high", "p_value", "n", "clusters")
                ),
            ]
            for compared in self.compared
            for row in with_cases(compared.measures)
        ]
        return pd.DataFrame(rows, columns=COLUMNS)

    def claims(self) -> list[tuple[str, Measure, Claim]]:
        """Each task's rows on all of the data, corrected for their number as the scorecard's are."""
        rows = [(compared, row) for compared in self.compared for row in compared.every_overall()]
        claims = [Claim(self.second, row.estimate, self.first) for _, row in rows]
        corrected = holm([claim.p_value for claim in claims])
        for (each, row), claim, p_value in zip(rows, claims, corrected, strict=True):
            name = {"metric": row.metric.removesuffix("_difference"), **row.condition}
            # The row that --stop-early settled was chosen before the run.
            settled = name in (each.pair.first.settled, each.pair.second.settled)
            claim.corrected_p = claim.p_value if settled else float(p_value)
        return [(each.task, row, claim) for (each, row), claim in zip(rows, claims, strict=True)]

    def checks(self, requirement: str) -> list[Check]:
        """How each row fares against a `--require`, such as `qa_debate.accuracy.low>=-0.02`."""
        threshold, title = Threshold.parse(requirement), f"{self.second} minus {self.first}"
        checks: list[Check] = []
        for each in self.compared:
            if each.task != threshold.rows.task:
                continue
            runs = each.pair.first, each.pair.second
            for run, name in zip(runs, (self.first, self.second), strict=True):
                checks += threshold.checks_of_run(name, run, on_difference=True)
            rows = each.overall(threshold.rows.metric, **threshold.rows.condition)
            checks += [threshold.check_of_difference(title, row, runs) for row in rows]
            if not rows and threshold.rows.condition.items() <= each.pair.condition.items():
                checks.append(threshold.check(False, f"{title} has no such row in comparison.csv"))
            checks += [
                threshold.check(False, f"{name} has no verdict under {protocol}")
                for run, name in zip(runs, (self.first, self.second), strict=True)
                for protocol in _never_read(run.records, each.pair.first.records)
                if threshold.rows.condition.get("protocol", protocol) == protocol
            ]
        return checks or [threshold.check(False, f"{title} has no such row in comparison.csv")]

    def meets(self, requirement: str) -> bool:
        """Whether every row meets it."""
        return all(check.met for check in self.checks(requirement))


def compare(
    log_dir: str | Path, first: str, second: str, *, baseline: str | Path | None = None
) -> HeadToHead:
    """Pair two sides on the items that they share.

    Args:
        log_dir: A folder of Inspect logs, which is searched recursively.
        first: A judge's name. `NAME[debater=MODEL]`, `NAME[date=2027-01-04]` and the like narrow it.
        second: The same for the other side.
        baseline: Another folder, from which to take the first side.
    """
    pairs, notices = chosen_pairs((baseline or log_dir, first), (log_dir, second))
    if first == second:
        first = f"{first} in {baseline}"
    compared = []
    for pair in pairs:
        if measures := list(_measures(pair)):
            compared.append(Compared(pair, measures))
            notices += _notices(pair, first, second)
        else:
            notices.append(f"In {pair.second.experiment}, no item has a verdict of both under one condition.")
    if not compared:
        raise InputError(" ".join([f"{first} and {second} cannot be compared.", *notices]))
    return HeadToHead(first, second, compared, list(dict.fromkeys(notices)))


def _measures(pair: Pair) -> Iterator[Measure]:
    for part, own, theirs in _parts(pair.second.records, pair.first.records):
        runs = replace(pair.second, records=own), replace(pair.first, records=theirs)
        for measure in differences(*runs, any_speeches=True):
            named = {**measure.condition, **pair.condition, **part}
            yield replace(measure, condition={name: value for name, value in named.items() if value != ""})


def _parts(own: list[Record], theirs: list[Record]) -> Iterator[tuple[Condition, list[Record], list[Record]]]:
    """All the records, and then those of each group, tier and level where there are several."""
    yield {}, own, theirs
    for name in _PARTS:
        mine, others = (
            {part[name]: members for part, members in grouped([r for r in records if r.get(name)], name)}
            for records in (own, theirs)
        )
        if len(mine) > 1:
            yield from (({name: value}, mine[value], others[value]) for value in mine if value in others)


def _never_read(records: Sequence[Record], baseline: Sequence[Record]) -> list[str]:
    """The baseline's protocols that have no row, since they were not run or every reply is unread."""
    read = {record.get("protocol") for record in records if record["status"] == Status.READ}
    return sorted({record["protocol"] for record in baseline if record.get("protocol")} - read)


def _notices(pair: Pair, first: str, second: str) -> Iterator[str]:
    task = pair.second.experiment
    for run, name in ((pair.first, first), (pair.second, second)):
        if not run.complete:
            yield f"{name} has not finished {task}."
        elif run.look:
            yield f"The intervals of {task} allow for the looks of --stop-early."
        if run.simulated:
            yield SIMULATED_WARNING
    was, now = unlike_settings(pair.second, pair.first), unlike_settings(pair.first, pair.second)
    if unlike := [f"{name} ({was[name]}, then {now[name]})" for name in now]:
        yield f"In {task}, the two runs differ in {', '.join(unlike)}."
    own, theirs = _speeches(pair.first), _speeches(pair.second)
    shared = own.keys() & theirs.keys()
    if "minus" not in pair.condition and any(own[trial] != theirs[trial] for trial in shared):
        yield f"In {task}, the two heard different speeches, so judge and debaters are compared together."
    items = [
        {record.get("item", record["id"]) for record in run.records} for run in (pair.first, pair.second)
    ]
    if "minus" not in pair.condition and items[0] != items[1]:
        yield (
            f"In {task}, {first} has {len(items[0]):,} items and {second} has {len(items[1]):,}, "
            f"of which they share {len(items[0] & items[1]):,}."
        )


def _speeches(run: Run) -> dict[tuple[str, int], str]:
    return {
        (r["id"], r["epoch"]): r["_speeches"]
        for r in run.records
        if r["status"] == Status.READ and "_speeches" in r
    }
