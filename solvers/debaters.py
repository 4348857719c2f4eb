"""Debaters: whatever turns a speaker's view into a speech."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Protocol

from inspect_ai.solver import TaskState
from inspect_ai.util import JSONSchema

from voirdire.bench.case import View
from voirdire.prompts.cues import Cue
from voirdire.prompts.messages import view_message
from voirdire.prompts.reading.speeches import Delivery, Speech, read_speech, speech_schema
from voirdire.solvers.asking import ask
from voirdire.solvers.calls import note_reply
from voirdire.solvers.domains.base import TurnRequest
from voirdire.solvers.investigation.agent import investigate


class Debater(Protocol):
    """A model or a script. `fields` are the evidence that the domain verifies, and `call` names the turn."""

    async def __call__(
        self, state: TaskState, view: View, request: TurnRequest, fields: Mapping[str, JSONSchema], call: str
    ) -> Speech: ...


async def model_debater(
    state: TaskState, view: View, request: TurnRequest, fields: Mapping[str, JSONSchema], call: str
) -> Speech:
    """The model in the `debater` role, with tools if its view has something to investigate."""
    schema = speech_schema(request.words, fields) if request.answer == "json" else None
    cue = Cue("speech", view.topic, {"side": request.side, "words": request.words, **view.told})
    if view.investigation:
        reply, work = await investigate(
            state, view, cue, call=call, role="debater", schema=schema, earlier=request.work
        )
    else:
        message = view_message(view, continues=not request.alone or request.round < request.rounds)
        reply, work = await ask(state, [message], cue, call=call, role="debater", schema=schema), None
    speech = replace(read_speech(reply, request.words, request.answer, tuple(fields)), work=work)
    note_reply("debater", speech.delivery not in (Delivery.REFUSED, Delivery.FAILED), reply)
    return speech
