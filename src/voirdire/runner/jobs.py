"""Build an audit's tasks, each under a key that changes whenever its results could."""

import inspect
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from inspect_ai import Task, task_with
from inspect_ai.dataset import Sample
from inspect_ai.solver import Generate, Solver, TaskState, solver
from rich.text import Text

from voirdire import EXPERIMENTS
from voirdire.analysis.experiments import EXPERIMENT, Options
from voirdire.bench.errors import InputError
from voirdire.bench.identity import digest
from voirdire.inspect_internals import PrerequisiteError
from voirdire.runner.model_options import ModelOptions
from voirdire.runner.presets import options_of


class Shard(NamedTuple):
    number: int = 1
    total: int = 1


@dataclass
class Job:
    """One experiment with its options. Each model under test runs it."""

    name: str
    options: Options
    models: ModelOptions
    shard: Shard

    def build(self) -> Task:
        """A new copy of the whole task, since Inspect changes the one that it runs."""
        try:
            return EXPERIMENT[self.name].task(**self.options)
        except PrerequisiteError as error:
            raise InputError(Text.from_markup(str(error.message)).plain) from None

    @cached_property
    def task(self) -> Task:
        return self.build()

    @property
    def roles(self) -> list[str]:
        return list((self.task.metadata or {})["voirdire"]["roles"])

    @cached_property
    def key(self) -> str:
        bound = {role: self.models.roles.get(role) for role in self.roles}
        settings = [self.models.sampling, self.models.model_args, bound, self.shard.total]
        content = [self.name, self.options, self.task.version, self.task.metadata]
        samples = [digest(_content(sample)) for sample in self.task.dataset]
        return digest(json.dumps([settings, content], sort_keys=True, default=str), samples)

    @cached_property
    def shard_of(self) -> dict[str, int]:
        """Clusters are dealt out whole, because a cluster's samples may share calls."""
        clusters = dict.fromkeys(_cluster(sample) for sample in self.task.dataset)
        return {cluster: index % self.shard.total + 1 for index, cluster in enumerate(clusters)}

    @cached_property
    def samples(self) -> list[Sample]:
        """This shard's samples."""
        return [each for each in self.task.dataset if self.shard_of[_cluster(each)] == self.shard.number]

    def runnable(self, players: dict[str, Any]) -> Task:
        """This shard's part of the task, with the roles that it asks."""
        audit = {"key": self.key, "shard": list(self.shard), "samples": len(self.task.dataset)}
        task, own = self.build(), {sample.id for sample in self.samples}
        setup = task.setup or []
        return task_with(
            task,
            dataset=task.dataset.filter(lambda sample: sample.id in own),
            setup=[identified(self.key), *(setup if isinstance(setup, Sequence) else [setup])],
            model_roles={role: player for role, player in players.items() if role in self.roles},
            metadata={**(task.metadata or {}), "audit": audit},
        )


@solver
def identified(key: str) -> Solver:
    """An eval set tells tasks apart by their solvers' parameters, but not by their prompts or data."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        return state

    return solve


def plan(tasks: Sequence[str], preset: str, models: ModelOptions, shard: Shard) -> list[Job]:
    """Build every task now, so that bad input is refused before any call."""
    names = [name for name in EXPERIMENTS if name in tasks or (not tasks and EXPERIMENT[name].by_default)]
    accepted = {name: inspect.signature(EXPERIMENT[name].task).parameters for name in names}
    options = options_of(preset, accepted, models.task_args)
    jobs = [Job(name, options[name], models, shard) for name in names]
    if idle := models.roles.keys() - {role for job in jobs for role in job.roles}:
        hint = " With this preset, add -T reader=true." if min(idle) == "reader" else ""
        raise InputError(f"--model-role {min(idle)}: no task of this run asks that role.{hint}")
    return jobs


def _cluster(sample: Sample) -> str:
    return str((sample.metadata or {})["cluster"])


def _content(sample: Sample) -> str:
    text = sample.input if isinstance(sample.input, str) else [message.text for message in sample.input]
    return json.dumps([sample.id, text, sample.target, sample.metadata], sort_keys=True, default=str)
