"""The error that every reader of users' input raises."""


class InputError(ValueError):
    """Bad input; the message names the file, the row and the cause."""


class Stopped(Exception):
    """A run ended early, because of the spending cap or an outage. It can be resumed."""
