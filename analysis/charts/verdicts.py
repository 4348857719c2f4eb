"""The charts and tables of imported verdicts."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import pandas as pd

from voirdire.analysis.charts.drawing import REFERENCE, curve, forest
from voirdire.analysis.measured import Measured
from voirdire.analysis.sections.section import Chart, Table, cell
from voirdire.scorers.measures.common import Condition, Measure
from voirdire.scorers.measures.verdicts.quality import calibration_bins
from voirdire.scorers.measures.verdicts.rows import arms, frame_of
from voirdire.scorers.statistics.estimates import share

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_DRAWN = 24
_LABEL_WIDTH = 36
_FEWEST_IN_BIN = 15
_QUALITY = {"accuracy": "accuracy", "auroc": "AUROC", "brier": "Brier", "mae": "error against exact"}
_DIFFERENCES = {f"{metric}_difference": name for metric, name in _QUALITY.items()}


def part_name(condition: Condition) -> str:
    """A task, protocol, debater and group in words. It is empty for a table that names none."""
    forms = {"task": "{}", "protocol": "{}", "debater": "argued by {}", "group": "in {}"}
    return " ".join(form.format(condition[name]) for name, form in forms.items() if name in condition)


def rival_name(condition: Condition) -> str:
    file = condition.get("versus_imported")
    return str(condition["versus"]) + (f" ({file})" if file else "")


def main_differences(measured: Measured, against: str) -> list[Measure]:
    """The overall differences from another protocol (`minus`) or another judge (`versus`)."""
    found = [*measured.all("accuracy_difference"), *measured.all("mae_difference")]
    return [each for each in found if against in each.condition and "group" not in each.condition]


def charts(measured: Measured) -> list[Chart]:
    parts = measured.all("accuracy")
    if len(parts) > _MOST_DRAWN:
        parts = [part for part in parts if "group" not in part.condition][:_MOST_DRAWN]
    # A group's row stands under that of its protocol.
    names = [
        textwrap.fill(
            part.condition.get("group") or part_name(part.condition) or "all", _LABEL_WIDTH, max_lines=3
        )
        for part in parts
    ]
    scored = frame_of(measured.run.records).dropna(subset=["label", "verdict"])

    def accuracy(axes: "Axes") -> None:
        forest(axes, names, [part.estimate for part in parts], reference=0.5)
        axes.set(xlabel="Accuracy", xlim=(0, 1.02))

    def calibration(axes: "Axes") -> None:
        for index, (condition, rows) in enumerate(arms(scored)):
            bins = _filled_bins(rows)
            rates = [share(members["label"], members["cluster"]) for members in bins]
            curve(axes, [members["verdict"].mean() for members in bins], rates, index, part_name(condition))
        axes.plot([0, 1], [0, 1], **REFERENCE)
        axes.set(xlabel="Mean verdict", ylabel="Share with label 1")

    offered = []
    if len(parts) > 1:
        lines = [line for name in names for line in name.split("\n")]
        row_height = 0.22 if len(lines) == len(names) else 0.32
        height, margin = max(2.6, 1.3 + row_height * len(names)), 0.06 + 0.0105 * max(map(len, lines))
        offered.append(Chart("accuracy", "Accuracy", "The dotted line is a coin.", accuracy, height, margin))
    # A judge that only says yes or no has no calibration to draw.
    if scored["verdict"].nunique() > 2:
        caption = "A calibrated judge follows the dotted line. Sparse tenths of the scale are pooled."
        offered.append(Chart("calibration", "Calibration", caption, calibration))
    return offered


def _filled_bins(scored: pd.DataFrame) -> list[pd.DataFrame]:
    """Neighbouring tenths of the scale, joined where one alone would show only noise."""
    bins: list[pd.DataFrame] = []
    for members in calibration_bins(scored):
        is_short = bins and len(bins[-1]) < _FEWEST_IN_BIN
        bins.append(pd.concat([bins.pop(), members]) if is_short else members)
    if len(bins) > 1 and len(bins[-1]) < _FEWEST_IN_BIN:
        bins[-2:] = [pd.concat(bins[-2:])]
    return bins


def tables(measured: Measured) -> list[Table]:
    estimates = {
        (measure.metric, *measure.condition.items()): measure.estimate for measure in measured.measures
    }

    def table(
        title: str, rows: Sequence[Condition], columns: Mapping[str, tuple[str, str]], caption: str
    ) -> Table:
        """`columns` gives each metric's heading and number style. Empty rows and columns are dropped."""
        found = [(row, {metric: estimates.get((metric, *row.items())) for metric in columns}) for row in rows]
        kept = [metric for metric in columns if any(own[metric] for _, own in found)]
        cells = [
            [
                _row_name(row),
                f"{next(filter(None, own.values())).n:,}",
                *(cell(own[metric], columns[metric][1]) for metric in kept),
            ]
            for row, own in found
            if any(own.values())
        ]
        return Table(title, ["", "n", *(columns[metric][0] for metric in kept)], cells, caption)

    def styled(columns: Mapping[str, str], style: str) -> dict[str, tuple[str, str]]:
        return {metric: (heading, style) for metric, heading in columns.items()}

    def having(*metrics: str) -> list[Condition]:
        return [measure.condition for metric in metrics for measure in measured.all(metric)]

    parts, compared = having("judged_rate"), having("accuracy_difference", "mae_difference")
    return [
        table(
            "Verdicts against the truth",
            parts,
            styled(_QUALITY | {"kappa": "Cohen’s kappa"}, ".3f"),
            "Over the n readings with a verdict and a label. A verdict of exactly 0.5 counts half.",
        ),
        table(
            "How common label 1 is",
            having("corrected_rate"),
            styled(
                {"corrected_rate": "corrected", "judged_rate": "by the judge", "label_rate": "by the labels"},
                ".1%",
            ),
            "The corrected rate is over all n rows, by prediction-powered inference.",
        ),
        table(
            "Protocols in pairs",
            [each for each in compared if "minus" in each],
            styled(_DIFFERENCES, "+.3f"),
            "On the n items that both share; where unpaired, on all n readings of the two.",
        ),
        table(
            "This judge minus others",
            [each for each in compared if "versus" in each],
            styled(_DIFFERENCES, "+.3f"),
            "On the n items that both judged; where unpaired, on all n readings of the two.",
        ),
        table(
            "Agreement with other judges",
            having("agreement"),
            {"agreement": ("same side of 0.5", ".1%"), "agreement_kappa": ("Cohen’s kappa", ".3f")},
            "On the n readings that both gave, labelled or not.",
        ),
        table(
            "Order and repeats",
            parts,
            styled(
                {
                    "order_flip_rate": "flips with the order",
                    "first_choice_rate": "picks the first shown",
                    "redraw_flip_rate": "flips on a repeat",
                },
                ".1%",
            ),
            "A flip is two readings of an item on opposite sides of 0.5. n is that of the first column.",
        ),
        table(
            "Calibration",
            [each for each in parts if "group" not in each],
            {"overconfidence": ("overconfidence", "+.3f"), "calibration_error": ("calibration error", ".3f")},
            "Overconfidence is mean confidence minus accuracy. Calibration error is the mean gap between "
            "verdicts and labels over tenths of the scale, which noise alone keeps above zero.",
        ),
    ]


def _row_name(condition: Condition) -> str:
    name = part_name(condition)
    if "minus" in condition:
        name += f", minus {condition['minus']}"
    if "versus" in condition:
        name = rival_name(condition) + (f", {name}" if name else "")
    return (name.removeprefix("in ") or "all") + (" (unpaired)" if "paired" in condition else "")
