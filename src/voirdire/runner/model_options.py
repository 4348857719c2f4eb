"""The options that every command which calls models shares. Inspect is imported only when they are used.

@click.command()
@model_options
def command(models: ModelOptions) -> None:
    models.check(["openai/gpt-6.1-sol"])
    budget = models.budget(["openai/gpt-6.1-sol"], out / "spent.jsonl")
    with budget.enforced():
        eval_set(task, model="openai/gpt-6.1-sol", **models.eval_arguments())
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from voirdire.bench.errors import InputError

if TYPE_CHECKING:
    from inspect_ai.model import Model

    from voirdire.runner.budget import Budget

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
    click.option(
        "--display", type=click.Choice(["full", "rich", "plain", "log", "none"]), help="Inspect's display."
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

    def eval_arguments(self) -> dict[str, Any]:
        """Keywords for `eval` or `eval_set`: all but the tasks, their options, `model` and `log_dir`."""
        return {
            "model_args": self.model_args,
            "model_base_url": self.base_url,
            "model_roles": {role: self._player(role) for role in self.roles} or None,
            "display": self.display,
            **self.sampling,
            **self.delivery,
        }

    def cast(self, models: Sequence[str]) -> list[str]:
        """These models and those of the bound roles."""
        return list(dict.fromkeys([*models, *(role["model"] for role in self.roles.values())]))

    def budget(self, models: Sequence[str], ledger: Path, shares: int = 1) -> "Budget":
        """One of `shares` equal parts of the cap."""
        from voirdire.analysis.prices import prices_of
        from voirdire.runner.budget import Budget, Cap

        cap, prices = Cap(*self.caps), prices_of(self.cast(models), self.price)
        if cap.dollars and (unpriced := [name for name in self.cast(models) if name not in prices]):
            raise InputError(f"--cap-dollars needs a price: add --price {unpriced[0]}=IN,OUT")
        return Budget(cap.share(shares), ledger, prices)

    def check(self, models: Sequence[str]) -> None:
        """Make one short call to each model, so that a bad key, name or setting fails before the run."""
        import anyio
        from inspect_ai.model import GenerateConfig, get_model
        from rich.text import Text

        from voirdire.inspect_internals import init_dotenv
        from voirdire.solvers.outage import cause_of

        init_dotenv()
        # Inside a batch, a bad key looks like a passing fault and is retried.
        direct = GenerateConfig(batch=False, cache=False, reasoning_summary="none")
        patience = GenerateConfig(max_retries=2, attempt_timeout=120).merge(GenerateConfig(**self.delivery))
        config = patience.merge(direct)

        async def greet(name: str, role: str | None) -> None:
            own = GenerateConfig(**self.sampling)
            async with (
                self._player(role)
                if role
                else get_model(name, config=own, base_url=self.base_url, memoize=False, **self.model_args)
            ) as model:
                await model.generate("Reply with the word OK.", config=config)

        players = {str(self.roles[role]): (self.roles[role]["model"], role) for role in self.roles}
        for name, role in [*((name, None) for name in models), *players.values()]:
            try:
                anyio.run(greet, name, role)
            except Exception as error:  # Each provider has errors of its own.
                markup = getattr(error, "message", "") if "Prerequisite" in type(error).__name__ else ""
                cause = Text.from_markup(markup).plain if markup else cause_of(error)
                raise InputError(f"{name} failed a test call, so nothing was run. {cause}") from None

    def _player(self, role: str) -> "Model":
        from inspect_ai.model import GenerateConfig, get_model

        own = dict(self.roles[role])
        name, arguments = own.pop("model"), own.pop("model_args", {})
        config = GenerateConfig(**(self.delivery | own))
        return get_model(name, config=config, memoize=False, **arguments)


def model_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the shared options to a click command, which gets them as its argument `models`."""

    @wraps(command)
    def parsed(**values: Any) -> None:
        def given(names: Sequence[str]) -> dict[str, Any]:
            return {name: value for name in names if (value := values.pop(name)) is not None}

        models = ModelOptions(
            task_args=_pairs("-T", values.pop("task_args")),
            model_args=_pairs("-M", values.pop("model_args")),
            roles=_roles(values.pop("model_role")),
            base_url=values.pop("model_base_url"),
            sampling=given(list(_SAMPLING)),
            delivery=given(list(_DELIVERY)) | ({"batch": True} if values.pop("batch") else {}),
            caps=(values.pop("cap_calls"), values.pop("cap_tokens"), values.pop("cap_dollars")),
            price=values.pop("price"),
            display=values.pop("display"),
        )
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


def _roles(texts: Sequence[str]) -> dict[str, dict[str, Any]]:
    from voirdire.solvers.calls import Role

    roles, names = {}, get_args(Role)[1:]
    for role, value in _pairs("--model-role", texts).items():
        if role not in names:
            raise InputError(f"Unknown model role {role!r}; the roles are {', '.join(names)}")
        roles[role] = value if isinstance(value, dict) else {"model": value}
        if not isinstance(roles[role].get("model"), str):
            raise InputError(f"--model-role {role}: name one model, as {role}=PROVIDER/MODEL")
    return roles
