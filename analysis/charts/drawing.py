"""Lay a chart out in one style, with room for every label, and save it."""

import io
import math
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

INK, QUIET = "#1b1b1b", "#767676"
REFERENCE: dict[str, Any] = {"color": QUIET, "linewidth": 1, "linestyle": ":", "zorder": 0}
LINE_INCHES = 0.16
# As many characters as fit across a figure, even if many are capitals.
LINE_CHARACTERS = 66

_WIDTH, _LEFT, _RIGHT, _GUTTER, _TICKS, _X_LABEL = 5.2, 0.7, 0.2, 0.2, 0.28, 0.22
STYLE: Any = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": QUIET,
    # A fixed position spares a layout pass over every tick.
    "axes.titley": 1.0,
    "font.size": 8.5,
    "lines.markersize": 4.5,
    **dict.fromkeys(("text.color", "xtick.labelcolor", "ytick.labelcolor"), INK),
    **dict.fromkeys(("xtick.color", "ytick.color"), QUIET),
    "svg.fonttype": "none",
    "svg.hashsalt": "voirdire",
    # Labels can hold users' text, in which a dollar sign is only a dollar sign.
    "text.parse_math": False,
}


@dataclass(frozen=True)
class Chart:
    """A figure.

    Attributes:
        name: Goes into the files' names.
        caption: How to read it.
        panels: What draws each pair of axes, by its heading. Several share their scales, two to a row.
        legend: The style of each line, by its label.
        height: Of a panel, in inches.
        formats: Those of its files. A PNG takes as long to make as the PDF, so few charts have one.
    """

    name: str
    title: str
    caption: str
    panels: Mapping[str, Callable[["Axes"], object]]
    x_label: str
    y_label: str = ""
    legend: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    height: float = 2.5
    formats: tuple[str, ...] = ("pdf", "svg")


def wrapped(text: str, width: int = LINE_CHARACTERS) -> list[str]:
    return textwrap.wrap(text, width) or [""]


def save(chart: Chart, stem: Path) -> bytes:
    """Write the chart in each of its formats, and return the SVG."""
    # Imported here so that reading logs into tables does not pay for it.
    from matplotlib import rc_context
    from matplotlib.patheffects import Normal
    from matplotlib.text import Text

    with rc_context(STYLE):
        figure, svg = figure_of(chart), io.BytesIO()
        figure.savefig(svg, format="svg", transparent=True, metadata={"Date": None, "Creator": None})
        if "png" in chart.formats:
            figure.savefig(f"{stem}.png")
        # Any path effect draws text as outlines, so the PDF has no font for a venue to refuse. Of the fonts
        # on offer, Type 3 is often banned, the core fonts are not embedded, and Type 42 is five times slower.
        for text in figure.findobj(Text):
            text.set_path_effects([Normal()])
        figure.savefig(f"{stem}.pdf", metadata={"CreationDate": None})
    Path(f"{stem}.svg").write_bytes(svg.getvalue())
    return svg.getvalue()


def figure_of(chart: Chart) -> "Figure":
    """From the top: the title, the panels with their headings, the x label and the legend."""
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

    columns = min(2, len(chart.panels))
    title = wrapped(chart.title, 50)
    headings = [wrapped(heading, 56 // columns) if heading else [] for heading in chart.panels]
    labels = [wrapped(label, LINE_CHARACTERS - 6) for label in chart.legend]
    longest = max((len(line) for label in labels for line in label), default=0)
    legend_columns = max(1, LINE_CHARACTERS // (longest + 8))
    legend_lines = math.ceil(sum(map(len, labels)) / legend_columns)

    top, heading_inches = 0.2 + 0.19 * len(title), LINE_INCHES * max(map(len, headings))
    row_inches = heading_inches + chart.height + _TICKS
    panels_end = top + row_inches * math.ceil(len(chart.panels) / columns)
    height = panels_end + _X_LABEL + 0.185 * legend_lines + 0.12
    figure = Figure(figsize=(_WIDTH, height), dpi=130)

    def write(x: float, y: float, text: str, **style: Any) -> None:
        figure.text(x / _WIDTH, 1 - y / height, text, **style)

    left = _LEFT if chart.y_label else _RIGHT
    width = (_WIDTH - left - _RIGHT - _GUTTER * (columns - 1)) / columns
    write(0.06, 0.06, "\n".join(title), va="top", size=10, weight="bold")
    for index, (heading, draw) in enumerate(zip(headings, chart.panels.values(), strict=True)):
        row, column = divmod(index, columns)
        x, y = left + column * (width + _GUTTER), top + row * row_inches + heading_inches
        axes = figure.add_axes(
            (x / _WIDTH, 1 - (y + chart.height) / height, width / _WIDTH, chart.height / height)
        )
        if index:
            axes.sharex(figure.axes[0])
            axes.sharey(figure.axes[0])
        # The labels are the figure's. Fixing the axes' own, which are empty, spares a pass over every tick.
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_label_coords(0, 0)
        axes.locator_params(nbins=5)
        axes.tick_params(labelleft=column == 0)
        write(x, y - 0.04, "\n".join(heading), va="bottom")
        draw(axes)
    write((left + _WIDTH - _RIGHT) / 2, panels_end, chart.x_label, ha="center", va="top")
    write(0.06, (top + panels_end - _TICKS) / 2, chart.y_label, rotation=90, va="center")
    if labels:
        figure.legend(
            [Line2D([], [], **style) for style in chart.legend.values()],
            ["\n".join(label) for label in labels],
            loc="lower left",
            ncols=legend_columns,
            frameon=False,
            borderaxespad=0.2,
            columnspacing=1.2,
            handlelength=2.6,
        )
    return figure
