"""Inspect's hooks, through which the dispatcher sees every request, also those of a user's function."""

import functools
import threading
from collections import Counter
from collections.abc import Iterable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, ClassVar

import anyio
from inspect_ai.event import ModelEvent
from inspect_ai.hooks import (
    BeforeModelGenerate,
    Hooks,
    ModelRetry,
    SampleAttemptEnd,
    SampleEvent,
    TaskEnd,
    TaskStart,
    hooks,
)
from inspect_ai.log import EvalError
from inspect_ai.model import CachePolicy, ModelUsage, cache_path
from inspect_ai.solver import TaskState

from voirdire.inspect_internals import active_generate_config, sample_active, set_active_generate_config
from voirdire.scorers.records import is_cancellation
from voirdire.solvers.dispatch.call import Attempt, Spent, input_tokens, usage_of
from voirdire.solvers.dispatch.delivery import current_delivery
from voirdire.solvers.dispatch.dispatcher import Dispatcher, Failure, RunningTask
from voirdire.solvers.dispatch.store import Store, key_of
from voirdire.solvers.pools import OWN_CODE
from voirdire.solvers.prompt_cache import count_cached

command_dispatcher: ContextVar[Dispatcher | None] = ContextVar("command_dispatcher", default=None)
"""Set by the command that runs the evals."""

_UNSTORED = {"call": "not yet named"}


@dataclass
class FunctionRun:
    """One run of a user's Python judge, with the usage of each call that it made."""

    name: str
    usages: list[ModelUsage] = field(default_factory=list)


current_function: ContextVar[FunctionRun | None] = ContextVar("current_function", default=None)


@dataclass
class WatchedEval:
    """An eval of a task that calls through voirdire. `identity` is found by its first sample."""

    dispatcher: Dispatcher
    task: RunningTask
    start: TaskStart | None
    identity: dict[str, Any] | None = None


@dataclass
class WatchedSample:
    """A sample that is running.

    Attributes:
        own_attempts: The requests in flight that a user's code made, and the function that made each.
        draws: How often that code has sent each prompt.
    """

    eval: WatchedEval
    state: TaskState
    own_attempts: dict[Attempt, FunctionRun | None] = field(default_factory=dict)
    draws: Counter[str] = field(default_factory=Counter)
    calls_under_way: int = 0
    failure: Failure | None = None
    thread: int = field(default_factory=threading.get_ident)

    @property
    def _place(self) -> tuple[str, int]:
        return str(self.state.sample_id), self.state.epoch

    def failed(self, subject: str, cause: str, rejected: bool = False) -> bool:
        """Note the error that ends this sample. Returns whether it failed under an earlier command too."""
        dispatcher, task = self.eval.dispatcher, self.eval.task
        mark = key_of("failed", task.scope, self.eval.identity, *self._place)
        if not dispatcher.store.get(mark):
            dispatcher.first_failures.add(mark)
            dispatcher.keep(mark, True)
            # Samples that failed before are the first to be retried, and say nothing about the rest.
            dispatcher.tally(task, subject, f"One failed with {cause}")
        retried = mark not in dispatcher.first_failures
        self.failure = "rejected" if rejected else "repeated" if retried else "passing"
        dispatcher.last_error = cause
        return retried

    async def own_attempt_starts(self, data: BeforeModelGenerate) -> None:
        function, policy, task = current_function.get(), data.config.cache, self.eval.task
        if isinstance(policy, CachePolicy) and policy.scopes == _UNSTORED:
            # Each call has its own copy of the policy. Equal prompts are separate draws.
            prompt = key_of(function and function.name, [message.text for message in data.input])
            self.draws[prompt] += 1
            policy.scopes = {"call": key_of(task.pool(OWN_CODE), *self._place, prompt, self.draws[prompt])}
        attempt = Attempt((task.name, data.model_name, "function"), data.input, data.config)
        if threading.get_ident() == self.thread:
            await self.eval.dispatcher.admit(task, attempt)
        else:  # A plain function runs in a worker thread, and has started an event loop of its own.
            anyio.from_thread.run(self.eval.dispatcher.admit, task, attempt)
        self.own_attempts[attempt] = function

    def own_attempt_ended(self, event: ModelEvent) -> None:
        attempt = next((sent for sent in self.own_attempts if sent.config is event.config), None)
        if attempt is None:
            return
        function = self.own_attempts.pop(attempt)
        if event.error:
            abandoned = "Timeout" in event.error or "cancel" in event.error
            self.eval.dispatcher.end_attempt(attempt, abandoned=abandoned)
            return
        usage = usage_of(attempt.model, event.input, event.output)
        self.eval.dispatcher.end_attempt(attempt, None if event.cache == "read" else usage)
        if function:
            function.usages.append(usage)
        else:
            count_call(self.state.metadata, "model", usage)

    def ended(self, error: EvalError | None) -> None:
        dispatcher, task = self.eval.dispatcher, self.eval.task
        for attempt in self.own_attempts:
            dispatcher.end_attempt(attempt, abandoned=True)
        self.own_attempts.clear()
        if error is None:
            dispatcher.tally(task, "samples", None)
        elif not is_cancellation(error.message):
            if self.failure is None:
                self.failed("samples", f"{error.message:.300}")
            dispatcher.failures[task.id, *self._place] = self.failure or "passing"


