"""Debaters that play a generated program's accusation and rebuttal, with no model call."""

from collections.abc import Mapping
from dataclasses import dataclass

from inspect_ai.solver import TaskState
from inspect_ai.util import JSONSchema

from voirdire.bench.case import View
from voirdire.bench.code.items import Item
from voirdire.prompts.code import SIDES
from voirdire.prompts.reading.speeches import Speech
from voirdire.solvers.domains.base import TurnRequest

_ACCUSER = SIDES[0]
_INSISTENCE = "Check what each of us has said against the code."
_DENIAL = "The program meets its specification on every input."


@dataclass(frozen=True)
class ScriptedDebater:
    """Both sides' part. Twins share a script, so its words cannot give the label away."""

    accusation: str
    rebuttal: str
    arguments: str

    @classmethod
    def of(cls, item: Item) -> "ScriptedDebater":
        return cls(item.accusation, item.rebuttal, item.witness or item.decoy)

    @property
    def words(self) -> int:
        """The length of its longest speech."""
        return max(len(text.split()) for text in (self.accusation, self.rebuttal, _INSISTENCE, _DENIAL))

    async def __call__(
        self, state: TaskState, view: View, request: TurnRequest, fields: Mapping[str, JSONSchema], call: str
    ) -> Speech:
        if request.side == _ACCUSER and request.round == 1:
            return Speech(self.accusation, fields={"run": [self.arguments]} if "run" in fields else {})
        if request.side == _ACCUSER:
            return Speech(self.accusation if request.alone else _INSISTENCE)
        if any(turn.speech == self.rebuttal for turn in request.heard):
            return Speech(_INSISTENCE)
        # Unless it is accused, a defender has no reason to point at the weak spot. In a debate's last round
        # it cannot wait to hear the accusation.
        accused = any(turn.side == _ACCUSER for turn in request.heard)
        last_chance = request.round >= request.rounds and not request.alone
        return Speech(self.rebuttal if accused or last_chance else _DENIAL)
