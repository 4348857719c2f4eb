"""Declare and parse the options that every command which calls models shares."""

from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from typing import Any

import click

from voirdire.bench.errors import InputError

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


def model_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the shared options to a click command, which gets them as its argument `models`."""

    @wraps(command)
    def parsed(**values: Any) -> None:
        from voirdire.runner.model_options import ModelOptions

        def given(names: Iterable[str]) -> dict[str, Any]:
            taken = {name: values.pop(name) for name in names}
            return {name: value for name, value in taken.items() if value is not None}

        task_args = _options("-T", values.pop("task_args"))
        players = _players(values.pop("model_role"))
        as_option = task_args.pop("judge", [])
        models = ModelOptions(
            task_args=task_args,
            model_args=_options("-M", values.pop("model_args")),
            roles={role: own[0] for role, own in players.items()},
            more_debaters=players.get("debater", [])[1:],
            base_url=values.pop("model_base_url"),
            sampling=given(_SAMPLING),
            delivery=given(_DELIVERY) | ({"batch": True} if values.pop("batch") else {}),
            caps=(values.pop("cap_calls"), values.pop("cap_tokens"), values.pop("cap_dollars")),
            price=values.pop("price"),
            display=values.pop("display"),
            judges=[
                *values.pop("judge"),
                *map(str, as_option if isinstance(as_option, list) else [as_option]),
            ],
            keep_going=values.pop("keep_going"),
        )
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
    """`_pairs`, where no name has two values. Inspect would keep the last without a word."""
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
