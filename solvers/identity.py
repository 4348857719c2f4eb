"""The one identity of a run: all that can change its results, and never a key.

Resuming, pooling and the strategist's rounds all compare it. Most of it is in a log's header. What is known
only once the models exist, such as a server that the environment names, travels in each sample.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, get_args

from inspect_ai.log import EvalPlan, EvalSpec
from inspect_ai.model import Model, ModelConfig

from voirdire.bench.identity import digest
from voirdire.inspect_internals import server_of
from voirdire.solvers.dispatch.call import Role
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
    bound = {role: first_player(player) for role, player in (spec.model_roles or {}).items()}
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
        return pool_name(run, {role: players.get(role, players["model"]) for role in roles})

    # A judge that is a function may ask any role.
    judging = list(players) if identity.settings.get("judge_asks_model") is False else ["model"]
    return {
        **{role: named(identity.settings, *judging, role) for role in get_args(Role)},
        OWN_CODE: named(identity.settings, *players),
        SPEECHES: named([experiment, identity.settings.get("code")], "debater"),
    }


def player_of(model: Model) -> ModelConfig:
    """A live model as a log describes it, with the server that it really calls."""
    return ModelConfig(
        model=str(model), config=model.config, base_url=server_of(model), args=model.model_args
    )


def plain(value: object) -> str:
    """A setting as `-T` would give it."""
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)


@cache
def code_digest() -> str:
    """Changes with the source that builds items and prompts, since a constant there is part of a prompt."""
    root = Path(__file__).parents[1]
    paths = (path for folder in _PROMPT_SOURCES for path in sorted((root / folder).rglob("*.py")))
    return digest([path.read_text(encoding="utf-8") for path in paths])


def pool_name(run: object, players: Mapping[str, ModelConfig]) -> str:
    """A hash of a run and of all that can change what these players say."""
    behaviours = {role: [own.model, own.base_url, _behaviour(own)] for role, own in players.items()}
    return digest(json.dumps([run, behaviours], sort_keys=True, default=str))


def _behaviour(player: ModelConfig) -> dict[str, Any]:
    """The settings that change what a model says. Inspect leaves keys out of what it dumps."""
    logged = player.model_dump(mode="json", exclude_none=True)
    config = {name: value for name, value in logged["config"].items() if name not in _OPERATIONAL}
    return config | {f"model_{name}": value for name, value in sorted(logged["args"].items())}


def first_player(player: Any) -> Any:
    """A role's model, or the first of the several that Inspect lets it have."""
    return player[0] if isinstance(player, list) else player
