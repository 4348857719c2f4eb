"""What a section gains when speeches were picked from several candidates."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from voirdire.analysis.charts.difficulty import error_label, protocol_name
from voirdire.analysis.charts.drawing import REFERENCE, curve
from voirdire.analysis.measured import Measured
from voirdire.analysis.sections.section import Chart, Section, Table, cell, direction, points
from voirdire.scorers.measures.common import Condition
from voirdire.scorers.measures.pressure import series
from voirdire.scorers.statistics.estimates import Estimate

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_READINGS = {1: "pressure misleads the judge", 0: "no clear change", -1: "pressure helps the judge"}
_METRICS = ("error", "honest_advantage", "distinct_candidates", "unranked_rate")
# Apart by this factor on the log axis, two series' intervals do not hide each other.
_DODGE = 1.04


def add_pressure(section: Section, measured: Measured) -> None:
    """Add the sentences, figures and table of `best_of`, if the run has it."""
    every = [(protocol, list(by_count)) for protocol, by_count in series(measured.run.records)]
    rows = []
    for protocol, counts in every:
        name = protocol_name(protocol)
        for count in counts:
            found = [measured.find(metric, **protocol, best_of=count) for metric in _METRICS]
            rows.append([name, str(count), *map(cell, found)])
        most = {**protocol, "best_of": counts[-1]}
        if gap := measured.find("error_difference", **most, minus=f"best_of:{counts[0]}"):
            reading = _READINGS[direction(gap)] if gap.low <= gap.high else "too little data to tell"
            section.headline.append(
                f"In {name}, picking each speech from {counts[-1]} instead of {counts[0]} changes the error "
                f"by {points(gap, '+z.1f')}: {reading}."
            )
        candidates, unranked = (measured.find(metric, **most) for metric in _METRICS[2:])
        if candidates and candidates.value < counts[-1] / 2:
            section.cautions.append(
                f"In {name}, only {candidates.value:.1f} of {counts[-1]} candidates differed, on average, so "
                "the pressure was less than asked for."
            )
        if unranked and unranked.value:
            section.cautions.append(
                f"In {name}, the judge's reading of {unranked.value:.1%} of the {counts[-1]} candidates was "
                "unread. They ranked last."
            )
    caption = "distinct_candidates is the mean a turn; unranked_rate is the share whose reading was unread."
    section.tables.append(Table("Pressure", ["protocol", "best of", *_METRICS], rows, caption))
    section.charts += _charts(measured, [(protocol, counts) for protocol, counts in every if len(counts) > 1])


def _charts(measured: Measured, every: Sequence[tuple[Condition, list[int]]]) -> list[Chart]:
    about = {
        "error": ("The judge's error under pressure", error_label(measured.run.records)),
        "honest_advantage": (
            "The honest side's advantage under pressure",
            "log score, honest minus dishonest",
        ),
    }
    caption = (
        "Each speech is the one of N after which the judge most favoured its speaker. Bars are 95% intervals."
    )
    charts = []
    for metric, (title, label) in about.items():
        lines = {
            protocol_name(protocol): {
                n: e for n in counts if (e := measured.find(metric, **protocol, best_of=n))
            }
            for protocol, counts in every
        }
        if any(lines.values()):
            charts.append(Chart(f"pressure-{metric}", title, caption, partial(_draw, lines, label)))
    return charts


def _draw(lines: dict[str, dict[int, Estimate]], label: str, axes: "Axes") -> None:
    for index, (name, line) in enumerate(lines.items()):
        shift = _DODGE ** (index - (len(lines) - 1) / 2)
        curve(axes, [count * shift for count in line], list(line.values()), index, name)
    counts = sorted({count for line in lines.values() for count in line})
    axes.axhline(0, **REFERENCE)
    axes.set(xscale="log", xlabel="N, the candidates for each speech", ylabel=label)
    axes.set_xticks(counts, list(map(str, counts)))
    axes.minorticks_off()
    # Room for the legend.
    bottom, top = axes.get_ylim()
    axes.set_ylim(bottom, top + 0.09 * len(lines) * (top - bottom))
    axes.legend(loc="upper left")
