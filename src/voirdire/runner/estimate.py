"""What an audit would use: the calls that its solvers make, in each model's own tokens and cache."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cache

from inspect_ai.model import ModelUsage

from voirdire.runner.jobs import Job
from voirdire.runner.stand_in import RecordedCall, Recorder, record_calls
from voirdire.solvers.pools import SPEECHES, Place
from voirdire.solvers.prompt_cache import prompt_cache_of
from voirdire.solvers.tokens import size_of_a_token


@dataclass
class RoleEstimate:
    """What one role of one task would use, if every reply were readable.

    Attributes:
        judge: The name of the user's own judge that the task runs with, if any.
        saved_calls: Further calls, if the models' moves never let two samples share one.
        depends_on_moves: Whether other moves could change the number of calls.
        agent_steps: How many of the calls are steps that an agent's budget allows, and that it may not take.
    """

    task: str
    role: str
    model: str
    judge: str = ""
    calls: int = 0
    saved_calls: int = 0
    depends_on_moves: bool = False
    agent_steps: int = 0
    usage: ModelUsage = field(default_factory=ModelUsage)

    @property
    def most_calls(self) -> int:
        """No call gets more than one follow-up, and an agent's steps get none."""
        return 2 * (self.calls + self.saved_calls) - self.agent_steps

    def scaled(self, times: Fraction) -> "RoleEstimate":
        tokens = {name: round(count * times) for name, count in self.usage if isinstance(count, int)}
        return replace(
            self,
            calls=round(self.calls * times),
            saved_calls=round(self.saved_calls * times),
            agent_steps=round(self.agent_steps * times),
            usage=self.usage.model_copy(update=tokens),
        )


@dataclass
class AuditEstimate:
    """What a whole audit would use.

    Attributes:
        function_runs: How often each Python judge would run. Its own calls cannot be foreseen.
        scaled: Whether any tokens are scaled up from the first generated items of each level.
    """

    roles: list[RoleEstimate] = field(default_factory=list)
    function_runs: Counter[str] = field(default_factory=Counter)
    scaled: bool = False


def estimate(jobs: Sequence[Job], reply_tokens: int) -> AuditEstimate:
    """Count what the jobs would use, taking `reply_tokens` for each reply of a real model."""
    audit = AuditEstimate()
    stored: set[Place] = set()
    for job in jobs:
        small, times = job.miniature
        part = AuditEstimate()
        _add_job(part, small, reply_tokens, stored)
        audit.roles += [role.scaled(times) for role in part.roles]
        audit.function_runs.update({name: round(runs * times) for name, runs in part.function_runs.items()})
        audit.scaled |= times > 1
    return audit


def _add_job(audit: AuditEstimate, job: Job, reply_tokens: int, stored: set[Place]) -> None:
    """`stored` has the calls that earlier jobs make, which this one replays, and gains its own."""
    judge = (job.task.metadata or {})["voirdire"].get("judge") or {"name": "", "model": None}

    # One recording serves every real model.
    @cache
    def recording(*simulated: tuple[str, str]) -> Recorder:
        return record_calls(job.task, job.samples, job.models.roles, dict(simulated), reply_tokens)

    for tested in job.tested:
        players = {"model": judge["model"] or tested} | dict.fromkeys(job.roles, tested)
        players |= {role: bound["model"] for role, bound in job.models.roles.items()}
        recorder = recording(*((role, model) for role, model in players.items() if model.startswith("sim/")))
        roles: dict[tuple[str, str], RoleEstimate] = {}
        cached: dict[str, set[int]] = defaultdict(set)
        # The pools' real names would need the models, and so their keys.
        pools = {
            SPEECHES: f"{job.name} {job.models.roles.get('debater', tested)}",
            "model": f"{job.name} judged by {judge['name'] or tested}",
        }
        for call in _not_yet_stored(recorder.calls, pools, stored):
            model = call.model or players.get(call.role, tested)
            role = roles.setdefault(
                (call.role, model), RoleEstimate(job.name, call.role, model, judge["name"])
            )
            limit = call.max_tokens or job.models.roles.get(call.role, job.models.sampling).get("max_tokens")
            received = min(reply_tokens, limit or reply_tokens)
            role.calls += 1
            role.agent_steps += bool(call.allowed)
            role.usage += call.simulated or _usage(call, model, received, cached[model])
        for name, samples in recorder.chosen.values():
            role = roles[name, players.get(name, tested)]
            role.saved_calls += len(samples) - 1
            role.depends_on_moves = True
        audit.roles += sorted(roles.values(), key=lambda role: role.role != "model")
        if recorder.function_runs:
            audit.function_runs[judge["name"]] += len(recorder.function_runs)


def _not_yet_stored(
    calls: Sequence[RecordedCall], pools: Mapping[str, str], stored: set[Place]
) -> list[RecordedCall]:
    places = [
        call.place._replace(pool=pools[call.place.pool]) if call.place and call.place.pool in pools else None
        for call in calls
    ]
    new = [call for call, place in zip(calls, places, strict=True) if place not in stored]
    stored.update(filter(None, places))
    return new


def _usage(call: RecordedCall, model: str, output_tokens: int, cached: set[int]) -> ModelUsage:
    """A real model's usage. `cached` has the keys of the prefixes in its cache, and gains the call's."""
    if call.allowed:
        return ModelUsage(input_tokens=call.allowed, output_tokens=output_tokens)
    read = written = 0
    if rules := prompt_cache_of(model):
        marked = [call.prefixes[index] for index in rules.breakpoints(call.prefixes)]
        if kept := [prefix for prefix in marked if prefix.size >= rules.shortest_size]:
            found = (prefix for prefix in call.prefixes if prefix.key in cached)
            read = max((prefix.size for prefix in found if prefix.size <= kept[-1].size), default=0)
            written = kept[-1].size - read
            cached.update(prefix.key for prefix in kept)
    size = call.schema_size + (call.prefixes[-1].size if call.prefixes else 0)
    per_token = size_of_a_token(model)
    return ModelUsage(
        input_tokens=round((size - read - written) / per_token),
        input_tokens_cache_read=round(read / per_token),
        input_tokens_cache_write=round(written / per_token),
        output_tokens=output_tokens,
    )
