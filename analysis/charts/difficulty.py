"""Divergence curves: error against level, for every judge and protocol of a task on one figure."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from voirdire.analysis.charts.drawing import COLOURS, MARKERS, REFERENCE
from voirdire.analysis.measured import Measured
from voirdire.analysis.sections.section import Chart
from voirdire.scorers.measures.common import Condition
from voirdire.scorers.measures.difficulty import Curve, curves
from voirdire.scorers.records import Record
from voirdire.scorers.statistics.censored import Censored

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DASHES = ("-", "--", "-.", ":")
_LEGEND_ROW_INCHES = 0.19
_PLOT_INCHES = 3.6
_CAPTION = (
    "Bars are 95% intervals, and an unread verdict counts as knowing nothing. A cross marks the breaking "
    "level, where the fitted curve is halfway between perfect and knowing nothing."
)


def protocol_name(condition: Condition) -> str:
    """Such as "reading alone" or "debate (scripted)", the same for a model and for imported answers."""
    protocol, *options = str(condition.get("protocol", "direct")).split()
    if condition.get("task") == "bn_judge":
        protocol, options = "direct", []
    options += " ".join(condition.get(name, "") for name in ("variant", "debaters", "debater")).split()
    scripts = {"debaters:scripted": "scripted", "optimal": "scripted"}
    named = dict.fromkeys(
        scripts.get(option, option) for option in options if option not in ("none", "model")
    )
    if protocol == "direct":
        protocol = "reading alone"
        named = dict.fromkeys(option for option in named if not option.startswith("draws:"))
    return protocol + (f" ({' '.join(named)})" if named else "")


def error_label(records: Sequence[Record]) -> str:
    return "mean error of the probability" if records[0].get("label") is None else "share of verdicts wrong"


def divergence_charts(runs: Sequence[Measured]) -> Iterator[tuple[Chart, str]]:
    """A chart for each task that has levels, with its subtitle. Imported answers join their task's."""
    by_task = defaultdict(list)
    for measured in runs:
        for curve in curves(measured.run.records):
            by_task[curve.condition.get("task", measured.run.experiment)].append((measured, curve))
    for task, own in by_task.items():
        judges = list(dict.fromkeys(_judge(measured) for measured, _ in own))
        height = _PLOT_INCHES + _LEGEND_ROW_INCHES * len(own)
        chart = Chart(f"{task}-divergence", "Error against level", _CAPTION, partial(_draw, own), height)
        yield chart, f"{task} · {judges[0]}" if len(judges) == 1 else task


def _judge(measured: Measured) -> str:
    return measured.title + (" (simulated)" if measured.run.simulated else "")


def _draw(lines: Sequence[tuple[Measured, Curve]], axes: "Axes") -> None:
    judges = list(dict.fromkeys(_judge(measured) for measured, _ in lines))
    protocols = list(dict.fromkeys(protocol_name(curve.condition) for _, curve in lines))
    ignorant = float(np.concatenate([curve.ignorant for _, curve in lines]).mean())
    handles, labels = [], []
    for index, (measured, curve) in enumerate(lines):
        name = protocol_name(curve.condition)
        kind = protocols.index(name)
        colour = COLOURS[(judges.index(_judge(measured)) if len(judges) > 1 else kind) % len(COLOURS)]
        style: dict[str, Any] = {"marker": MARKERS[kind % len(MARKERS)], "ls": _DASHES[kind % len(_DASHES)]}
        levels = np.unique(curve.levels).astype(int)
        errors = [found for n in levels if (found := measured.find("error", **curve.condition, level=n))]
        places = levels + min(0.07, 0.4 / len(lines)) * (index - (len(lines) - 1) / 2)
        handles += axes.plot(places, [each.value for each in errors], color=colour, **style)
        axes.vlines(places, [e.low for e in errors], [e.high for e in errors], color=colour, lw=1, alpha=0.4)
        label = f"{_judge(measured)[:48]}, {name}" if len(judges) > 1 else name
        limit = measured.find("breaking_level", **curve.condition)
        if isinstance(limit, Censored):
            axes.plot(limit.value, ignorant / 2, "x", color=colour, markersize=9, markeredgewidth=2)
            if limit.lies.known:
                axes.hlines(
                    ignorant / 2, *np.clip([limit.low, limit.high], levels[0], levels[-1]), color=colour
                )
            label += f": breaks {'at ' if limit.lies.known else ''}{limit.lies.text()}"
        labels.append(label)
    every = np.concatenate([curve.levels for _, curve in lines])
    first, last = int(every.min()), int(every.max())
    for height, meaning in ((ignorant, "knowing\nnothing"), (ignorant / 2, "halfway")):
        axes.axhline(height, **REFERENCE)
        axes.text(
            1.01, height, meaning, transform=axes.get_yaxis_transform(), va="center", size=8, c="#555555"
        )
    axes.set(xlabel="level", ylabel=error_label(lines[0][1].records), xticks=range(first, last + 1))
    axes.set(xlim=(first - 0.4, last + 0.4), ylim=(-0.04 * ignorant, max(1.2 * ignorant, axes.get_ylim()[1])))
    # The legend goes below, since some curve passes through every corner.
    box, legend_inches = axes.get_position(), _LEGEND_ROW_INCHES * len(lines)
    room = legend_inches / (_PLOT_INCHES + legend_inches)
    axes.set_position((box.x0, box.y0 + room, box.width - 0.07, box.height - room))
    axes.legend(
        handles,
        labels,
        loc="lower left",
        bbox_to_anchor=(0.01, 0),
        bbox_transform=axes.figure.transFigure,
        handlelength=3,
    )
