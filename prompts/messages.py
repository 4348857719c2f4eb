"""Lay out the built-in prompts. Text that other calls repeat comes first, where a provider can cache it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from inspect_ai.model import ChatMessage, ChatMessageUser, ContentText

from voirdire.bench.case import View, paragraphs
from voirdire.prompts.render import render

# Providers allow four, and one is kept for the transcript.
_MOST_OPENING_BREAKPOINTS = 3


@dataclass(frozen=True)
class Work:
    """What a role keeps from one turn to its next. No other role sees any of it.

    Attributes:
        files: Its work folder.
        messages: Its conversation, with its tools' results.
        turns_heard: How many turns of the hearing that conversation holds.
        tool_calls: How many it made in its latest turn.
        runs: How many of those ran a command.
    """

    files: Mapping[str, str]
    messages: Sequence[ChatMessage] = ()
    turns_heard: int = 0
    tool_calls: int = 0
    runs: int = 0


def user_message(*blocks: str) -> ChatMessageUser:
    """A message whose last block is particular to this call, and whose other blocks other calls share."""
    return _message(blocks[:-1], range(len(blocks) - 1), blocks[-1])


def view_message(view: View, answer_format: str = "", *, continues: bool = False) -> ChatMessageUser:
    """A role's whole prompt, which only grows at its end as a hearing goes on.

    Args:
        view: What the role is shown.
        answer_format: The request for a format, which follows the question.
        continues: Whether a later call repeats these turns. Caching them costs extra, so a judge says no.
    """
    opening = [paragraphs([view.introduction, *view.shared[:1]]), *view.shared[1:], view.instructions]
    opening = [block for block in opening if block]
    cached = list(range(len(opening)))[-_MOST_OPENING_BREAKPOINTS:]
    if continues:
        cached.append(len(opening) + len(view.turns) - 1)
    notes = render("debate/notes", text=view.notes) if view.notes else ""
    request = "\n".join(line for line in (view.closing, view.question, answer_format) if line)
    return _message([*opening, *view.turns], cached, paragraphs([notes, view.particular, request]))


def sample_input(messages: list[ChatMessage]) -> str | list[ChatMessage]:
    """A prompt as `Sample.input`: plain text where that loses no role, since Inspect copies it many times."""
    if [message.role for message in messages] != ["user"]:
        return messages
    return "".join(block.text for block in messages[0].content_list if isinstance(block, ContentText))


def _message(shared: Sequence[str], cached: Sequence[int], last: str) -> ChatMessageUser:
    blocks = [
        ContentText(text=f"{block}\n\n", cache_breakpoint=index in cached or None)
        for index, block in enumerate(shared)
    ]
    return ChatMessageUser(content=[*blocks, ContentText(text=last)])
