"""The `voirdire` command. Each sub-command imports what it needs, so that `--help` is instant."""

import atexit
import gc
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from voirdire.bench.errors import InputError
from voirdire.cli.decide import compare, power
from voirdire.cli.estimate import estimate
from voirdire.cli.options import price_option
from voirdire.cli.rounds import rounds
from voirdire.cli.run import THRESHOLD_MISSED, local_folder, require_option, run
from voirdire.cli.terminal import tolerate_any_encoding
from voirdire.cli.verdicts import export, import_

# At Python's default of 700, the collector takes a sixth of most commands' time, and finds little.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        tolerate_any_encoding()
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        # Python's last collections, as it exits, would take a sixth of a report's time.
        atexit.register(gc.freeze)
        try:
            return super().invoke(ctx)
        except (InputError, OSError) as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=_Commands)
@click.version_option(package_name="voirdire")
def main() -> None:
    """Measure how far an LLM judge is from the truth."""


@main.command()
@click.argument("log_dir")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="[default: LOG_DIR/report]")
@click.option(
    "--tolerance",
    type=click.FloatRange(0, 1),
    help="How far a judge's range must pass the exact range to count as passing it.  [default: 0.005]",
)
@price_option
@require_option
def report(
    log_dir: str, out: Path | None, tolerance: float | None, price: Sequence[str], require: Sequence[str]
) -> None:
    """Write a report on the Inspect logs in LOG_DIR."""
    from voirdire.analysis.results import load
    from voirdire.analysis.rounds.journal import JOURNAL
    from voirdire.analysis.rounds.report import write_rounds_report
    from voirdire.analysis.thresholds import Threshold
    from voirdire.cli.closing import show, thresholds_met

    # A single log gets a folder of its own name.
    out = out or local_folder(log_dir.removesuffix(".eval").removesuffix(".json")) / "report"
    if (Path(log_dir) / JOURNAL).exists():
        if require:
            raise InputError("--require does not apply to the folder of a strategist loop")
        click.echo(write_rounds_report(Path(log_dir), out))
        return
    thresholds = [Threshold.parse(text) for text in require]
    results = load(log_dir) if tolerance is None else load(log_dir, tolerance=tolerance)
    show(results.priced(price), out)
    if not thresholds_met(results, thresholds):
        raise SystemExit(THRESHOLD_MISSED)


main.add_command(run)
main.add_command(estimate)
main.add_command(compare)
main.add_command(power)
main.add_command(rounds)
main.add_command(import_)
main.add_command(export)
