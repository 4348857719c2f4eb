"""From a command's options to its models and their tasks."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from inspect_ai import Task, task_with
from inspect_ai.model import GenerateConfig, Model, ModelConfig, get_model
from rich.text import Text

from voirdire.bench.errors import InputError
from voirdire.inspect_internals import PrerequisiteError, registry_params
from voirdire.solvers.dispatch.call import BUILT_IN_ROLES
from voirdire.solvers.dispatch.outage import cause_of
from voirdire.solvers.identifying import identified
from voirdire.solvers.identity import Identity, identity_of, player_of, pools_of

NO_MODEL = "none/none"
"""The eval's model when the judge is a function and every role is bound."""


@dataclass(frozen=True)
class ModelOptions:
    """The shared options, parsed.

    Attributes:
        task_args: `-T`, read as Inspect reads it.
        roles: For each bound role, `model` and any settings of its own.
        sampling: The settings that change what `--model` says.
        delivery: The settings that change only how calls travel. Every role gets them.
        caps: Calls, tokens and dollars.
        judges: `--judge`, and `-T judge`, which means the same.
        more_debaters: Any after the first, which is in `roles`.
    """

    task_args: dict[str, Any]
    model_args: dict[str, Any]
    roles: dict[str, dict[str, Any]]
    base_url: str | None
    sampling: dict[str, Any]
    delivery: dict[str, Any]
    caps: tuple[int | None, int | None, float | None]
    price: Sequence[str]
    display: str | None
    judges: Sequence[str] = ()
    keep_going: bool = False
    more_debaters: Sequence[dict[str, Any]] = ()

    def __post_init__(self) -> None:
        for role in self.roles:
            if role == "model" or (role not in BUILT_IN_ROLES and not self.runs_own_code):
                raise InputError(f"Unknown model role {role!r}; the roles are {', '.join(BUILT_IN_ROLES)}")

    @cached_property
    def each_debater(self) -> list["ModelOptions"]:
        """The same options with one debater at a time."""
        more = (self.roles | {"debater": debater} for debater in self.more_debaters)
        return [self, *(replace(self, roles=roles, more_debaters=()) for roles in more)]

    @property
    def runs_own_code(self) -> bool:
        """Whether a `FILE.py@function` takes part, which may ask any role or model."""
        return any(".py@" in str(value) for value in (*self.judges, *self.task_args.values()))

    @property
    def inspect_display(self) -> str | None:
        """The display of Inspect's that the user asked for, if any."""
        return self.display or os.environ.get("INSPECT_DISPLAY") or None

    def idle_role(self, asked: Collection[str]) -> str | None:
        """A built-in role that is bound, but is not among those that the command asks."""
        return next((role for role in BUILT_IN_ROLES if role in self.roles and role not in asked), None)

    def eval_arguments(self) -> dict[str, Any]:
        """Keywords for `eval` or `eval_set`, whose tasks have been `bound`."""
        display = self.inspect_display or "none"
        # Inspect would compute the metrics every second, even with nowhere to show them.
        return {"display": display, "score_display": display != "none", **self.sampling, **self.delivery}

    def cast(self, models: Sequence[str]) -> list[str]:
        """These models and those of the bound roles."""
        names = [*models, *(role["model"] for role in (*self.roles.values(), *self.more_debaters))]
        return [name for name in dict.fromkeys(names) if name != NO_MODEL]

    def tested(self, name: str, memoize: bool = True) -> Model:
        """A model under test, with `-M`, the base URL and the sampling options."""
        if name == NO_MODEL:
            return _model(name, {})
        settings = self.sampling | self.delivery
        return _model(name, settings, memoize=memoize, **{"base_url": self.base_url} | self.model_args)

    def player(self, role: str) -> Model:
        """The model of a bound role."""
        own = dict(self.roles[role])
        name, arguments = own.pop("model"), own.pop("model_args", {})
        return _model(name, self.delivery | own, memoize=False, **arguments)

    def identity(self, task: Task, model: str, more_roles: Sequence[str] = ()) -> Identity:
        """The identity of a task's run on this model."""
        stamp = (task.metadata or {})["voirdire"]
        players = self._bound_players | {"model": player_of(self.tested(model))}
        return identity_of(stamp | {"roles": [*stamp["roles"], *more_roles]}, task.version, players)

    def pools(self, task: Task, model: str) -> dict[str, str]:
        """The names of a run's pools of stored calls, by which no two runs pay for the same one."""
        stamp = (task.metadata or {})["voirdire"]
        players = {role: self._bound_players[role] for role in self._offered(stamp["roles"])}
        players["model"] = player_of(self.tested(model))
        return pools_of(stamp["experiment"], self.identity(task, model), players)

    def bound(
        self, task: Task, model: str, roles: Collection[str], scope: str, pools: dict[str, str] | None = None
    ) -> Task:
        """The task with its model, those of these roles that are bound, and names for its stored calls."""
        return task_with(
            task,
            model=self.tested(model),
            model_roles={role: self.player(role) for role in self._offered(roles)},
            setup=identified(**(registry_params(task.setup) if task.setup else {}), scope=scope, pools=pools),
        )

    def _offered(self, asked: Collection[str]) -> list[str]:
        """The bound roles that a task gets: those that it asks, and any that a user's code might."""
        return [role for role in self.roles if role in asked or role not in BUILT_IN_ROLES]

    @cached_property
    def _bound_players(self) -> dict[str, ModelConfig]:
        return {role: player_of(self.player(role)) for role in self.roles}


def _model(name: str, settings: dict[str, Any], **arguments: Any) -> Model:
    try:
        return get_model(name, config=GenerateConfig(**settings), **arguments)
    except PrerequisiteError as error:
        cause = Text.from_markup(str(error.message)).plain
    except Exception as error:  # Each provider has errors of its own.
        cause = cause_of(error)
    raise InputError(f"{name} could not be set up, so nothing was run. {cause}")
