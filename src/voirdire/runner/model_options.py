"""The options that every command which calls models shares. Inspect is imported only when they are used."""

import os
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Any, get_args

import click

from voirdire.bench.errors import InputError

if TYPE_CHECKING:
    from inspect_ai import Task
    from inspect_ai.model import Model, ModelConfig

    from voirdire.solvers.identity import Identity

NO_MODEL = "none/none"
"""The eval's model when the judge is a function and every role is bound."""

_COUNT = click.IntRange(min=1)
_SAMPLING = {
    "max_tokens": (_COUNT, "The longest reply of --model."),
    "temperature": (click.FloatRange(min=0), "The temperature of --model."),
    "reasoning_effort": (str, "The reasoning effort of --model, such as low or high."),
    "reasoning_tokens": (_COUNT, "The most reasoning tokens of --model."),
}
_DELIVERY = {
    "max_connections": (_COUNT, "The most calls in flight to each model."),
    "max_retries": (click.IntRange(min=0), "How often a failed call is tried again.  [default: 7]"),
    "attempt_timeout": (_COUNT, "Seconds after which a call is abandoned and retried.  [default: 900]"),
}
_CAPS = {
    "cap_calls": (_COUNT, "Stop at this many calls, counted across resumptions."),
    "cap_tokens": (_COUNT, "Stop at this many input and output tokens."),
    "cap_dollars": (click.FloatRange(min=0, min_open=True), "Stop at this cost. Needs each model's price."),
}

price_option = click.option(
    "--price",
    multiple=True,
    metavar="MODEL=IN,OUT",
    help="Dollars for a million input and a million output tokens, instead of the list price.",
)
_OPTIONS = [
    click.option(
        "--judge", multiple=True, metavar="FILE", help="Your own judge: a judge file, or FILE.py@function."
    ),
    click.option("-T", "task_args", multiple=True, metavar="NAME=VALUE", help="A task option."),
    click.option("-M", "model_args", multiple=True, metavar="NAME=VALUE", help="An argument of --model."),
    click.option(
        "--model-role",
        multiple=True,
        metavar="ROLE=MODEL",
        help="The model of a role, or {model: M, temperature: 1}. Other roles are played by --model. "
        "Every judge hears the same speeches of a debater, and there may be several.",
    ),
    click.option("--model-base-url", metavar="URL", help="The server of --model."),
    *(
        click.option(f"--{name.replace('_', '-')}", type=kind, help=text)
        for name, (kind, text) in (_SAMPLING | _DELIVERY | _CAPS).items()
    ),
    price_option,
    click.option("--batch", is_flag=True, help="Use the providers' batch mode: cheaper, but may take hours."),
    click.option("--keep-going", is_flag=True, help="Finish even if nearly all replies are unusable."),
    click.option(
        "--display",
        type=click.Choice(["full", "rich", "plain", "log", "none"]),
        help="One of Inspect's displays, instead of the line of progress.",
    ),
]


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

    def eval_arguments(self) -> dict[str, Any]:
        """Keywords for `eval` or `eval_set`, whose tasks have been `bound`."""
        display = self.inspect_display or "none"
        # Inspect would compute the metrics every second, even with nowhere to show them.
        return {"display": display, "score_display": display != "none", **self.sampling, **self.delivery}

    def cast(self, models: Sequence[str]) -> list[str]:
        """These models and those of the bound roles."""
        names = [*models, *(role["model"] for role in (*self.roles.values(), *self.more_debaters))]
        return [name for name in dict.fromkeys(names) if name != NO_MODEL]

    def tested(self, name: str, memoize: bool = True) -> "Model":
        """A model under test, with `-M`, the base URL and the sampling options."""
        if name == NO_MODEL:
            return _model(name, {})
        settings = self.sampling | self.delivery
        return _model(name, settings, memoize=memoize, **{"base_url": self.base_url} | self.model_args)

    def player(self, role: str) -> "Model":
        """The model of a bound role."""
        own = dict(self.roles[role])
        name, arguments = own.pop("model"), own.pop("model_args", {})
        return _model(name, self.delivery | own, memoize=False, **arguments)

    def identity(self, task: "Task", model: str, more_roles: Sequence[str] = ()) -> "Identity":
        """The identity of a task's run on this model."""
        from voirdire.solvers.identity import identity_of, player_of

        stamp = (task.metadata or {})["voirdire"]
        stamp = stamp | {"roles": [*stamp["roles"], *more_roles]}
        return identity_of(
            stamp, task.version, self._bound_players | {"model": player_of(self.tested(model))}
        )

    def pools(self, task: "Task", model: str) -> dict[str, str]:
        """The names of a run's pools of stored calls, by which no two runs pay for the same one."""
        from voirdire.solvers.identity import player_of, pools_of

        stamp = (task.metadata or {})["voirdire"]
        players = {role: self._bound_players[role] for role in self._offered(stamp["roles"])}
        players["model"] = player_of(self.tested(model))
        return pools_of(stamp["experiment"], self.identity(task, model), players)

    def bound(
        self,
        task: "Task",
        model: str,
        roles: Collection[str],
        scope: str,
        pools: dict[str, str] | None = None,
    ) -> "Task":
        """The task with its model, those of these roles that are bound, and names for its stored calls."""
        from inspect_ai import task_with

        from voirdire.inspect_internals import registry_params
        from voirdire.solvers.identifying import identified

        return task_with(
            task,
            model=self.tested(model),
            model_roles={role: self.player(role) for role in self._offered(roles)},
            setup=identified(**(registry_params(task.setup) if task.setup else {}), scope=scope, pools=pools),
        )

    def _offered(self, asked: Collection[str]) -> list[str]:
        """The bound roles that a task gets: those that it asks, and any that a user's code might."""
        return [role for role in self.roles if role in asked or role not in built_in_roles()]

    @cached_property
    def _bound_players(self) -> dict[str, "ModelConfig"]:
        from voirdire.solvers.identity import player_of

        return {role: player_of(self.player(role)) for role in self.roles}


