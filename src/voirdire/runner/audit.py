"""Run an audit as an Inspect eval set, or resume it."""

from collections import Counter
from pathlib import Path

import click
from inspect_ai import eval_set

from voirdire.bench.errors import InputError, Stopped
from voirdire.runner.folder import LogFolder
from voirdire.runner.model_options import ModelOptions
from voirdire.runner.running import Runner, running
from voirdire.solvers.sandbox.bubblewrap import bubblewrap_program

# With more errors that a retry may mend, a report would mislead.
_MOST_PASSING_ERRORS = 10


def run_shard(folder: LogFolder, options: ModelOptions, out: Path) -> None:
    """Run what is left of this shard. Raises `Stopped` if it could not finish."""
    with running(out, options, folder.models, folder.shard) as runner:
        if not run_jobs(runner, folder):
            click.echo(f"Nothing is left to run in {folder.own}. Another --out draws afresh.", err=True)


def run_jobs(runner: Runner, folder: LogFolder, label: str = "") -> bool:
    """Run what is left, and say whether anything was."""
    shard = folder.shard
    for sentence in folder.prepare():
        click.echo(sentence, err=True)
    waiting = folder.unfinished(shard.number)
    if not waiting:
        return False
    if any(job.task.sandbox for job, _ in waiting):
        try:
            bubblewrap_program()
        except RuntimeError as error:
            raise InputError(str(error)) from None
    runner.check_once([model for _, model in waiting])
    _, logs = runner.evaluate(
        eval_set,
        [job.runnable(model) for job, model in waiting],
        label=label,
        kept=folder.kept_samples(waiting),
        log_dir=folder.own,
        log_dir_allow_dirty=True,
        # Each call has its own retries. Retrying whole tasks too would draw an outage out for hours.
        retry_attempts=1,
        retry_immediate=False,
        max_tasks=len(waiting),
    )
    if folder.unfinished(shard.number):
        failures = [
            f"{log.eval.task} failed on {log.eval.model}: {log.error.message.strip().splitlines()[-1]:.300}"
            for log in logs
            if log.error
        ]
        raise Stopped("\n".join(failures) or "The run was cancelled.")
    errors = Counter(runner.dispatcher.failures.values())
    if errors["passing"] > _MOST_PASSING_ERRORS:
        raise Stopped(
            f"{errors['passing']} samples ended in an error, such as {runner.dispatcher.last_error}"
        )
    if errors:
        click.echo(f"The last sample that failed had {runner.dispatcher.last_error}", err=True)
    return True
