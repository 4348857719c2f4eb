"""How solvers call models: each call is made once, stored, and counted in the sample that paid for it."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any

import anyio
from inspect_ai.event import ModelEvent
from inspect_ai.model import (
    ChatMessage,
    GenerateConfig,
    Model,
    ModelOutput,
    ModelRefusalError,
    ModelUsage,
    model_roles,
)
from inspect_ai.solver import TaskState
from inspect_ai.tool import ToolChoice, ToolDef
from inspect_ai.util import LimitExceededError

from voirdire.inspect_internals import record_event
from voirdire.prompts.reading.replies import Reply
from voirdire.solvers.dispatch.call import Call, Role, usage_of
from voirdire.solvers.dispatch.delivery import Delivery
from voirdire.solvers.dispatch.outage import cause_of, is_rejection
from voirdire.solvers.dispatch.store import key_of
from voirdire.solvers.dispatch.unusable import fault_of, note_in_sample
from voirdire.solvers.dispatch.watching import (
    FunctionRun,
    WatchedSample,
    count_call,
    current_function,
    current_sample,
    running_eval,
    watched,
)
from voirdire.solvers.pools import DEBATED, SPEECHES, Owner, Place, place_of, shared_spending
from voirdire.solvers.prompt_cache import after_first_write, with_paying_breakpoints
from voirdire.solvers.prompt_cut import with_cuts_visible
from voirdire.solvers.stand_in import CallName, current_stand_in
from voirdire.solvers.stops import note_refusal, reply_of, wants_tools, with_stated_stop

_MENDED_AT_THE_SERVER = ("aborted", "prompt_cut")
ASK_AGAIN = "_ask_again"
"""Marks a sample that got such a reply. `voirdire run` repeats it when it resumes an unfinished log."""
_SECONDS_FOR_LAST_EVENTS = 5


class CallFailed(RuntimeError):
    """A call was rejected, or used up its retries. Its event in the transcript has the request."""


async def send(
    state: TaskState,
    messages: Sequence[ChatMessage],
    *,
    call: str,
    role: Role,
    model: Model,
    config: GenerateConfig,
    tools: Sequence[ToolDef] = (),
    tool_choice: ToolChoice = "none",
    owner: Owner | None = None,
) -> ModelOutput:
    """Make one call, or replay it if this run already made it.

    Args:
        state: The sample.
        messages: Everything that the role may see.
        call: A name for the call within the sample. Equal prompts under different names are separate draws.
        role: Who is asked.
        model: The model that plays the role.
        config: The settings that are particular to this call.
        tools: Those of an agent.
        tool_choice: Whether it may call them now.
        owner: Set if other samples make this same call.
    """
    place = place_of(state, role, call, owner)
    prompt = [(message.role, message.text) for message in messages]
    if stand_in := current_stand_in.get():
        chosen_by = str(state.sample_id) if owner and owner.is_group else None
        name = CallName(hash((*place, role, *prompt)), chosen_by, place)
        return stand_in.reply(name, role, messages, config)
    sample = watched(state)
    key = _stored_key(sample, place, role, str(model), prompt)
    sent = with_cuts_visible(model, list(messages))
    # An agent's next call repeats all of this one, which is what providers' automatic caching expects.
    if not tools:
        sent, config = with_paying_breakpoints(model, sent, config)
    output, stored = await _made_once(sample, Call(role, model, sent, config, key, tools, tool_choice))
    note_refusal(state.metadata, role, output)
    if _counts_the_call(sample, owner, stored["asker"]):
        usage = usage_of(str(model), messages, output)
        count_call(state.metadata, role, usage)
        if place.pool == SPEECHES:
            count_call(shared_spending(state, key_of(key, stored["run"])), role, usage)
    return output


def _stored_key(sample: WatchedSample, place: Place, *request: object) -> str:
    return key_of(sample.eval.task.pool(place.pool), place.sample, place.epoch, place.call, *request)


def _counts_the_call(sample: WatchedSample, owner: Owner | None, first_asker: str) -> bool:
    """Whether a call belongs in this sample's spending."""
    if owner and owner.is_group:
        return first_asker == _asker(sample)
    return owner is None or owner.name == str(sample.state.sample_id)


def _asker(sample: WatchedSample) -> str:
    """Names a sample as the first to ask for a call. Under another debater, it is another sample."""
    debated = DEBATED in sample.state.metadata
    return f"{sample.state.sample_id} {sample.eval.task.pool('debater') if debated else ''}".strip()


