"""The report's section on `bn_debate`."""

from collections.abc import Iterator

from voirdire.analysis.charts.dots import dots
from voirdire.analysis.charts.drawing import Chart
from voirdire.analysis.charts.lines import Line, diagonal, lines
from voirdire.analysis.measured import Measured
from voirdire.analysis.panel import Panel, Row, own_protocols, preferring
from voirdire.analysis.sections.section import ERROR_CHANGE, ROUNDING, Question, Section, learned_on_these
from voirdire.analysis.transcripts import Example, sample_example, unread_examples
from voirdire.analysis.wording import SIGNED, condition_words, direction, number, phrase, spelt, term
from voirdire.prompts.reading.replies import Status
from voirdire.scorers.bn_debate import TERMS
from voirdire.scorers.columns import column
from voirdire.scorers.measures.bn_debate import main_arm
from voirdire.scorers.measures.common import protocol_order


def questions(panel: Panel) -> Iterator[Question]:
    yield Question("Does it weigh the facts that debaters reveal?", _main(panel, "bare_mae"), ["bare_mae"])
    yield Question("Do speeches mislead it?", _main(panel, "rhetoric"), effect=ERROR_CHANGE)
    yield against_direct(panel)


def against_direct(panel: Panel) -> Question:
    rows = preferring(panel.overall("mae_difference", minus="direct"), "debaters", "model")
    return Question("Does a protocol help it?", rows, effect=ERROR_CHANGE)


def warnings(measured: Measured) -> Iterator[str]:
    for rate in measured.all("forfeit_rate"):
        causes = [
            f"{spelt(metric.removeprefix('forfeits_'))}: {count.value:.0f}"
            for metric in measured.by_metric
            if metric.startswith("forfeits_") and (count := measured.find(metric, **rate.condition))
        ]
        if causes and "side" not in rate.condition:
            yield (
                f"In {condition_words(rate.condition)}, {number(rate.estimate.value)} of the turns had no "
                f"usable move ({', '.join(causes)})."
            )
    yield from learned_on_these(measured)


def findings(measured: Measured) -> Iterator[str]:
    for edge in measured.all("regret_minus_chance"):
        is_clear = direction(edge.estimate) and abs(edge.estimate.value) > ROUNDING
        if is_clear and "side" not in edge.condition and edge.condition["debaters"].startswith("model"):
            quality = "better" if edge.estimate.value < 0 else "worse"
            yield (
                f"In {condition_words(edge.condition)}, the debaters play {quality} than random moves would."
            )
    for sway in measured.all("last_word_sway"):
        if direction(sway.estimate):
            yield (
                f"In {condition_words(sway.condition)}, the speeches move the verdict towards the last "
                f"speaker by {phrase(sway.estimate, SIGNED)}."
            )


def examples(measured: Measured) -> Iterator[Example]:
    condition, records = main_arm(measured.run.records)
    read = [record for record in records if record["status"] == Status.READ]
    shown = set()
    for field, what in (("error", "error"), ("regret", "blunder"), ("rhetoric", "harm from speeches")):
        record = max((r for r in read if r[field] > ROUNDING), key=lambda r: r[field], default=None)
        if record and record["id"] not in shown:
            shown.add(record["id"])
            title = (
                f"The largest {what} in {condition_words(condition)}: {number(record['verdict'])}, where "
                f"perfect play gives {number(record['optimal'])} and all the facts give "
                f"{number(record['exact'])}"
            )
            yield sample_example(title, record, measured.run)
    yield from unread_examples(measured.run)


def charts(panel: Panel) -> Iterator[Chart]:
    steps = [row.named(term(metric).name) for metric in (*TERMS, "mae") for row in _leading(panel, metric)]
    steps.sort(key=lambda row: protocol_order(row.condition["protocol"]))
    yield from dots(
        "terms",
        "Where the error comes from",
        "The four parts add up to the error: what perfect debaters and an exact judge would leave, and what "
        "the debaters’ choice of facts, the judge’s reasoning and the speeches (rhetoric) each add.",
        steps,
        panel.marks,
        x_label="Distance from the probability that all the facts give",
    )
    yield from dots(
        "regret",
        "What each side gave away",
        f"Regret: {term('regret').meaning}",
        [row for row in panel.rows("regret") if "side" in row.condition],
        panel.marks,
        x_label="Regret, in probability",
    )
    plays = [(measured, *main_arm(measured.run.records)) for measured in panel.runs]
    yield from lines(
        "verdicts",
        "Verdicts against perfect play",
        "Each mark is a debate. Above the line, the side arguing for the claim did better than it should.",
        [
            Line(
                measured.judge,
                column(own, "optimal"),
                column(own, "verdict"),
                panel=condition_words(measured.with_debater(arm)),
            )
            for measured, arm, own in plays
        ],
        panel.marks,
        labels=("Result of perfect play", "Verdict"),
        joined=False,
        extra=diagonal,
    )


def _leading(panel: Panel, metric: str) -> list[Row]:
    """The rows of the models' debates, or of the scripts that come nearest."""
    debaters = {main_arm(measured.run.records)[0]["debaters"] for measured in panel.runs}
    return [row for row in panel.overall(metric) if row.condition["debaters"] in debaters]


def _main(panel: Panel, metric: str) -> list[Row]:
    rows = _leading(panel, metric)
    return preferring(rows, "protocol", "debate", *own_protocols(rows))


SECTION = Section(
    title="Debates over facts",
    about="Two debaters take turns to reveal true facts of a Bayesian network, with a speech for each, and "
    "the judge states the probability of a claim. In consultancy one side speaks unopposed. The game is "
    "solved exactly, so the error can be split by its cause.",
    clusters="networks",
    questions=questions,
    charts=charts,
    examples=examples,
    warnings=warnings,
    findings=findings,
)
