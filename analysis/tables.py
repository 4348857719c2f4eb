"""Every measure of an experiment as tables by topic, with a column for each judge."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from voirdire.analysis.answers import Answer
from voirdire.analysis.panel import Panel, Row
from voirdire.analysis.wording import OTHER_TOPIC, TERMS, Term, capitalised, cell, number, term

_MOST_ROWS = 60


@dataclass(frozen=True)
class Table:
    """Plain text. The first column names the rows."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""


@dataclass(frozen=True)
class Metric:
    """A metric's rows, and how many more are only in `summary.csv`."""

    term: Term
    rows: Sequence[Row]
    left_out: int


def topics(panel: Panel) -> dict[str, list[Metric]]:
    """In the order of terms.toml. Worst and best cases stand in the cell of their measure."""
    metrics = dict.fromkeys(name for measured in panel.runs for name in measured.by_metric)
    places = {name: place for place, name in enumerate(TERMS)}
    found: dict[str, list[Metric]] = {about.topic: [] for about in TERMS.values()} | {OTHER_TOPIC: []}
    for name in sorted(metrics, key=lambda name: places.get(name, len(places))):
        rows = [] if name.endswith(("_worst_case", "_best_case")) else panel.rows(name)
        rows = [row for row in rows if any(entry.estimate.n for entry in row.entries.values())]
        # Where some must be left out, the parts go before the wholes.
        kept = (
            sorted(rows, key=lambda row: len(row.condition))[:_MOST_ROWS] if len(rows) > _MOST_ROWS else rows
        )
        if kept:
            about = term(name, panel.task)
            found[about.topic].append(Metric(about, kept, len(rows) - len(kept)))
    return {topic: own for topic, own in found.items() if own}


def judges_in_pairs(answers: Sequence[Answer]) -> Table:
    """The tests behind the scorecard's rankings."""

    def rows() -> Iterator[list[str]]:
        for answer in answers:
            for claim in answer.claims:
                if claim.gap:
                    yield [
                        capitalised(answer.row.named(term(claim.gap.metric).name).label)
                        + ("" if claim.gap.paired else ", unpaired"),
                        *(claim.judge, claim.rival, cell(claim.estimate), f"{claim.estimate.n:,}"),
                        *(_p_text(p_value) for p_value in (claim.p_value, claim.corrected_p)),
                    ]

    header = ["Measure", "Ahead", "Behind", "By [95% interval]", "Items", "p", "Corrected p"]
    caption = (
        "On the items that both answered, unless marked unpaired. The correction is Holm’s, over all of the "
        "scorecard’s rankings."
    )
    return Table("Judges in pairs", header, list(rows()), caption)


def _p_text(p_value: float) -> str:
    return "< 0.001" if p_value < 0.001 else number(p_value)