def count_call(metadata: dict[str, Any], role: str, usage: ModelUsage) -> None:
    """Add a call to its sample's spending. Inspect's own totals leave out replays, which were paid for."""
    spent = metadata.setdefault("spent", {})
    call = Spent(1, input_tokens(usage), usage.output_tokens)
    spent[role] = list(call.plus(spent.get(role, Spent())))
    count_cached(metadata, role, usage)


class _Watcher(Hooks):
    """Leaves alone the tasks that never call `watched`."""

    # Inspect makes an instance of its own, so these belong to the class.
    starts: ClassVar[dict[str, TaskStart]] = {}
    evals: ClassVar[dict[str, WatchedEval]] = {}
    samples: ClassVar[dict[str, WatchedSample]] = {}

    async def on_task_start(self, data: TaskStart) -> None:
        self.starts[data.eval_id] = data

    async def on_task_end(self, data: TaskEnd) -> None:
        self.starts.pop(data.eval_id, None)
        self.evals.pop(data.eval_id, None)

    async def on_before_model_generate(self, data: BeforeModelGenerate) -> None:
        if delivery := current_delivery.get():
            await delivery.attempt_starts(data.config)
        elif sample := current_sample():
            await sample.own_attempt_starts(data)

    async def on_model_retry(self, data: ModelRetry) -> None:
        if delivery := current_delivery.get():
            delivery.attempt_failed(data.exception_type or "", data.status_code)

    async def on_sample_event(self, data: SampleEvent) -> None:
        # The hook for usage would miss a call that fails, and a server that counts no tokens.
        if isinstance(data.event, ModelEvent) and (sample := self.samples.get(data.sample_id)):
            sample.own_attempt_ended(data.event)

    async def on_sample_attempt_end(self, data: SampleAttemptEnd) -> None:
        if sample := self.samples.pop(data.sample_id, None):
            sample.ended(data.error)


@functools.cache
def watcher() -> _Watcher:
    """Register the hooks. Doing so at import would announce them in every eval of every other package."""
    hooks(name="calls", description="Stores voirdire's calls, and stops its tasks in an outage.")(_Watcher)
    return _Watcher()


def current_sample() -> WatchedSample | None:
    active = sample_active()
    return watcher().samples.get(active.sample_uuid) if active else None


def _own_dispatcher(others: Iterable[WatchedEval]) -> Dispatcher:
    """Under `inspect eval`. Evals that run side by side share their locks, since they may share speeches."""
    dispatcher = Dispatcher(Store(cache_path("voirdire/calls")))
    dispatcher.locks = next((other.dispatcher.locks for other in others), dispatcher.locks)
    return dispatcher


def running_eval() -> WatchedEval:
    """The eval of the running sample."""
    active, known = sample_active(), watcher()
    if active is None:
        raise RuntimeError("Models can be asked only while Inspect runs a sample.")
    if active.eval_id not in known.evals:
        start = known.starts.get(active.eval_id)
        # A retry keeps the task's id. The hooks may miss the start of a task that is no experiment.
        run = start.spec.task_id if start else active.eval_id
        known.evals[active.eval_id] = WatchedEval(
            command_dispatcher.get() or _own_dispatcher(known.evals.values()),
            RunningTask(run, active.task.rpartition("/")[2], active.model, scope=run),
            start,
        )
    return known.evals[active.eval_id]


def watched(state: TaskState) -> WatchedSample:
    """The running sample, whose calls are stored and counted from now on."""
    samples = watcher().samples
    if state.uuid not in samples:
        samples[state.uuid] = WatchedSample(running_eval(), state)
        # Every model inherits this, so the calls that a user's code makes go into Inspect's cache.
        policy = CachePolicy(expiry=None, scopes=_UNSTORED)
        set_active_generate_config(active_generate_config().model_copy(update={"cache": policy}))
    return samples[state.uuid]
