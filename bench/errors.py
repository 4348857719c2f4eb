"""The errors that end a command with a message."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Bad input; the message names the file, the row and the cause."""


class Stopped(Exception):
    """A run ended early, because of the spending cap or an outage. It can be resumed."""


@contextmanager
def blaming(place: object) -> Iterator[None]:
    """Put a file or a row before the message of any `InputError`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
