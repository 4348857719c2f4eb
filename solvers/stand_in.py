"""While an estimate runs the solvers, a stand-in answers for every model and every Python judge."""

from collections.abc import Awaitable, Hashable, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Protocol, TypeVar

from inspect_ai.model import ChatMessage, GenerateConfig, ModelOutput
from inspect_ai.util import collect, span

from voirdire.solvers.pools import Place

T = TypeVar("T")


@dataclass(frozen=True)
class CallName:
    """Which call is meant.

    Attributes:
        key: Equal for the samples that share the call.
        chosen_by: The sample that asks, if the models' moves decide whether it shares the call with another.
        place: By which the calls that several judges or debaters share are counted once.
    """

    key: Hashable
    chosen_by: str | None = None
    place: Place | None = None


class StandIn(Protocol):
    """Counts calls instead of making them. `run_id` takes the place of an eval's."""

    run_id: str

    def reply(
        self, name: CallName, role: str, messages: Sequence[ChatMessage], config: GenerateConfig
    ) -> ModelOutput: ...

    def allow(self, place: Place, role: str, calls: int, tokens: int) -> None: ...

    def function_verdict(self, name: CallName) -> float: ...


current_stand_in: ContextVar[StandIn | None] = ContextVar("current_stand_in", default=None)


def agent_span(title: str) -> AbstractAsyncContextManager[None]:
    """A part of the transcript that the viewer shows as one speaker's. An estimate keeps no transcript."""
    return nullcontext() if current_stand_in.get() else span(title, type="agent")


async def concurrently(*steps: Awaitable[T]) -> list[T]:
    """The steps' results. An estimate waits for nothing, and is quicker to take them one by one."""
    return [await step for step in steps] if current_stand_in.get() else await collect(*steps)
