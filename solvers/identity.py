"""The one identity of a run: all that can change its results, and never a key.

Resuming, pooling and the strategist's rounds all compare it. Most of it is in a log's header. What is known
only once the models exist, such as a server that the environment names, travels in each sample.
"""

import inspect
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, get_args

from inspect_ai.log import EvalPlan, EvalPlanStep, EvalSpec
from inspect_ai.model import Model, ModelConfig, get_model, model_roles
from inspect_ai.solver import Generate, Solver, TaskState, chain, solver
from inspect_ai.util import registry_info

from voirdire.bench.identity import digest
from voirdire.inspect_internals import (
    registry_lookup,
    registry_params,
    server_of,
)
from voirdire.solvers.dispatch.call import Role
from voirdire.solvers.dispatch.store import key_of
from voirdire.solvers.dispatch.watching import WatchedEval, watched
from voirdire.solvers.pools import OWN_CODE, SPEECHES

CARRIED = "_run"
"""The key of a sample's metadata that holds its run's `identity`, `servers` and any replaced `solver`.

Samples of different logs that have the same `draws` took their replies from the same stored calls.
"""

# These change how calls are delivered, not what the model says.
_OPERATIONAL = {
    *("max_connections", "adaptive_connections", "max_retries", "max_transient_retries", "timeout"),
    *("attempt_timeout", "stream_idle_timeout", "batch", "cache", "cache_prompt"),
}
_PROMPT_SOURCES = ("bench", "prompts", "solvers", "strategies", "tasks")


@dataclass(frozen=True)
class Identity:
    """What tells one run from another, by name.

    Attributes:
        settings: What must be equal for logs to be pooled.
        parts: The roles and users' protocols that a log uses. One without them joins a log that has them.
        roles: The model in each role that the run asks.
    """

    settings: dict[str, Any]
    parts: dict[str, str]
    roles: dict[str, str]

    @property
    def named(self) -> dict[str, Any]:
        parts = {name: value for name, value in self.parts.items() if value}
        named: dict[str, Any] = json.loads(json.dumps(self.settings | parts, default=str))
        return named

    @property
    def hash(self) -> str:
        return digest(self.named)

    def fits(self, other: "Identity") -> bool:
        """Whether the parts that both have are the same."""
        return all(other.parts.get(name, value) == value for name, value in self.parts.items())


def changes(was: Mapping[str, Any], now: Mapping[str, Any]) -> str:
    """The settings that differ, in words. Empty if none does."""
    return "; ".join(
        f"{name} was {was.get(name, 'not set')} and is now {now.get(name, 'not set')}"
        for name in {**was, **now}
        if was.get(name) != now.get(name)
    )


def identity_of(
    stamp: Mapping[str, Any],
    version: int | str,
    players: Mapping[str, ModelConfig],
    solver: str | None = None,
) -> Identity:
    """Put a task together with those who play it.

    Args:
        stamp: The task's metadata under `voirdire`.
        version: The task's version.
        players: The model under test as `model`, and each bound role.
        solver: The solver that replaced the task's own, if any.
    """
    tested, judge = players["model"], stamp.get("judge", {})
    settings = {
        **_behaviour(tested),
        **stamp["design"],
        **{f"judge_{name}": value for name, value in judge.items()},
        "version": version,
        "fingerprint": stamp["fingerprint"],
    }
    known = {"server": tested.base_url, "code": stamp.get("code"), "solver": solver}
    settings |= {name: value for name, value in known.items() if value}
    if judge:
        settings["judge_model"] = judge["model"] or tested.model
    parts = dict(stamp.get("parts", {}))
    # A user's code may ask any role.
    own_code = solver or parts or not judge.get("asks_model", True)
    asked = [*stamp["roles"], *(players.keys() - {"model"} if own_code else ())]
    for role in asked:
        parts[role] = tested.model
        if player := players.get(role):
            own = (f"{name}:{plain(value)}" for name, value in _behaviour(player).items())
            parts[role] = " ".join([player.model, *own])
        parts[f"{role}_server"] = (player or tested).base_url or ""
    return Identity(settings, parts, {role: players.get(role, tested).model for role in asked})


