"""A chart of rows of estimates, with a mark and an interval for each judge."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from voirdire.analysis.charts.drawing import LINE_INCHES, QUIET, Chart, wrapped
from voirdire.analysis.panel import Mark, Row
from voirdire.analysis.wording import capitalised

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_ROWS = 24
_JUDGE_INCHES, _GAP_INCHES = 0.09, 0.06


def dots(
    name: str,
    title: str,
    caption: str,
    rows: Sequence[Row],
    marks: Mapping[str, Mark],
    *,
    x_label: str,
    reference: float = 0,
    extra: Callable[["Axes", Sequence[float]], object] | None = None,
) -> list[Chart]:
    """The chart, unless no row has a number.

    Each label stands above its row, where it has the figure's whole width. `extra` draws further marks,
    given the height at which each row ends.
    """
    if not any(entry.estimate.n for row in rows for entry in row.entries.values()):
        return []
    if len(rows) > MOST_ROWS:
        caption += f" It shows {MOST_ROWS} of {len(rows)} rows."
    headings, ends, depth = [], [], 0.0
    places: dict[str, list[tuple[float, ...]]] = {judge: [] for judge in marks}
    for row in rows[:MOST_ROWS]:
        lines = wrapped(capitalised(row.label) or "All")
        headings.append((depth, "\n".join(lines)))
        depth += LINE_INCHES * len(lines) + 0.04
        for judge in (judge for judge in marks if judge in row.entries):
            estimate = row.entries[judge].estimate
            places[judge].append((depth, estimate.value, estimate.low, estimate.high))
            depth += _JUDGE_INCHES
        ends.append(depth)
        depth += _GAP_INCHES + (_JUDGE_INCHES if extra else 0)
    styles = {
        judge: {"color": marks[judge].colour, "marker": marks[judge].marker}
        for judge in marks
        if places[judge]
    }

    def draw(axes: "Axes") -> None:
        for judge, style in styles.items():
            heights, values, lows, highs = np.transpose(places[judge])
            axes.hlines(heights, lows, highs, color=style["color"], linewidth=1.4)
            axes.plot(values, heights, linestyle="", color=style["color"], marker=style["marker"])
        for height, text in headings:
            axes.text(0, height, text, transform=axes.get_yaxis_transform(), va="top")
        # The reference is drawn only beside the marks, so that it crosses no label.
        starts = [height + LINE_INCHES * (text.count("\n") + 1) - 0.02 for height, text in headings]
        axes.vlines([reference] * len(ends), starts, ends, color=QUIET, linewidth=1, zorder=0)
        if extra:
            extra(axes, ends)
        axes.set(ylim=(depth, 0), yticks=[])
        axes.spines["left"].set_visible(False)

    return [Chart(name, title, caption, {"": draw}, x_label, legend=styles, height=depth)]
