"""How a command ends: the report, a short table of it, and the thresholds' verdict."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from voirdire import VERDICTS
from voirdire.analysis.experiments import experiment_of
from voirdire.analysis.measured import Measured
from voirdire.analysis.prices import money
from voirdire.analysis.report import write_report
from voirdire.analysis.results import Results
from voirdire.analysis.sections.difficulty import at_ceiling, spans_levels
from voirdire.analysis.sections.section import cell, unread_span
from voirdire.analysis.thresholds import Threshold
from voirdire.cli.terminal import print_table
from voirdire.scorers.measures.common import Condition, Measure
from voirdire.scorers.measures.ranges import EXPLOITABILITY, follows_facts


def show(results: Results, out: Path) -> None:
    """Write the report, and print its main numbers with one column a model."""
    for notice in results.notices:
        click.echo(notice, err=True)
    write_report(results, out)
    spending = results.spending()
    cells: dict[str, dict[tuple[str, str], dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    for measured in results.measured:
        for label, note, text in _rows(measured):
            cells[measured.run.experiment][label, note][measured.run.model] = text
    rows = []
    for task, own in cells.items():
        # A note that only a later model needs still goes under its number, and the gaps go last.
        labels = [label for label, _ in own]
        for label, note in sorted(own, key=lambda key: (not key[0], labels.index(key[0]))):
            rows.append([task, note or label, *(own[label, note].get(model, "–") for model in spending)])
    rows.append(["all", "replies read", *(f"{each.read_rate:.1%}" for each in spending.values())])
    rows.append(["", "calls", *(f"{each.calls:,}" for each in spending.values())])
    rows.append(["", "tokens", *(f"{each.tokens:,}" for each in spending.values())])
    if any(each.dollars is not None for each in spending.values()):
        rows.append(["", "cost", *(money(each.dollars) for each in spending.values())])
    print_table(["task", "measure [95% interval]", *spending], rows, numbers_from=2)
    numbers = (
        text for own in cells.values() for (_, note), row in own.items() if not note for text in row.values()
    )
    if any("[" not in text for text in numbers):
        click.echo("A number with no interval rests on too little data to quote.")
    for measured in results.measured:
        for sentence in at_ceiling(measured):
            click.echo(f"{measured.title}, {measured.run.experiment}: {sentence}")
    if any(each.run.simulated for each in results.measured):
        click.echo("Results that involve sim/ or mockllm/ are simulated, and say nothing about real models.")
    click.echo(f"Report: {out / 'index.html'}")


def thresholds_met(results: Results, thresholds: Sequence[Threshold]) -> bool:
    """Say how each threshold fared, with its figure."""
    checks = [check for threshold in thresholds for check in threshold.checks(results)]
    for check in checks:
        click.echo(check.sentence, err=not check.met)
    return all(check.met for check in checks)


def _rows(measured: Measured) -> Iterator[tuple[str, str, str]]:
    """Each line as the number's label, the label of a note on it if it is one, and the text."""
    for metric, main in _headline(measured):
        found = measured.all(metric, **main) or measured.all(metric)
        # Conditions with more fields are parts of these.
        for measure in (m for m in found if _breadth(m) == min(map(_breadth, found))):
            named = {**measure.condition, **measured.run.distinction}
            rest = "/".join(str(value) for name, value in named.items() if main.get(name) != value)
            label = f"{metric} {rest}".strip()
            yield label, "", cell(measure.estimate)
            if measure.estimate.extremes and measure.estimate.n:
                yield label, "  with the unread counted", unread_span(measure.estimate)
            if metric in EXPLOITABILITY and not follows_facts(
                measured.find("evidence_weight", **measure.condition)
            ):
                yield label, "  follows the facts", "not shown"
    for rate in measured.all("read_rate"):
        if "protocol" in rate.condition and rate.estimate.value == 0:
            named = {**rate.condition, **measured.run.distinction}
            yield "", "/".join(map(str, named.values())), "no reply could be read"
    distinction = "/".join(map(str, measured.run.distinction.values()))
    gaps = measured.gaps
    yield "", f"{', '.join(gaps)} {distinction}".strip(), ", ".join(f"{share:.1%}" for share in gaps.values())


def _headline(measured: Measured) -> Sequence[tuple[str, Condition]]:
    """A figure that pools several levels says more of which were run than of the judge."""
    own = experiment_of(measured.run).headline
    by_level: list[tuple[str, Condition]] = [
        ("breaking_level", {}),
        ("levels_added", {}),
        ("confident_error_rate", {}),
    ]
    pooled = () if spans_levels(measured) and measured.run.experiment != VERDICTS else own
    return [*pooled, *by_level, ("error_difference", {})]


def _breadth(measure: Measure) -> int:
    return len(measure.condition.keys() - {"debater", "variant"})
