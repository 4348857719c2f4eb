"""The error that every reader of users' input raises."""


class InputError(ValueError):
    """Bad input; the message names the file, the row and the cause."""


class Stopped(Exception):
    """A call was not made, because of the spending cap or an outage. Its sample has yet to run."""
