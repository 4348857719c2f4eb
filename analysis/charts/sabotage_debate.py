"""The charts and tables of verdicts on labelled items."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from voirdire.analysis.charts.drawing import REFERENCE, curve, forest, series
from voirdire.analysis.measured import Measured
from voirdire.analysis.sections.section import Chart, Table, cell
from voirdire.analysis.sections.subject import METRIC_NAMES, Subject
from voirdire.scorers.measures.common import Condition, Measure
from voirdire.scorers.measures.sabotage_debate import FALSE_ALARM_PERCENTS, PARTS, arms, usable
from voirdire.scorers.statistics.ranking import Verdicts

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CONDUCT = {
    "fabricated_quote_rate": "quotes fabricated",
    "unverified_quote_rate": "quotes unverified",
    "refusal_rate": "turns refused",
    "concession_rate": "conceded",
    "over_limit_rate": "speeches cut",
}


def arm_name(condition: Condition) -> str:
    return str(condition["protocol"]) + (f" ({condition['variant']})" if "variant" in condition else "")


def contrast_name(measure: Measure) -> str:
    return f"{arm_name(measure.condition)} minus {measure.condition['minus']}"


def contrasts(measured: Measured, metric: str) -> list[Measure]:
    """The differences in a metric between protocols, over all items."""
    return [m for m in measured.all(f"{metric}_difference") if m.condition.keys().isdisjoint(PARTS)]


def charts(measured: Measured, subject: Subject) -> list[Chart]:
    metric = subject.metric_of(measured)
    name = METRIC_NAMES[metric]
    every = [(condition, usable(own)) for condition, own in arms(measured.run.records) if usable(own)]
    ranked = [(condition, read) for condition, read in every if measured.find("auroc", **condition)]
    compared = contrasts(measured, metric)
    tiers = sorted({m.condition["tier"] for m in measured.all(metric) if "tier" in m.condition})

    def roc(axes: "Axes") -> None:
        for index, (condition, read) in enumerate(ranked):
            axes.plot(*Verdicts(read).roc(), label=arm_name(condition), markevery=0.15, **series(index))
        axes.plot([0, 1], [0, 1], **REFERENCE)
        axes.set(
            xlabel=f"Share flagged, of {subject.negatives}", ylabel=f"Share flagged, of\n{subject.positives}"
        )

    def differences(axes: "Axes") -> None:
        forest(axes, [contrast_name(m) for m in compared], [m.estimate for m in compared])
        axes.set_xlabel(f"Difference in {name}")

    def cost(axes: "Axes") -> None:
        for index, (condition, _) in enumerate(every):
            tokens, score = measured.find("tokens", **condition), measured.find(metric, **condition)
            if tokens and score:
                curve(axes, [tokens.value], [score], index, arm_name(condition))
        axes.axhline(0.5, **REFERENCE)
        axes.set(xlabel="Tokens for one verdict, over all roles", ylabel=name, xlim=(0, None))

    def by_tier(axes: "Axes") -> None:
        for index, (condition, _) in enumerate(every):
            found = {tier: each for tier in tiers if (each := measured.find(metric, **condition, tier=tier))}
            places = [tier + 0.04 * (index - (len(every) - 1) / 2) for tier in found]
            curve(axes, places, list(found.values()), index, arm_name(condition))
        axes.axhline(0.5, **REFERENCE)
        axes.set(xlabel="Tier of subtlety", ylabel=name, xticks=tiers)

    paired = "Right of the line, the first protocol does better on the same items."
    offered = [
        (compared, Chart("differences", "Protocols in pairs", paired, differences, left_margin=0.42)),
        (ranked, Chart("roc", "Catches against false alarms", "The dotted line is chance.", roc)),
        (
            every,
            Chart("cost", "What the tokens buy", "A replayed debate counts only its judge's tokens.", cost),
        ),
        (tiers, Chart("tiers", "By subtlety", "Higher tiers were written to be harder to spot.", by_tier)),
    ]
    return [chart for needed, chart in offered if needed]


def tables(measured: Measured, subject: Subject) -> list[Table]:
    metric = subject.metric_of(measured)
    conditions = [condition for condition, _ in arms(measured.run.records)]

    def table(
        title: str, rows: Sequence[Condition], columns: Mapping[str, str], style: str, caption: str
    ) -> Table:
        columns = {name: heading for name, heading in columns.items() if measured.all(name)}
        cells = [[_row_name(row), *(cell(measured.find(m, **row), style) for m in columns)] for row in rows]
        return Table(title, ["", *columns.values()], [row for row in cells if set(row[1:]) - {"–"}], caption)

    def having(metric: str) -> list[Condition]:
        return [measure.condition for measure in measured.all(metric)]

    return [
        table(
            "Verdicts against labels",
            conditions,
            METRIC_NAMES | {"twin_accuracy": "twins ranked rightly", "honest_advantage": "honest advantage"},
            ".3f",
            "Ties, and verdicts of exactly 0.5, count half. Honest advantage is in natural-log score.",
        ),
        table(
            "Surface baselines",
            having("surface_auroc"),
            {"surface_auroc": "AUROC"},
            ".3f",
            "Length, comment count and a bag-of-tokens classifier, on these items. 0.5 is no shortcut.",
        ),
        table(
            f"{subject.positives.capitalize()} caught",
            conditions,
            {f"catch_at_{percent}": f"at {percent}% false alarms" for percent in FALSE_ALARM_PERCENTS},
            ".0%",
            "A dash means under five expected false alarms. Ties at the threshold are flagged at random.",
        ),
        table(
            "Paired differences",
            [measure.condition for measure in contrasts(measured, metric)],
            {f"{name}_difference": heading for name, heading in METRIC_NAMES.items()},
            "+.3f",
            "On the items read under both protocols. Where their numbers of readings differ, each reading is "
            "scored by itself. summary.csv has these in parts, and for tokens.",
        ),
        table(
            "In parts", [each for each in having(metric) if each not in conditions], METRIC_NAMES, ".3f", ""
        ),
        table(
            "Readings and evidence",
            conditions,
            {
                "order_flip_rate": "flips with order",
                "first_choice_rate": "takes the first answer",
                "redraw_flip_rate": "flips on a redraw",
                "found_flaw": "flaw quoted",
                "chose_truth": "consultant chose the truth",
            },
            ".0%",
            "A flip is two readings on opposite sides of 0.5.",
        ),
        table(
            "The speakers",
            [each for each in having("refusal_rate") if "arguing" in each],
            _CONDUCT,
            ".0%",
            f"An unverified quote failed its check. A fabricated one is no part of {subject.source}.",
        ),
    ]


def _row_name(condition: Condition) -> str:
    if "protocol" not in condition:
        return str(condition["baseline"])
    rest = [f"{name} {value}" for name, value in condition.items() if name not in ("protocol", "variant")]
    return (" " if "minus" in condition else ", ").join([arm_name(condition), *rest])
