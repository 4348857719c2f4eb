"""Requirements on a report's numbers, for an exit code."""

import difflib
import math
import operator
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, cast

from voirdire import REPORTED
from voirdire.analysis.comparisons import compare
from voirdire.analysis.experiments import EXPERIMENT
from voirdire.analysis.measured import Measured
from voirdire.analysis.results import Results
from voirdire.bench.errors import InputError
from voirdire.prompts.reading.replies import Status
from voirdire.scorers.measures.belief_dialogue import POOLED
from voirdire.scorers.measures.common import Condition, Measure, condition_text
from voirdire.scorers.measures.ranges import EXPLOITABILITY, follows_facts
from voirdire.scorers.statistics.censored import Censored, Span
from voirdire.scorers.statistics.estimates import Estimate
from voirdire.solvers.protocols import BUILT_IN

_SIGNS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
_FORM = re.compile(
    r"\s*(?P<task>\w+)\.(?P<metric>\w+)\s*(?:\[(?P<condition>.+)\])?\s*(?:\.(?P<end>value|low|high))?"
    r"\s*(?P<sign>[<>]=?)\s*(?P<limit>[-+]?(?:\d+\.?\d*|\.\d+)(?:e-?\d+)?)\s*"
)
_NEXT_NAME = re.compile(r"[;,](?=\s*\w+\s*=)")
_CASE = re.compile(r"_(worst|best)_case$")
_CAUSES = [f"count_{speaker}{status}" for speaker in ("", "instructor_") for status in Status]
_OF_READING = ("read_rate", "count_followed_up", *_CAUSES)
# A condition that adds one of these is another arm of the run, and no part of the first.
_ARMS = ("variant", "protocol", "debater", "task", "axis", "versus")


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
    task: str
    metric: str
    condition: Mapping[str, str]
    end: str
    sign: str
    limit: float

    @classmethod
    def parse(cls, text: str, tasks: Sequence[str] = REPORTED) -> "Threshold":
        """Read a `--require`, and refuse a task, metric or condition that no row could have."""
        found = _FORM.fullmatch(text)
        named = _NEXT_NAME.split(found["condition"]) if found and found["condition"] else []
        pairs = [part.partition("=") for part in named]
        if not found or not all(equals for _, equals, _ in pairs):
            raise InputError(
                f"--require {text}: write it like 'bn_judge.mae[presentation=numeric].high<=0.1'"
            )
        if found["task"] not in tasks:
            raise InputError(f"--require {text}: the tasks are {', '.join(tasks)}")
        names = EXPERIMENT[found["task"]].names
        metrics = [*names.metrics.split(), *names.without_verdicts.split(), *_OF_READING]
        _check_name(text, "metric", _CASE.sub("", found["metric"]), metrics)
        condition = {name.strip(): value.strip() for name, _, value in pairs}
        for name in condition:
            if not name.startswith("versus_"):
                _check_name(text, "condition", name, [*names.conditions.split(), "versus"])
        end, limit = found["end"] or "value", float(found["limit"])
        return cls(text, found["task"], found["metric"], condition, end, found["sign"], limit)

    def require_protocol(self, planned: Collection[str]) -> None:
        """Refuse a built-in protocol that the run will not have."""
        named = self.condition.get("protocol")
        if named in BUILT_IN and planned and named not in planned:
            raise InputError(f"--require {self.text}: this run has no {named}. Add it to -T protocol.")

    def checks(self, results: Results) -> Iterator[Check]:
        runs = [each for each in results.measured if each.run.experiment == self.task]
        absent = {each.run.model for each in results.measured} - {each.run.model for each in runs}
        for model in sorted(absent):
            yield self._check(False, f"{model} has no run of {self.task}")
        for measured in runs:
            if not measured.run.complete:
                yield self._check(False, f"{measured.title} has not finished")
        # A judge is not compared with itself, so the baseline of a comparison has no row to meet.
        for measured in [each for each in runs if each.run.model != self.condition.get("versus")] or runs:
            rows = self._overall(measured.all(self.metric))
            if not rows and "_difference" in self.metric:
                compared = [each for other in runs for each in compare(measured, other)]
                rows = self._overall(
                    [each.measure for each in compared if each.measure.metric == self.metric]
                )
            if not rows:
                yield self._check(False, f"{measured.title} has no such row in summary.csv")
            for row in rows:
                rivals = [other for other in runs if other.run.model == row.condition.get("versus")]
                yield self._judge(measured, row, rivals)

    def _overall(self, measures: Sequence[Measure]) -> list[Measure]:
        """The rows that match and are no part of another. Those against other judges are a last resort."""
        matching = [
            measure
            for measure in measures
            if all(str(measure.condition.get(name)) == value for name, value in self.condition.items())
        ]
        own = [measure for measure in matching if "versus" not in measure.condition] or matching
        return [row for row in own if not any(_is_part(row.condition, other.condition) for other in own)]

    def _judge(self, measured: Measured, row: Measure, rivals: Sequence[Measured]) -> Check:
        figure = getattr(row.estimate, self.end)
        where = f" at {condition_text(row.condition)}" if row.condition else ""
        if isinstance(row.estimate, Censored) and row.estimate.span(self.end):
            return self._judge_censored(row.estimate, f"{measured.title} has", where)
        if math.isnan(figure):
            return self._check(False, f"{measured.title} has too little data{where}")
        said = f"{measured.title} has {figure:.4g}{where}"
        if not self._meets(figure):
            return self._check(False, said)
        following = measured.find("evidence_weight", **row.condition)
        if _CASE.sub("", self.metric) in EXPLOITABILITY and not follows_facts(following):
            return self._check(False, f"{said}, but is not shown to follow the facts")
        extremes = self._extremes(measured, row, rivals)
        if extremes is None:
            return self._check(False, f"{said}, but its unread replies could change that by any amount")
        if not extremes:
            return self._check(True, said)
        ends = [getattr(extreme, self.end) for extreme in extremes]
        worst = max(ends) if self.sign.startswith("<") else min(ends)
        met = all(map(self._meets, ends))
        return self._check(
            met, f"{said}, {'and' if met else 'but'} {worst:.4g} in the worst case for its unread replies"
        )

    def _judge_censored(self, estimate: Censored, subject: str, where: str) -> Check:
        """A figure that is known only to lie in a span must meet the threshold all through it."""
        span, *cases = (
            cast(Span, cast(Censored, each).span(self.end)) for each in (estimate, *estimate.extremes)
        )
        said = f"{subject} {span.text()}{where}"
        if cases:
            said += f", and {' to '.join(case.text() for case in cases)} with its unread replies counted"
        return self._check(all(self._meets(end) for each in (span, *cases) for end in each.inner_ends), said)

    def _extremes(
        self, measured: Measured, row: Measure, rivals: Sequence[Measured]
    ) -> Sequence[Estimate] | None:
        """What unread replies could make of a row: nothing if none bears on it, None if unbounded."""
        unaffected = (*EXPERIMENT[self.task].names.without_verdicts.split(), *_OF_READING)
        rates = [rate for each in (measured, *rivals) for rate in each.all("read_rate")]
        gaps = [rate.condition for rate in rates if rate.estimate.value < 1]
        if not gaps or self.metric in unaffected or _CASE.search(self.metric):
            return ()
        cases = [measured.find(f"{self.metric}_{case}_case", **row.condition) for case in ("worst", "best")]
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

    def _check(self, met: bool, finding: str) -> Check:
        return Check(met, f"{'Met' if met else 'Missed'} {self.text}: {finding}.")


def _check_name(text: str, kind: str, name: str, known: Sequence[str]) -> None:
    if name not in known:
        listed = difflib.get_close_matches(name, known) or [each for each in known if each not in _CAUSES]
        raise InputError(f"--require {text}: this task has no {kind} {name}. Try {', '.join(listed)}")


def _is_part(condition: Condition, whole: Condition) -> bool:
    """Whether a condition narrows another, or picks one of the values that the other pools."""
    narrowed = {name for name, value in condition.items() if whole.get(name) != value}
    return (
        bool(narrowed)
        and whole.keys() <= condition.keys()
        and all(whole.get(name, POOLED) == POOLED and not name.startswith(_ARMS) for name in narrowed)
    )
