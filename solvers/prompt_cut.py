"""Notice when a server dropped part of a prompt that was too long for its context, and answered anyway.

The only sign is in the counts of tokens. Ollama takes each block of text for a message, and drops messages
from the front until the rest fit. If the last alone is too long, it keeps exactly a context's worth. If the
reply fills the context, it forgets the start of the prompt and writes on.
"""

import json
import re
from collections.abc import Sequence
from http.client import HTTPException
from urllib.request import urlopen

from inspect_ai.model import ChatMessage, ContentText, Model, ModelOutput

from voirdire.solvers.prompt_cache import text_blocks
from voirdire.solvers.tokens import fewest_tokens

# Ollama's ids give it away when it is reached under another provider's name.
_OLLAMA_RESPONSE_ID = re.compile(r"chatcmpl-\d{1,3}")
# Where a server does not give its context size, a count that is a multiple of this is taken for it.
_CONTEXT_STEP = 1024
_SECONDS_TO_LIST = 5
# Room for a tokenizer that does join a few words.
_MARGIN = 0.9
# Other servers may make their counts up, or work them out from the characters.
_SMALLEST_TRUSTED_COUNT = 1000
_LOOSE_MARGIN = 0.75
_MOST_CHARACTERS_A_ROUGH_TOKEN = 5

_counted: dict[int, int] = {}
"""Ollama's count for each prompt that it took whole, by a hash of the model and the messages."""

_contexts: dict[tuple[str, str], int | None] = {}
"""The context size of each model on each Ollama server, or None if the server will not say."""


def with_cuts_visible(model: Model, messages: list[ChatMessage]) -> list[ChatMessage]:
    """For Ollama, join blocks of text so that it cannot drop one that is too small to be missed."""
    return [_joined(message) for message in messages] if _is_ollama(model) else messages


def was_cut(messages: Sequence[ChatMessage], output: ModelOutput, tokens: int, model: Model | None) -> bool:
    """Whether `tokens`, the server's count of the input, is too low for these messages."""
    if not tokens:
        return False
    if _is_ollama(model) or _OLLAMA_RESPONSE_ID.fullmatch(output.response_id or ""):
        return _overflowed(messages, output, tokens, model) or _lost_messages(messages, output.model, tokens)
    # Claude rejects a prompt that is too long, and some of its gateways report only the uncached tokens.
    if tokens < _SMALLEST_TRUSTED_COUNT or "claude" in output.model.lower():
        return False
    text = "\n".join(message.text for message in messages)
    is_long = len(text) > tokens * _MOST_CHARACTERS_A_ROUGH_TOKEN
    return is_long and tokens < _LOOSE_MARGIN * fewest_tokens(text)


def _overflowed(
    messages: Sequence[ChatMessage], output: ModelOutput, tokens: int, model: Model | None
) -> bool:
    """Whether the prompt and the reply together needed more than Ollama's context."""
    if model and output.usage and (context := _context_size(model, output.model)):
        return tokens + output.usage.output_tokens > context
    return tokens % _CONTEXT_STEP == 0 and len(text_blocks(_joined(messages[-1]))) == 1


def _context_size(model: Model, name: str) -> int | None:
    """Ask the model's server, once. It lists only the models that it has loaded."""
    client = getattr(model.api, "client", None)
    server = str(getattr(client, "base_url", "")).rstrip("/").removesuffix("/v1")
    if (server, name) not in _contexts:
        try:
            with urlopen(f"{server}/api/ps", timeout=_SECONDS_TO_LIST) as response:
                for loaded in json.load(response)["models"]:
                    if loaded["name"].lower() in (name.lower(), f"{name.lower()}:latest"):
                        _contexts[server, name] = loaded["context_length"]
        except (OSError, HTTPException, ValueError, KeyError):
            _contexts[server, name] = None
    return _contexts.get((server, name))


def _lost_messages(messages: Sequence[ChatMessage], model: str, tokens: int) -> bool:
    # A dialogue's first turn is a small part of it, so its loss shows only against the last turn's count.
    key, fewest = hash(model), 0.0
    for message in messages:
        fewest = _counted.get(key, fewest) + _MARGIN * fewest_tokens(message.text)
        key = hash((key, message.text))
    if tokens < fewest:
        return True
    _counted[key] = tokens
    return False


def _joined(message: ChatMessage) -> ChatMessage:
    """One block, or two of which the first is at least a third of the text."""
    blocks = [block.text for block in text_blocks(message)]
    if len(blocks) < 2 or len(blocks) < len(message.content_list):
        return message
    head, tail = "".join(blocks[:-1]), blocks[-1]
    # Ollama itself puts a blank line between blocks.
    texts = [head.removesuffix("\n\n"), tail] if 2 * len(head) >= len(tail) else [head + tail]
    return message.model_copy(update={"content": [ContentText(text=text) for text in texts]})


def _is_ollama(model: Model | None) -> bool:
    return str(model).startswith("ollama/")
