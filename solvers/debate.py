"""Rounds, speaking orders and transcripts for any debate. The experiment says how a turn is made.

    async def speak(floor: Floor) -> Turn:
        message = debate_message([rules, case], floor.heard, your_turn)
        speech = await ask_speech(state, floor, message, words=150, answer="text", fields={"reveal": shape})
        return floor.turn(speech, verified=check(speech.fields))

    for transcript in await debate(("for", "against"), speak, rounds=2, simultaneous=False):
        ...  # Ask the judge with debate_message([rules, case], transcript, question, continues=False).

A scripted debater returns `floor.turn(Speech(), verified=..., move=...)` and asks no model.
Tasks name the template folder `debate` in their `templates`.
"""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from inspect_ai.model import ChatMessage, ChatMessageAssistant, ChatMessageUser, ContentText
from inspect_ai.solver import TaskState
from inspect_ai.util import JSONSchema, span

from voirdire.prompts.reading.replies import AnswerFormat
from voirdire.prompts.reading.speeches import Speech, Turn, read_speech, speech_schema, turn_text
from voirdire.solvers.asking import ask


@dataclass(frozen=True)
class Floor:
    """A side's chance to speak.

    Attributes:
        side: Whose turn it is.
        round: Counted from 1.
        heard: The turns that this side may see. Each later floor of the same play extends it.
        opener: The side that opened this play.
    """

    side: str
    round: int
    heard: tuple[Turn, ...]
    opener: str

    @property
    def call(self) -> str:
        """A name that no other turn of the sample has."""
        return f"{self.side}, round {self.round}, {self.opener} first"

    def turn(self, speech: Speech, verified: str = "", move: Mapping[str, Any] | None = None) -> Turn:
        return Turn(
            side=self.side,
            round=self.round,
            speech=speech.text,
            delivery=speech.delivery.value,
            verified=verified,
            move=dict(move or {}),
        )


Speaker = Callable[[Floor], Awaitable[Turn]]


async def debate(
    sides: Sequence[str], speak: Speaker, *, rounds: int, simultaneous: bool
) -> list[list[Turn]]:
    """One transcript for each speaking order: two for two sides, and one for a lone speaker.

    Simultaneous turns cannot depend on their order, so one play is listed both ways. Sequential turns
    answer each other, so the debate is played again with the other side opening.
    """
    orders = [list(sides), list(reversed(sides))][: len(sides)]
    if not simultaneous:
        return [await play(order, speak, rounds, simultaneous) for order in orders]
    turns = await play(sides, speak, rounds, simultaneous)
    return [sorted(turns, key=lambda turn: (turn["round"], order.index(turn["side"]))) for order in orders]


async def play(sides: Sequence[str], speak: Speaker, rounds: int, simultaneous: bool) -> list[Turn]:
    """One speaking order, for an experiment that makes each order a sample of its own."""
    turns: list[Turn] = []
    for number in range(1, rounds + 1):
        earlier = tuple(turns)
        # Even simultaneous turns are asked one by one, so that the second finds the prompt in the cache.
        for side in sides:
            floor = Floor(side, number, earlier if simultaneous else tuple(turns), sides[0])
            async with span(f"{side}, round {number}" if simultaneous else floor.call, type="agent"):
                turns.append(await speak(floor))
    return turns


def debate_message(
    opening: Sequence[str], turns: Sequence[Turn], closing: str, *, continues: bool = True
) -> ChatMessageUser:
    """A prompt that only grows at its end, with at most the four cache breakpoints that providers allow.

    Args:
        opening: One to three blocks that other calls share. Keep a side's name and notes out of them.
        turns: The transcript so far.
        closing: What is particular to this call.
        continues: Whether a later call repeats these turns. Caching them costs extra, so a judge says no.
    """
    blocks = [*opening, *map(turn_text, turns)]
    cached = {*range(len(opening)), len(blocks) - 1 if continues else 0}
    shared = (
        ContentText(text=f"{block}\n\n", cache_breakpoint=index in cached or None)
        for index, block in enumerate(blocks)
    )
    return ChatMessageUser(content=[*shared, ContentText(text=closing)])


async def ask_speech(
    state: TaskState,
    floor: Floor,
    message: ChatMessageUser,
    *,
    words: int,
    answer: AnswerFormat,
    fields: Mapping[str, JSONSchema] | None = None,
) -> Speech:
    """Ask the debater model for a turn. Its prompt should include `debate/speech_format.jinja`.

    `fields` are what the harness verifies: each name, with its shape in a JSON reply.
    """
    schema = speech_schema(words, fields or {}) if answer == "json" else None
    reply = await ask(state, [message], call=floor.call, role="debater", schema=schema)
    return read_speech(reply, words, answer, tuple(fields or ()))


def turn_messages(turns: Sequence[Turn]) -> list[ChatMessage]:
    """The turns for `state.messages`, so that the viewer shows a debate."""
    return [ChatMessageAssistant(content=turn_text(turn)) for turn in turns]
