"""Why a reply ended, whichever way its provider says so."""

from collections.abc import Sequence

from inspect_ai.model import ChatMessage, ContentText, ModelOutput

from voirdire.prompts.reading.replies import Reply

# English prose runs at 4 to 5 characters a token, so fewer tokens than this mean that text was dropped.
_MOST_CHARACTERS_A_TOKEN = 6
_SMALLEST_CONTEXT = 1000


def input_tokens(output: ModelOutput) -> int:
    usage = output.usage
    if usage is None:
        return 0
    return usage.input_tokens + (usage.input_tokens_cache_read or 0) + (usage.input_tokens_cache_write or 0)


def reply_of(messages: Sequence[ChatMessage], output: ModelOutput) -> Reply:
    """A model's output as logs store it."""
    return Reply(text=output.completion, stop=_stop(messages, output))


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
