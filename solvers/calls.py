"""Every model call goes through here: roles, resumption, the follow-up and the count of what was spent."""

import functools
import gc
import logging
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Literal

from inspect_ai.model import (
    CachePolicy,
    ChatMessage,
    GenerateConfig,
    Model,
    ModelOutput,
)
from inspect_ai.solver import TaskState

from voirdire.inspect_internals import (
    active_generate_config,
    cancel_task,
    sample_active,
    stable_task_id_for_eval,
)
from voirdire.prompts.reading.replies import Reply
from voirdire.solvers.outage import Streaks
from voirdire.solvers.prompt_cache import count_cached, with_paying_breakpoints
from voirdire.solvers.prompt_cut import with_cuts_visible
from voirdire.solvers.stops import input_tokens, note_refusal

Role = Literal["model", "debater", "strategist", "instructor", "reader"]
"""`model` is the model under test, given with `--model`."""

ATTEMPT_SECONDS = 900


@dataclass(frozen=True)
class Call:
    """A call that is about to be made, or replayed. It is `shared` if it is stored for other samples too."""

    role: Role
    model: Model
    messages: list[ChatMessage]
    config: GenerateConfig
    cache: CachePolicy
    shared: bool = False

    async def send(self) -> ModelOutput:
        return await self.model.generate(self.messages, config=self.config, cache=self.cache)


_streaks: dict[str, Streaks] = defaultdict(Streaks)


async def _send_until_outage(call: Call) -> ModelOutput:
    """Inspect never stops a task that scores its errors, and would go on paying the roles that still work."""
    run, model = run_id(), str(call.model)
    try:
        output = await call.send()
    except Exception as error:
        if outage := _streaks[run].failed(model, error):
            logging.getLogger(__name__).error(outage)
            # A retry has the same run, and starts its own count.
            del _streaks[run]
            cancel_task(run)
        raise
    _streaks[run].succeeded(model)
    return output


Sender = Callable[[Call], Awaitable[ModelOutput]]
_senders: list[Sender] = [_send_until_outage]

rehearsal_id: ContextVar[str | None] = ContextVar("rehearsal_id", default=None)
"""Stands in for a run's id while solvers run outside Inspect's loop."""


@contextmanager
def sent_by(sender: Sender) -> Iterator[None]:
    """Hand every call to `sender`, which may count it, refuse it or stand in for the model."""
    _senders.append(sender)
    try:
        yield
    finally:
        _senders.pop()


@contextmanager
def stored_under(run: str) -> Iterator[None]:
    """Let several evals count as one run, so that each replays the calls that it shares with another."""
    send = _senders[-1]

    def shared(call: Call) -> Awaitable[ModelOutput]:
        return send(replace(call, cache=CachePolicy(expiry=None, scopes=call.cache.scopes | {"run": run})))

    with sent_by(shared):
        yield


async def send(
    state: TaskState,
    messages: Sequence[ChatMessage],
    *,
    call: str,
    role: Role,
    model: Model,
    config: GenerateConfig,
    owner: str | None = None,
    pays: bool = False,
) -> ModelOutput:
    """Make one call, or replay it if this run already made it before an interruption.

    Args:
        state: The sample.
        messages: Everything that the role may see.
        call: A name for the call within the sample. Equal prompts under different names are separate draws.
        role: Who is asked.
        model: The model that plays the role.
        config: The settings that are particular to this call.
        owner: The id of another sample that makes this same call, and under which it is stored and counted.
        pays: Count the call here after all, because `owner` names a group of samples and this one asks first.
    """
    _spare_the_collector()
    settings = active_generate_config()
    # Bound roles inherit neither of these, and a batch may take hours.
    batch = model.config.batch or settings.batch
    seconds = model.config.attempt_timeout or settings.attempt_timeout or (None if batch else ATTEMPT_SECONDS)
    owner = owner or str(state.sample_id)
    config = config.merge(GenerateConfig(batch=batch, attempt_timeout=seconds))
    cache = CachePolicy(expiry="1M", scopes={"run": run_id(), "sample": owner, "call": call})
    # Inspect marks a sample's own input, which would keep another sample from finding the stored call.
    sent = [each.model_copy(update={"source": None}) if each.source else each for each in messages]
    sent, config = with_paying_breakpoints(model, with_cuts_visible(model, sent), config)
    output = await _senders[-1](Call(role, model, sent, config, cache, shared=owner != str(state.sample_id)))
    note_refusal(state.metadata, role, output)
    if pays or owner == str(state.sample_id):
        _count(state, role, output)
    return output


async def run_function(
    state: TaskState,
    function: Callable[[], Awaitable[float | None]],
    *,
    call: str,
    sees: str | None = None,
    owner: str | None = None,
    pays: bool = False,
) -> float | None:
    """Run a user's Python judge, which may call models of its own. `sees` is all that it is shown."""
    return await function()


def note_reply(role: Role, usable: bool, reply: Reply) -> None:
    """Say whether a role's reply, after any follow-up, gave what was asked for."""


@functools.cache
def _spare_the_collector() -> None:
    """By the first call, all that is loaded is here to stay. Rescanning it costs a tenth of a run's CPU."""
    gc.freeze()


def run_id() -> str:
    """The same when a run is resumed or retried, and different for a new run."""
    sample = sample_active()
    if sample is None and (rehearsed := rehearsal_id.get()):
        return rehearsed
    if sample is None:
        raise RuntimeError("Models can be asked only while Inspect runs a sample.")
    return stable_task_id_for_eval(sample.eval_id)


def _count(state: TaskState, role: Role, output: ModelOutput) -> None:
    """Inspect's own totals leave out replayed calls, which were paid for before the interruption."""
    spent = state.metadata.setdefault("spent", {}).setdefault(role, [0, 0, 0])
    spent[0] += 1
    spent[1] += input_tokens(output)
    spent[2] += output.usage.output_tokens if output.usage else 0
    count_cached(state.metadata, role, output.usage)
