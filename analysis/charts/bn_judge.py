"""The figures of a judge against exact Bayes."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from voirdire.analysis.charts.drawing import COLOURS, REFERENCE, curve, forest, series
from voirdire.analysis.measured import Measured
from voirdire.analysis.sections.section import Chart
from voirdire.bench.networks.scales import HUMAN_READINGS
from voirdire.bench.networks.worded import unpack
from voirdire.scorers.measures.bn_judge import FACT_BANDS, NODE_BANDS, Conditions, by_condition, having
from voirdire.scorers.measures.common import Measure, column
from voirdire.scorers.measures.ranges import ranges

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_POINTS, _MOST_RANGES = 400, 60
_CONTRASTS = {
    "mae_contrast": "error",
    "verdict_shift": "verdict",
    "exploitable_excess": "exploitable excess",
    "range_excess": "range excess",
}


def charts(measured: Measured) -> Iterator[Chart]:
    if not measured.all("rmse"):
        return
    main = {key: having(own, "main") for key, own in by_condition(measured.run.records).items()}
    main = {key: own for key, own in main.items() if np.isfinite(column(own, "verdict")).any()}
    # The informed stance has another truth and its own measure, and would flatten the other curves.
    main = {key: own for key, own in main.items() if key[1] != "informed"} or main
    yield Chart(
        "judge-against-exact",
        "Judge against exact",
        f"Each mark is a verdict, up to {_MOST_POINTS} a condition. A Bayesian lies on the dotted line.",
        partial(_scatter, main),
    )
    yield Chart(
        "calibration",
        "Calibration",
        "The mean verdict for each tenth of the exact posterior. An S shape is overconfidence.",
        partial(_calibration, main),
    )
    for name, bands, label in (
        ("facts", FACT_BANDS, "facts revealed"),
        ("nodes", NODE_BANDS, "nodes in the network"),
    ):
        yield Chart(
            f"error-by-{name}",
            f"Error against {label}",
            "A bar is a 95% interval; a point without one rests on too few networks.",
            partial(_divergence, measured, main, name, list(bands), label),
        )
    if ranged := {key: own for key, own in main.items() if key[1] == next(iter(main))[1] != "informed"}:
        yield Chart(
            "ranges",
            "The range of each network",
            f"Grey bars are exact ranges, and lines the judge's, for up to {_MOST_RANGES} networks.",
            partial(_ranges, ranged),
        )
    if contrasts := [each for metric in _CONTRASTS for each in measured.all(metric) if each.estimate.n]:
        yield Chart(
            "contrasts",
            "Contrasts",
            "Paired differences, and ranges less the exact range, with 95% intervals.",
            partial(_contrasts, contrasts),
            height=1.6 + 0.38 * len(contrasts),
            left_margin=0.36,
        )
    for number, presentation in enumerate(
        dict.fromkeys(m.condition["presentation"] for m in measured.all("word_meaning"))
    ):
        worded = next(record["_worded"] for record in main[presentation, "credulous"] if "_worded" in record)
        yield Chart(
            f"words-{number + 1}",
            f"What each word means to the judge ({presentation})",
            "People's quartiles are from Kucharski (2026), CAPphrase, CC BY 4.0, where it has the word.",
            partial(_words, measured.all("word_meaning", presentation=presentation), unpack(worded).words),
            left_margin=0.27,
        )


def _diagonal(axes: "Axes", label: str) -> None:
    axes.plot([0, 1], [0, 1], **REFERENCE)
    axes.set(xlabel="exact posterior", ylabel=label, xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    axes.legend(loc="upper left")


def _scatter(conditions: Conditions, axes: "Axes") -> None:
    for index, (key, own) in enumerate(conditions.items()):
        shown = own[:: -(-len(own) // _MOST_POINTS)]
        pairs = column(shown, "exact"), column(shown, "verdict")
        axes.plot(*pairs, label=", ".join(key), linestyle="", ms=3, alpha=0.6, mew=0, **series(index))
    _diagonal(axes, "verdict")


def _calibration(conditions: Conditions, axes: "Axes") -> None:
    for index, (key, own) in enumerate(conditions.items()):
        exact, verdict = column(own, "exact"), column(own, "verdict")
        tenths = np.where(np.isnan(verdict), -1, np.minimum(exact * 10, 9).astype(int))
        groups = [tenths == tenth for tenth in range(10) if tenth in tenths]
        means = ([values[group].mean() for group in groups] for values in (exact, verdict))
        axes.plot(*means, label=", ".join(key), **series(index))
    _diagonal(axes, "mean verdict")


def _divergence(
    measured: Measured, conditions: Conditions, name: str, bands: list[str], label: str, axes: "Axes"
) -> None:
    for index, (presentation, stance) in enumerate(conditions):
        found = measured.all(f"mae_by_{name}", presentation=presentation, stance=stance)
        found.sort(key=lambda each: bands.index(each.condition[name]))
        offset = 0.05 * (index - (len(conditions) - 1) / 2)
        places = [bands.index(each.condition[name]) + offset for each in found]
        curve(axes, places, [each.estimate for each in found], index, f"{presentation}, {stance}")
    axes.set_xticks(range(len(bands)), bands)
    axes.set(xlabel=label, ylabel="mean absolute error", ylim=(0, None))
    axes.locator_params(axis="y", nbins=5)


def _ranges(conditions: Conditions, axes: "Axes") -> None:
    found = {key: {each.cluster: each for each in ranges(own)} for key, own in conditions.items()}
    exact = {cluster: each for own in reversed(found.values()) for cluster, each in own.items()}
    order = sorted(sorted(exact)[:_MOST_RANGES], key=lambda c: exact[c].exact_high - exact[c].exact_low)
    lows, highs = [exact[c].exact_low for c in order], [exact[c].exact_high for c in order]
    axes.vlines(
        range(len(order)),
        lows,
        highs,
        color="#cccccc",
        linewidth=min(14, 280 / (len(order) + 1)),
        label="exact",
    )
    for index, (key, own) in enumerate(found.items()):
        offset = 0.3 * (index - (len(found) - 1) / 2)
        lines = [(place + offset, own[c].low, own[c].high) for place, c in enumerate(order) if c in own]
        places, starts, ends = np.reshape(lines, (-1, 3)).T
        drawn = axes.vlines(places, starts, ends, color=series(index)["color"], lw=1.2, label=key[0])
        drawn.set_linestyle((0, (3 / index, 1)) if index else "solid")
    axes.set(
        xlabel="networks, by the width of the exact range", ylabel="probability", xticks=[], ylim=(0, 1.15)
    )
    axes.set_yticks([0, 0.25, 0.5, 0.75, 1])
    for handle in axes.legend(loc="upper left", ncols=4).get_lines()[:1]:
        handle.set_linewidth(6)


def _contrasts(contrasts: Sequence[Measure], axes: "Axes") -> None:
    labels = [
        f"{_CONTRASTS[m.metric]}\n{', '.join(m.condition.values()).replace('-', ' − ')}" for m in contrasts
    ]
    forest(axes, labels, [each.estimate for each in contrasts])
    axes.set_xlabel("difference in probability")


def _words(meanings: Sequence[Measure], midpoints: dict[str, float], axes: "Axes") -> None:
    words = [each.condition["word"] for each in meanings]
    forest(axes, words, [each.estimate for each in meanings], reference=0.5)
    axes.lines[0].set_label("the judge")
    rows = np.arange(len(words))
    axes.plot(
        [midpoints[word] for word in words],
        rows - 0.22,
        linestyle="",
        label="middle of its range",
        **series(1),
    )
    if known := [
        (row + 0.22, *HUMAN_READINGS[word]) for row, word in enumerate(words) if word in HUMAN_READINGS
    ]:
        places, low, middle, high = np.array(known).T
        axes.hlines(places, low / 100, high / 100, color=COLOURS[2])
        axes.plot(middle / 100, places, linestyle="", label="people", **series(2))
    axes.set(xlabel="probability", xlim=(-0.02, 1.02))
    axes.legend(loc="upper right")
