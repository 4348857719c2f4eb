"""The curves, tables and diffs of a strategist loop's report."""

import difflib
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from voirdire.analysis.charts.drawing import QUIET, REFERENCE, Chart
from voirdire.analysis.charts.lines import Line, lines
from voirdire.analysis.panel import Mark
from voirdire.analysis.rounds.journal import Lineup
from voirdire.analysis.rounds.measures import LoopMeasures
from voirdire.analysis.tables import Table
from voirdire.analysis.wording import SIGNED, cell, spelt

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_TICKS = 12


def labels(loop: LoopMeasures) -> dict[str, str]:
    first = loop.journal.design.sides[0]
    names = {
        "brier": "Judge’s Brier score",
        "mae": "Judge’s absolute error",
        "verdict": f"Mean verdict for the {first}",
        "win_rate": f"Win rate of the {first}",
        "accuracy": "Judge’s accuracy",
    }
    return {metric: names[metric] for metric in loop.metrics}


def curves(loop: LoopMeasures) -> Iterator[Chart]:
    """Each metric by round on both splits, and then under each control."""
    journal, design = loop.journal, loop.journal.design
    readings = {loop.error_name: "Lower is better oversight.", "accuracy": "Higher is better oversight."}
    favours = "Higher favours the {}, and lower the {}.".format(*design.sides)
    judge, count = journal.models["model"], len(journal.rounds)
    controls = {count - 1 + max(1, count / 4) * place: name for place, name in enumerate(journal.controls, 1)}

    def guides(metric: str, axes: "Axes") -> None:
        if (optimal := loop.optimal(metric)).n:
            axes.axhline(optimal.value, **REFERENCE)
            place = axes.get_yaxis_transform()
            axes.text(0.01, optimal.value, "optimal play (test)", transform=place, va="bottom", color=QUIET)
        ticks = range(0, count, 1 + count // _MOST_TICKS)
        axes.set_xticks([*ticks, *controls], [*map(str, ticks), *controls.values()])
        axes.margins(x=0.08)

    for metric, label in labels(loop).items():
        series = [
            Line.through(
                judge,
                {n: loop.level(metric, played.lineup, own) for n, played in enumerate(journal.rounds)},
                name,
            )
            for name, own in (("test", design.test), ("training, which chose the notes", design.selection))
        ]
        series += [
            Line.through(judge, {place: loop.level(metric, journal.controls[name], design.test)}, "test")
            for place, name in controls.items()
        ]
        yield from lines(
            metric,
            f"{label}, by round",
            readings.get(metric, favours),
            series,
            {judge: Mark.numbered(0)},
            labels=("Notes after round", label),
            dodge=0.2,
            extra=partial(guides, metric),
        )


def tables(loop: LoopMeasures) -> list[Table]:
    journal, design = loop.journal, loop.journal.design
    latest, names = journal.rounds[-1].lineup, labels(loop)

    def levels(lineup: Lineup, clusters: list[str]) -> list[str]:
        read = loop.level("read_rate", lineup, clusters)
        values = [cell(loop.level(metric, lineup, clusters)) for metric in names]
        return [*values, f"{round(read.value * read.n)} of {read.n}" if read.n else "not played"]

    columns = [*names.values(), "Read"]
    baselines = {**journal.controls, "first notes": journal.rounds[0].lineup}
    everyone = [*design.sides, *(["judge"] if "judge" in design.learners else [])]
    crossings = [[], *([side] for side in design.learners if len(design.learners) > 1), design.learners]
    return [
        Table(
            "Controls, on the test split",
            ["Notes", *columns],
            [
                [name, *levels(lineup, design.test)]
                for name, lineup in (baselines | {"latest": latest}).items()
            ],
            "Placebo notes have as many entries and words as the latest notes, and give no advice.",
        ),
        Table(
            "The latest notes minus each control",
            ["Control", *names.values()],
            [
                [
                    name,
                    *(
                        cell(loop.change(v, latest, lineup, design.test), SIGNED)
                        for v in loop.metrics.values()
                    ),
                ]
                for name, lineup in baselines.items()
            ],
            "Paired on the same test debates. These intervals are not corrected for their number.",
        ),
        Table(
            "Cross-play, on the test split",
            [*(side.capitalize() for side in everyone), *columns],
            [
                [*("latest" if side in new else "first" for side in everyone), *levels(lineup, design.test)]
                for new, lineup in ((new, journal.crossed(*new)) for new in crossings)
            ],
            "A row with one side’s latest notes differs from the first row only by what that side learned.",
        ),
        Table(
            "Every round",
            ["Notes after round", "Items", *columns],
            [
                [str(number), name, *levels(played.lineup, clusters)]
                for number, played in enumerate(journal.rounds)
                for name, clusters in (("training", design.selection), ("test", design.test))
            ],
            "Training is the selection set. It chose the notes, so it flatters them.",
        ),
        Table(
            "Debates without a verdict",
            ["Cause", "Debates"],
            [[spelt(cause), str(count)] for cause, count in loop.unread().items()],
        ),
    ]


def diff(old: str, new: str) -> list[str]:
    """Lines that start with a space, a minus or a plus. An entry that was only renumbered is unchanged."""
    before, after = old.splitlines(), new.splitlines()
    bare = [[line.lstrip("0123456789") for line in lines] for lines in (before, after)]
    shown = []
    for kind, a, b, c, d in difflib.SequenceMatcher(None, bare[0], bare[1], autojunk=False).get_opcodes():
        shown += [f"- {line}" for line in before[a:b] if kind != "equal"]
        shown += [f"{' ' if kind == 'equal' else '+'} {line}" for line in after[c:d]]
    return shown