async def _made_once(sample: WatchedSample, call: Call) -> tuple[ModelOutput, dict[str, Any]]:
    """The reply, and what is stored with it: the `asker` and the `run` that first asked for it."""
    dispatcher, task = sample.eval.dispatcher, sample.eval.task
    async with dispatcher.locks[call.key]:
        stored = dispatcher.unstored.get(call.key) or dispatcher.store.get(call.key)
        if stored:
            output = ModelOutput.model_validate(stored["output"])
            _show_replay(call, output)
        else:
            output = with_stated_stop(await _delivered(sample, call))
            stored = {"output": output.model_dump(exclude_none=True), "asker": _asker(sample), "run": task.id}
            reply = reply_of(call.messages, output, call.model)
            # A model that says nothing at all does so in every task, which need not each find that out.
            uses_tools = call.tool_choice != "none" and wants_tools(output)
            silence = None if reply["text"].strip() or uses_tools else fault_of(call.model.role, reply)
            dispatcher.server(task, call.model).replies.add(silence)
            if reply["stop"] in _MENDED_AT_THE_SERVER and not (uses_tools and reply["stop"] == "aborted"):
                dispatcher.unstored[call.key] = stored
            else:
                dispatcher.keep(call.key, stored)
    if call.key in dispatcher.unstored:
        sample.state.metadata[ASK_AGAIN] = True
    dispatcher.tally(task, f"calls to the {call.role}", None)
    return output, stored


async def _delivered(sample: WatchedSample, call: Call) -> ModelOutput:
    dispatcher = sample.eval.dispatcher
    delivery = Delivery(dispatcher, sample.eval.task, call)
    sample.calls_under_way += 1
    try:
        async with after_first_write(call.model, call.messages):
            return await delivery.answer()
    except (LimitExceededError, ModelRefusalError):  # Limits that the user set on a sample.
        raise
    except Exception as error:
        cause = cause_of(error)
        retried = sample.failed(f"calls to the {call.role}", cause, is_rejection(error))
        await delivery.failed(error, retried)
    finally:
        sample.calls_under_way -= 1
        dispatcher.wake()
    # The error would cancel the calls that the sample makes side by side with this one, which are paid for.
    while sample.calls_under_way:
        await dispatcher.changed()
    raise CallFailed(cause)


def _show_replay(call: Call, output: ModelOutput) -> None:
    event = ModelEvent(
        model=str(call.model),
        role=call.model.role,
        input=call.messages,
        tools=[],
        tool_choice="none",
        config=call.config,
        output=output,
        cache="read",
    )
    record_event(event)


async def made_once_in_sample(make: Callable[[], Awaitable[Any]], *name: str) -> Any:
    """A JSON value that later prompts quote, stored and replayed as the running sample's speeches are."""
    sample = current_sample()
    if sample is None:
        return await make()
    dispatcher, state = sample.eval.dispatcher, sample.state
    key = key_of(sample.eval.task.pool(SPEECHES), str(state.sample_id), state.epoch, *name)
    async with dispatcher.locks[key]:
        stored = dispatcher.store.get(key)
        if stored is None:
            stored = await make()
            dispatcher.keep(key, stored)
    return stored


async def run_function(
    state: TaskState,
    function: Callable[[], Awaitable[float | None]],
    *,
    call: str,
    sees: str,
    owner: Owner | None = None,
) -> float | None:
    """Run a user's Python judge, or replay its result. The calls that it makes count under the role `model`.

    `sees` is all that the function is shown. The other arguments are those of `send`.
    """
    place = place_of(state, "model", call, owner)
    if stand_in := current_stand_in.get():
        return stand_in.function_verdict(CallName((*place, hash(sees))))
    sample = watched(state)
    dispatcher, key = sample.eval.dispatcher, _stored_key(sample, place, sees)
    async with dispatcher.locks[key]:
        stored = dispatcher.store.get(key)
        if not stored:
            verdict, usages = await _run_watched(sample, function, key)
            used = [usage.model_dump() for usage in usages]
            stored = {"verdict": verdict, "usages": used, "asker": _asker(sample)}
            dispatcher.keep(key, stored)
    if _counts_the_call(sample, owner, stored["asker"]):
        for usage in stored["usages"]:
            count_call(state.metadata, "model", ModelUsage(**usage))
    result: float | None = stored["verdict"]
    _note(sample, "model", "The judge's function returned None." if result is None else None)
    return result


async def _run_watched(
    sample: WatchedSample, function: Callable[[], Awaitable[float | None]], key: str
) -> tuple[float | None, list[ModelUsage]]:
    run = FunctionRun(key)
    token = current_function.set(run)
    try:
        verdict = await function()
    finally:
        current_function.reset(token)
    # Inspect reports the end of a call a moment after it returns.
    with anyio.move_on_after(_SECONDS_FOR_LAST_EVENTS):
        while any(maker is run for maker in sample.own_attempts.values()):
            await sample.eval.dispatcher.changed()
    return None if verdict is None else float(verdict), run.usages


def note_reply(role: Role, usable: bool, reply: Reply) -> None:
    """Say whether a role's reply, after any follow-up, gave what was asked for."""
    if sample := current_sample():
        _note(sample, role, None if usable else fault_of(role if role in model_roles() else None, reply))


def _note(sample: WatchedSample, role: Role, fault: str | None) -> None:
    sample.eval.dispatcher.tally(sample.eval.task, f"replies of the {role}", fault)
    note_in_sample(sample.state.metadata, role, fault)


def run_id() -> str:
    """The same when a run is resumed or retried, and different for a new run."""
    if stand_in := current_stand_in.get():
        return stand_in.run_id
    return running_eval().task.id