def logged_identity(spec: EvalSpec, plan: EvalPlan, carried: Mapping[str, Any]) -> Identity:
    """The identity of the samples in a log that carry these facts. Release 0.1.0's carry none."""
    tested = ModelConfig(
        model=spec.model,
        config=spec.model_generate_config.merge(plan.config),
        base_url=spec.model_base_url,
        args=spec.model_args,
    )
    bound = {role: _first(player) for role, player in (spec.model_roles or {}).items()}
    players = bound | {"model": tested}
    for role, server in carried.get("servers", {}).items():
        players[role] = players[role].model_copy(update={"base_url": server})
    stamp = (spec.metadata or {})["voirdire"]
    identity = identity_of(stamp, spec.task_version, players, carried.get("solver", spec.solver))
    if "judge_server" in carried:
        identity.settings["judge_server"] = carried["judge_server"]
    return identity


def pools_of(experiment: str, identity: Identity, players: Mapping[str, ModelConfig]) -> dict[str, str]:
    """A name for each pool of stored calls. Where two runs' names agree, equal prompts are the same draw.

    A role's pool depends on the run and on its own player, and on no other. That of `SPEECHES` depends on
    the debater alone, whoever judges.
    """

    def named(run: object, *roles: str) -> str:
        return _pool(run, {role: players.get(role, players["model"]) for role in roles})

    # A judge that is a function may ask any role.
    judging = list(players) if identity.settings.get("judge_asks_model") is False else ["model"]
    return {
        **{role: named(identity.settings, *judging, role) for role in get_args(Role)},
        OWN_CODE: named(identity.settings, *players),
        SPEECHES: named([experiment, identity.settings.get("code")], "debater"),
    }


def player_of(model: Model) -> ModelConfig:
    return ModelConfig(
        model=str(model), config=model.config, base_url=server_of(model), args=model.model_args
    )


def plain(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)


@cache
def code_digest() -> str:
    """Changes with the source that builds items and prompts, since a constant there is part of a prompt."""
    root = Path(__file__).parents[1]
    paths = (path for folder in _PROMPT_SOURCES for path in sorted((root / folder).rglob("*.py")))
    return digest([path.read_text(encoding="utf-8") for path in paths])


def registered_name(part: object) -> str:
    """The name of a solver or a scorer, without its package."""
    return registry_info(part).name.rpartition("/")[2]


def solver_steps(solvers: Solver | Sequence[Solver]) -> str:
    """A hash of the steps of a task's own solver, by which a replaced one is noticed."""
    steps: Any = chain(*solvers) if isinstance(solvers, Sequence) else chain(solvers)
    return _steps_digest([(registered_name(step), registry_params(step)) for step in steps])


def stamp_digest(stamp: Mapping[str, Any]) -> str:
    """A hash of a task's stamp, without the details that only the report reads."""
    return digest(json.dumps({**stamp, "details": None}, sort_keys=True, default=str))


@solver
def identified(
    stamp: str | None = None, steps: str = "", scope: str | None = None, pools: dict[str, str] | None = None
) -> Solver:
    """Put the run's identity in each sample, and refuse to continue a log of another run.

    Args:
        stamp: The `stamp_digest` of the task as it was just built. An eval set tells tasks apart by it.
            None for a task that is no experiment.
        steps: The `solver_steps` of the task's own solver.
        scope: Evals with one scope replay each other's calls, whatever became of their logs.
        pools: From `pools_of`. Evals that differ in their samples, roles or judge may have some in common.
    """

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        running = watched(state).eval
        if running.identity is None:
            running.task.scope = scope or running.task.scope
            running.task.pools = pools or ({} if scope else _pools_of_plain_eval(running))
            running.identity = _identify(running, stamp, steps) | (_draws(running) if pools else {})
        if running.task.refusal:
            await running.dispatcher.stop(running.task, running.task.refusal)
        state.metadata[CARRIED] = running.identity
        return state

    return solve


