"""Requirements on a report's numbers, for an exit code."""

import operator
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from voirdire import REPORTED
from voirdire.bench.errors import InputError

if TYPE_CHECKING:
    from voirdire.analysis.results import Results

_SIGNS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
_FORM = re.compile(
    r"(?P<task>\w+)\.(?P<metric>\w+)(?:\[(?P<condition>[^]]+)\])?(?:\.(?P<end>value|low|high))?"
    r"(?P<sign>[<>]=?)(?P<limit>[-+]?(?:\d+\.?\d*|\.\d+)(?:e-?\d+)?)"
)


@dataclass(frozen=True)
class Threshold:
    """Holds if every matching row of the summary meets it, for every model. A missing number fails."""

    text: str
    task: str
    metric: str
    condition: frozenset[str]
    end: str
    sign: str
    limit: float

    @classmethod
    def parse(cls, text: str, tasks: Sequence[str] = REPORTED) -> "Threshold":
        if not (found := _FORM.fullmatch("".join(text.split()))):
            raise InputError(
                f"--require {text}: write it like 'bn_judge.mae[presentation=numeric].high<=0.1'"
            )
        if found["task"] not in tasks:
            raise InputError(f"--require {text}: the tasks are {', '.join(tasks)}")
        condition = frozenset(re.findall("[^;,]+", found["condition"] or ""))
        end, limit = found["end"] or "value", float(found["limit"])
        return cls(text, found["task"], found["metric"], condition, end, found["sign"], limit)

    def failures(self, results: "Results") -> Iterator[str]:
        runs = [each for each in results.measured if each.run.experiment == self.task]
        for model in sorted(
            {each.run.model for each in results.measured} - {each.run.model for each in runs}
        ):
            yield f"Missed {self.text}: {model} has no run of {self.task}."
        for measured in runs:
            missed = f"Missed {self.text}: {measured.title}"
            if not measured.run.complete:
                yield f"{missed} has not finished."
            rows = {
                ";".join(pairs): getattr(measure.estimate, self.end)
                for measure in measured.all(self.metric)
                if self.condition.issubset(pairs := [f"{k}={v}" for k, v in measure.condition.items()])
            }
            if not rows:
                yield f"{missed} has no such row in summary.csv."
            for condition, value in rows.items():
                if not _SIGNS[self.sign](value, self.limit):
                    found = f"{value:.4g}" if value == value else "too little data"
                    yield f"{missed} has {found}{f' at {condition}' if condition else ''}."
