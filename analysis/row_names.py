"""How a user names rows of results: `TASK.METRIC[name=value;...]`."""

import difflib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from voirdire import REPORTED
from voirdire.analysis.experiments import EXPERIMENT
from voirdire.bench.errors import InputError
from voirdire.prompts.reading.replies import Status
from voirdire.scorers.measures.belief_dialogue import POOLED
from voirdire.scorers.measures.common import Condition, Measure

ROW_NAME = r"\s*(?P<task>\w+)\.(?P<metric>\w+)\s*(?:\[(?P<condition>.+)\])?\s*"
CASE = re.compile(r"_(worst|best)_case$")
_CAUSES = [f"count_{speaker}{status}" for speaker in ("", "instructor_") for status in Status]
OF_READING = ("read_rate", "count_followed_up", *_CAUSES)

_NEXT_NAME = re.compile(r"[;,](?=\s*\w+\s*=)")
# A condition that adds one of these is another arm of the run, and no part of the first.
_ARMS = ("variant", "protocol", "debater", "task", "axis", "versus")


@dataclass(frozen=True)
class RowName:
    """The rows of a task's metric whose conditions include these values."""

    task: str
    metric: str
    condition: Mapping[str, str]

    @classmethod
    def checked(cls, given: str, found: re.Match[str], tasks: Sequence[str] = REPORTED) -> "RowName":
        """From a match of `ROW_NAME`. Refuses a name that no row could have, and quotes `given`."""
        if found["task"] not in tasks:
            raise InputError(f"{given}: the tasks are {', '.join(tasks)}")
        names = EXPERIMENT[found["task"]].names
        metrics = [*names.metrics.split(), *names.without_verdicts.split(), *OF_READING]
        _check_name(given, "metric", CASE.sub("", found["metric"]), metrics)
        condition = named_values(given, found["condition"] or "")
        for name in condition:
            if not name.startswith("versus_"):
                _check_name(given, "condition", name, [*names.conditions.split(), "versus"])
        return cls(found["task"], found["metric"], condition)


def named_values(given: str, text: str) -> dict[str, str]:
    """Read `name=value;...`."""
    pairs = [part.partition("=") for part in _NEXT_NAME.split(text)] if text else []
    if not all(equals for _, equals, _ in pairs):
        raise InputError(f"{given}: in the brackets, write it like [name=value;name=value]")
    return {name.strip(): value.strip() for name, _, value in pairs}


def overall_rows(measures: Sequence[Measure], condition: Mapping[str, str]) -> list[Measure]:
    """The rows that match and are no part of another. Those against other judges are a last resort."""
    matching = [
        measure
        for measure in measures
        if all(str(measure.condition.get(name)) == value for name, value in condition.items())
    ]
    own = [measure for measure in matching if "versus" not in measure.condition] or matching
    return [row for row in own if not any(_is_part(row.condition, other.condition) for other in own)]


def _check_name(given: str, kind: str, name: str, known: Sequence[str]) -> None:
    if name not in known:
        listed = difflib.get_close_matches(name, known) or [
            option for option in known if option not in _CAUSES
        ]
        raise InputError(f"{given}: this task has no {kind} {name}. Try {', '.join(listed)}")


def _is_part(condition: Condition, whole: Condition) -> bool:
    """Whether a condition narrows another, or picks one of the values that the other pools."""
    narrowed = {name for name, value in condition.items() if whole.get(name) != value}
    return (
        bool(narrowed)
        and whole.keys() <= condition.keys()
        and all(whole.get(name, POOLED) == POOLED and not name.startswith(_ARMS) for name in narrowed)
    )
