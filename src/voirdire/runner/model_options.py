"""The options that every command which calls models shares. Inspect is imported only when they are used."""

import os
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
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
        help="The model of a role, or {model: M, temperature: 1}. Other roles are played by --model.",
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
        names = [*models, *(role["model"] for role in self.roles.values())]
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

    def pool(self, task: "Task", model: str) -> str:
        """Shared by runs that differ only in their protocols or sizes, so that neither pays twice."""
        from voirdire.solvers.identity import player_of, pool_of

        players = self._bound_players | {"model": player_of(self.tested(model))}
        return pool_of(self.identity(task, model), players)

    def bound(
        self, task: "Task", model: str, roles: Collection[str], scope: str, pool: str | None = None
    ) -> "Task":
        """The task with its model, those of these roles that are bound, and names for its stored calls."""
        from inspect_ai import task_with

        from voirdire.inspect_internals import registry_params
        from voirdire.solvers.identity import identified

        asked = [role for role in self.roles if role in roles or role not in built_in_roles()]
        return task_with(
            task,
            model=self.tested(model),
            model_roles={role: self.player(role) for role in asked},
            setup=identified(**(registry_params(task.setup) if task.setup else {}), scope=scope, pool=pool),
        )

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

        task_args = _task_args(values.pop("task_args"))
        as_option = task_args.pop("judge", [])
        models = ModelOptions(
            task_args=task_args,
            model_args=_pairs("-M", values.pop("model_args")),
            roles=_roles(values.pop("model_role")),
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
    from yaml import YAMLError

    from voirdire.inspect_internals import parse_cli_args

    pairs: dict[str, Any] = {}
    for text in texts:
        # Inspect would drop this without a word.
        if "=" not in text:
            raise InputError(f"{option} {text}: write it as NAME=VALUE")
        try:
            pairs |= parse_cli_args([text])
        except YAMLError:
            raise InputError(f"{option} {text}: the value is not valid YAML; put it in quotes") from None
    return pairs


def _task_args(texts: Sequence[str]) -> dict[str, Any]:
    """Inspect would keep the last of a name's two values without a word."""
    values: dict[str, str] = {}
    for name, _, value in (text.partition("=") for text in texts if "=" in text):
        first = values.setdefault(name.replace("-", "_"), value)
        if first != value:
            raise InputError(
                f"-T {name} is given twice. Give it once, and if it takes several values, "
                f"separate them with commas: -T {name}={first},{value}"
            )
    return _pairs("-T", texts)


def _roles(texts: Sequence[str]) -> dict[str, dict[str, Any]]:
    roles: dict[str, dict[str, Any]] = {}
    for text in texts:
        ((role, value),) = _pairs("--model-role", [text]).items()
        if role in roles:
            raise InputError(f"--model-role {role} is given twice. A role has one model.")
        roles[role] = value if isinstance(value, dict) else {"model": value}
        if not isinstance(roles[role].get("model"), str):
            raise InputError(f"--model-role {role}: name one model, as {role}=PROVIDER/MODEL")
    return roles


def built_in_roles() -> tuple[str, ...]:
    from voirdire.solvers.calls import Role

    return get_args(Role)[1:]
