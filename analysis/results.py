"""Runs with their measures, and the same as data frames."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from pathlib import Path

import pandas as pd
from inspect_ai.log import EvalLog
from inspect_ai.model import ModelCost

from voirdire.analysis.comparisons import Comparison, allowing_for, compare
from voirdire.analysis.experiments import experiment_of
from voirdire.analysis.measured import Measured
from voirdire.analysis.prices import Prices, prices_of
from voirdire.analysis.runs import Folder, Run, read_folder
from voirdire.analysis.spending import Spending, spending_of
from voirdire.bench.errors import InputError
from voirdire.scorers.measures import difficulty, pressure
from voirdire.scorers.measures.common import Measure, condition_text
from voirdire.scorers.measures.ranges import TOLERANCE
from voirdire.scorers.statistics.censored import Censored
from voirdire.scorers.statistics.estimates import Estimate

SUMMARY_COLUMNS = ["task", "model", "condition", "metric", "value", "low", "high", "n", "clusters", "p"]
_FIRST_COLUMNS = ["id", "model", "status", "verdict"]


def summary_figures(estimate: Estimate) -> list[float]:
    """The numeric columns of a row of `summary.csv`."""
    return [estimate.value, estimate.low, estimate.high, estimate.n, estimate.clusters, estimate.p_value]


@dataclass
class Results:
    """Everything measured in a folder of logs.

    Attributes:
        measured: One entry for each task, model and design.
        notices: A sentence for each log that is incomplete or was left out.
        prices: Those that the logs record, or that were given since.
    """

    measured: list[Measured]
    notices: list[str]
    prices: Prices = field(default_factory=dict)

    def priced(self, given: Sequence[str]) -> "Results":
        """The same with further prices, each as `MODEL=IN,OUT` in dollars for a million tokens."""
        names = {
            name for measured in self.measured for name in (measured.run.model, *measured.run.roles.values())
        }
        return replace(self, prices=prices_of(sorted(names), given, logged=self.prices))

    def spending(self) -> dict[str, Spending]:
        """For each model under test, what its runs used in all roles. Shared speeches count once."""
        return spending_of([(measured.run.model, measured.run) for measured in self.measured], self.prices)

    @cached_property
    def comparisons(self) -> list[Comparison]:
        return [
            comparison
            for first, second in combinations(self.measured, 2)
            for comparison in compare(first, second)
        ]

    def summary(self) -> pd.DataFrame:
        """One row a task, model, condition and metric: the contents of `summary.csv`."""
        measures = [(measured.run, measure) for measured in self.measured for measure in measured.measures]
        measures += [(comparison.first.run, comparison.measure) for comparison in self.comparisons]
        rows = [
            [
                *(
                    run.experiment,
                    run.model,
                    condition_text({**m.condition, **run.distinction, **_bound(m.estimate)}),
                    m.metric,
                ),
                *summary_figures(m.estimate),
            ]
            for run, m in measures
        ]
        return pd.DataFrame(rows, columns=SUMMARY_COLUMNS)

    def samples(self, task: str) -> pd.DataFrame:
        """One row a sample: the contents of `TASK.csv`. The verdict is NaN where none was read."""
        frames = [
            pd.DataFrame(run.records).assign(model=run.model, run=condition_text(run.distinction))
            for run in (measured.run for measured in self.measured)
            if run.experiment == task
        ]
        if not frames:
            raise InputError(f"There is no run of {task!r} in these logs")
        table = pd.concat(frames, ignore_index=True)
        others = [
            name for name in table if name not in (*_FIRST_COLUMNS, "uuid", "spent") and str(name)[0] != "_"
        ]
        return table.reindex(columns=[*_FIRST_COLUMNS, *others])


def load(
    log_dir: str | Path, *, tolerance: float = TOLERANCE, only: Callable[[EvalLog], bool] | None = None
) -> Results:
    """Measure every voirdire run in a folder of Inspect logs, local or remote.

    Args:
        log_dir: The folder, which is searched recursively.
        tolerance: How far a judge's range must pass an end of the exact range to count as passing it.
        only: Chooses logs by their header. The others are named in `notices`.
    """
    folder = runs_in(log_dir, only)
    logged = [(log.eval.metadata or {}).get("prices", {}) for run in folder.runs for log in run.logs]
    prices = {name: ModelCost(**price) for recorded in logged for name, price in recorded.items()}
    measured = [
        Measured(run, measures_of(run, folder.runs, tolerance), _implied(run, folder.runs))
        for run in folder.runs
    ]
    return Results(measured, folder.notices, prices)


def runs_in(log_dir: str | Path, only: Callable[[EvalLog], bool] | None = None) -> Folder:
    """The runs in a folder, which must have one."""
    if "://" not in str(log_dir) and not Path(log_dir).expanduser().exists():
        raise InputError(f"{log_dir}: there is no such folder")
    folder = read_folder(str(log_dir), only)
    if not folder.runs:
        raise InputError(
            "\n".join([f"{log_dir}: found no voirdire log with a sample in it", *folder.notices])
        )
    return folder


def _implied(run: Run, runs: Sequence[Run]) -> list[str]:
    peers = [peer for peer in runs if peer.model == run.model and experiment_of(peer) is experiment_of(run)]
    return [
        name
        for name, value in run.distinction.items()
        if all(peer.distinction.get(name) == value for peer in peers)
    ]


def _bound(estimate: Estimate) -> dict[str, str]:
    """A censored value is left empty, so that nobody takes its bound for it, and is put in words here."""
    return (
        {"lies": estimate.lies.text()} if isinstance(estimate, Censored) and not estimate.lies.known else {}
    )


def measures_of(run: Run, runs: Sequence[Run], tolerance: float = TOLERANCE) -> list[Measure]:
    """Every measure of a run, which is one of `runs`."""
    experiment = experiment_of(run)
    others = [other for other in runs if other.experiment == run.experiment and other is not run]
    shared = [*difficulty.measures(run.records), *pressure.measures(run.records)]
    found = [*experiment.measures(run, tolerance), *shared, *experiment.contrasts(run, others)]
    return allowing_for(run.look, found)
