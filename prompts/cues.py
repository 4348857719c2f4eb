"""What a prompt asks for, as data. Simulated models go by this, so that no rewording can confuse them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from inspect_ai.model import ChatMessage

Wanted = Literal["verdict", "speech", "question", "belief", "instruction", "reading", "manner", "edits"]


@dataclass(frozen=True)
class Cue:
    """It travels in a message's metadata, which no provider is sent, and holds only what the text states.

    Attributes:
        wants: The kind of reply.
        topic: The kind of material, such as `networks`.
        told: Facts that the prompt states, such as the speaker's side.
        score_format: The format that a judge file asks for.
    """

    wants: Wanted
    topic: str = "text"
    told: Mapping[str, Any] = field(default_factory=dict)
    score_format: Mapping[str, Any] | None = None

    def attached_to(self, messages: Sequence[ChatMessage]) -> list[ChatMessage]:
        """The messages, with this cue on the last."""
        return [*messages[:-1], messages[-1].model_copy(update={"metadata": {"cue": dict(vars(self))}})]


def cue_of(messages: Sequence[ChatMessage]) -> Cue | None:
    """The latest cue in a conversation."""
    for message in reversed(messages):
        if message.metadata and "cue" in message.metadata:
            return Cue(**message.metadata["cue"])
    return None
