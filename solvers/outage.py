"""Telling an outage, or a bad key or setting, from a few failed calls."""

from collections import Counter

# Each of these has already used up its retries.
_FAILURES_IN_AN_OUTAGE = 5


class Streaks:
    """How many calls in a row to each model have failed."""

    def __init__(self) -> None:
        self._failures: Counter[str] = Counter()

    def succeeded(self, model: str) -> None:
        self._failures[model] = 0

    def failed(self, model: str, error: Exception) -> str | None:
        """A sentence for the user, if this is the failure that makes an outage."""
        self._failures[model] += 1
        if self._failures[model] != _FAILURES_IN_AN_OUTAGE:
            return None
        return f"Gave up on {model}: {_FAILURES_IN_AN_OUTAGE} calls in a row failed ({cause_of(error)})."


def cause_of(error: BaseException) -> str:
    """The provider's own words, without the request and the retries that Inspect wraps around them."""
    while error.__cause__ is not None and not hasattr(error, "request"):
        error = error.__cause__
    return f"{type(error).__name__}: {' '.join(str(error).split()):.300}"
