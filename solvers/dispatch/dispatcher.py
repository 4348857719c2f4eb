"""Decide whether each request may go now, and stop a task without losing the answers on their way."""

import logging
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

import anyio
from inspect_ai.model import Model, ModelUsage

from voirdire.inspect_internals import cancel_task, server_of
from voirdire.solvers.dispatch.call import Attempt
from voirdire.solvers.dispatch.outage import Server
from voirdire.solvers.dispatch.store import Store
from voirdire.solvers.dispatch.unusable import Tally, keeps_going

Failure = Literal["rejected", "passing", "repeated"]
"""Why a sample ended in an error. It is `repeated` if it did so under an earlier command too."""


class Meter(Protocol):
    """A cap and its ledger. `stopped` says why nothing more may be spent."""

    stopped: str | None

    def reserve(self, attempt: Attempt) -> bool:
        """Keep room for an attempt, if there is any now."""

    def settle(self, attempt: Attempt, usage: ModelUsage | None, abandoned: bool) -> None:
        """Free an attempt's room, and charge it if it was answered or abandoned."""

    def charge_test(self, model: str, usage: ModelUsage) -> None: ...


@dataclass(eq=False)
class RunningTask:
    """One eval of one task.

    Attributes:
        id: Inspect's, which a retry keeps.
        scope: The replies of the tasks of one scope are judged together.
        pools: Tasks replay each other's calls in each pool that they have in common. See `pools_of`.
        servers: Those that it has called.
        refusal: Why it must not run at all.
    """

    id: str
    name: str
    model: str
    scope: str
    pools: Mapping[str, str] = field(default_factory=dict)
    servers: set[Server] = field(default_factory=set)
    refusal: str | None = None
    in_flight: int = 0

    def pool(self, name: str) -> str:
        return self.pools.get(name, self.scope)


class Dispatcher:
    """Sees every request of its tasks. A command has one for all, and under `inspect eval` each has its own.

    Attributes:
        stops: Why each task was stopped, as sentences for the user, by its id.
        failures: The samples that ended in an error, by task, id and epoch.
        last_error: The cause of the latest of those.
        retries: How many attempts at calls failed and were tried again.
        unstored: The replies that a later command should ask for again.
        first_failures: The stored marks of the samples that first failed under this dispatcher.
        locks: One for each stored call that is being made, and for each protocol or judge on probation.
    """

    def __init__(self, store: Store, meter: Meter | None = None, keep_going: bool = False) -> None:
        self.store, self._meter = store, meter
        self.keep_going = keeps_going(keep_going)
        self.stops: dict[str, str] = {}
        self.failures: dict[tuple[str, str, int], Failure] = {}
        self.last_error = ""
        self.retries = 0
        self.unstored: dict[str, Any] = {}
        self.first_failures: set[str] = set()
        self.locks: dict[str, anyio.Lock] = defaultdict(lambda: anyio.Lock(fast_acquire=True))
        self._servers: dict[tuple[str, str | None], Server] = {}
        self._tallies: dict[str, dict[str, Tally]] = defaultdict(dict)
        self._queues: dict[object, anyio.Lock] = defaultdict(lambda: anyio.Lock(fast_acquire=True))
        self._admitted: dict[Attempt, tuple[RunningTask, Server | None]] = {}
        self._at_server: Counter[Server | None] = Counter()
        self._change: anyio.Event | None = None
        self._cannot_write: str | None = None

    def server(self, task: RunningTask, model: Model) -> Server:
        key = str(model), server_of(model)
        if key not in self._servers:
            self._servers[key] = Server(str(model), self._charge_probe)
        task.servers.add(self._servers[key])
        return self._servers[key]

    def outages(self) -> list[str]:
        return [server.down for server in self._servers.values() if server.down]

    def in_flight(self, server: Server) -> int:
        return self._at_server[server]

    async def admit(self, task: RunningTask, attempt: Attempt, server: Server | None = None) -> None:
        """Return once the attempt may be sent. If its task has to stop, never return."""
        # Only the first of a kind looks again after each change, however many wait in a batch.
        async with self._queues[task.id, attempt.kind]:
            while self._reason_to_stop(task) or not self._reserve(attempt, server):
                # An answer on its way is paid for, and may also show that there is no reason to stop.
                reason = self._reason_to_stop(task)
                if reason and not task.in_flight:
                    await self.stop(task, reason)
                await self.changed()
        self._admitted[attempt] = task, server
        self._at_server[server] += 1
        task.in_flight += 1

    def end_attempt(self, attempt: Attempt, usage: ModelUsage | None = None, abandoned: bool = False) -> None:
        """End an attempt. One that was abandoned has no answer, but the provider may bill it."""
        task, server = self._admitted.pop(attempt)
        self._at_server[server] -= 1
        task.in_flight -= 1
        try:
            if self._meter:
                self._meter.settle(attempt, usage, abandoned)
        except OSError as error:
            self._write_failed(error)
        self.wake()

    def keep(self, key: str, value: object) -> None:
        """Store a value. If that fails, nothing more is paid for."""
        try:
            self.store.put(key, value)
        except OSError as error:
            self._write_failed(error)

    def first_kept(self, key: str, value: str) -> str:
        """The value that is stored under a key. If there is none, this one is from now on."""
        stored: str | None = self.store.get(key)
        if not stored:
            self.keep(key, value)
        return stored or value

    def tally(self, task: RunningTask, subject: str, fault: str | None) -> None:
        """Count a usable result, or an unusable one with its fault."""
        self.tally_of(task, subject).add(fault)

    def tally_of(self, task: RunningTask, subject: str) -> Tally:
        tallies = self._tallies[task.scope]
        if subject not in tallies:
            tallies[subject] = Tally(f"{subject} in {task.name} on {task.model}")
        return tallies[subject]

    async def stop(self, task: RunningTask, reason: str) -> None:
        """Cancel a task. Inspect would run one that scores its errors to the end, and pay for it."""
        if task.id not in self.stops:
            self.stops[task.id] = reason
            if self._meter is None:
                logging.getLogger(__name__).error(reason)
        cancel_task(task.id)
        await anyio.sleep_forever()

    async def changed(self) -> None:
        """Wait until an attempt ends."""
        self._change = self._change or anyio.Event()
        await self._change.wait()

    def wake(self) -> None:
        if self._change:
            self._change.set()
            self._change = None

    def _reserve(self, attempt: Attempt, server: Server | None) -> bool:
        if server and self._at_server[server] + 1 > server.most_in_batches:
            return False
        if self._meter is None or self._meter.reserve(attempt):
            return True
        if self._meter.stopped:
            self.wake()
        return False

    def _reason_to_stop(self, task: RunningTask) -> str | None:
        reasons = [task.refusal, self._cannot_write, self._meter.stopped if self._meter else None]
        reasons += [server.down for server in task.servers]
        if not self.keep_going:
            reasons += [server.replies.complaint() for server in task.servers]
            reasons += [tally.complaint() for tally in self._tallies[task.scope].values()]
        return next(filter(None, reasons), None)

    def _charge_probe(self, model: str, usage: ModelUsage) -> None:
        try:
            if self._meter:
                self._meter.charge_test(model, usage)
        except OSError as error:
            self._write_failed(error)

    def _write_failed(self, error: OSError) -> None:
        self._cannot_write = self._cannot_write or (
            f"Stopped, because finished calls cannot be stored in {self.store.folder}: {error.strerror}."
        )