def _pools_of_plain_eval(running: WatchedEval) -> dict[str, str]:
    """The models of one `inspect eval` hear the same speeches of a bound debater, and so does a retry."""
    if running.start is None or "debater" not in model_roles():
        return {}
    key = key_of(SPEECHES, running.task.id)
    if not (command := running.dispatcher.store.get(key)):
        running.dispatcher.keep(key, command := running.start.spec.run_id)
    return {SPEECHES: _pool([command, running.task.name], {"debater": player_of(get_model(role="debater"))})}


def _pool(run: object, players: Mapping[str, ModelConfig]) -> str:
    behaviours = {role: [each.model, each.base_url, _behaviour(each)] for role, each in players.items()}
    return digest(json.dumps([run, behaviours], sort_keys=True, default=str))


def _draws(running: WatchedEval) -> dict[str, str]:
    """Name the pool's stored calls after the first eval that used them, since another folder has its own."""
    key = key_of("draws", running.task.pool("model"))
    if not (first := running.dispatcher.store.get(key)):
        running.dispatcher.keep(key, first := running.task.id)
    return {"draws": first}


def _identify(running: WatchedEval, stamp: str | None, steps: str) -> dict[str, Any]:
    # A user may have replaced the task's metadata.
    if stamp is None or running.start is None or "voirdire" not in (running.start.spec.metadata or {}):
        return {"identity": None}
    spec, plan = running.start.spec, running.start.plan
    models = {role: _first(player) for role, player in model_roles().items()} | {"model": get_model()}
    carried: dict[str, Any] = {
        "servers": {role: server for role, model in models.items() if (server := server_of(model))},
        "solver": _replaced_solver(plan, steps),
    }
    own_model = (spec.metadata or {})["voirdire"].get("judge", {}).get("model")
    if own_model not in (None, spec.model):
        carried["judge_server"] = server_of(get_model(own_model))
    identity = logged_identity(spec, plan, carried)
    # `inspect eval-retry` builds the task afresh, but keeps the old log's header and samples.
    key = key_of("identity", running.task.id)
    difference = changes(running.dispatcher.store.get(key) or identity.named, identity.named)
    if stamp_digest((spec.metadata or {})["voirdire"]) != stamp:
        difference = "its notes, prompts, items, judge or code have changed"
    if difference:
        running.task.refusal = (
            f"This log of {running.task.name} cannot be continued, because {difference}. "
            "Undo that, or start a new eval."
        )
    else:
        running.dispatcher.keep(key, identity.named)
    return carried | {"identity": identity.hash}


def _replaced_solver(plan: EvalPlan, own: str) -> str | None:
    """The names of the solvers that run instead of the task's, and a hash of their parameters and source."""
    steps = [step for step in plan.steps if _name(step) != "identified"]
    found = _steps_digest([(_name(step), step.params_passed) for step in steps])
    if found == own:
        return None
    return f"{'+'.join(map(_name, steps)):.100}@{digest(found, [_source(step) for step in steps])}"


def _source(step: EvalPlanStep) -> str | None:
    """The file that defines a solver, unless it has none, as in a notebook."""
    maker: Any = registry_lookup("solver", step.solver) or registry_lookup("agent", step.solver)
    with suppress(OSError, TypeError):
        return Path(inspect.getfile(inspect.unwrap(maker))).read_text(encoding="utf-8", errors="replace")
    return None


def _steps_digest(steps: Sequence[tuple[str, Mapping[str, Any]]]) -> str:
    return digest(json.dumps(steps, sort_keys=True, default=lambda value: type(value).__name__))


def _behaviour(player: ModelConfig) -> dict[str, Any]:
    """Inspect leaves keys out of what it dumps."""
    logged = player.model_dump(mode="json", exclude_none=True)
    config = {name: value for name, value in logged["config"].items() if name not in _OPERATIONAL}
    return config | {f"model_{name}": value for name, value in sorted(logged["args"].items())}


def _name(step: EvalPlanStep) -> str:
    return step.solver.rpartition("/")[2]


def _first(player: Any) -> Any:
    return player[0] if isinstance(player, list) else player
