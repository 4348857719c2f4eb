"""Climb the levels of difficulty, and pay for none that is plainly beyond the judge."""

from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import click

from voirdire.analysis.experiments import EXPERIMENT
from voirdire.runner.audit import run_jobs
from voirdire.runner.folder import LogFolder
from voirdire.runner.jobs import Job
from voirdire.runner.model_options import ModelOptions
from voirdire.runner.running import running
from voirdire.scorers.measures.difficulty import curves
from voirdire.tasks._options import checked_options

_LEVELS_AT_CHANCE = 2


@dataclass
class _Ladder:
    """One judge under one protocol. Each level is a job of its own, which no other's result can change."""

    name: str
    steps: dict[int, Job]
    levels_at_chance: int = 0


def climb(folder: LogFolder, options: ModelOptions, out: Path) -> LogFolder:
    """Run each judge and protocol until two levels in a row are at chance, and give the jobs that it took.

    The logs hold all that the decisions rest on, so a resumed climb makes the same ones.
    """
    ladders = [ladder for job in folder.jobs for ladder in _ladders(job)]
    climbed: list[Job] = []
    with running(out, options, folder.models) as runner:
        for level in sorted({level for ladder in ladders for level in ladder.steps}):
            climbing = [
                ladder
                for ladder in ladders
                if level in ladder.steps and ladder.levels_at_chance < _LEVELS_AT_CHANCE
            ]
            if not climbing:
                continue
            step = replace(folder, jobs=[ladder.steps[level] for ladder in climbing])
            run_jobs(runner, step, f"Level {level}")
            climbed += step.jobs
            for ladder, records in zip(climbing, step.records(), strict=True):
                at_chance = all(curve.at_chance(level) for curve in curves(records))
                ladder.levels_at_chance = ladder.levels_at_chance + 1 if at_chance else 0
                if ladder.levels_at_chance == _LEVELS_AT_CHANCE:
                    click.echo(f"{ladder.name} stops at level {level}, its second at chance.", err=True)
    return replace(folder, jobs=climbed)


def _ladders(job: Job) -> list[_Ladder]:
    options = checked_options(EXPERIMENT[job.name].task, job.options)
    protocols = [{"protocol": name} for name in options.get("protocol") or ()] or [{}]
    levels = {(sample.metadata or {})["level"] for sample in job.outline.dataset}
    ladders = []
    for model, protocol in product(job.tested, protocols):
        alone = replace(job, tested=[model])
        steps = {level: alone.with_options(protocol | {"level": level}) for level in levels}
        name = ", ".join([str(options["judge"] or model), job.name, *protocol.values()])
        ladders.append(_Ladder(name, steps))
    return ladders
