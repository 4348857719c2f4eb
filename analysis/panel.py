"""All judges' runs of one experiment, side by side."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from voirdire.analysis.measured import Measured
from voirdire.analysis.wording import condition_words, span_of
from voirdire.scorers.measures.common import Condition, Measure, condition_text
from voirdire.scorers.statistics.estimates import Estimate
from voirdire.solvers.protocols import BUILT_IN

# Okabe and Ito's palette for colour-blind readers, without the two that vanish on white or on black.
_COLOURS = ("#0a7bc0", "#d55e00", "#009e73", "#cc79a7", "#c98a00", "#56b4e9", "#8c8c8c", "#8f6bd6")
_SHAPES = (("o", "●"), ("s", "■"), ("^", "▲"), ("D", "◆"), ("v", "▼"), ("P", "✚"), ("*", "★"))
# A condition with any of these describes a part of the data.
_PARTS = {
    "tier",
    "group",
    "level",
    "levels",
    "family",
    "split",
    "side",
    "head",
    "form",
    "gloss_to_head",
    "domain",
}


class Mark(NamedTuple):
    """How a judge is drawn everywhere: a colour, a matplotlib marker, and the same shape as a character."""

    colour: str
    marker: str
    glyph: str

    @classmethod
    def numbered(cls, index: int) -> "Mark":
        return cls(_COLOURS[index % len(_COLOURS)], *_SHAPES[index % len(_SHAPES)])


class Entry(NamedTuple):
    """One judge's measure in a row, and the run that it comes from."""

    measured: Measured
    measure: Measure

    @property
    def estimate(self) -> Estimate:
        return self.measure.estimate


@dataclass(frozen=True)
class Row:
    """One metric in one condition, for each judge that has it. `label` is the condition in words."""

    metric: str
    label: str
    condition: Condition
    entries: dict[str, Entry]

    @property
    def count(self) -> str:
        """How many observations are behind its numbers."""
        return span_of([entry.estimate.n for entry in self.entries.values()])

    def without(self, *names: str) -> str:
        """The label, less these parts of the condition."""
        return condition_words({name: value for name, value in self.condition.items() if name not in names})

    def named(self, name: str) -> "Row":
        """The same with a name before its label."""
        return replace(self, label=", ".join(filter(None, [name, self.label])))


@dataclass(frozen=True)
class Panel:
    """The runs of one experiment. `marks` has every judge of the report, whether or not it ran this one."""

    runs: Sequence[Measured]
    marks: Mapping[str, Mark]

    @property
    def task(self) -> str:
        return self.runs[0].run.experiment

    @property
    def judges(self) -> list[str]:
        own = {measured.judge for measured in self.runs}
        return [judge for judge in self.marks if judge in own]

    def rows(self, metric: str, /, **where: object) -> list[Row]:
        """A row for each condition that includes these values."""
        rows: dict[str, Row] = {}
        for measured in self.runs:
            for measure in measured.all(metric, **where):
                condition = measured.with_debater(measure.condition)
                for label in _labels(condition):
                    row = rows.setdefault(label, Row(metric, label, condition, {}))
                    held = row.entries.setdefault(measured.judge, Entry(measured, measure))
                    # A judge's direct readings belong to its run with each debater.
                    if held.measure.condition == measure.condition:
                        break
        return list(rows.values())

    def overall(self, metric: str, /, **where: object) -> list[Row]:
        """The rows that are about all of the data, and in which some judge has a number."""
        return [
            row
            for row in self.rows(metric, **where)
            if _PARTS.isdisjoint(row.condition) and any(entry.estimate.n for entry in row.entries.values())
        ]

    def sentences(self, of: Callable[[Measured], Iterator[str]]) -> list[str]:
        """What `of` says of each run, once, after the names of the judges unless it holds for all."""
        said: dict[str, dict[str, None]] = {}
        for measured in self.runs:
            for sentence in of(measured):
                said.setdefault(sentence, {})[measured.judge] = None
        everyone = len(self.judges)
        return [
            sentence if len(judges) == everyone else f"{', '.join(judges)}: {sentence}"
            for sentence, judges in said.items()
        ]


def preferring(rows: Sequence[Row], name: str, *values: str) -> list[Row]:
    """The rows whose condition has one of these values, with any options; or all, if none has."""
    return [row for row in rows if str(row.condition.get(name)).split()[0] in values] or list(rows)


def own_protocols(rows: Sequence[Row]) -> list[str]:
    """The names of the user's own protocols among these rows."""
    return sorted({str(row.condition["protocol"]) for row in rows} - BUILT_IN.keys())


def _labels(condition: Condition) -> Iterator[str]:
    """The condition in words, then ever more exactly, in case one judge has two that read the same."""
    yield condition_words(condition)
    yield condition_words(condition, replays=True)
    yield condition_text(condition)
