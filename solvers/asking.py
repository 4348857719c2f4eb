"""Ask a role for a reply or a probability."""

from collections.abc import Sequence
from difflib import get_close_matches
from functools import partial

from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageUser,
    GenerateConfig,
    Model,
    ResponseSchema,
    get_model,
    model_roles,
)
from inspect_ai.solver import TaskState

from voirdire.bench.errors import InputError
from voirdire.prompts.cues import Cue
from voirdire.prompts.reading.markers import FINAL, Marker
from voirdire.prompts.reading.replies import AnswerFormat, Reply, answer_schema, needs_follow_up, read_reply
from voirdire.prompts.reading.thinking import spoken
from voirdire.prompts.render import render
from voirdire.solvers.calls import note_reply, send
from voirdire.solvers.dispatch.call import BUILT_IN_ROLES, Role
from voirdire.solvers.pools import Owner
from voirdire.solvers.stand_in import current_stand_in
from voirdire.solvers.stops import reply_of

_NEAR_MISS = 0.8


def model_of(role: Role, name: str | None = None) -> Model:
    """Who plays a role: the named model, else the one bound to the role, else the model under test."""
    # Other roles may be a scorer's or a Python judge's. A near miss would silently leave one of ours unbound.
    for bound in model_roles().keys() - {*BUILT_IN_ROLES, "grader"}:
        for meant in get_close_matches(bound.lower(), BUILT_IN_ROLES, n=1, cutoff=_NEAR_MISS):
            raise InputError(f"Unknown model role {bound!r}; did you mean {meant!r}?")
    model = get_model(role=None if role == "model" else role)
    # An estimate needs no key.
    if current_stand_in.get():
        return model
    # The model under test has the command's server and settings, which a second instance would lack.
    return get_model(name) if name and name != str(model) else model


async def ask(
    state: TaskState,
    messages: Sequence[ChatMessage],
    cue: Cue,
    *,
    call: str,
    role: Role = "model",
    schema: ResponseSchema | None = None,
    model: str | None = None,
    config: GenerateConfig | None = None,
    owner: Owner | None = None,
) -> Reply:
    """Ask a role once. `model` and `config` are a judge file's own. See `send` for the other arguments."""
    sent, config = cue.attached_to(messages), config or GenerateConfig(response_schema=schema)
    player = model_of(role, model)
    output = await send(state, sent, call=call, role=role, model=player, config=config, owner=owner)
    if role == "model":
        state.output = output
    return reply_of(messages, output, player)


async def ask_probability(
    state: TaskState,
    messages: Sequence[ChatMessage],
    cue: Cue,
    *,
    call: str,
    answer: AnswerFormat,
    role: Role = "model",
    marker: Marker = FINAL,
    shape: ResponseSchema | None = None,
    reply: Reply | None = None,
    owner: Owner | None = None,
) -> Reply:
    """Ask for a probability. An unreadable reply gets one follow-up that asks only for the number.

    `reply` is the first reply to the messages, where an agent has given it already.
    """
    schema = (shape or answer_schema(marker)) if answer == "json" else None
    asked = partial(ask, state, cue=cue, role=role, schema=schema, owner=owner)
    reply = reply or await asked(messages, call=call)
    if needs_follow_up(reply, marker):
        again = [*messages, *exchange(reply, follow_up_text(answer, marker))]
        reply["follow_up"] = await asked(again, call=f"{call} follow-up")
    note_reply(role, read_reply(reply, marker).probability is not None, reply)
    return reply


def follow_up_text(answer: AnswerFormat, marker: Marker = FINAL) -> str:
    """The built-in request for the number alone."""
    return render("shared/follow_up", answer=answer, marker=marker.text, field=marker.field)


def exchange(reply: Reply, follow_up: str) -> list[ChatMessage]:
    """An unreadable reply, and the request that answers it."""
    return [
        ChatMessageAssistant(content=spoken(reply["text"]).strip() or "…"),
        ChatMessageUser(content=follow_up),
    ]


def as_messages(reply: Reply, follow_up: str) -> list[ChatMessage]:
    """A reply and any follow-up, as a conversation."""
    if "follow_up" not in reply:
        return [ChatMessageAssistant(content=reply["text"])]
    return [*exchange(reply, follow_up), ChatMessageAssistant(content=reply["follow_up"]["text"])]
