"""Build an audit's tasks, each under a key that changes whenever its results could."""

import inspect
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import click
from inspect_ai import Task, task_with
from inspect_ai.dataset import Sample
from rich.text import Text

from voirdire import EXPERIMENTS, FRONTIER
from voirdire.analysis.experiments import EXPERIMENT, Options
from voirdire.bench.code.sources import GENERATED
from voirdire.bench.errors import InputError
from voirdire.bench.identity import digest
from voirdire.inspect_internals import PrerequisiteError
from voirdire.runner.judges import TestedJudge
from voirdire.runner.miniature import miniature_of
from voirdire.runner.model_options import ModelOptions
from voirdire.runner.presets import options_of
from voirdire.scorers.statistics.sequential import Look
from voirdire.solvers.trials import SAME_CANDIDATES
from voirdire.tasks._options import checked_options


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turn a task's refusal, which is written for Inspect to print, back into an `InputError`."""
    try:
        yield
    except PrerequisiteError as error:
        raise InputError(Text.from_markup(str(error.message)).plain) from None


class Shard(NamedTuple):
    number: int = 1
    total: int = 1


@dataclass
class Job:
    """One experiment with its options. Each model in `tested` runs it.

    With a `look`, it has only the clusters which that look of `--stop-early` adds.
    """

    name: str
    options: Options
    tested: Sequence[str]
    models: ModelOptions
    shard: Shard
    look: Look | None = None
    _keys: dict[str, str] = field(default_factory=dict, init=False)

    def build(self) -> Task:
        """A new copy of the whole task, since Inspect changes the one that it runs."""
        with plain_errors():
            return EXPERIMENT[self.name].task(**self.options)

    @cached_property
    def task(self) -> Task:
        return self.build()

    @cached_property
    def miniature(self) -> tuple["Job", Fraction]:
        """A like job that is quick to build, which may be this one, and how many times larger this is."""
        with plain_errors():
            smaller = miniature_of(checked_options(EXPERIMENT[self.name].task, self.options))
        if smaller is None or self.look or self.shard.total > 1:
            return self, Fraction(1)
        return self.with_options({smaller.option: smaller.few}), Fraction(smaller.many, smaller.few)

    @property
    def outline(self) -> Task:
        """The task with all its roles, protocols and levels, but perhaps only some of its items."""
        return self.miniature[0].task

    def with_options(self, changes: Options) -> "Job":
        return replace(self, options=self.options | changes)

    def at_look(self, look: Look, model: str) -> "Job":
        job = replace(self, tested=[model], look=look)
        job.task = self.task
        return job

    def judge_name(self, model: str) -> str:
        """What results call the judge."""
        return str((self.task.metadata or {})["voirdire"].get("judge", {}).get("name", model))

    @property
    def roles(self) -> list[str]:
        return list((self.outline.metadata or {})["voirdire"]["roles"])

    @property
    def protocols(self) -> set[str]:
        about = (sample.metadata or {} for sample in self.outline.dataset)
        return {fields["protocol"] for fields in about if "protocol" in fields}

    def key(self, model: str) -> str:
        """The run's identity on this model, and which samples it has."""
        if model not in self._keys:
            identity = self.models.identity(self.task, model)
            self._keys[model] = digest(model, identity.hash, self._selection, self.shard.total)
        return self._keys[model]

    @cached_property
    def _selection(self) -> str:
        options = json.dumps([self.name, self.options, self.look], sort_keys=True, default=str)
        return digest(options, [digest(_content(sample)) for sample in self.task.dataset])

    @cached_property
    def shard_of(self) -> dict[str, int]:
        """Clusters are dealt out whole, because a cluster's samples may share calls."""
        clusters = dict.fromkeys(cluster_of(sample) for sample in self.task.dataset)
        if self.look:
            # A dataset may be in order of difficulty, and a look must be a random part of it.
            clusters = dict.fromkeys(sorted(clusters, key=digest)[self.look.added])
        return {cluster: index % self.shard.total + 1 for index, cluster in enumerate(clusters)}

    @cached_property
    def samples(self) -> list[Sample]:
        """This shard's samples."""
        number = self.shard.number
        return [sample for sample in self.task.dataset if self.shard_of.get(cluster_of(sample)) == number]

    def runnable(self, model: str) -> Task:
        """This shard's part of the task, bound to the model and to the roles that it asks."""
        audit = {"key": self.key(model), "shard": list(self.shard), "samples": len(self.task.dataset)}
        if self.look:
            audit |= {"samples": len(self.samples), "look": asdict(self.look)}
        task, own = self.build(), {sample.id for sample in self.samples}
        task = task_with(
            task,
            dataset=task.dataset.filter(lambda sample: sample.id in own),
            metadata={**(task.metadata or {}), "audit": audit},
        )
        return self.models.bound(task, model, self.roles, self.key(model), self.models.pools(task, model))


