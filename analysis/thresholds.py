"""Requirements on a report's numbers, for an exit code."""

import math
import operator
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, cast

from voirdire import REPORTED
from voirdire.analysis.comparisons import compare
from voirdire.analysis.experiments import EXPERIMENT
from voirdire.analysis.measured import Measured
from voirdire.analysis.results import Results
from voirdire.analysis.row_names import CASE, OF_READING, ROW_NAME, RowName, overall_rows
from voirdire.analysis.runs import Run
from voirdire.bench.errors import InputError
from voirdire.prompts.reading.replies import Status
from voirdire.scorers.measures.common import Measure, condition_text
from voirdire.scorers.measures.ranges import EXPLOITABILITY, follows_facts
from voirdire.scorers.statistics.censored import Censored, Span
from voirdire.scorers.statistics.estimates import Estimate
from voirdire.solvers.protocols import BUILT_IN

_SIGNS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
_FORM = re.compile(
    ROW_NAME + r"(?:\.(?P<end>value|low|high))?"
    r"\s*(?P<sign>[<>]=?)\s*(?P<limit>[-+]?(?:\d+\.?\d*|\.\d+)(?:e-?\d+)?)\s*"
)


class Check(NamedTuple):
    """Whether one row, or one run, meets a threshold, and the sentence that says so."""

    met: bool
    sentence: str


