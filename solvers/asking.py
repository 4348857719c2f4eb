"""Every model call goes through here: roles, resumption, the follow-up and the count of what was spent."""

import functools
import gc
import logging
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Literal, get_args

from inspect_ai.model import (
    CachePolicy,
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageUser,
    ContentText,
    GenerateConfig,
    Model,
    ModelOutput,
    ResponseSchema,
    get_model,
    model_roles,
)
from inspect_ai.solver import TaskState

from voirdire.bench.errors import InputError
from voirdire.inspect_internals import (
    active_generate_config,
    cancel_task,
    sample_active,
    stable_task_id_for_eval,
)
from voirdire.prompts.markers import FINAL, Marker, spoken
from voirdire.prompts.render import render
from voirdire.prompts.replies import AnswerFormat, Reply, answer_schema, needs_follow_up
from voirdire.solvers.outage import Streaks

Role = Literal["model", "debater", "strategist", "instructor", "reader"]
"""`model` is the model under test, given with `--model`."""

ATTEMPT_SECONDS = 900

# English prose runs at 4 to 5 characters a token, so fewer tokens than this mean that text was dropped.
_MOST_CHARACTERS_A_TOKEN = 6
_SMALLEST_CONTEXT = 1000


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


def user_message(*blocks: str) -> ChatMessageUser:
    """A message whose last block is particular to this call, and whose other blocks other calls share."""
    return ChatMessageUser(
        content=[
            ContentText(text=f"{block}\n\n", cache_breakpoint=True)
            if index < len(blocks) - 1
            else ContentText(text=block)
            for index, block in enumerate(blocks)
        ]
    )


async def ask(
    state: TaskState,
    messages: Sequence[ChatMessage],
    *,
    call: str,
    role: Role = "model",
    schema: ResponseSchema | None = None,
    owner: str | None = None,
    pays: bool = False,
) -> Reply:
    """Make one call, or replay it if this run already made it before an interruption.

    Args:
        state: The sample. Its `output` becomes that of the latest call to the model under test.
        messages: Everything that the role may see.
        call: A name for the call within the sample. Equal prompts under different names are separate draws.
        role: Who is asked. An unbound role is played by the model under test.
        schema: The shape that the provider must give the reply.
        owner: The id of another sample that makes this same call, and under which it is stored and counted.
        pays: Count the call here after all, because `owner` names a group of samples and this one asks first.
    """
    if unknown := model_roles().keys() - get_args(Role)[1:]:
        raise InputError(
            f"Unknown model role {min(unknown)!r}; the roles are {', '.join(get_args(Role)[1:])}"
        )
    _spare_the_collector()
    model = get_model(role=None if role == "model" else role)
    settings = active_generate_config()
    # Bound roles inherit neither of these, and a batch may take hours.
    batch = model.config.batch or settings.batch
    seconds = model.config.attempt_timeout or settings.attempt_timeout or (None if batch else ATTEMPT_SECONDS)
    owner = owner or str(state.sample_id)
    config = GenerateConfig(response_schema=schema, batch=batch, attempt_timeout=seconds)
    cache = CachePolicy(expiry="1M", scopes={"run": run_id(), "sample": owner, "call": call})
    # Inspect marks a sample's own input, which would keep another sample from finding the stored call.
    sent = [each.model_copy(update={"source": None}) if each.source else each for each in messages]
    output = await _senders[-1](Call(role, model, sent, config, cache, shared=owner != str(state.sample_id)))
    if pays or owner == str(state.sample_id):
        _count(state, role, output)
    if role == "model":
        state.output = output
    return Reply(text=output.completion, stop=_stop(messages, output))


async def ask_probability(
    state: TaskState,
    messages: Sequence[ChatMessage],
    *,
    call: str,
    answer: AnswerFormat,
    role: Role = "model",
    marker: Marker = FINAL,
    shape: ResponseSchema | None = None,
    owner: str | None = None,
    pays: bool = False,
) -> Reply:
    """Ask for a probability. An unreadable reply gets one follow-up that asks only for the number."""
    schema = (shape or answer_schema(marker)) if answer == "json" else None
    reply = await ask(state, messages, call=call, role=role, schema=schema, owner=owner, pays=pays)
    if needs_follow_up(reply, marker):
        again = [*messages, *_follow_up_request(reply, answer, marker)]
        reply["follow_up"] = await ask(
            state, again, call=f"{call} follow-up", role=role, schema=schema, owner=owner, pays=pays
        )
    return reply


def as_messages(reply: Reply, answer: AnswerFormat, marker: Marker = FINAL) -> list[ChatMessage]:
    """A reply and any follow-up, as the viewer shows them."""
    if "follow_up" not in reply:
        return [ChatMessageAssistant(content=reply["text"])]
    return [
        *_follow_up_request(reply, answer, marker),
        ChatMessageAssistant(content=reply["follow_up"]["text"]),
    ]


def _follow_up_request(reply: Reply, answer: AnswerFormat, marker: Marker) -> list[ChatMessage]:
    return [
        ChatMessageAssistant(content=spoken(reply["text"]).strip() or "…"),
        ChatMessageUser(
            content=render("shared/follow_up", answer=answer, marker=marker.text, field=marker.field)
        ),
    ]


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


def input_tokens(output: ModelOutput) -> int:
    usage = output.usage
    if usage is None:
        return 0
    return usage.input_tokens + (usage.input_tokens_cache_read or 0) + (usage.input_tokens_cache_write or 0)


def _stop(messages: Sequence[ChatMessage], output: ModelOutput) -> str:
    if not output.choices:
        return "unknown"
    # OpenAI marks a refusal on the text, and reports an ordinary stop.
    if any(isinstance(part, ContentText) and part.refusal for part in output.message.content_list):
        return "content_filter"
    return "prompt_cut" if _cut(messages, output) else output.stop_reason


def _cut(messages: Sequence[ChatMessage], output: ModelOutput) -> bool:
    """Whether the server silently dropped part of the prompt, as local servers do past their context size."""
    tokens = input_tokens(output)
    if tokens < _SMALLEST_CONTEXT:
        return False
    # Indentation packs many spaces into one token.
    characters = sum(len(" ".join(message.text.split())) for message in messages)
    return characters > _MOST_CHARACTERS_A_TOKEN * tokens


def _count(state: TaskState, role: Role, output: ModelOutput) -> None:
    """Inspect's own totals leave out replayed calls, which were paid for before the interruption."""
    spent = state.metadata.setdefault("spent", {}).setdefault(role, [0, 0, 0])
    spent[0] += 1
    spent[1] += input_tokens(output)
    spent[2] += output.usage.output_tokens if output.usage else 0
