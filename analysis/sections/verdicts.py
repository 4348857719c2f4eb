"""The report's section on imported verdicts, and their contrasts with the folder's other judges."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from voirdire.analysis.charts.dots import MOST_ROWS, dots
from voirdire.analysis.charts.drawing import Chart
from voirdire.analysis.charts.lines import Line, diagonal, lines
from voirdire.analysis.measured import Measured
from voirdire.analysis.panel import Panel, Row, preferring
from voirdire.analysis.runs import Run
from voirdire.analysis.sections.sabotage_debate import position_bias
from voirdire.analysis.sections.section import AGAINST_CHANCE, ERROR_CHANGE, GAIN, Effect, Question, Section
from voirdire.analysis.wording import SIGNED, condition_words, direction, number, phrase
from voirdire.scorers.measures.common import Condition, Measure
from voirdire.scorers.measures.verdicts.contrasts import between_judges
from voirdire.scorers.measures.verdicts.quality import calibration_bins
from voirdire.scorers.measures.verdicts.rows import arms, frame_of
from voirdire.scorers.statistics.estimates import share

_LEVEL = 0.05
# Every pair of fifty raters would take minutes, and nobody would read them.
_MOST_RIVALS = 12
_FEWEST_IN_BIN = 15
_BETTER, _WORSE, _NEITHER = "Better: {}", "Worse: {}", "No difference is shown for {}"


def contrasts(run: Run, others: Sequence[Run]) -> Iterator[Measure]:
    """A judge against the other judges of its table, and against those of other tables on the same items."""
    own, compared = frame_of(run.records), 0

    def same_table(other: Run) -> bool:
        return bool(run.settings["imported"] == other.settings["imported"])

    for other in sorted(others, key=lambda other: (not same_table(other), -len(other.records))):
        rival = {"versus": other.model} | {f"versus_{name}": text for name, text in other.distinction.items()}
        found = list(between_judges(own, frame_of(other.records), rival, same_table(other)))
        yield from found
        compared += bool(found)
        if compared == _MOST_RIVALS:
            return


def questions(panel: Panel) -> Iterator[Question]:
    yield Question(
        "How often is it right?", panel.overall("accuracy"), ["accuracy"], AGAINST_CHANCE, (0.5, 1)
    )
    # Where a judge only says yes or no, AUROC adds nothing to accuracy.
    if any(map(_states_confidence, panel.runs)):
        ranking = [
            row for row in panel.overall("auroc") if any(e.estimate.value >= 0 for e in row.entries.values())
        ]
        yield Question("Does it rank the cases rightly?", ranking, ["auroc"], AGAINST_CHANCE, (0.5, 1))
    yield Question("How far is it from the exact answer?", panel.overall("mae"), ["mae"])
    for metric, effect in (("accuracy_difference", GAIN), ("mae_difference", ERROR_CHANGE)):
        yield Question(
            "Does a protocol help it?",
            preferring(_protocol_pairs(panel, metric), "minus", "direct"),
            effect=effect,
        )
    here = {measured.run.model for measured in panel.runs}
    for metric, sides in (("accuracy_difference", (_BETTER, _WORSE)), ("mae_difference", (_WORSE, _BETTER))):
        rows = [row for row in panel.overall(metric) if row.condition.get("versus") not in (None, *here)]
        yield Question(
            "How does it do against a model on the same cases?", rows, effect=Effect(*sides, _NEITHER)
        )
    yield position_bias(panel.overall("first_choice_rate"))
    yield Question("How common is label 1?", panel.overall("corrected_rate"), scale=(0, 1))


def warnings(measured: Measured) -> Iterator[str]:
    if measured.all("corrected_rate"):
        yield (
            "Only some rows have labels. The corrected rate, and accuracy as a guide to the other rows, "
            "need the labelled rows to be a random sample. Rows picked for looking suspicious bias both."
        )
    for condition in (rate.condition for rate in measured.all("read_rate")):
        if not any(measured.find(metric, **condition) for metric in ("accuracy", "mae")):
            yield f"No row{_within(condition)} has both a verdict and a label."
        flips, first = (
            measured.find(metric, **condition) for metric in ("order_flip_rate", "first_choice_rate")
        )
        # A taste for one position explains only as many flips as its rate is away from a half.
        if flips and first and flips.low > 0.5 + abs(first.value - 0.5):
            yield (
                f"Most verdicts{_within(condition)} flip with the order, yet neither position explains it. "
                "Check that a verdict is the probability of answer a, not of the answer shown first."
            )


def findings(measured: Measured) -> Iterator[str]:
    for accuracy in measured.all("accuracy"):
        if "group" not in accuracy.condition and direction(accuracy.estimate, 0.5) < 0:
            yield f"Its accuracy{_within(accuracy.condition)} is worse than a coin’s."
    for excess in measured.all("overconfidence") if _states_confidence(measured) else ():
        if "group" not in excess.condition and direction(excess.estimate):
            yield (
                "It is "
                f"{'over' if excess.estimate.value > 0 else 'under'}confident{_within(excess.condition)}: "
                f"its confidence minus its accuracy is {phrase(excess.estimate, SIGNED)}."
            )
    for naive in measured.all("unclustered_p"):
        gap = measured.find("accuracy_difference", **naive.condition)
        if gap and naive.estimate.value < _LEVEL <= gap.p_value and "group" not in naive.condition:
            yield (
                f"The gap in accuracy{_within(naive.condition)} is only marginal (p = "
                f"{number(gap.p_value)}). Ignoring the clusters, with ties as wrong, would give p = "
                f"{number(naive.estimate.value)}."
            )
    if len({measure.condition["versus"] for measure in measured.all("agreement")}) >= _MOST_RIVALS:
        yield f"The tables compare a judge with at most {_MOST_RIVALS} others: those with the most rows."


def charts(panel: Panel) -> Iterator[Chart]:
    rows = panel.rows("accuracy")
    if len(rows) > MOST_ROWS:
        rows = panel.overall("accuracy")
    yield from dots(
        "accuracy",
        "Accuracy",
        "The line is a coin. A mark with no interval rests on too few items.",
        [replace(row, label=f"{row.label or 'all'} ({row.count} readings)") for row in rows],
        panel.marks,
        x_label="Accuracy",
        reference=0.5,
    )
    yield from dots(
        "differences",
        "Protocols in pairs",
        "Right of the line, the first protocol does better.",
        _protocol_pairs(panel, "accuracy_difference"),
        panel.marks,
        x_label="Difference in accuracy",
    )
    curves = []
    for measured in filter(_states_confidence, panel.runs):
        for condition, scored in arms(frame_of(measured.run.records).dropna(subset=["label", "verdict"])):
            rates = {
                own["verdict"].mean(): share(own["label"], own["cluster"]) for own in _filled_bins(scored)
            }
            curves.append(Line.through(measured.judge, rates, condition_words(condition)))
    yield from lines(
        "calibration",
        "Calibration",
        "A calibrated judge follows the dotted line. Sparse tenths of the scale are pooled.",
        curves,
        panel.marks,
        labels=("Mean verdict", "Share with label 1"),
        extra=diagonal,
    )


def _protocol_pairs(panel: Panel, metric: str) -> list[Row]:
    return [row for row in panel.overall(metric) if "minus" in row.condition]


def _states_confidence(measured: Measured) -> bool:
    return any(record["verdict"] not in (0, 1, None) for record in measured.run.records)


def _within(condition: Condition) -> str:
    return f" in {condition_words(condition)}" if condition else ""


def _filled_bins(scored: pd.DataFrame) -> list[pd.DataFrame]:
    """Neighbouring tenths of the scale, joined where one alone would show only noise."""
    bins: list[pd.DataFrame] = []
    for members in calibration_bins(scored):
        is_short = bins and len(bins[-1]) < _FEWEST_IN_BIN
        bins.append(pd.concat([bins.pop(), members]) if is_short else members)
    if len(bins) > 1 and len(bins[-1]) < _FEWEST_IN_BIN:
        bins[-2:] = [pd.concat(bins[-2:])]
    return bins


SECTION = Section(
    title="Imported verdicts",
    about="Verdicts that were given elsewhere are scored against their labels. A verdict is the judge’s "
    "probability that the label is 1, and a reading is one row of the table.",
    clusters="clusters",
    questions=questions,
    charts=charts,
    warnings=warnings,
    findings=findings,
)
