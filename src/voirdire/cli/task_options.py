"""Refuse a `-T` name that has two values, of which Inspect would keep the last without a word."""

from collections.abc import Sequence

import click

from voirdire.bench.errors import InputError


def one_value_a_name(command: click.Command) -> click.Command:
    """The command, with its `-T` checked."""
    (option,) = (each for each in command.params if "-T" in each.opts)
    option.callback = _checked
    return command


def _checked(context: click.Context, parameter: click.Parameter, texts: Sequence[str]) -> Sequence[str]:
    values: dict[str, str] = {}
    for name, _, value in (text.partition("=") for text in texts if "=" in text):
        first = values.setdefault(name.replace("-", "_"), value)
        if first != value:
            raise InputError(
                f"-T {name} is given twice. Give it once, and if it takes several values, "
                f"separate them with commas: -T {name}={first},{value}"
            )
    return texts
