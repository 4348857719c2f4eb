"""Take one of the suite's own calls to its server, through retries, hangs and rejected batches."""

from contextvars import ContextVar

import anyio
from anyio.abc import TaskGroup
from inspect_ai.model import GenerateConfig, ModelOutput, ModelUsage

from voirdire.inspect_internals import active_generate_config, server_of
from voirdire.solvers.dispatch.call import Attempt, Call, usage_of
from voirdire.solvers.dispatch.dispatcher import Dispatcher, RunningTask
from voirdire.solvers.dispatch.outage import error_name, is_rejected_batch

ATTEMPT_SECONDS = 900
# Inspect has a batcher for the first five, and the last two cost nothing.
_BATCH_PROVIDERS = ("anthropic", "google", "grok", "openai", "together", "mockllm", "sim")

current_delivery: ContextVar["Delivery | None"] = ContextVar("current_delivery", default=None)


def batch_refusal(model: str) -> str | None:
    """Why batch mode cannot be used. Inspect would lift the limit on connections and send all at once."""
    if model.partition("/")[0] in _BATCH_PROVIDERS:
        return None
    return f"--batch: Inspect has no batch mode for {model}, only for {', '.join(_BATCH_PROVIDERS[:5])}."


class Delivery:
    """One call. Inspect's hooks tell it when each attempt starts, and when one has failed."""

    def __init__(self, dispatcher: Dispatcher, task: RunningTask, call: Call) -> None:
        self._dispatcher, self._task, self._call = dispatcher, task, call
        self._server = dispatcher.server(task, call.model)
        settings, own = active_generate_config(), call.model.config
        # Bound roles inherit neither of these, and a batch may take hours.
        batch = own.batch or settings.batch
        self._chosen_seconds = own.attempt_timeout or settings.attempt_timeout
        seconds = self._chosen_seconds or (None if batch else ATTEMPT_SECONDS)
        self._config = call.config.model_copy(update={"batch": batch, "attempt_timeout": seconds})
        inherited = settings.max_tokens if call.model.role is None else None
        self._max_tokens = call.config.max_tokens or inherited or own.max_tokens
        self._attempt: Attempt | None = None
        self._watchers: TaskGroup | None = None
        self._scope = anyio.CancelScope()
        self._rejected_batches, self._alone = 0, False

    async def answer(self) -> ModelOutput:
        """The reply, which is in the ledger by then."""
        if self._config.batch and (refusal := batch_refusal(self._server.name)):
            await self._dispatcher.stop(self._task, refusal)
        token = current_delivery.set(self)
        try:
            while True:
                result = await self._generate_watched()
                if isinstance(result, ModelOutput):
                    self._server.answered()
                    self._end_attempt(usage_of(self._server.name, self._call.messages, result))
                    return result
                if result is not None and not self._goes_in_a_smaller_batch(result):
                    self._end_attempt(abandoned="Timeout" in error_name(result))
                    raise result
                self._end_attempt(abandoned=result is None)
        finally:
            self._end_attempt(abandoned=True)
            current_delivery.reset(token)

    async def failed(self, error: Exception, retried: bool) -> None:
        await self._server.failed(self._call.model, self._config, error, retried)

    async def attempt_starts(self, config: GenerateConfig) -> None:
        kind = self._task.name, str(self._call.model), self._call.role
        attempt = Attempt(kind, self._call.messages, config, self._max_tokens)
        if self._server.probing.locked():
            async with self._server.probing:
                pass
        await self._dispatcher.admit(self._task, attempt, self._server)
        self._attempt = attempt
        self._server.waiting.add(self._scope)
        self._rejected_batches = self._server.rejected_batches
        self._alone = self._server.most_in_batches < 2
        if self._watchers:
            self._watchers.start_soon(self._server.watch, self._call.model, config, self._chosen_seconds)
            self._watchers = None

    def attempt_failed(self, error: str, status: int | None) -> None:
        self._dispatcher.retries += 1
        if status:
            self._server.heard()
        self._end_attempt(abandoned="Timeout" in error)

    async def _generate_watched(self) -> ModelOutput | Exception | None:
        """None if the call was withdrawn from a silent server, and should be sent again."""
        if self._config.batch or server_of(self._call.model) is None:
            return await self._generate()
        async with anyio.create_task_group() as group:
            self._watchers = group
            result = await self._generate()
            if result is None:
                self._end_attempt(abandoned=True)
                # This call's own watcher may be the one that is probing.
                async with self._server.probing:
                    pass
            group.cancel_scope.cancel()
        return result

    async def _generate(self) -> ModelOutput | Exception | None:
        call = self._call
        with anyio.CancelScope() as self._scope:
            try:
                return await call.model.generate(
                    call.messages, call.tools, call.tool_choice, config=self._config, cache=False
                )
            except Exception as error:  # A task group would wrap it.
                return error
        return None

    def _goes_in_a_smaller_batch(self, error: Exception) -> bool:
        """A provider turns down a whole batch when too many tokens wait in its queue."""
        server = self._server
        if not self._config.batch or not is_rejected_batch(error) or self._alone:
            return False
        # The batch's calls share one error, whose traceback Inspect would render longer for each.
        error.__traceback__ = None
        if server.rejected_batches == self._rejected_batches:
            server.rejected_batches += 1
            server.most_in_batches = max(1, self._dispatcher.in_flight(server) // 2)
        return True

    def _end_attempt(self, usage: ModelUsage | None = None, abandoned: bool = False) -> None:
        if self._attempt:
            self._server.waiting.discard(self._scope)
            self._dispatcher.end_attempt(self._attempt, usage, abandoned)
            self._attempt = None