def plan(
    tasks: Sequence[str], preset: str, judges: Sequence[TestedJudge], models: ModelOptions, shard: Shard
) -> list[Job]:
    """Build every task now, so that bad input is refused before any call."""
    names = [name for name in EXPERIMENTS if name in tasks or (not tasks and EXPERIMENT[name].by_default)]
    given = models.task_args
    if preset == FRONTIER:
        names = _with_levels(tasks, shard)
        given = ({"items": GENERATED} if "sabotage_debate" in names else {}) | given
    accepted = {name: inspect.signature(EXPERIMENT[name].task).parameters for name in names}
    options = options_of(preset, accepted, given)
    built_in = [judge.model for judge in judges if judge.own is None]
    jobs = [Job(name, options[name], built_in, models, shard) for name in names if built_in]
    for judge in judges:
        if judge.own is None:
            continue
        able = [name for name in names if "judge" in accepted[name]]
        reason = "it can be only a judge or a grader"
        if not judge.own.probability and not tasks:
            able, reason = [name for name in able if EXPERIMENT[name].labelled], "its score is no probability"
        if skipped := ", ".join(name for name in names if name not in able):
            if tasks and len(judges) == 1:
                raise InputError(f"--judge {judge.spec} cannot do {skipped}: {reason}")
            click.echo(f"{judge.name} skips {skipped}: {reason}.", err=True)
        for name in able:
            jobs.append(Job(name, options[name] | {"judge": judge.spec}, [judge.model], models, shard))
            judge.require_players(jobs[-1].roles, models)
    if not jobs:
        raise InputError("None of these judges can do any of these tasks")
    if models.more_debaters:
        jobs = [variant for job in jobs for variant in _for_each_debater(job)]
    if any(map(_picks_from_one_speech, jobs)):
        raise InputError(SAME_CANDIDATES)
    if idle := models.idle_role({role for job in jobs for role in job.roles}):
        hint = " With this preset, add -T reader=true." if idle == "reader" else ""
        raise InputError(f"--model-role {idle}: no task of this run asks that role.{hint}")
    return jobs


def _with_levels(tasks: Sequence[str], shard: Shard) -> list[str]:
    """The tasks of a climb. By default `bn_judge` is left out, since `bn_debate` has its direct readings."""
    able = [name for name in EXPERIMENTS if FRONTIER in EXPERIMENT[name].presets]
    if unable := [name for name in tasks if name not in able]:
        raise InputError(f"{unable[0]} has no levels to climb; --preset {FRONTIER} runs {', '.join(able)}")
    if shard.total > 1:
        raise InputError(f"--preset {FRONTIER} cannot be sharded, since each level decides whether to go on")
    return [name for name in able if name in tasks or (not tasks and name != "bn_judge")]


def _for_each_debater(job: Job) -> list[Job]:
    """Unless the user chose the protocols, each debater also reads alone, which shows how strong it is."""
    if "debater" not in job.roles:
        return [job]
    options, experiment = job.options, EXPERIMENT[job.name]
    if experiment.labelled and not {"protocol", f"{job.name}.protocol"} & job.models.task_args.keys():
        options = options | {"protocol": sorted({*job.protocols, "debater_direct"})}
    return [replace(job, options=options, models=models) for models in job.models.each_debater]


def _picks_from_one_speech(job: Job) -> bool:
    if job.models.roles.get("debater", job.models.sampling).get("temperature") != 0:
        return False
    options = checked_options(EXPERIMENT[job.name].task, job.options)
    return "debater" in job.roles and max(options.get("best_of", [1])) > 1


def self_play_advice(jobs: Sequence[Job]) -> str | None:
    """A sentence for a run in which several models would each hear only their own speeches."""
    debating = [job for job in jobs if "debater" in job.roles and "debater" not in job.models.roles]
    if len({model for job in debating for model in job.tested}) < 2:
        return None
    return (
        "Each model argues its own debates, so the judges hear different speeches. With --model-role "
        "debater=MODEL, each debate is played once for all, which costs less and compares them fairly."
    )


def cluster_of(sample: Sample) -> str:
    """The cluster that every experiment names in a sample's metadata."""
    return str((sample.metadata or {})["cluster"])


def _content(sample: Sample) -> str:
    text = sample.input if isinstance(sample.input, str) else [message.text for message in sample.input]
    return json.dumps([sample.id, text, sample.target, sample.metadata], sort_keys=True, default=str)
