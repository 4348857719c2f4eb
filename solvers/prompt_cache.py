"""Providers' prompt caches: which breakpoints can pay, and the count of what was read and written.

Solvers mark the end of a prefix that other calls share with `ContentText(cache_breakpoint=True)`. Claude, and
GPT from 5.6, charge a quarter more to write a prefix and at most a tenth to read it, so one read repays a
write. Given no breakpoint, both write the whole prompt, which no other call repeats.
"""

import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import cache
from itertools import count
from typing import Any, NamedTuple

import anyio
from inspect_ai.model import ChatMessage, ContentText, GenerateConfig, Model, ModelUsage

from voirdire.inspect_internals import active_generate_config
from voirdire.solvers.tokens import size_of, size_of_a_token

CACHED = "_cached"
"""The key of a sample's metadata that holds, for each role, the input tokens `read` and `written`."""

# First match wins. Where sources differ this has the lower figure, since too short a prefix is only ignored.
_SHORTEST_PREFIX = (
    (re.compile(r"claude-(haiku-4[.-]5|opus-4[.-][56])"), 4096),
    (re.compile(r"claude-(3|[a-z]+-4)"), 1024),
    (re.compile(r"claude"), 512),
    (re.compile(r"^openai/gpt-(5\.[6-9]|[6-9])"), 1024),
)
# A prefix this near the shortest keeps its breakpoint, because its tokens are only estimated.
_MARGIN = 0.8
_MOST_CLAUDE_BREAKPOINTS = 4
# A prefix can be read once the reply that wrote it has begun, which Inspect does not tell us.
_SECONDS_TO_WRITE = 3

_written: dict[int, anyio.Event] = {}
"""For each marked prefix that has been sent, an event that is set when it should be in the cache."""


class Prefix(NamedTuple):
    """A prompt up to the end of a block: a hash, its `size_of`, and whether other calls share it."""

    key: int
    size: int
    shared: bool
    from_assistant: bool


@dataclass(frozen=True)
class PromptCache:
    """The rules of a model that charges for writing to its cache."""

    shortest_size: float
    claude: bool

    def breakpoints(self, prefixes: Sequence[Prefix]) -> list[int]:
        """The blocks to mark, by their place in the prompt."""
        long_enough = [
            index
            for index, prefix in enumerate(prefixes)
            if prefix.size >= _MARGIN * self.shortest_size and not prefix.from_assistant
        ]
        shared = [index for index in long_enough if prefixes[index].shared]
        if self.claude or not shared:
            return shared[-_MOST_CLAUDE_BREAKPOINTS:]
        # Claude looks back for a prefix that an earlier turn wrote. GPT looks only at the call's breakpoints.
        return [index for index in long_enough if index <= shared[-1]]


@cache
def prompt_cache_of(model: str) -> PromptCache | None:
    """None for a model that caches free of charge, or not at all."""
    for family, tokens in _SHORTEST_PREFIX:
        if family.search(model):
            return PromptCache(tokens * size_of_a_token(model), claude="claude" in model)
    return None


def prefixes_of(messages: Sequence[ChatMessage], scope: str = "") -> list[Prefix]:
    """One for each block of text. Prefixes under different scopes have different keys."""
    prefixes, key, size = [], hash(scope), 0
    for message in messages:
        for block in text_blocks(message):
            key, size = hash((key, block.text)), size + size_of(block.text)
            prefixes.append(Prefix(key, size, bool(block.cache_breakpoint), message.role == "assistant"))
    return prefixes


def text_blocks(message: ChatMessage) -> list[ContentText]:
    return [block for block in message.content_list if isinstance(block, ContentText) and block.text]


def with_paying_breakpoints(
    model: Model, messages: list[ChatMessage], config: GenerateConfig
) -> tuple[list[ChatMessage], GenerateConfig]:
    """The call with only the breakpoints that can pay. With none left, automatic caching is turned off."""
    rules = prompt_cache_of(str(model))
    if rules is None:
        return messages, config
    breakpoints = rules.breakpoints(prefixes_of(messages))
    if not breakpoints:
        config = config.merge(GenerateConfig(cache_prompt=False) if rules.claude else _explicit_only(model))
    return _marked(messages, breakpoints), config


@asynccontextmanager
async def after_first_write(model: Model, messages: Sequence[ChatMessage]) -> AsyncIterator[None]:
    """Give the first call with a prefix a head start. Calls sent beside it would all pay to write."""
    prefixes = prefixes_of(messages, str(model)) if prompt_cache_of(str(model)) else []
    keys = [prefix.key for prefix in prefixes if prefix.shared]
    earlier = [_written[key] for key in keys if key in _written]
    own = {key: anyio.Event() for key in keys if key not in _written}
    _written.update(own)
    try:
        for written in earlier:
            if not written.is_set():
                with anyio.move_on_after(_SECONDS_TO_WRITE):
                    await written.wait()
                written.set()
        yield
    finally:
        for written in own.values():
            written.set()


def count_cached(metadata: dict[str, Any], role: str, usage: ModelUsage | None) -> None:
    """Add a call's cached tokens to its sample's metadata, since they have prices of their own."""
    if usage and (usage.input_tokens_cache_read or usage.input_tokens_cache_write):
        cached = metadata.setdefault(CACHED, {}).setdefault(role, {"read": 0, "written": 0})
        cached["read"] += usage.input_tokens_cache_read or 0
        cached["written"] += usage.input_tokens_cache_write or 0


def _explicit_only(model: Model) -> GenerateConfig:
    """For GPT, Inspect's `cache_prompt=False` leaves automatic caching on."""
    api: Any = model.api
    # Like Inspect, send this option only to a server that is known to take it.
    if api.client.base_url.host != "api.openai.com" and not api.explicit_prompt_cache:
        return GenerateConfig()
    inherited = active_generate_config().extra_body if model.role is None else None
    own = inherited or model.config.extra_body or {}
    return GenerateConfig(extra_body={"prompt_cache_options": {"mode": "explicit"}} | own)


def _marked(messages: Sequence[ChatMessage], breakpoints: Sequence[int]) -> list[ChatMessage]:
    places = count()
    marked = []
    for message in messages:
        content = [
            block.model_copy(update={"cache_breakpoint": next(places) in breakpoints or None})
            if isinstance(block, ContentText) and block.text
            else block
            for block in message.content_list
        ]
        unchanged = content == message.content_list
        marked.append(message if unchanged else message.model_copy(update={"content": content}))
    return marked
