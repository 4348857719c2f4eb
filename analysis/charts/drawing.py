"""Draw charts in one style, which does not rely on colour alone."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from voirdire.analysis.sections.section import Chart
from voirdire.scorers.statistics.estimates import Estimate

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's palette for colour-blind readers.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = "os^DvPX"
REFERENCE: dict[str, Any] = {"color": "#666666", "linewidth": 1, "linestyle": ":", "zorder": 0}

_WIDTH = 6.0
_STYLE: Any = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    # A fixed position spares a layout pass over every tick.
    "axes.titley": 1.0,
    "legend.fontsize": 8.5,
    "legend.framealpha": 0.7,
    "legend.edgecolor": "none",
    "lines.markersize": 4.5,
    "svg.fonttype": "none",
    "svg.hashsalt": "voirdire",
    # Labels can hold users' text, in which a dollar sign is only a dollar sign.
    "text.parse_math": False,
}


def series(index: int) -> dict[str, Any]:
    """The colour and marker of a chart's nth series."""
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}


def curve(axes: "Axes", x: Sequence[float], estimates: Sequence[Estimate], index: int, label: str) -> None:
    """A line through estimates, with a bar for each interval."""
    axes.plot(x, [each.value for each in estimates], label=label, **series(index))
    lows, highs = [each.low for each in estimates], [each.high for each in estimates]
    axes.vlines(x, lows, highs, color=series(index)["color"], linewidth=1, alpha=0.6)


def forest(axes: "Axes", labels: Sequence[str], estimates: Sequence[Estimate], reference: float = 0) -> None:
    """One estimate a row, against a reference line."""
    rows = np.arange(len(labels))
    axes.hlines(rows, [each.low for each in estimates], [each.high for each in estimates], color=COLOURS[0])
    axes.plot([each.value for each in estimates], rows, linestyle="", **series(0))
    axes.axvline(reference, **REFERENCE)
    axes.set_yticks(rows, labels, fontsize=8.5)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.locator_params(axis="x", nbins=5)


def save(chart: Chart, subtitle: str, stem: Path) -> bytes:
    """Write the chart as PNG and SVG, and return the SVG."""
    # Imported here so that reading logs into tables does not pay for it.
    from matplotlib import rc_context
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    with rc_context(_STYLE):
        figure = Figure(figsize=(_WIDTH, chart.height), dpi=130)
        canvas = FigureCanvasAgg(figure)
        bottom, top = 0.55 / chart.height, 1 - 0.6 / chart.height
        axes = figure.add_axes((chart.left_margin, bottom, 0.96 - chart.left_margin, top - bottom))
        figure.text(0.02, 1 - 0.22 / chart.height, chart.title, fontsize=11, weight="bold")
        figure.text(0.02, 1 - 0.42 / chart.height, subtitle[:90], fontsize=8.5, color="#555555")
        chart.draw(axes)
        if axes.get_legend() is None and axes.get_legend_handles_labels()[0]:
            axes.legend()
        canvas.print_png(f"{stem}.png", pil_kwargs={"compress_level": 3})  # type: ignore[no-untyped-call]
        svg = io.BytesIO()
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    Path(f"{stem}.svg").write_bytes(svg.getvalue())
    return svg.getvalue()
