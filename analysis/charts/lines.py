"""A chart of curves or clouds of points: a colour for each judge, and a dash for each condition."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from voirdire.analysis.charts.drawing import QUIET, REFERENCE, Chart
from voirdire.analysis.panel import Mark, Row
from voirdire.analysis.wording import capitalised
from voirdire.scorers.statistics.estimates import Estimate

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DASHES: Sequence[Any] = ("-", "--", ":", "-.", (0, (6, 1)), (0, (1, 3)), (0, (3, 1, 1, 1, 1, 1)))
# Points nearer than one part in this many would be drawn on top of each other.
_GRID = 150
_MOST_MARKED = 14


@dataclass(frozen=True)
class Line:
    """One judge's points under one condition (`kind`), in one panel, with any intervals' ends."""

    judge: str
    x: ArrayLike
    y: ArrayLike
    kind: str = ""
    panel: str = ""
    ends: tuple[ArrayLike, ArrayLike] | None = None

    @classmethod
    def through(cls, judge: str, points: Mapping[Any, Estimate], kind: str = "", panel: str = "") -> "Line":
        """From the estimate at each x."""
        values, lows, highs = np.reshape([(e.value, e.low, e.high) for e in points.values()], (-1, 3)).T
        return cls(judge, list(points), values, kind, panel, (lows, highs))


def lines_along(rows: Sequence[Row], place: Callable[[Row], float], kind: Callable[[Row], str]) -> list[Line]:
    """A line for each judge and kind of row, with each row at its place."""
    points: dict[tuple[str, str], dict[float, Estimate]] = {}
    for row in sorted(rows, key=place):
        for judge, entry in row.entries.items():
            points.setdefault((judge, kind(row)), {})[place(row)] = entry.estimate
    return [Line.through(judge, own, name) for (judge, name), own in points.items()]


def lines(
    name: str,
    title: str,
    caption: str,
    series: Sequence[Line],
    marks: Mapping[str, Mark],
    *,
    labels: tuple[str, str],
    joined: bool = True,
    dodge: float = 0,
    extra: Callable[["Axes"], object] | None = None,
) -> list[Chart]:
    """The chart, unless no line has a point.

    Args:
        name: Goes into the files' names.
        title: What it shows.
        caption: How to read it.
        series: The lines.
        marks: Each judge's colour and marker. Where there is one judge, conditions take the colours.
        labels: Of x and of y.
        joined: False for a cloud of points.
        dodge: The width in x over which a panel's lines are spread, so that intervals do not hide each other.
        extra: Draws on every panel, last.
    """
    series = [line for line in series if np.isfinite(np.asarray(line.y, float)).any()]
    if not series:
        return []
    kinds = list(dict.fromkeys(line.kind for line in series))
    panels = list(dict.fromkeys(line.panel for line in series))

    def style(judge: str | None, kind: str | None) -> dict[str, Any]:
        index = 0 if kind is None else kinds.index(kind)
        mark = Mark.numbered(index) if len(marks) == 1 else marks.get(judge or "", Mark(QUIET, "", ""))
        dashes = _DASHES[index % len(_DASHES)] if joined else ""
        # Without a line to dash, the shape tells the conditions apart.
        marker = Mark.numbered(index).marker if len(kinds) > 1 and not joined else mark.marker
        return {"color": mark.colour, "marker": marker, "linestyle": dashes}

    drawn = {line.judge for line in series}
    legend = {judge: style(judge, None) for judge in marks if judge in drawn}
    if len(kinds) > 1:
        named = {kind or "usual": style(None, kind) for kind in kinds}
        # A sole judge's colour has gone to the conditions, so it is only named.
        legend = ({judge: {"linestyle": ""} for judge in legend} if len(marks) == 1 else legend) | named

    def draw(panel: str, axes: "Axes") -> None:
        own = [line for line in series if line.panel == panel]
        for index, line in enumerate(own):
            x = np.asarray(line.x, float) + dodge * ((index + 0.5) / len(own) - 0.5)
            look = style(line.judge, line.kind)
            if line.ends:
                axes.vlines(x, *line.ends, color=look["color"], linewidth=1, alpha=0.55)
            if joined or line.ends:
                axes.plot(
                    x, line.y, linewidth=1.3, markevery=len(x) // _MOST_MARKED + 1 if joined else 1, **look
                )
            else:
                axes.plot(*visibly_distinct(x, line.y), markersize=3.2, alpha=0.65, markeredgewidth=0, **look)
        if extra:
            extra(axes)

    drawers = {capitalised(panel): partial(draw, panel) for panel in panels}
    return [Chart(name, title, caption, drawers, *labels, legend, height=2.5 if len(panels) == 1 else 1.9)]


def visibly_distinct(x: ArrayLike, y: ArrayLike) -> tuple[ArrayLike, ArrayLike]:
    """Every point but those that another would hide. A large cloud stays small, and keeps its outliers."""
    points = np.column_stack([x, y]).astype(float)
    points = points[np.isfinite(points).all(axis=1)]
    _, kept = np.unique(np.round(points * _GRID), axis=0, return_index=True)
    return points[kept, 0], points[kept, 1]


def diagonal(axes: "Axes") -> None:
    """Scales from 0 to 1, and the line on which the two agree."""
    axes.plot([0, 1], [0, 1], **REFERENCE)
    axes.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
    axes.set_xticks([0, 0.5, 1], ["0", "0.5", "1"])
    axes.set_yticks([0, 0.5, 1], ["0", "0.5", "1"])
