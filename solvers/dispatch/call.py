"""A model call, one attempt at it, and what it used."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, get_args

from inspect_ai.model import ChatMessage, ContentReasoning, GenerateConfig, Model, ModelOutput, ModelUsage
from inspect_ai.tool import ToolChoice, ToolDef

from voirdire.solvers.tokens import size_of, size_of_a_token

Role = Literal["model", "debater", "strategist", "instructor", "reader"]
"""`model` is the model under test, given with `--model`."""
BUILT_IN_ROLES: tuple[str, ...] = get_args(Role)[1:]
"""Those that `--model-role` binds."""


@dataclass(frozen=True)
class Call:
    """A call that is about to be made.

    Attributes:
        key: The name under which its reply is stored.
    """

    role: Role
    model: Model
    messages: list[ChatMessage]
    config: GenerateConfig
    key: str
    tools: Sequence[ToolDef] = ()
    tool_choice: ToolChoice = "none"


@dataclass(frozen=True, eq=False)
class Attempt:
    """One request to a provider. A call that is retried makes several.

    Attributes:
        kind: The task's name, the model and the role. Replies of one kind are of about one size.
        config: The settings as they are sent, with the provider's defaults.
        max_tokens: The limit on the reply that the user chose, if any.
    """

    kind: tuple[str, str, str]
    messages: Sequence[ChatMessage]
    config: GenerateConfig
    max_tokens: int | None = None

    @property
    def model(self) -> str:
        return self.kind[1]

    @cached_property
    def prompt_tokens(self) -> int:
        """An estimate."""
        return estimated_tokens(self.model, [message.text for message in self.messages])


class Spent(NamedTuple):
    """What a role used. A sample's metadata holds one for each role, under `spent`."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0

    def plus(self, other: Sequence[int]) -> "Spent":
        return Spent(*(mine + theirs for mine, theirs in zip(self, other, strict=True)))


def usage_of(model: str, messages: Sequence[ChatMessage], output: ModelOutput) -> ModelUsage:
    """The server's count of tokens, or an estimate from the text if it gave none."""
    if output.usage and (output.usage.input_tokens or output.usage.output_tokens):
        return output.usage
    parts = output.message.content_list if output.choices else []
    reasoning = [part.reasoning for part in parts if isinstance(part, ContentReasoning)]
    sent = estimated_tokens(model, [message.text for message in messages])
    received = estimated_tokens(model, [output.completion, *reasoning])
    return ModelUsage(input_tokens=sent, output_tokens=received, total_tokens=sent + received)


def input_tokens(usage: ModelUsage | None) -> int:
    """All of a prompt's tokens. Inspect counts the cached ones apart."""
    if usage is None:
        return 0
    return usage.input_tokens + (usage.input_tokens_cache_read or 0) + (usage.input_tokens_cache_write or 0)


def estimated_tokens(model: str, texts: Sequence[str]) -> int:
    """About how many tokens a model makes of these texts."""
    return math.ceil(sum(map(size_of, texts)) / size_of_a_token(model))
