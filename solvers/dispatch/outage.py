"""Telling an outage or a hang from a few bad prompts or a slow model, by probing the server."""

import math
import time
from collections.abc import Callable

import anyio
from inspect_ai.model import ChatMessageUser, GenerateConfig, Model, ModelOutput, ModelUsage

from voirdire.solvers.dispatch.call import usage_of
from voirdire.solvers.dispatch.unusable import Tally

TEST_PROMPT = "Reply with the word OK."

# Each of these has already used up its retries.
_FAILURES_IN_AN_OUTAGE = 5
# A hang is found after a silence, a probe beside the waiting calls, and a probe alone: five minutes.
SILENCE_SECONDS, PROBE_SECONDS, LONE_PROBE_SECONDS = 120.0, 120.0, 60.0
_PROBE_TOKENS = 64
_REJECTIONS = (400, 403, 413, 422, 451)


class Server:
    """One model at one address.

    Attributes:
        down: Why it is given up on, as a sentence for the user, or None.
        replies: Those that it gave under this command, of which the empty ones are unusable.
        waiting: The scopes of the calls that wait for it.
        probing: Held while it is probed.
        most_in_batches: How many calls it is sent at once in batch mode.
        rejected_batches: How often that number was halved.
    """

    def __init__(self, name: str, charge_probe: Callable[[str, ModelUsage], None]) -> None:
        self.name = name
        self.down: str | None = None
        self.replies = Tally(f"replies of {name}")
        self.waiting: set[anyio.CancelScope] = set()
        self.probing = anyio.Lock()
        self.most_in_batches, self.rejected_batches = math.inf, 0
        self._charge_probe = charge_probe
        self._failures = self._new_faults = 0
        self._last_heard, self._patience = 0.0, SILENCE_SECONDS

    def heard(self) -> None:
        """Note any response, even an error."""
        self._last_heard = time.monotonic()

    def answered(self) -> None:
        self.heard()
        self._failures, self._new_faults, self.down = 0, 0, None
        self.most_in_batches += 0.5

    async def failed(self, model: Model, config: GenerateConfig, error: Exception, retried: bool) -> None:
        """Note a call that failed for good. `retried` says that its sample failed under an earlier command.

        Failures in a row are an outage. But rejections, and samples that come first because they failed
        before, may be the prompts' own fault, so after those a probe has to fail too.
        """
        self._failures += 1
        if not (retried or is_rejection(error) or config.batch):
            self._new_faults += 1
        async with self.probing:
            if self._failures < _FAILURES_IN_AN_OUTAGE or self.down:
                return
            failures = self._failures
            seconds = None if config.batch else min(PROBE_SECONDS, config.attempt_timeout or math.inf)
            if self._new_faults < _FAILURES_IN_AN_OUTAGE and not await self._probe(model, config, seconds):
                self._failures = 0
            elif self._failures:
                self.down = f"Gave up on {self.name}: {failures} calls in a row failed ({cause_of(error)})."

    async def watch(self, model: Model, config: GenerateConfig, lone_seconds: float | None) -> None:
        """Run beside a call that has been sent, and find out whether a long silence is a hang."""
        sent = time.monotonic()

        def time_left() -> float:
            return max(sent, self._last_heard) + self._patience - time.monotonic()

        while not self.down:
            await anyio.sleep(max(0, time_left()))
            async with self.probing:
                if time_left() <= 0 and not self.down:
                    await self._look_into_silence(model, config, lone_seconds or LONE_PROBE_SECONDS)

    async def _look_into_silence(self, model: Model, config: GenerateConfig, lone_seconds: float) -> None:
        began = time.monotonic()
        unanswered = isinstance(await self._probe(model, config, PROBE_SECONDS), TimeoutError)
        if unanswered and self._last_heard < began:
            # A server that answers one call at a time has the probe in its queue, behind the slow calls.
            for scope in self.waiting:
                scope.cancel()
            if isinstance(await self._probe(model, config, lone_seconds), TimeoutError):
                self.down = (
                    f"Gave up on {self.name}: it takes calls but answers none, not even a one-line test. "
                    "If it needs longer than this to start, set --attempt-timeout."
                )
                return
            self._patience = math.inf
        self.heard()
        self._patience *= 2

    async def _probe(self, model: Model, config: GenerateConfig, seconds: float | None) -> Exception | None:
        """The error of one short request, which goes past Inspect's queue of connections and its retries."""
        messages = [ChatMessageUser(content=TEST_PROMPT)]
        short = GenerateConfig(
            max_tokens=_PROBE_TOKENS, extra_headers=model.config.extra_headers, batch=config.batch
        )
        try:
            with anyio.fail_after(seconds):
                result = await model.api.generate(list(messages), [], "none", short)
        except Exception as error:  # Each provider has errors of its own.
            return error
        output = result[0] if isinstance(result, tuple) else result
        if not isinstance(output, ModelOutput):
            return output
        self._charge_probe(self.name, usage_of(self.name, messages, output))
        return None


def is_rejection(error: BaseException) -> bool:
    """Whether the provider turned down the request itself, so that waiting would not help."""
    root = _root(error)
    return any(getattr(root, name, None) in _REJECTIONS for name in ("status_code", "code"))


def is_rejected_batch(error: BaseException) -> bool:
    """Inspect gives a bare error to each call of a batch that was turned down whole."""
    return type(_root(error)) is RuntimeError


def error_name(error: BaseException) -> str:
    return type(_root(error)).__name__


def cause_of(error: BaseException) -> str:
    """The provider's own words, without the request and the retries that Inspect wraps around them."""
    return f"{error_name(error)}: {' '.join(str(_root(error)).split()):.300}"


def _root(error: BaseException) -> BaseException:
    while error.__cause__ is not None and not hasattr(error, "request"):
        error = error.__cause__
    return error
