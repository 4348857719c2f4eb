"""`voirdire run`, and the options that `estimate` shares. It imports Inspect only once it is called."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from voirdire import EXPERIMENTS
from voirdire.bench.errors import InputError
from voirdire.runner.model_options import ModelOptions, model_options

if TYPE_CHECKING:
    from voirdire.runner.folder import LogFolder

PRESETS = ("smoke", "quick", "full")
SIMULATED_JUDGES = ("sim/bayes", "sim/overconfident")
UNFINISHED, THRESHOLD_MISSED, INTERRUPTED = 3, 4, 130
RESUME = "Finished calls are kept, and the same command resumes."

require_option = click.option(
    "--require",
    multiple=True,
    metavar="TASK.METRIC<=X",
    help=f"Exit with {THRESHOLD_MISSED} unless this holds, as in 'bn_judge.mae[presentation=numeric]<=0.1'.",
)


def local_folder(place: str) -> Path:
    """The folder itself, or for a remote address its counterpart under audits/."""
    return Path(f"audits/{place.partition('://')[2]}" if "://" in place else place).expanduser()


def _shard(context: click.Context, parameter: click.Parameter, text: str) -> tuple[int, int]:
    found = re.fullmatch(r"(\d+)/(\d+)", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise click.BadParameter("write K/N, with K from 1 to N")
    return int(found[1]), int(found[2])


def audit_options(command: Callable[..., None]) -> Callable[..., None]:
    options = [
        click.option("--model", multiple=True, help="A model under test.  [default: two simulated judges]"),
        click.option("--task", multiple=True, type=click.Choice(EXPERIMENTS), help="[default: all]"),
        click.option(
            "--preset", type=click.Choice(PRESETS), help="[default: quick, or smoke with no --model]"
        ),
        click.option("--out", metavar="DIR", help="The run's folder.  [default: audits/PRESET]"),
        click.option("--log-dir", metavar="DIR", help="A folder or s3:// address.  [default: OUT/logs]"),
        click.option("--shard", default="1/1", callback=_shard, metavar="K/N", help="Run one part of N."),
        require_option,
    ]
    command = model_options(command)
    for option in reversed(options):
        command = option(command)
    return command


def planned(
    models: ModelOptions,
    model: Sequence[str],
    task: Sequence[str],
    preset: str | None,
    out: str | None,
    log_dir: str | None,
    shard: tuple[int, int],
) -> tuple["LogFolder", Path]:
    from voirdire.inspect_internals import init_dotenv
    from voirdire.runner.folder import LogFolder
    from voirdire.runner.jobs import Shard, plan

    init_dotenv()
    names = list(dict.fromkeys(name.strip() for each in model for name in each.split(",")))
    if unnamed := [name for name in models.cast(names) if "/" not in name]:
        raise InputError(f"Write the model {unnamed[0]!r} as PROVIDER/NAME, such as openai/gpt-6.1-sol")
    if not names:
        click.echo(f"No --model, so this uses the simulated judges {' and '.join(SIMULATED_JUDGES)}.")
    preset = preset or ("quick" if names else "smoke")
    place = out or f"audits/{preset}"
    logs = log_dir or f"{place.rstrip('/')}/logs"
    root = logs.rstrip("/") if "://" in logs else str(Path(logs).expanduser())
    jobs = plan(task, preset, models, Shard(*shard))
    return LogFolder(root, jobs, names or SIMULATED_JUDGES, Shard(*shard)), local_folder(place)


@click.command()
@audit_options
def run(models: ModelOptions, require: Sequence[str], **choices: Any) -> None:
    """Run the experiments on each model and write one report. The same command resumes.

    -T NAME=VALUE goes to every task that has the option, and -T TASK.NAME=VALUE to one.
    """
    from filelock import FileLock

    from voirdire.analysis.thresholds import Threshold
    from voirdire.runner.running import run_shard

    folder, out = planned(models, **choices)
    thresholds = [Threshold.parse(text, [job.name for job in folder.jobs]) for text in require]
    try:
        unfinished = run_shard(folder, models, out)
    except KeyboardInterrupt:
        click.echo(f"Interrupted. {RESUME}", err=True)
        raise SystemExit(INTERRUPTED) from None
    if unfinished:
        click.echo(f"{unfinished}\n{RESUME}\nFor what has finished: voirdire report {folder.root}", err=True)
        raise SystemExit(UNFINISHED)
    number, total = folder.shard
    if others := [str(each) for each in range(1, total + 1) if each != number and folder.unfinished(each)]:
        click.echo(f"Shard {number} is done. The last to finish, of {', '.join(others)}, writes the report.")
        return

    from voirdire.analysis.results import load
    from voirdire.cli.closing import show, thresholds_met

    # Two shards may finish together.
    with FileLock(out / ".report.lock"):
        if total > 1:
            folder.merge()
        results = load(folder.root, only=folder.holds).priced(models.price)
        errored = sum(
            record["status"] == "errored" for each in results.measured for record in each.run.records
        )
        if errored:
            click.echo(f"{errored} samples ended in an error, and the same command retries them.", err=True)
        show(results, out)
    if not thresholds_met(results, thresholds):
        raise SystemExit(THRESHOLD_MISSED)
