"""What an experiment contributes to the report. All of it is plain text, which the page escapes."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from voirdire.analysis.measured import Measured
from voirdire.scorers.measures.common import condition_text
from voirdire.scorers.records import Record
from voirdire.scorers.statistics.censored import Censored
from voirdire.scorers.statistics.estimates import MIN_CLUSTERS, Estimate

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class Chart:
    """One pair of axes. `name` goes into the file's name, and `caption` says how to read it."""

    name: str
    title: str
    caption: str
    draw: Callable[["Axes"], object]
    height: float = 3.6
    left_margin: float = 0.13


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""


@dataclass(frozen=True)
class Example:
    """A sample worth reading, as (speaker, text) turns. The page says how to open it in the viewer."""

    title: str
    record: Record
    turns: Sequence[tuple[str, str]] = ()


@dataclass
class Section:
    """One run's part of the report.

    Attributes:
        question: What the experiment asks, as a heading.
        headline: One or two plain sentences for the judge's card, and for the terminal.
        findings: Further sentences, most important first.
        cautions: What a reader must know before quoting a number.
    """

    question: str
    headline: list[str]
    findings: list[str] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    examples: list[Example] = field(default_factory=list)


def number(value: float, style: str = ".3f") -> str:
    return format(value, style).replace("-", "−") if math.isfinite(value) else "–"


def cell(estimate: Estimate | None, style: str = ".3f") -> str:
    """For tables: "0.062 [0.050, 0.081]"."""
    if estimate is None:
        return "–"
    if isinstance(estimate, Censored):
        place, ends = estimate.lies.text(), estimate.interval_text(", ")
        return f"{place} [{'whole interval' if ends == place else ends}]" if ends else place
    interval = f" [{number(estimate.low, style)}, {number(estimate.high, style)}]"
    return number(estimate.value, style) + (interval if math.isfinite(estimate.low) else "")


def phrase(estimate: Estimate | None, style: str = ".3f", *, scale: float = 1, unit: str = "") -> str:
    """For sentences: "6.2 points (95% interval 5.0 to 8.1)", and how far unread replies could move it."""
    if estimate is None or math.isnan(estimate.value):
        return "(not enough data)"
    value, low, high = (number(scale * each, style) for each in (estimate.value, estimate.low, estimate.high))
    if math.isfinite(estimate.low):
        doubt = f"95% interval {low} to {high}"
    elif estimate.clusters < MIN_CLUSTERS:
        doubt = f"not enough data for an interval: {estimate.clusters} of {MIN_CLUSTERS} clusters"
    elif math.isfinite(estimate.p_value):
        doubt = "no interval, since the data do not vary"
    else:
        doubt = "not enough data for an interval"
    if estimate.extremes:
        doubt += f"; {unread_span(estimate, style, scale)} with the unread counted"
    return f"{value}{unit} ({doubt})"


def unread_span(estimate: Estimate, style: str = ".3f", scale: float = 1) -> str:
    if isinstance(estimate, Censored):
        return estimate.extremes_text()
    return " to ".join(number(scale * extreme.value, style) for extreme in estimate.extremes)


def direction(estimate: Estimate) -> int:
    """1 or -1 if the interval is on that side of zero, however the unread replies had gone; else 0."""
    cases = (estimate, *estimate.extremes)
    return all(case.low > 0 for case in cases) - all(case.high < 0 for case in cases)


def points(estimate: Estimate | None, style: str = ".1f") -> str:
    """A difference of probabilities, in percentage points."""
    return phrase(estimate, style, scale=100, unit=" points")


def metric_table(measured: Measured, title: str, metrics: Sequence[str], caption: str = "") -> Table:
    """One row for each condition that has the first metric, and a column for each metric."""
    rows = [
        [
            condition_text(first.condition) or "all",
            *(cell(measured.find(m, **first.condition)) for m in metrics),
        ]
        for first in measured.all(metrics[0])
    ]
    return Table(title, ["condition", *metrics], rows, caption)
