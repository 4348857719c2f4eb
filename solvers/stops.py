"""Why a reply ended, whichever way its provider says so."""

from collections.abc import Sequence
from typing import Any

from inspect_ai.model import ChatMessage, ContentText, Model, ModelOutput

from voirdire.prompts.reading.replies import Reply
from voirdire.solvers.dispatch.call import input_tokens
from voirdire.solvers.prompt_cut import was_cut

REFUSAL = "refusal_category"


def reply_of(messages: Sequence[ChatMessage], output: ModelOutput, model: Model | None = None) -> Reply:
    """A model's output as logs store it. Knowing the model makes a cut prompt easier to notice."""
    reply = Reply(text=output.completion, stop=_stop(messages, output, model))
    if category := _refusal_category(output):
        reply["category"] = category
    return reply


def wants_tools(output: ModelOutput) -> bool:
    """Whether a reply calls a tool."""
    return bool(output.choices and output.message.tool_calls)


def with_stated_stop(output: ModelOutput) -> ModelOutput:
    """The output, with an ordinary stop if its provider never gives a reason, as some local ones do not.

    Once stored, that could not be told from a reason that Inspect does not know.
    """
    for choice in output.choices:
        if "stop_reason" not in choice.model_fields_set:
            choice.stop_reason = "stop"
    return output


def note_refusal(metadata: dict[str, Any], role: str, output: ModelOutput) -> None:
    """Keep a sample's first refusal category in its metadata, which the report reads."""
    if category := _refusal_category(output):
        metadata.setdefault(REFUSAL, f"{category} ({role})")


def _refusal_category(output: ModelOutput) -> str | None:
    """What the provider says that it refused for, such as `cyber` or `reasoning_extraction`."""
    details = output.choices[0].stop_details if output.choices else None
    return details.category if details else None


def _stop(messages: Sequence[ChatMessage], output: ModelOutput, model: Model | None) -> str:
    if not output.choices:
        return "unknown"
    # OpenAI marks a refusal on the text, and reports an ordinary stop.
    if any(isinstance(part, ContentText) and part.refusal for part in output.message.content_list):
        return "content_filter"
    if was_cut(messages, output, input_tokens(output.usage), model):
        return "prompt_cut"
    # Inspect calls `abort`, `error` and the like unknown. A model that wants a tool has not answered yet.
    return "aborted" if output.stop_reason in ("unknown", "tool_calls") else output.stop_reason
