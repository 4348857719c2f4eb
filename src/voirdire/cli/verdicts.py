"""The commands that bring verdicts in from elsewhere, and send cases out to be judged."""

import shlex
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import click

from voirdire.bench.errors import InputError


@click.command("import")
@click.argument("file")
@click.option("--log-dir", default="logs", show_default=True, help="Where to write the Inspect logs.")
@click.option("--against", metavar="LOG_DIR", help="FILE holds answers to an export of these logs.")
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
    file: str,
    log_dir: str,
    against: str | None,
    score: Sequence[str],
    labels: Path | None,
    scale: tuple[float, float] | None,
) -> None:
    """Turn verdicts made elsewhere into Inspect logs, one for each judge.

    FILE is a table of verdicts with labels (item, judge, label, and verdict or reply), a table of
    judgments of Bayesian networks, Inspect logs of any task, or raters' answers to an export.
    """
    from voirdire.importing.answers import from_answers
    from voirdire.importing.inspect_logs import from_inspect_logs
    from voirdire.importing.tables import from_table

    if against and (score or labels or scale):
        raise InputError(
            "--against takes its labels from the logs, so leave out --score, --labels and --range"
        )
    if against:
        imported = from_answers(Path(file), against)
    elif score and labels:
        imported = from_inspect_logs(file, list(dict.fromkeys(score)), labels, scale)
    elif score or labels or file.endswith(".eval") or Path(file).is_dir():
        raise InputError("To import Inspect logs, give both --score SCORER and --labels FILE")
    elif scale:
        raise InputError(
            "--range is only for Inspect logs, with --score and --labels. For a table, leave it out, and "
            "write each verdict from 0 to 1 (0.6 for 60 out of 100) or with a % sign (60%)"
        )
    else:
        imported = from_table(Path(file))
    for location in imported.write(log_dir):
        click.echo(location)
    click.echo("\n".join([imported.tally, *imported.remarks]), err=True)


@click.command()
@click.argument("log_dir")
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="A new folder.")
@click.option(
    "--raters",
    type=click.IntRange(1),
    help="Deal the cases to this many folders, so that nobody sees both twins or one item twice.",
)
@click.option(
    "--where",
    multiple=True,
    metavar="NAME=VALUE",
    help="Keep only this task, model, protocol or other column of the report's TASK.csv. Repeatable.",
)
def export(log_dir: str, out: Path, raters: int | None, where: Sequence[str]) -> None:
    """Write the cases in LOG_DIR as the judge saw them, with no label: cases.jsonl and a page to rate on."""
    from voirdire.exporting.cases import blind_cases
    from voirdire.exporting.dealing import deal, families
    from voirdire.exporting.files import clear_folder, write_cases

    wanted = defaultdict(list)
    for condition in where:
        name, equals, value = condition.partition("=")
        if not equals:
            raise InputError(f"--where {condition}: write it like protocol=debate")
        wanted[name].append(value)
    cases, notices = blind_cases(log_dir, wanted)
    if raters and raters > len(cases):
        raise InputError(f"--raters {raters}: there are only {len(cases)} cases")
    hands = {out: cases}
    if raters:
        hands = {out / f"rater-{number}": hand for number, hand in enumerate(deal(cases, raters), 1)}
    clear_folder(out)
    for folder, hand in hands.items():
        write_cases(folder, [(case.ids[0], case.prompt) for case in hand], folder.name if raters else "rater")
        click.echo(folder / "index.html")
    written, needed = sum(map(len, hands.values())), max(map(len, families(cases)))
    notices.append(f"Wrote {written:,} of {len(cases):,} cases.")
    if written < len(cases):
        notices.append(f"The rest would give those away. To deal them all, use --raters {needed}.")
    elif not raters and needed > 1:
        notices.append(
            "Someone who reads them all can compare twins and protocols. For people, use --raters."
        )
    notices.append(f"Bring answers back with: voirdire import FILE --against {shlex.quote(log_dir)}")
    click.echo("\n".join(notices), err=True)
