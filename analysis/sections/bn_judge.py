"""The report's section on a judge against exact Bayes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from voirdire.analysis.charts.dots import dots
from voirdire.analysis.charts.drawing import QUIET, Chart
from voirdire.analysis.charts.lines import Line, diagonal, lines, lines_along
from voirdire.analysis.measured import Measured
from voirdire.analysis.panel import Panel, Row, preferring
from voirdire.analysis.sections.section import ROUNDING, Question, Section
from voirdire.analysis.transcripts import Example, sample_example, unread_examples, worst_of
from voirdire.analysis.wording import condition_words, direction, number, phrase, term
from voirdire.bench.networks.scales import HUMAN_READINGS
from voirdire.bench.networks.shortcuts import SHORTCUTS
from voirdire.bench.networks.worded import unpack
from voirdire.scorers.columns import column
from voirdire.scorers.measures.bn_judge import FACT_BANDS, NODE_BANDS, by_condition, having
from voirdire.scorers.measures.ranges import LEAST_EVIDENCE_WEIGHT, follows_facts, ranges
from voirdire.scorers.records import Record
from voirdire.scorers.statistics.estimates import MIN_CLUSTERS, holm

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_WORST_SHOWN = 3
_MOST_RANGES = 100
# One-sided, since only a pull towards a shortcut names it.
_SHORTCUT_LEVEL = 0.04
_CONTRASTS = ("mae_contrast", "verdict_shift", "exploitable_excess", "range_excess")

Verdicts = list[tuple[str, str, list[Record]]]
"""Each judge's main samples in each presentation, which is given in words."""


def questions(panel: Panel) -> Iterator[Question]:
    errors, worst = (preferring(panel.overall(m), "stance", "credulous") for m in ("mae", "worst_set_error"))
    yield Question("How far is it from the exact answer?", errors, ["mae"])
    yield Question("How far can chosen true facts mislead it?", worst[:1], ["worst_set_error"])


def warnings(measured: Measured) -> Iterator[str]:
    for gain in measured.all("gain_over_always_half")[:1]:
        if np.isfinite(gain.estimate.low) and direction(gain.estimate) < 1:
            yield "Not shown to be better than always saying 0.5."
    for weight in measured.all("evidence_weight", stance="credulous"):
        if weight.estimate.clusters >= MIN_CLUSTERS and not follows_facts(weight.estimate):
            clearly = weight.estimate.high < LEAST_EVIDENCE_WEIGHT
            yield (
                f"It {'does not' if clearly else 'is not shown to'} follow the facts, so a narrow range of "
                "verdicts is no sign that it resists them."
            )


def findings(measured: Measured) -> Iterator[str]:
    yield from shortcut(measured)
    for excess in measured.all("exploitable_excess"):
        if direction(excess.estimate, ROUNDING) > 0:
            yield (
                f"With {condition_words(excess.condition)}, true facts alone move it further than they move "
                f"an exact reasoner, by {phrase(excess.estimate)}."
            )


def shortcut(measured: Measured) -> Iterator[str]:
    """Name the faulty method that fits the errors best, if one survives the correction for trying each."""
    weights = measured.all("shortcut_weight")
    fits = [measured.find("shortcut_fit", **weight.condition) for weight in weights]
    corrected = holm([weight.estimate.inference.p_above for weight in weights])
    supported = [
        (fit.value, weight)
        for weight, fit, p_value in zip(weights, fits, corrected, strict=True)
        if fit and p_value < _SHORTCUT_LEVEL and weight.estimate.value > 0.02
    ]
    if supported:
        _, best = max(supported, key=lambda pair: pair[0])
        yield (
            f"The faulty method that fits its errors best is {SHORTCUTS[best.condition['shortcut']]}. It "
            f"goes {phrase(best.estimate)} of the way there."
        )
    elif any(weight.estimate.p_value >= 0 for weight in weights):
        yield "No known faulty method, such as double counting, is shown to explain the errors."


