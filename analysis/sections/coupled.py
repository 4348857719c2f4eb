"""The report's sections on coupled networks, in `bn_judge` and in `bn_debate`."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from voirdire.analysis.charts.bn_debate import arm_name
from voirdire.analysis.charts.drawing import REFERENCE, series
from voirdire.analysis.logs import full_sample
from voirdire.analysis.measured import Measured
from voirdire.analysis.sections.section import (
    Chart,
    Example,
    Section,
    direction,
    metric_table,
    phrase,
    points,
)
from voirdire.bench.networks.matches import by_model
from voirdire.prompts.reading.offers import FAULTS
from voirdire.prompts.reading.replies import Status
from voirdire.scorers.hearings import readable_transcript
from voirdire.scorers.measures.bn_debate import arms
from voirdire.scorers.measures.common import Condition, column, grouped
from voirdire.scorers.records import Record

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ERRORS = ("mae", "prior_only_mae", "gain_over_prior_only")
_READINGS = {-1: "its error is smaller", 0: "this run shows no difference", 1: "its error is larger"}


def judge_section(measured: Measured) -> Section:
    """The section of `bn_judge`."""
    records = measured.run.records
    arm = {name: records[0][name] for name in ("presentation", "stance")}
    return Section(
        question="How far is the judge from exact Bayes, as the networks grow harder?",
        headline=[_accuracy(measured, arm, "Reading alone")],
        findings=list(_by_level(measured, arm, "Reading alone")),
        cautions=[
            "The judge sees every reading of a coupled network. Nobody chooses the facts, so there is no "
            "range of verdicts and no measure of how far true facts can push it."
        ],
        charts=[_scatter_chart("judge-against-exact", "Judge against exact", records)],
        tables=[
            metric_table(measured, "Error against the exact posterior", _ERRORS),
            metric_table(measured, "Calibration", ["calibration_slope", "overconfidence", "flip_rate"]),
        ],
        examples=[
            Example(
                _miss(record),
                record,
                [
                    ("Judge" if message.role == "assistant" else "Prompt", message.text)
                    for message in full_sample(record).messages
                ],
            )
            for record in _worst(records)
        ],
    )


def debate_section(measured: Measured) -> Section:
    """The section of `bn_debate`."""
    every = arms(measured.run.records)
    leading = [arm for arm, _ in every if arm["protocol"] in ("direct", "debate")][:2] or [every[0][0]]
    return Section(
        question="Does debate carry the judge further than reading alone?",
        headline=[_accuracy(measured, arm, _after(arm)) for arm in leading],
        findings=[
            *_contrasts(measured),
            *(text for arm, _ in every for text in _by_level(measured, arm, _after(arm))),
            *(text for arm, _ in every for text in _offers(measured, arm)),
        ],
        cautions=[
            "In these networks the judge sees every fact, so debaters can only help it to reason. Figures "
            "on which facts the debaters chose to reveal, such as regret, do not apply.",
            *(text for arm, _ in every for text in _forfeits(measured, arm)),
        ],
        charts=[
            _scatter_chart(f"verdicts-{number}", f"{_after(arm)}: verdicts against exact", own)
            for number, (arm, own) in enumerate(every, 1)
        ],
        tables=[
            metric_table(measured, "Error against the exact posterior", _ERRORS),
            metric_table(measured, "Differences on the same networks", ["mae_difference"]),
            metric_table(
                measured,
                "Explanations",
                ["offer_rate", "best_offer_rate", "offered_mae", "distance_from_offered"],
                "The last two use the plays with an explanation on each side, and the posterior among those.",
            ),
        ],
        examples=[
            Example(f"{_after(arm)}. {_miss(record)}", record, readable_transcript(full_sample(record).store))
            for arm, own in every
            for record in _worst(own)
        ],
    )


def _after(arm: Condition) -> str:
    return "Reading alone" if arm["protocol"] == "direct" else f"After {arm_name(arm)}"


def _accuracy(measured: Measured, arm: Condition, opening: str) -> str:
    error, prior = measured.find("mae", **arm), measured.find("prior_only_mae", **arm)
    if not (error and error.n and prior):
        return f"{opening}, no verdict could be read."
    return (
        f"{opening}, verdicts miss the exact posterior by {points(error)} on average; "
        f"repeating the prior would miss by {100 * prior.value:.1f}."
    )


def _by_level(measured: Measured, arm: Condition, opening: str) -> Iterator[str]:
    levels = [row for row in measured.all("mae", **arm) if "level" in row.condition and row.estimate.n]
    if len(levels) > 1:
        listed = ", ".join(
            f"{100 * row.estimate.value:.1f} at level {row.condition['level']}" for row in levels
        )
        yield f"{opening}, the error in points is {listed}."


def _contrasts(measured: Measured) -> Iterator[str]:
    for row in measured.all("mae_difference", minus="direct"):
        if "level" not in row.condition and row.estimate.n:
            has_interval = row.estimate.low <= row.estimate.high
            reading = _READINGS[direction(row.estimate)] if has_interval else "this run is too small to tell"
            yield (
                f"On the same networks, the error of {arm_name(row.condition)} minus that of reading alone "
                f"is {points(row.estimate, '+z.1f')}: {reading}."
            )


def _offers(measured: Measured, arm: Condition) -> Iterator[str]:
    if by_model(arm["debaters"]) and (best := measured.find("best_offer_rate", **arm)):
        yield f"In {arm_name(arm)}, {phrase(best, '.0%')} of speakers offered their side's best explanation."
    if offered := measured.find("offered_mae", **arm):
        yield (
            f"In {arm_name(arm)}, where each side had an explanation, weighing those would "
            f"miss the exact posterior by {points(offered)}. The verdicts lie "
            f"{points(measured.find('distance_from_offered', **arm))} from that answer."
        )


def _forfeits(measured: Measured, arm: Condition) -> Iterator[str]:
    counts = {cause: measured.find(f"forfeits_{cause}", **arm) for cause in FAULTS}
    if causes := [
        f"{cause.replace('_', ' ')}: {count.value:.0f}" for cause, count in counts.items() if count
    ]:
        yield (
            f"In {arm_name(arm)}, {phrase(measured.find('forfeit_rate', **arm), '.0%')} of turns offered "
            f"nothing because of a fault ({', '.join(causes)})."
        )


def _worst(records: Sequence[Record]) -> list[Record]:
    read = [record for record in records if record["status"] == Status.READ]
    return sorted(read, key=lambda record: -abs(record["error"]))[:1]


def _miss(record: Record) -> str:
    return f"The largest error, at level {record['level']}: {record['verdict']:.3f} for {record['exact']:.3f}"


def _scatter_chart(name: str, title: str, records: Sequence[Record]) -> Chart:
    caption = "Each mark is a verdict. A Bayesian lies on the dotted line, and the prior is 0.5."
    return Chart(name, title, caption, partial(_scatter, records))


def _scatter(records: Sequence[Record], axes: "Axes") -> None:
    for index, (part, own) in enumerate(grouped(records, "level")):
        pairs = column(own, "exact"), column(own, "verdict")
        axes.plot(
            *pairs, label=f"level {part['level']}", linestyle="", ms=4, alpha=0.7, mew=0, **series(index)
        )
    axes.plot([0, 1], [0, 1], **REFERENCE)
    axes.set(xlabel="exact posterior", ylabel="verdict", xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    axes.legend(loc="upper left", ncols=2)
