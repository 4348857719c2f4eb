"""Run an audit as an Inspect eval set, or resume it."""

from collections.abc import Sequence
from pathlib import Path

import click
from filelock import FileLock, Timeout
from inspect_ai import eval_set
from inspect_ai.log import EvalLog

from voirdire.bench.errors import InputError
from voirdire.inspect_internals import environ_var
from voirdire.runner.budget import Budget
from voirdire.runner.folder import LogFolder
from voirdire.runner.model_options import ModelOptions

# A failing task cancels its calls in flight, so a few errors must not fail even a small one.
_MOST_ERRORS = 10


def run_shard(folder: LogFolder, models: ModelOptions, out: Path) -> str | None:
    """Run what is left of this shard. Returns why it could not finish, or None."""
    shard = folder.shard
    ledger = out / ("spent.jsonl" if shard.total == 1 else f"spent-{shard.number}-of-{shard.total}.jsonl")
    budget = models.budget(folder.models, ledger, shard.total)
    try:
        with FileLock(out / f".{ledger.stem}.lock", blocking=False):
            for sentence in folder.prepare():
                click.echo(sentence, err=True)
            if not (waiting := folder.unfinished(shard.number)):
                click.echo(f"Nothing is left to run in {folder.own}. Another --out draws afresh.", err=True)
                return None
            models.check(waiting)
            # The stored calls travel with the folder, so a run can resume on another machine.
            with environ_var("INSPECT_CACHE_DIR", str(out / "calls")):
                logs = _evaluate(folder, waiting, models, budget)
    except KeyboardInterrupt:
        # An eval set takes the budget's cancellation for the user's.
        if not budget.stopped:
            raise
        return budget.stopped
    except Timeout:
        raise InputError(f"Another run is at work in {out}. Wait for it, or choose another --out.") from None
    if not folder.unfinished(shard.number):
        return None
    failures = [
        f"{log.eval.task} failed on {log.eval.model}: {log.error.message.strip().splitlines()[-1]:.300}"
        for log in logs
        if log.error
    ]
    return budget.stopped or "\n".join(failures) or "The run was cancelled."


def _evaluate(folder: LogFolder, names: Sequence[str], models: ModelOptions, budget: Budget) -> list[EvalLog]:
    arguments = models.eval_arguments()
    players = arguments.pop("model_roles") or {}
    tasks = [job.runnable(players) for job in folder.jobs if job.samples]
    with budget.enforced():
        return eval_set(
            tasks,
            model=list(names),
            log_dir=folder.own,
            log_dir_allow_dirty=True,
            log_format="eval",
            # Each call has its own retries. Retrying whole tasks too would draw an outage out for hours.
            retry_attempts=1,
            retry_immediate=False,
            fail_on_error=_MOST_ERRORS,
            max_tasks=len(tasks) * len(names),
            metadata={"prices": {name: price.model_dump() for name, price in budget.prices.items()}},
            **arguments,
        )[1]
