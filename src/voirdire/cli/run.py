"""`voirdire run` and `voirdire estimate`. They import Inspect only once they are called."""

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
_COUNTS = ("calls", "most_calls", "input_tokens", "output_tokens")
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


def _audit_options(command: Callable[..., None]) -> Callable[..., None]:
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


def _planned(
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
        raise InputError(f"Write the model {unnamed[0]!r} as PROVIDER/NAME, such as openai/gpt-5")
    if not names:
        click.echo(f"No --model, so this uses the simulated judges {' and '.join(SIMULATED_JUDGES)}.")
    preset = preset or ("quick" if names else "smoke")
    place = out or f"audits/{preset}"
    logs = log_dir or f"{place.rstrip('/')}/logs"
    root = logs.rstrip("/") if "://" in logs else str(Path(logs).expanduser())
    jobs = plan(task, preset, models, Shard(*shard))
    return LogFolder(root, jobs, names or SIMULATED_JUDGES, Shard(*shard)), local_folder(place)


@click.command()
@_audit_options
def run(models: ModelOptions, require: Sequence[str], **choices: Any) -> None:
    """Run the experiments on each model and write one report. The same command resumes.

    -T NAME=VALUE goes to every task that has the option, and -T TASK.NAME=VALUE to one.
    """
    from filelock import FileLock

    from voirdire.analysis.thresholds import Threshold
    from voirdire.runner.running import run_shard

    folder, out = _planned(models, **choices)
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


@click.command()
@_audit_options
@click.option(
    "--reply-tokens",
    type=click.IntRange(min=1),
    default=300,
    show_default=True,
    help="The length to assume for a real model's reply, reasoning included.",
)
def estimate(models: ModelOptions, require: Sequence[str], reply_tokens: int, **choices: Any) -> None:
    """Count the calls, tokens and cost of `voirdire run` with the same options. It calls no model."""
    from voirdire.analysis.prices import dollars, money, prices_of
    from voirdire.cli.terminal import print_table
    from voirdire.runner.estimate import Line
    from voirdire.runner.estimate import estimate as lines_of

    folder, _ = _planned(models, **choices)
    prices = prices_of(models.cast(folder.models), models.price)
    reply_tokens = min(reply_tokens, models.sampling.get("max_tokens", reply_tokens))
    lines = [line for job in folder.jobs for line in lines_of(job, folder.models, reply_tokens)]

    def figures(some: Sequence[Line]) -> list[str]:
        calls, *counts = (f"{sum(getattr(line, name) for line in some):,}" for name in _COUNTS)
        varies = any(line.calls != line.unshared for line in some)
        cost = dollars(prices, ((line.model, line.input_tokens, line.output_tokens) for line in some))
        return ["~" * varies + calls, *counts, money(cost)]

    rows = [[line.task, line.role, line.model, *figures([line])] for line in lines]
    header = ["task", "role", "model", "calls", "at most", "input tokens", "output tokens", "cost"]
    print_table(header, [*rows, ["total", "", "", *figures(lines)]], numbers_from=3)
    click.echo(
        "Calls are exact if every reply is readable, except that the models' moves decide those with ~."
    )
    click.echo(
        "“At most” allows for any moves, and for a follow-up to every reply. Add one test call a model."
    )
    if real := list(dict.fromkeys(line.model for line in lines if not line.model.startswith("sim/"))):
        click.echo(
            f"Output assumes {reply_tokens} tokens a reply. For reasoning models, raise --reply-tokens."
        )
    if unpriced := [name for name in real if name not in prices]:
        click.echo(f"For the cost, add {' '.join(f'--price {name}=IN,OUT' for name in unpriced)}")
