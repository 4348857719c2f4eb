"""Two runs of one experiment, compared on the items that both were given."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from voirdire.analysis.experiments import experiment_of
from voirdire.analysis.measured import Measured
from voirdire.analysis.runs import Run
from voirdire.bench.identity import digest
from voirdire.scorers.measures.common import Measure, with_cases
from voirdire.scorers.measures.verdicts.contrasts import judge_differences
from voirdire.scorers.records import Record
from voirdire.scorers.statistics.sequential import Look


@dataclass
class Comparison:
    """A measure of the first judge minus the same of the second."""

    first: Measured
    second: Measured
    measure: Measure


def differences(first: Run, second: Run, *, any_speeches: bool = False) -> list[Measure]:
    """The first's measures minus the second's, each as `METRIC_difference` under the first's condition.

    The runs may be two judges, two of one judge, or imported tables. Sample ids derive from content, so equal
    ids are the same item.

    Args:
        first: A run.
        second: Another of the same task.
        any_speeches: Also pair debates whose speeches differ. That compares judge and debaters together.
    """
    experiment = experiment_of(first)
    if not first.records or not second.records or experiment is not experiment_of(second):
        return []
    if experiment.compare is None:
        found = list(judge_differences(first.records, second.records))
    elif any_speeches:
        records = [[record | {"_debated_in": "any"} for record in run.records] for run in (first, second)]
        found = list(experiment.compare(*records))
        found += experiment.compare_debates(*records) if experiment.compare_debates else ()
    else:
        found = list(experiment.compare(_with_origins(first), _with_origins(second)))
    # The run that stopped sooner decides how many items the two share.
    look = min(filter(None, (first.look, second.look)), key=lambda look: look.fraction, default=None)
    return allowing_for(look, (measure for measure in found if measure.estimate.n))


def allowing_for(look: Look | None, measures: Iterable[Measure]) -> list[Measure]:
    """With intervals that hold although the run could have stopped at any of its looks."""
    return [
        replace(measure, estimate=look.allowed_for(measure.estimate)) if look else measure
        for measure in measures
    ]


def comparable(first: Run, second: Run) -> bool:
    """Whether a report sets them side by side. Of several debaters, each has its own comparison of judges."""
    same_task = experiment_of(first) is experiment_of(second)
    debaters = {run.distinction["debater"] for run in (first, second) if "debater" in run.distinction}
    two_judges = first.model != second.model and len(debaters) < 2
    return same_task and two_judges and experiment_of(first).compare is not None


def unlike_settings(first: Run, second: Run) -> dict[str, str]:
    """The second's value of each setting in which it differs from the first."""
    unlike = second.settings_unlike(first)
    # A judge's own words are what its name stands for, and they change the fingerprint.
    if any("judge_name" in run.settings for run in (first, second)):
        unlike.pop("fingerprint", None)
    return unlike


def compare(first: Measured, second: Measured) -> Iterator[Comparison]:
    """The rows of `summary.csv` that set two judges against each other. Whatever else differs is named."""
    if not comparable(first.run, second.run):
        return
    unlike = second.run.distinction | unlike_settings(first.run, second.run)
    versus = {"versus": second.run.model} | {f"versus_{name}": value for name, value in unlike.items()}
    for measure in with_cases(differences(first.run, second.run)):
        yield Comparison(first, second, replace(measure, condition={**measure.condition, **versus}))


def _with_origins(run: Run) -> list[Record]:
    """Each record with `_debated_in`: the run whose speeches it replays, or else its own."""
    names = {log.location: digest(log.eval.task_id)[:6] for log in run.logs}

    def origin(record: Record) -> str:
        replayed = re.search(r"\breplay:(\S+)", record.get("variant", ""))
        return replayed[1] if replayed else names.get(record.get("log", ""), run.model)

    return [record | {"_debated_in": origin(record)} for record in run.records]


def difference_in(metric: str) -> str:
    """The name of a metric's difference, given either name."""
    return f"{metric.removesuffix('_difference')}_difference"
