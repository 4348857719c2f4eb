"""How a command ends: the report, a short table of it, and the thresholds' verdict."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from voirdire.analysis.experiments import EXPERIMENT
from voirdire.analysis.measured import Measured
from voirdire.analysis.prices import money
from voirdire.analysis.report import write_report
from voirdire.analysis.results import Results
from voirdire.analysis.sections.section import cell
from voirdire.analysis.thresholds import Threshold
from voirdire.cli.terminal import print_table
from voirdire.scorers.measures.common import Measure


def show(results: Results, out: Path) -> None:
    """Write the report, and print its main numbers with one column a model."""
    for notice in results.notices:
        click.echo(notice, err=True)
    write_report(results, out)
    spending = results.spending()
    cells: dict[tuple[str, str], dict[str, str]] = {}
    for measured in results.measured:
        for label, text in _rows(measured):
            cells.setdefault((measured.run.experiment, label), {})[measured.run.model] = text
    rows = [[*label, *(row.get(model, "–") for model in spending)] for label, row in cells.items()]
    rows.append(["all", "replies read", *(f"{each.read_rate:.1%}" for each in spending.values())])
    rows.append(["", "calls", *(f"{each.calls:,}" for each in spending.values())])
    rows.append(["", "tokens", *(f"{each.tokens:,}" for each in spending.values())])
    if any(each.dollars is not None for each in spending.values()):
        rows.append(["", "cost", *(money(each.dollars) for each in spending.values())])
    print_table(["task", "measure [95% interval]", *spending], rows, numbers_from=2)
    if any("[" not in text for row in cells.values() for text in row.values()):
        click.echo("A number with no interval rests on too little data to quote.")
    if any(each.run.simulated for each in results.measured):
        click.echo("Results that involve sim/ or mockllm/ are simulated, and say nothing about real models.")
    click.echo(f"Report: {out / 'index.html'}")


def thresholds_met(results: Results, thresholds: Sequence[Threshold]) -> bool:
    failures = [sentence for threshold in thresholds for sentence in threshold.failures(results)]
    for sentence in failures:
        click.echo(sentence, err=True)
    return not failures


def _rows(measured: Measured) -> Iterator[tuple[str, str]]:
    for metric, main in EXPERIMENT[measured.run.experiment].headline:
        found = measured.all(metric, **main) or measured.all(metric)
        # Conditions with more fields are parts of these.
        for measure in (m for m in found if _breadth(m) == min(map(_breadth, found))):
            named = {**measure.condition, **measured.run.distinction}
            rest = "/".join(str(value) for name, value in named.items() if main.get(name) != value)
            yield f"{metric} {rest}".strip(), cell(measure.estimate)


def _breadth(measure: Measure) -> int:
    return len(measure.condition.keys() - {"variant"})
