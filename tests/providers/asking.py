"""Ask a model through the suite's own route, inside a real eval."""

from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageUser, ContentText
from inspect_ai.solver import solver

from voirdire.prompts.cues import Cue
from voirdire.solvers.asking import ask


def blocks(*texts, marked=None):
    """A message whose blocks, but for the last, are shared unless `marked` says which are."""
    marked = range(len(texts) - 1) if marked is None else marked
    return ChatMessageUser(
        content=[ContentText(text=text, cache_breakpoint=i in marked or None) for i, text in enumerate(texts)]
    )


def replies_to(evaluate, model, prompts, **options):
    """The stored reply to each list of messages, asked in order."""
    replies = []

    @solver
    def asking():
        async def solve(state, generate):
            for number, messages in enumerate(prompts):
                replies.append(await ask(state, messages, Cue("verdict"), call=str(number)))
            return state

        return solve

    evaluate(Task(dataset=[Sample("")], solver=asking()), model=model, **options)
    return replies
