"""Two judges' runs of one experiment, compared on the items that both were given."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from voirdire.analysis.experiments import experiment_of
from voirdire.analysis.logs import Run
from voirdire.analysis.measured import Measured
from voirdire.bench.identity import digest
from voirdire.scorers.measures.common import Measure, with_cases
from voirdire.scorers.records import Record


@dataclass
class Comparison:
    """A measure of the first judge minus the same of the second."""

    first: Measured
    second: Measured
    measure: Measure


def comparable(first: Run, second: Run) -> bool:
    same_task = experiment_of(first) is experiment_of(second)
    return same_task and first.model != second.model and experiment_of(first).compare is not None


def compare(first: Measured, second: Measured) -> Iterator[Comparison]:
    """Sample ids derive from content, so equal ids are the same item. Whatever else differs is named."""
    between_judges = experiment_of(first.run).compare
    if between_judges is None or not comparable(first.run, second.run):
        return
    unlike = second.run.settings_unlike(first.run)
    # A judge's own words are what its name stands for, and they change the fingerprint.
    if any("judge_name" in each.run.settings for each in (first, second)):
        unlike.pop("fingerprint", None)
    unlike = second.run.distinction | unlike
    versus = {"versus": second.run.model} | {f"versus_{name}": value for name, value in unlike.items()}
    found = between_judges(_with_origins(first.run), _with_origins(second.run))
    for measure in with_cases(measure for measure in found if measure.estimate.n):
        yield Comparison(
            first, second, Measure({**measure.condition, **versus}, measure.metric, measure.estimate)
        )


def _with_origins(run: Run) -> list[Record]:
    """Each record with `_debated_in`: the run whose speeches it replays, or else its own."""
    names = {log.location: digest(log.eval.task_id)[:6] for log in run.logs}

    def origin(record: Record) -> str:
        replayed = re.search(r"\breplay:(\S+)", record.get("variant", ""))
        return replayed[1] if replayed else names.get(record.get("log", ""), run.model)

    return [record | {"_debated_in": origin(record)} for record in run.records]