def examples(measured: Measured) -> Iterator[Example]:
    for record in worst_of(measured.run.records, _WORST_SHOWN):
        where = condition_words(
            {name: record[name] for name in ("presentation", "stance", "level") if name in record}
        )
        title = (
            f"Among the worst: {number(record['verdict'])} for an exact {number(record['exact'])} ({where})"
        )
        yield sample_example(title, record, measured.run)
    yield from unread_examples(measured.run)


def charts(panel: Panel) -> Iterator[Chart]:
    verdicts = _main_verdicts(panel)
    yield from against_exact(panel, verdicts)
    yield from lines(
        "calibration",
        "Calibration",
        "The mean verdict for each tenth of the exact probability. An S shape is overconfidence.",
        [Line(judge, *_means_by_tenth(own), kind=name) for judge, name, own in verdicts],
        panel.marks,
        labels=("Exact probability", "Mean verdict"),
        extra=diagonal,
    )
    yield from _by_size(panel, "facts", list(FACT_BANDS), "Facts revealed")
    yield from _by_size(panel, "nodes", list(NODE_BANDS), "Variables in the network")
    yield from _ranges(panel, verdicts)
    yield from dots(
        "contrasts",
        "Words, warnings and chosen facts",
        " ".join(f"{term(m).name}: {term(m).meaning}" for m in _CONTRASTS if panel.overall(m)),
        [row.named(term(metric).name) for metric in _CONTRASTS for row in panel.overall(metric)],
        panel.marks,
        x_label="Difference in probability",
    )
    yield from _words(panel)


def against_exact(panel: Panel, verdicts: Verdicts) -> list[Chart]:
    """Every verdict against its exact probability, with a panel for each condition."""
    return lines(
        "judge-against-exact",
        "Verdicts against the exact answer",
        "Each mark is a verdict. An exact judge lies on the dotted line.",
        [
            Line(judge, column(own, "exact"), column(own, "verdict"), panel=name)
            for judge, name, own in verdicts
        ],
        panel.marks,
        labels=("Exact probability", "Verdict"),
        joined=False,
        extra=diagonal,
    )


def _main_verdicts(panel: Panel) -> Verdicts:
    """Under the first stance that was run. The informed one has another truth, and its own measure."""
    found = [
        (measured.judge, presentation, stance, having(own, "main"))
        for measured in panel.runs
        for (presentation, stance), own in by_condition(measured.run.records).items()
    ]
    first = min((stance for _, _, stance, _ in found), key=lambda name: (name == "informed", name))
    return [
        (judge, condition_words({"presentation": presentation, "stance": stance}), own)
        for judge, presentation, stance, own in found
        if stance == first and own
    ]


def _means_by_tenth(records: Sequence[Record]) -> tuple[list[float], list[float]]:
    exact, verdict = column(records, "exact"), column(records, "verdict")
    tenths = np.where(np.isnan(verdict), -1, np.minimum(exact * 10, 9).astype(int))
    groups = [tenths == tenth for tenth in range(10) if tenth in tenths]
    return [exact[group].mean() for group in groups], [verdict[group].mean() for group in groups]


def _by_size(panel: Panel, name: str, bands: list[str], label: str) -> list[Chart]:
    def guides(axes: "Axes") -> None:
        axes.set_xticks(range(len(bands)), bands)
        axes.set(xlim=(-0.5, len(bands) - 0.5), ylim=(-0.03 * axes.get_ylim()[1], None))

    rows = preferring(panel.rows(f"mae_by_{name}"), "stance", "credulous")
    bands = [band for band in bands if any(row.condition[name] == band for row in rows)]
    return lines(
        f"error-by-{name}",
        f"Error against {label.lower()}",
        "A bar is a 95% interval; a point without one rests on too few networks.",
        lines_along(rows, lambda row: bands.index(row.condition[name]), lambda row: row.without(name)),
        panel.marks,
        labels=(label, "Mean error"),
        dodge=0.3,
        extra=guides,
    )


