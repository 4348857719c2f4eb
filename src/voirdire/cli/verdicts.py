"""The commands that bring verdicts in from elsewhere, and send cases out to be judged."""

from collections.abc import Sequence
from pathlib import Path

import click

from voirdire.bench.errors import InputError


@click.command("import")
@click.argument("file")
@click.option("--log-dir", default="logs", show_default=True, help="Where to write the Inspect logs.")
@click.option(
    "--score",
    multiple=True,
    metavar="SCORER[.KEY]",
    help="FILE is an Inspect log or a folder of them, and this score is the verdict. Repeatable.",
)
@click.option("--labels", type=click.Path(path_type=Path), help="With --score: a table of item and label.")
@click.option(
    "--range",
    "scale",
    type=(float, float),
    metavar="LOW HIGH",
    help="With --score: the scores that stand for 0 and for 1.  [default: 0 1]",
)
def import_(
    file: str, log_dir: str, score: Sequence[str], labels: Path | None, scale: tuple[float, float] | None
) -> None:
    """Turn verdicts made elsewhere into Inspect logs, one for each judge.

    FILE is a table of verdicts with labels (item, judge, label, and verdict or reply), a table of
    judgments of Bayesian networks, or Inspect logs of any task.
    """
    from voirdire.importing.inspect_logs import from_inspect_logs
    from voirdire.importing.tables import from_table

    if score and labels:
        imported = from_inspect_logs(file, list(dict.fromkeys(score)), labels, scale)
    elif score or labels or scale or file.endswith(".eval") or Path(file).is_dir():
        raise InputError("To import Inspect logs, give both --score SCORER and --labels FILE")
    else:
        imported = from_table(Path(file))
    for location in imported.write(log_dir):
        click.echo(location)
    click.echo("\n".join([imported.tally, *imported.remarks]), err=True)
