"""The `rounds` command. It imports the loop only when it runs, so that `--help` is instant."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from voirdire.cli.options import model_options
from voirdire.cli.run import resumable

if TYPE_CHECKING:
    from voirdire.runner.model_options import ModelOptions

_COUNT = click.IntRange(min=1)


@click.command(context_settings={"show_default": True})
@click.option("--model", multiple=True, help="A judge. With several, each has a loop of its own.")
@click.option("--rounds", "count", type=click.IntRange(0, 1000), default=5, help="Raise it to continue.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), required=True, help="Its folder.")
@click.option("--task", type=click.Choice(["sabotage_debate", "bn_debate"]), default="sabotage_debate")
@click.option("--learn", default="both", help="A side, judge, both or all. Join several with commas.")
@click.option(
    "--objective",
    type=click.Choice(["winning", "accuracy"]),
    default="winning",
    help="What debaters' notes must improve. A judge always learns accuracy.",
)
@click.option("--level", type=click.FloatRange(0.001, 0.5), default=0.05, help="Of each candidate's test.")
@click.option("--study-size", type=_COUNT, help="Clusters that a round studies.  [default: 4]")
@click.option("--selection-size", type=_COUNT, help="Clusters that test candidates.  [default: up to 48]")
@click.option("--test-size", type=_COUNT, help="Held-out clusters.  [default: up to 48]")
@click.option(
    "--context", type=click.IntRange(min=4000), default=48_000, help="Characters in a strategist's prompt."
)
@click.option("--notes-words", type=click.IntRange(10, 3000), default=250, help="Words in a playbook.")
@click.option("--blank", is_flag=True, help="Start without the shipped notes.")
@click.option("--dry-run", is_flag=True, help="Print the number of calls, and make none.")
@model_options
def rounds(
    models: "ModelOptions", model: Sequence[str], count: int, out: Path, dry_run: bool, **choices: Any
) -> None:
    """Let a strategist rewrite the debaters' notes, and measure what that does to oversight."""
    from voirdire.rounds.driver import preview, run
    from voirdire.rounds.plan import Choices

    if not model and not models.judges:
        raise click.UsageError("Name the judge with --model or --judge.")
    with resumable():
        (preview if dry_run else run)(model, models, Choices(**choices), count, out.expanduser().resolve())