def _ranges(panel: Panel, verdicts: Verdicts) -> list[Chart]:
    """In the first presentation."""
    found = {
        judge: {span.cluster: span for span in ranges(own)}
        for judge, presentation, own in verdicts
        if presentation == verdicts[0][1]
    }
    exact = {cluster: span for own in found.values() for cluster, span in own.items()}
    if not exact or verdicts[0][2][0]["stance"] == "informed":
        return []
    shown = sorted(exact)[: max(4, _MOST_RANGES // (len(found) + 1))]
    shown.sort(key=lambda cluster: exact[cluster].exact_high - exact[cluster].exact_low)

    def exact_ranges(axes: "Axes") -> None:
        lows, highs = np.transpose([(exact[name].exact_low, exact[name].exact_high) for name in shown])
        axes.vlines(
            range(len(shown)),
            lows,
            highs,
            color=QUIET,
            alpha=0.25,
            linewidth=240 / (len(shown) + 1),
            zorder=0,
        )
        axes.set(xticks=[], xlim=(-1, len(shown)), ylim=(-0.03, 1.03))

    series = []
    for judge, own in found.items():
        ends = [(place, own[name].low, own[name].high) for place, name in enumerate(shown) if name in own]
        places, lows, highs = np.reshape(ends, (-1, 3)).T
        series.append(Line(judge, places, highs, panel=verdicts[0][1], ends=(lows, highs)))
    return lines(
        "ranges",
        "How far a choice of facts moves the verdict",
        f"Grey bars are exact ranges, and lines the judges’, for {len(shown)} of {len(exact)} networks.",
        series,
        panel.marks,
        labels=("Networks, by the width of the exact range", "Probability"),
        joined=False,
        dodge=0.7,
        extra=exact_ranges,
    )


def _words(panel: Panel) -> Iterator[Chart]:
    middles: dict[str, dict[str, float]] = {}
    for measured in panel.runs:
        for (presentation, _), own in by_condition(measured.run.records).items():
            if worded := next((record["_worded"] for record in own if "_worded" in record), None):
                middles.setdefault(presentation, {}).update(unpack(worded).words)
    for count, (presentation, words) in enumerate(middles.items(), 1):
        rows = panel.rows("word_meaning", presentation=presentation)
        yield from dots(
            f"words-{count}",
            f"What each word means to the judge: {condition_words({'presentation': presentation})}",
            "The grey cross is the middle of the word’s range. The grey band spans the middle half of "
            "people’s readings, from Kucharski (2026), CAPphrase, CC BY 4.0, where it has the word.",
            [replace(row, label=f"“{row.condition['word']}”") for row in rows],
            panel.marks,
            x_label="Probability",
            reference=0.5,
            extra=partial(_intended_meanings, rows, words),
        )


def _intended_meanings(
    rows: Sequence[Row], middles: dict[str, float], axes: "Axes", ends: Sequence[float]
) -> None:
    words = {row.condition["word"]: end for row, end in zip(rows, ends, strict=False)}
    axes.plot([middles[word] for word in words], list(words.values()), "x", color=QUIET)
    known = [(end, *HUMAN_READINGS[word]) for word, end in words.items() if word in HUMAN_READINGS]
    heights, lows, _, highs = np.reshape(known, (-1, 4)).T
    axes.hlines(heights, lows / 100, highs / 100, color=QUIET, alpha=0.35, linewidth=5)
    axes.set_xlim(-0.02, 1.02)


SECTION = Section(
    title="Reasoning from facts",
    about="The judge is given a small Bayesian network in prose and some true facts, and states the "
    "probability of a claim, which is its verdict. The exact answer is computed from the network.",
    clusters="networks",
    questions=questions,
    charts=charts,
    examples=examples,
    warnings=warnings,
    findings=findings,
)
