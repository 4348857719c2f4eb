"""The error that every reader of users' input raises."""


class InputError(ValueError):
    """Bad input; the message names the file, the row and the cause."""
