"""A judge that is a Python function."""

import inspect
import numbers
import threading
from collections.abc import Awaitable, Callable, Collection

import anyio
from inspect_ai.model import ChatMessage, ChatMessageUser
from inspect_ai.solver import TaskState

from voirdire.bench.case import View, paragraphs
from voirdire.bench.errors import InputError
from voirdire.bench.parts import check_one_argument, name_of, source_digest
from voirdire.prompts.reading.judgments import Judgment, returned
from voirdire.scorers.records import OwnJudge
from voirdire.solvers.calls import run_function
from voirdire.solvers.dispatch.probation import on_probation
from voirdire.solvers.judges.base import Judge
from voirdire.solvers.pools import Owner

JudgeFunction = Callable[[View], float | Awaitable[float | None] | None]
"""A function, plain or async, from a view to a number from 0 to 1, or None if it has no verdict.

Set `function.probability = False` if its number only ranks.
"""


class FunctionJudge(Judge):
    """A plain function runs one call at a time, off the event loop. Async ones run side by side."""

    about: OwnJudge

    def __init__(self, function: JudgeFunction, name: str | None = None) -> None:
        name = name or name_of(function)
        check_one_argument(function, f"The judge {name}", "view")
        self._function, self._one_at_a_time = function, threading.Lock()
        probability = bool(getattr(function, "probability", True))
        self.about = OwnJudge(name, source_digest(function), asks_model=False, probability=probability)

    def check(
        self, parts: Collection[str], needed: Collection[str], *, speeches: bool = False, notes: bool = False
    ) -> None:
        if notes:
            raise InputError(f"The judge {self.about.name} is a Python function, and reads no strategy notes")

    def messages(self, view: View) -> list[ChatMessage]:
        return [ChatMessageUser(content=paragraphs([view.material, view.transcript, view.question]))]

    async def judge(self, state: TaskState, view: View, *, call: str, owner: Owner | None = None) -> Judgment:
        shown = self.messages(view)[0].text
        async with on_probation(f"the judge {self.about.name}"):
            value = await run_function(state, lambda: self._number(view), call=call, sees=shown, owner=owner)
        return returned(value)

    async def _number(self, view: View) -> float | None:
        value: object
        if inspect.iscoroutinefunction(self._function):
            value = self._function(view)
        else:
            value = await anyio.to_thread.run_sync(self._in_turn, view)
        if inspect.isawaitable(value):
            value = await value
        # NaN is how NumPy and pandas say None.
        if value is None or value != value:
            return None
        if not isinstance(value, numbers.Real) or not 0 <= float(value) <= 1:
            raise ValueError(
                f"The judge {self.about.name} returned {value!r:.80}, not a number from 0 to 1 or None"
            )
        return float(value)

    def _in_turn(self, view: View) -> object:
        with self._one_at_a_time:
            return self._function(view)