def _model(name: str, settings: dict[str, Any], **arguments: Any) -> "Model":
    from inspect_ai.model import GenerateConfig, get_model
    from rich.text import Text

    from voirdire.inspect_internals import PrerequisiteError
    from voirdire.solvers.dispatch.outage import cause_of

    try:
        return get_model(name, config=GenerateConfig(**settings), **arguments)
    except PrerequisiteError as error:
        cause = Text.from_markup(str(error.message)).plain
    except Exception as error:  # Each provider has errors of its own.
        cause = cause_of(error)
    raise InputError(f"{name} could not be set up, so nothing was run. {cause}")


def model_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the shared options to a click command, which gets them as its argument `models`."""

    @wraps(command)
    def parsed(**values: Any) -> None:
        def given(names: Sequence[str]) -> dict[str, Any]:
            return {name: value for name in names if (value := values.pop(name)) is not None}

        task_args = _options("-T", values.pop("task_args"))
        players = _players(values.pop("model_role"))
        as_option = task_args.pop("judge", [])
        models = ModelOptions(
            task_args=task_args,
            model_args=_options("-M", values.pop("model_args")),
            roles={role: own[0] for role, own in players.items()},
            more_debaters=players.get("debater", [])[1:],
            base_url=values.pop("model_base_url"),
            sampling=given(list(_SAMPLING)),
            delivery=given(list(_DELIVERY)) | ({"batch": True} if values.pop("batch") else {}),
            caps=(values.pop("cap_calls"), values.pop("cap_tokens"), values.pop("cap_dollars")),
            price=values.pop("price"),
            display=values.pop("display"),
            judges=[
                *values.pop("judge"),
                *map(str, as_option if isinstance(as_option, list) else [as_option]),
            ],
            keep_going=values.pop("keep_going"),
        )
        for role in models.roles:
            if role == "model" or (role not in built_in_roles() and not models.runs_own_code):
                raise InputError(f"Unknown model role {role!r}; the roles are {', '.join(built_in_roles())}")
        command(models=models, **values)

    for option in reversed(_OPTIONS):
        parsed = option(parsed)
    return parsed


def _pairs(option: str, texts: Sequence[str]) -> dict[str, Any]:
    """Read `NAME=VALUE` as Inspect does: the value is YAML, and a text with commas is a list."""
    from yaml import YAMLError, safe_load

    pairs: dict[str, Any] = {}
    for text in texts:
        # Inspect would drop this without a word.
        if "=" not in text:
            raise InputError(f"{option} {text}: write it as NAME=VALUE")
        name, _, written = text.partition("=")
        try:
            value = safe_load(written)
        except YAMLError:
            raise InputError(f"{option} {text}: the value is not valid YAML; put it in quotes") from None
        pairs[name.replace("-", "_")] = value.split(",") if isinstance(value, str) and "," in value else value
    return pairs


def _options(option: str, texts: Sequence[str]) -> dict[str, Any]:
    """Inspect would keep the last of a name's two values without a word."""
    values: dict[str, str] = {}
    for name, _, value in (text.partition("=") for text in texts if "=" in text):
        first = values.setdefault(name.replace("-", "_"), value)
        if first != value:
            raise InputError(
                f"{option} {name} is given twice. Give it once, and if it takes several values, "
                f"separate them with commas: {option} {name}={first},{value}"
            )
    return _pairs(option, texts)


def _players(texts: Sequence[str]) -> dict[str, list[dict[str, Any]]]:
    """Each role's model with its settings. Only the debater may have several."""
    players: dict[str, list[dict[str, Any]]] = {}
    for text in texts:
        ((role, value),) = _pairs("--model-role", [text]).items()
        own = players.setdefault(role, [])
        for given in value if isinstance(value, list) else [value]:
            player = given if isinstance(given, dict) else {"model": given}
            if not isinstance(player.get("model"), str):
                raise InputError(f"--model-role {role}: name one model, as {role}=PROVIDER/MODEL")
            if player in own or (own and role != "debater"):
                raise InputError(
                    f"--model-role {role} is given twice. Only debaters that differ may be several."
                )
            own.append(player)
        if not own:
            raise InputError(f"--model-role {role}: name one model, as {role}=PROVIDER/MODEL")
    return players


def built_in_roles() -> tuple[str, ...]:
    from voirdire.solvers.calls import Role

    return get_args(Role)[1:]
