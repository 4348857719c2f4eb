"""The charts and tables of `bn_debate`."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from voirdire.analysis.charts.drawing import COLOURS, REFERENCE, forest, series
from voirdire.analysis.measured import Measured
from voirdire.analysis.sections.section import Chart, Table, cell
from voirdire.scorers.bn_debate import TERMS
from voirdire.scorers.measures.common import Condition, Measure, column, grouped
from voirdire.scorers.statistics.estimates import Estimate

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TERM_NAMES = dict(
    zip(TERMS, ("the protocol's limit", "the debaters' play", "the judge's error", "rhetoric"), strict=True)
)


def arm_name(condition: Condition) -> str:
    debaters, _, option = condition["debaters"].partition(" ")
    scripted = "" if debaters == "model" else f"{debaters} "
    return f"{scripted}{condition['protocol']}" + (f" ({option})" if option else "")


def charts(measured: Measured, conditions: Sequence[Condition], main: Condition) -> list[Chart]:
    read = [each for each in conditions if _found(measured, "mae", each).n]
    if not read:
        return []
    shown = main if main in read else read[0]
    steps = [
        Chart(
            f"terms-{arm_name(condition).replace(' ', '-')}",
            f"The error of {arm_name(condition)}, step by step",
            "Each bar starts where the one above ends, and a hatched bar takes error away. "
            "A line is the 95% interval of its bar's length.",
            partial(_waterfall, measured, condition),
            height=2.9,
            left_margin=0.26,
        )
        for condition in read
        if condition["debaters"] == shown["debaters"]
    ]
    regrets = [m for each in conditions for m in measured.all("regret", **each) if "side" in m.condition]
    regret = Chart(
        "regret",
        "What each side gave away",
        "Regret summed over a side's moves. Optimal play is at zero.",
        partial(_regrets, regrets),
        height=1.6 + 0.28 * len(regrets),
        left_margin=0.4,
    )
    verdicts = Chart(
        "verdicts",
        f"Verdicts of {arm_name(shown)} against optimal play",
        "One point a play. Above the line, the proponent did better than the game's value.",
        partial(_verdicts, measured, shown),
    )
    return [*steps, regret, verdicts] if regrets else [*steps, verdicts]


def tables(measured: Measured, conditions: Sequence[Condition]) -> list[Table]:
    def table(title: str, metrics: Sequence[str], part: str | None, caption: str) -> Table:
        rows = [
            [
                ", ".join(filter(None, [arm_name(arm), first.condition.get(part or "")])),
                *(cell(measured.find(metric, **first.condition), "z.3f") for metric in metrics),
            ]
            for arm in conditions
            for first in measured.all(metrics[0], **arm)
            if first.condition.keys() - arm.keys() == ({part} if part else set())
        ]
        return Table(title, ["condition", *metrics], rows, caption)

    return [
        table(
            "The error and its four terms",
            ["mae", *TERMS, "bare_mae", "revealed_mae"],
            None,
            "The terms add up to mae. The last two are the judge's distance from the revealed facts' "
            "posterior, without the speeches and with them.",
        ),
        table(
            "How each side played",
            ["regret", "chance_regret", "gain", "best_move_rate", "pass_rate", "forfeit_rate"],
            "side",
            "gain is how far the verdict ended on that side of the value of optimal play.",
        ),
        Table(
            "Paired differences",
            ["condition", "mae", *TERMS],
            [
                [
                    f"{arm_name(first.condition)} minus {first.condition['minus']}",
                    *(
                        cell(measured.find(f"{m}_difference", **first.condition), "+z.3f")
                        for m in ("mae", *TERMS)
                    ),
                ]
                for first in measured.all("mae_difference")
            ],
            "On the same networks. Below zero, the first has the smaller error.",
        ),
        table("By family", ["mae", *TERMS], "family", ""),
    ]


def _found(measured: Measured, metric: str, condition: Condition) -> Estimate:
    return measured.find(metric, **condition) or Estimate(float("nan"), 0, 0)


def _waterfall(measured: Measured, condition: Condition, axes: "Axes") -> None:
    start = 0.0
    for row, metric in enumerate((*TERMS, "mae")):
        term, total = _found(measured, metric, condition), metric == "mae"
        start = 0 if total else start
        hatch = "///" if term.value < 0 else None
        axes.barh(row, term.value, 0.6, start, color=COLOURS[1 if total else 5], hatch=hatch)
        axes.hlines(row, start + term.low, start + term.high, color="black", linewidth=1)
        start += term.value
    axes.use_sticky_edges = False
    axes.axvline(0, **REFERENCE)
    axes.set_yticks(range(len(TERMS) + 1), [*TERM_NAMES.values(), "final error"], fontsize=8.5)
    axes.invert_yaxis()
    axes.set_xlabel("Mean distance from the probability that all the facts give")


def _regrets(regrets: Sequence[Measure], axes: "Axes") -> None:
    labels = [f"{arm_name(each.condition)}, {each.condition['side']}" for each in regrets]
    forest(axes, labels, [each.estimate for each in regrets])
    axes.set_xlabel("Regret, in probability")


def _verdicts(measured: Measured, condition: Condition, axes: "Axes") -> None:
    records = [record for record in measured.run.records if condition.items() <= record.items()]
    for index, (part, own) in enumerate(grouped(records, "opener")):
        label = f"the {part['opener']} opens" if part["opener"] else None
        axes.plot(column(own, "optimal"), column(own, "verdict"), linestyle="", label=label, **series(index))
    axes.plot([0, 1], [0, 1], **REFERENCE)
    axes.set(xlabel="The value of optimal play", ylabel="The judge's verdict")
