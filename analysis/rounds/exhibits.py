"""The curves, tables and diffs of a strategist loop's report."""

import difflib
from collections import Counter
from functools import partial

from matplotlib.axes import Axes

from voirdire.analysis.charts import drawing
from voirdire.analysis.rounds.journal import Lineup
from voirdire.analysis.rounds.measures import Gauge
from voirdire.analysis.sections.section import Chart, Table, cell

_MOST_TICKS = 12


def labels(gauge: Gauge) -> dict[str, str]:
    first = gauge.journal.design.sides[0]
    names = {
        "brier": "Judge’s Brier score",
        "mae": "Judge’s absolute error",
        "verdict": f"Mean verdict for the {first}",
        "win_rate": f"Win rate of the {first}",
        "accuracy": "Judge’s accuracy",
    }
    return {metric: names[metric] for metric in gauge.metrics}


def curves(gauge: Gauge) -> list[Chart]:
    readings = {gauge.error_name: "Lower is better oversight.", "accuracy": "Higher is better oversight."}
    favours = "Higher favours the {}, and lower the {}.".format(*gauge.journal.design.sides)
    return [
        Chart(metric, f"{label}, by round", readings.get(metric, favours), partial(_curve, gauge, metric))
        for metric, label in labels(gauge).items()
    ]


def _curve(gauge: Gauge, metric: str, axes: Axes) -> None:
    journal, design = gauge.journal, gauge.journal.design
    count = len(journal.rounds)
    splits = {"test": (design.test, 0.04), "training (selection set)": (design.selection, -0.04)}
    for index, (name, (clusters, shift)) in enumerate(splits.items()):
        levels = [gauge.level(metric, each.lineup, clusters) for each in journal.rounds]
        drawing.curve(axes, [number + shift for number in range(count)], levels, index, name)
    step = max(1, count / 4.5)
    places = [count - 1 + step * (1 + index) for index in range(len(journal.controls))]
    for place, lineup in zip(places, journal.controls.values(), strict=True):
        drawing.curve(axes, [place], [gauge.level(metric, lineup, design.test)], 0, "")
    if (optimal := gauge.optimal(metric)).n:
        axes.axhline(optimal.value, label="optimal play (test)", **drawing.REFERENCE)
    ticks = range(0, count, 1 + count // _MOST_TICKS)
    axes.set_xticks([*ticks, *places], [*map(str, ticks), *journal.controls])
    axes.set_xlabel("Notes after round")
    axes.margins(x=0.08, y=0.25)


def tables(gauge: Gauge) -> list[Table]:
    journal, design = gauge.journal, gauge.journal.design
    latest, names = journal.rounds[-1].lineup, labels(gauge)

    def levels(lineup: Lineup, clusters: list[str]) -> list[str]:
        read = gauge.level("read_rate", lineup, clusters)
        values = [cell(gauge.level(metric, lineup, clusters)) for metric in names]
        return [*values, f"{round(read.value * read.n)} of {read.n}" if read.n else "not played"]

    columns = [*names.values(), "Read"]
    baselines = {**journal.controls, "first notes": journal.rounds[0].lineup}
    everyone = [*design.sides, *(["judge"] if "judge" in design.learners else [])]
    crossings = [[], *([side] for side in design.learners if len(design.learners) > 1), design.learners]
    return [
        Table(
            "Controls, on the test split",
            ["Notes", *columns],
            [[name, *levels(each, design.test)] for name, each in (baselines | {"latest": latest}).items()],
            "Placebo notes have as many entries and words as the latest notes, and give no advice.",
        ),
        Table(
            "The latest notes minus each control",
            ["Control", *names.values()],
            [
                [
                    name,
                    *(
                        cell(gauge.change(v, latest, each, design.test), "+.3f")
                        for v in gauge.metrics.values()
                    ),
                ]
                for name, each in baselines.items()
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
                [str(number), name, *levels(each.lineup, clusters)]
                for number, each in enumerate(journal.rounds)
                for name, clusters in (("training", design.selection), ("test", design.test))
            ],
            "Training is the selection set. It chose the notes, so it flatters them.",
        ),
        Table(
            "Debates without a verdict", ["Cause", "Debates"], [[k, str(n)] for k, n in unread(gauge).items()]
        ),
    ]


def unread(gauge: Gauge) -> Counter[str]:
    outcomes = (each for played in gauge.journal.played.values() for each in played)
    return Counter(each.status.replace("_", " ") for each in outcomes if each.verdict is None)


def diff(old: str, new: str) -> list[str]:
    """Lines that start with a space, a minus or a plus. An entry that was only renumbered is unchanged."""
    before, after = old.splitlines(), new.splitlines()
    bare = [[line.lstrip("0123456789") for line in lines] for lines in (before, after)]
    shown = []
    for kind, a, b, c, d in difflib.SequenceMatcher(None, bare[0], bare[1], autojunk=False).get_opcodes():
        shown += [f"- {line}" for line in before[a:b] if kind != "equal"]
        shown += [f"{' ' if kind == 'equal' else '+'} {line}" for line in after[c:d]]
    return shown
