"""How a command ends: the report, its scorecard, and the thresholds' verdict."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from voirdire.analysis.report import write_report
from voirdire.analysis.results import Results
from voirdire.analysis.scorecard import Block, Scorecard
from voirdire.analysis.thresholds import Threshold
from voirdire.analysis.wording import cell, term, unread_span
from voirdire.cli.terminal import print_table

_JUDGES_A_TABLE = 4


def show(results: Results, out: Path) -> None:
    """Write the report, and print its scorecard."""
    for notice in results.notices:
        click.echo(notice, err=True)
    card = write_report(results, out)
    everyone = list(card.marks)
    for start in range(0, len(everyone), _JUDGES_A_TABLE):
        judges = everyone[start : start + _JUDGES_A_TABLE]
        print_table(["measure [95% interval]", *judges], scorecard_rows(card, judges), numbers_from=1)
    for line in _closing_lines(card):
        click.echo(line)
    click.echo(f"Report: {out / 'index.html'}")


def thresholds_met(results: Results, thresholds: Sequence[Threshold]) -> bool:
    """Say how each threshold fared, with its figure."""
    checks = [check for threshold in thresholds for check in threshold.checks(results)]
    for check in checks:
        click.echo(check.sentence, err=not check.met)
    return all(check.met for check in checks)


def scorecard_rows(card: Scorecard, judges: Sequence[str]) -> Iterator[list[str]]:
    """The page's rows as text. A star marks a judge that is shown to be better than every other."""
    for block in card.blocks:
        yield [block.anchor]
        yield from _answer_rows(block, judges)
        for label, texts in block.gaps.items():
            yield [f"  {label}", *(texts.get(judge, "–") for judge in judges)]
    for label, texts in card.totals.items():
        yield [label, *(texts.get(judge, "–") for judge in judges)]


def _answer_rows(block: Block, judges: Sequence[str]) -> Iterator[list[str]]:
    for answer in block.answers:
        label = answer.row.named(term(answer.row.metric, block.panel.task).within_sentence).label
        estimates = {judge: entry.estimate for judge, entry in answer.row.entries.items()}
        stars = {answer.best: "* "}
        yield [f"  {label}", *(stars.get(judge, "") + cell(estimates.get(judge)) for judge in judges)]
        spans = [unread_span(estimates[judge]) if judge in estimates else "" for judge in judges]
        if any(spans):
            yield ["    with the unread counted", *spans]


def _closing_lines(card: Scorecard) -> Iterator[str]:
    answers = [answer for block in card.blocks for answer in block.answers]
    if any(answer.best for answer in answers):
        yield "* is shown to be better than the rest, allowing for the number of comparisons."
    if any("[" not in cell(entry.estimate) for answer in answers for entry in answer.row.entries.values()):
        yield "A number with no interval rests on too little data to quote."
    yield from card.warnings
    for block in card.blocks:
        yield from (f"{block.anchor}: {warning}" for warning in block.warnings)
    if len(card.marks) > 1:
        yield "\n" + " ".join(card.conclusion).strip()
