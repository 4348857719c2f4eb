"""`voirdire run`, and the options that `estimate` shares. It imports Inspect only once it is called."""

import gc
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from voirdire import EXPERIMENTS, FRONTIER
from voirdire.bench.errors import InputError, Stopped
from voirdire.cli.options import model_options

if TYPE_CHECKING:
    from voirdire.analysis.runs import Run
    from voirdire.runner.folder import LogFolder
    from voirdire.runner.model_options import ModelOptions

PRESETS = ("smoke", "quick", "full", FRONTIER)
SIMULATED_JUDGES = ("sim/bayes", "sim/overconfident")
UNFINISHED, THRESHOLD_MISSED, INTERRUPTED = 3, 4, 130
_FEW_ERRORS = 10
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


@contextmanager
def resumable(hint: str = "") -> Iterator[None]:
    """Run the part of a command that calls models, and end it with a code that says why if it stops."""
    # All that is loaded by now is here to stay, and rescanning it costs a tenth of a run's CPU.
    gc.freeze()
    try:
        yield
    except Stopped as error:
        click.echo(f"{error}\n{RESUME}{hint}", err=True)
        raise SystemExit(UNFINISHED) from None
    except KeyboardInterrupt:
        click.echo(f"Interrupted. {RESUME}", err=True)
        raise SystemExit(INTERRUPTED) from None


def _shard(context: click.Context, parameter: click.Parameter, text: str) -> tuple[int, int]:
    found = re.fullmatch(r"(\d+)/(\d+)", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise click.BadParameter("write K/N, with K from 1 to N")
    return int(found[1]), int(found[2])


def audit_options(command: Callable[..., None]) -> Callable[..., None]:
    options = [
        click.option("--model", multiple=True, help="A model under test.  [default: two simulated judges]"),
        click.option(
            "--task", multiple=True, type=click.Choice(EXPERIMENTS), help="[default: all but qa_debate]"
        ),
        click.option(
            "--preset", type=click.Choice(PRESETS), help="[default: quick, or smoke with no --model]"
        ),
        click.option("--out", metavar="DIR", help="The run's folder.  [default: audits/PRESET]"),
        click.option("--log-dir", metavar="DIR", help="A folder or s3:// address.  [default: OUT/logs]"),
        click.option("--shard", default="1/1", callback=_shard, metavar="K/N", help="Run one part of N."),
        click.option(
            "--stop-early",
            is_flag=True,
            help="End each comparison at one of four looks, once its result is clear or cannot become so.",
        ),
        require_option,
    ]
    command = model_options(command)
    for option in reversed(options):
        command = option(command)
    return command


def planned(
    models: "ModelOptions",
    model: Sequence[str],
    task: Sequence[str],
    preset: str | None,
    out: str | None,
    log_dir: str | None,
    shard: tuple[int, int],
    stop_early: bool,
) -> tuple["LogFolder", Path]:
    """The log folder with the jobs that these options ask for, and the run's own local folder."""
    from voirdire.runner.folder import LogFolder
    from voirdire.runner.jobs import Shard, plan, self_play_advice
    from voirdire.runner.judges import tested_judges
    from voirdire.runner.running import start_inspect

    if stop_early and preset == FRONTIER:
        raise InputError(f"--preset {FRONTIER} has its own rule for stopping; leave out --stop-early")
    if stop_early and shard[1] > 1:
        raise InputError("--stop-early cannot be sharded, since each look decides whether to go on")
    start_inspect()
    named = bool(model or models.judges)
    simulated = ["sim/limited"] if preset == FRONTIER else SIMULATED_JUDGES
    if not named:
        click.echo(f"No --model, so this uses simulated judges: {', '.join(simulated)}.")
    judges = tested_judges(model if named else simulated, models)
    preset = preset or ("quick" if named else "smoke")
    place = out or f"audits/{preset}"
    logs = log_dir or f"{place.rstrip('/')}/logs"
    root = logs.rstrip("/") if "://" in logs else str(Path(logs).expanduser())
    jobs = plan(task, preset, judges, models, Shard(*shard))
    if advice := self_play_advice(jobs):
        click.echo(advice, err=True)
    return LogFolder(root, jobs, Shard(*shard)), local_folder(place)


@click.command()
@audit_options
def run(models: "ModelOptions", require: Sequence[str], **choices: Any) -> None:
    """Run the experiments on each model and write one report. The same command resumes.

    -T NAME=VALUE goes to every task that has the option, and -T TASK.NAME=VALUE to one.
    """
    from filelock import FileLock

    from voirdire.analysis.thresholds import Threshold
    from voirdire.runner.audit import run_shard
    from voirdire.runner.frontier import climb
    from voirdire.runner.stopping import run_in_looks

    folder, out = planned(models, **choices)
    thresholds = [Threshold.parse(text, [job.name for job in folder.jobs]) for text in require]
    for threshold in thresholds:
        jobs = [job for job in folder.jobs if job.name == threshold.rows.task]
        threshold.require_protocol({protocol for job in jobs for protocol in job.protocols})
    with resumable(f"\nFor what has finished: voirdire report {folder.root}"):
        if choices["preset"] == FRONTIER:
            folder = climb(folder, models, out)
        elif choices["stop_early"]:
            folder = run_in_looks(folder, models, out, {threshold.rows.task for threshold in thresholds})
        else:
            run_shard(folder, models, out)
    number, total = folder.shard
    others = [str(shard) for shard in range(1, total + 1) if shard != number and folder.unfinished(shard)]
    if others:
        click.echo(f"Shard {number} is done. The last to finish, of {', '.join(others)}, writes the report.")
        return

    from voirdire.analysis.results import load
    from voirdire.cli.closing import show, thresholds_met
    from voirdire.solvers.dispatch.unusable import joined, keeps_going

    # Two shards may finish together.
    with FileLock(out / ".report.lock"):
        if total > 1:
            folder.merge()
        results = load(folder.root, only=folder.holds).priced(models.price)
        show(results, out)
    complaints = _complaints([measured.run for measured in results.measured], keeps_going(models.keep_going))
    if complaints:
        click.echo(joined(complaints), err=True)
        raise SystemExit(UNFINISHED)
    if not thresholds_met(results, thresholds):
        raise SystemExit(THRESHOLD_MISSED)


def _complaints(runs: Sequence["Run"], keep_going: bool) -> list[str]:
    """Why a finished run's results are of no use. A few errors get only a mention."""
    from voirdire.solvers.dispatch.unusable import complaints_of
    from voirdire.tasks._wiring import MOST_ERROR_SHARE

    complaints: list[str] = []
    for run in runs:
        name = f"{run.experiment} on {run.model}"
        complaints += complaints_of(name, run.records)
        errored = sum(record["status"] == "errored" for record in run.records)
        sentence = (
            f"{name}: {errored} of {len(run.records)} samples ended in an error and count as unread. "
            "Once their cause is mended, the same command retries them."
        )
        many = errored > max(_FEW_ERRORS, MOST_ERROR_SHARE * len(run.records))
        if (many or errored == len(run.records)) and not keep_going:
            complaints.append(sentence)
        elif errored:
            click.echo(sentence, err=True)
    return [] if keep_going else complaints