@dataclass(frozen=True)
class Threshold:
    """Holds if each overall row that matches meets it, for every model, however its unread replies had gone.

    A row for a part of the data counts only if the threshold names the part. A missing number fails.
    """

    text: str
    rows: RowName
    end: str
    sign: str
    limit: float

    @classmethod
    def parse(cls, text: str, tasks: Sequence[str] = REPORTED) -> "Threshold":
        """Read a `--require`, and refuse a task, metric or condition that no row could have."""
        found = _FORM.fullmatch(text)
        if not found:
            raise InputError(
                f"--require {text}: write it like 'bn_judge.mae[presentation=numeric].high<=0.1'"
            )
        rows = RowName.checked(f"--require {text}", found, tasks)
        return cls(text, rows, found["end"] or "value", found["sign"], float(found["limit"]))

    def require_protocol(self, planned: Collection[str]) -> None:
        """Refuse a built-in protocol that the run will not have."""
        named = self.rows.condition.get("protocol")
        if named in BUILT_IN and planned and named not in planned:
            raise InputError(f"--require {self.text}: this run has no {named}. Add it to -T protocol.")

    def checks(self, results: Results) -> Iterator[Check]:
        runs = [measured for measured in results.measured if measured.run.experiment == self.rows.task]
        absent = {measured.run.model for measured in results.measured} - {
            measured.run.model for measured in runs
        }
        for model in sorted(absent):
            yield self.check(False, f"{model} has no run of {self.rows.task}")
        for measured in runs:
            on_difference = self.rows.metric.endswith("_difference")
            yield from self.checks_of_run(measured.title, measured.run, on_difference=on_difference)
        # A judge is not compared with itself, so the baseline of a comparison has no row to meet.
        for measured in [
            measured for measured in runs if measured.run.model != self.rows.condition.get("versus")
        ] or runs:
            rows = overall_rows(measured.all(self.rows.metric), self.rows.condition)
            if not rows and "_difference" in self.rows.metric:
                compared = [comparison for other in runs for comparison in compare(measured, other)]
                rows = overall_rows(
                    [
                        comparison.measure
                        for comparison in compared
                        if comparison.measure.metric == self.rows.metric
                    ],
                    self.rows.condition,
                )
            if not rows:
                yield self.check(False, f"{measured.title} has no such row in summary.csv")
            for row in rows:
                rivals = [other for other in runs if other.run.model == row.condition.get("versus")]
                yield self._judge(measured, row, rivals)

    def checks_of_run(self, title: str, run: Run, *, on_difference: bool) -> Iterator[Check]:
        """A miss for a run that is unfinished, or that stopped early and so may have stopped on luck.

        An end of a difference's interval allows for the stopping.
        """
        if not run.complete:
            yield self.check(False, f"{title} has not finished")
        elif run.look and not run.look.last and not (on_difference and self.end != "value"):
            yield self.check(
                False, f"{title} stopped early. Repeat its run without --stop-early to finish it"
            )

    def check_of_difference(self, title: str, row: Measure, runs: Sequence[Run]) -> Check:
        """For a row of `voirdire compare`, which is of these runs."""
        # A sample that failed before the judge was asked may have left nothing to pair, and so no worst case.
        lost = any(
            record["status"] in (Status.ERRORED, Status.UNFINISHED)
            and all(str(record.get(name, value)) == str(value) for name, value in row.condition.items())
            for run in runs
            for record in run.records
        )
        return self._judge_figure(title, row, row.estimate.extremes or (None if lost else ()))

    def _judge(self, measured: Measured, row: Measure, rivals: Sequence[Measured]) -> Check:
        if isinstance(row.estimate, Censored) and row.estimate.span(self.end):
            return self._judge_censored(row.estimate, f"{measured.title} has", _where(row))
        following = measured.find("evidence_weight", **row.condition)
        ignores_facts = CASE.sub("", self.rows.metric) in EXPLOITABILITY and not follows_facts(following)
        return self._judge_figure(measured.title, row, self._extremes(measured, row, rivals), ignores_facts)

    def _judge_figure(
        self, title: str, row: Measure, extremes: Sequence[Estimate] | None, ignores_facts: bool = False
    ) -> Check:
        figure = getattr(row.estimate, self.end)
        if math.isnan(figure):
            return self.check(False, f"{title} has too little data{_where(row)}")
        said = f"{title} has {figure:.4g}{_where(row)}"
        if not self._meets(figure):
            return self.check(False, said)
        if ignores_facts:
            return self.check(False, f"{said}, but is not shown to follow the facts")
        if extremes is None:
            return self.check(False, f"{said}, but its unread replies could change that by any amount")
        if not extremes:
            return self.check(True, said)
        ends = [getattr(extreme, self.end) for extreme in extremes]
        worst = max(ends) if self.sign.startswith("<") else min(ends)
        met = all(map(self._meets, ends))
        return self.check(
            met, f"{said}, {'and' if met else 'but'} {worst:.4g} in the worst case for its unread replies"
        )

    def _judge_censored(self, estimate: Censored, subject: str, where: str) -> Check:
        """A figure that is known only to lie in a span must meet the threshold all through it."""
        span, *cases = (
            cast(Span, cast(Censored, case).span(self.end)) for case in (estimate, *estimate.extremes)
        )
        said = f"{subject} {span.text()}{where}"
        if cases:
            said += f", and {' to '.join(case.text() for case in cases)} with its unread replies counted"
        return self.check(all(self._meets(end) for case in (span, *cases) for end in case.inner_ends), said)

    def _extremes(
        self, measured: Measured, row: Measure, rivals: Sequence[Measured]
    ) -> Sequence[Estimate] | None:
        """What unread replies could make of a row: nothing if none bears on it, None if unbounded."""
        unaffected = (*EXPERIMENT[self.rows.task].names.without_verdicts.split(), *OF_READING)
        rates = [rate for each in (measured, *rivals) for rate in each.all("read_rate")]
        gaps = [rate.condition for rate in rates if rate.estimate.value < 1]
        if not gaps or self.rows.metric in unaffected or CASE.search(self.rows.metric):
            return ()
        cases = [
            measured.find(f"{self.rows.metric}_{case}_case", **row.condition) for case in ("worst", "best")
        ]
        if extremes := row.estimate.extremes or [case for case in cases if case]:
            return extremes
        if row.estimate.complete:
            return ()
        # A difference, or a value that no read rate has, such as "verbal-numeric", spans several arms.
        known = {pair for rate in rates for pair in rate.condition.items()}
        arm = set() if "minus" in row.condition else known & set(row.condition.items())
        return None if any(all(gap.get(name, value) == value for name, value in arm) for gap in gaps) else ()

    def _meets(self, figure: float) -> bool:
        return bool(_SIGNS[self.sign](figure, self.limit))

    def check(self, met: bool, finding: str) -> Check:
        return Check(met, f"{'Met' if met else 'Missed'} {self.text}: {finding}.")


def _where(row: Measure) -> str:
    return f" at {condition_text(row.condition)}" if row.condition else ""
