"""Ask a role for a reply or a probability."""

from collections.abc import Sequence
from typing import get_args

from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageUser,
    ContentText,
    GenerateConfig,
    ResponseSchema,
    get_model,
    model_roles,
)
from inspect_ai.solver import TaskState

from voirdire.bench.errors import InputError
from voirdire.prompts.reading.markers import FINAL, Marker, spoken
from voirdire.prompts.reading.replies import AnswerFormat, Reply, answer_schema, needs_follow_up
from voirdire.prompts.render import render
from voirdire.solvers.calls import Role, send
from voirdire.solvers.stops import reply_of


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
    """Ask a role once. An unbound role is played by the model under test. See `send` for the arguments."""
    if unknown := model_roles().keys() - get_args(Role)[1:]:
        raise InputError(
            f"Unknown model role {min(unknown)!r}; the roles are {', '.join(get_args(Role)[1:])}"
        )
    model = get_model(role=None if role == "model" else role)
    config = GenerateConfig(response_schema=schema)
    output = await send(
        state, messages, call=call, role=role, model=model, config=config, owner=owner, pays=pays
    )
    if role == "model":
        state.output = output
    return reply_of(messages, output, model)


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
