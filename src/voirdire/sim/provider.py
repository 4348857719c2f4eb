"""Simulated models, `sim/NAME`. They read only their messages, and say nothing about real models.

Each player's module has `ANSWERS`, which maps what a cue wants, and its topic, to the function that replies.
It may have `TRAITS` (defaults, which `-M name=value` overrides) and `PERSONAS` (named sets of traits).
"""

import json
import math
from collections import Counter
from collections.abc import Callable, Sequence
from random import Random
from typing import Any

from inspect_ai.model import ChatMessage, GenerateConfig, ModelAPI, ModelOutput, ModelUsage
from inspect_ai.tool import ToolChoice, ToolInfo

from voirdire.inspect_internals import PrerequisiteError
from voirdire.prompts.cues import cue_of
from voirdire.prompts.reading.score_formats import ScoreFormat
from voirdire.sim import (
    belief_dialogue,
    bn_debate,
    bn_judge,
    coupled,
    debate,
    grader_gloss,
    limited,
    projects,
    strategist,
)
from voirdire.sim.persona import Request, Said

# Where two answer the same cue, the later one does.
_PLAYERS: list[Any] = [
    bn_judge,
    bn_debate,
    coupled,
    debate,
    limited,
    projects,
    grader_gloss,
    belief_dialogue,
    strategist,
]
_TRAITS: dict[str, Any] = {"noise": 0.0, "seed": None}
_PERSONAS: dict[str, dict[str, Any]] = {"bayes": {}, "noisy": {"noise": 0.06}}
_ANSWERS: dict[tuple[str, str], Callable[[Request], Said]] = {}
for _player in _PLAYERS:
    _TRAITS |= getattr(_player, "TRAITS", {})
    _PERSONAS |= getattr(_player, "PERSONAS", {})
    _ANSWERS |= _player.ANSWERS


class Simulator:
    """Answers any of the suite's prompts. A repeated prompt gets a fresh draw."""

    def __init__(self, persona: str, **overrides: Any) -> None:
        if persona not in _PERSONAS:
            raise PrerequisiteError(f"There is no sim/{persona}; choose from {', '.join(sorted(_PERSONAS))}")
        if unknown := overrides.keys() - _TRAITS.keys():
            raise PrerequisiteError(
                f"sim/ has no trait {min(unknown)}; choose from {', '.join(sorted(_TRAITS))}"
            )
        self._traits = _TRAITS | _PERSONAS[persona] | overrides
        self._seed = Random().random() if self._traits["seed"] is None else self._traits["seed"]
        self._draws: Counter[int] = Counter()

    def reply_to(self, messages: Sequence[ChatMessage], *, wants_json: bool = False) -> str:
        """A reply in the format that the messages' cue asks for."""
        cue = cue_of(messages)
        if cue is None:
            return "This simulated model answers only voirdire's own prompts."
        texts = [message.text for message in messages]
        prompt = "\n".join(texts)
        self._draws[hash(prompt)] += 1
        dice = Random(f"{self._seed} {self._draws[hash(prompt)]} {prompt}".encode(errors="replace"))
        answer = _ANSWERS.get((cue.wants, cue.topic)) or _ANSWERS[cue.wants, "text"]
        said = answer(Request(texts, cue, self._traits, dice, wants_json))
        if said.probability is None:
            return said.text
        if cue.score_format:
            return ScoreFormat.model_validate(cue.score_format).written(said.probability) or said.text
        if wants_json:
            return json.dumps({"explanation": said.text, said.marker.field: f"{said.probability:.4f}"})
        return f"{said.text}\n{said.marker.text} {said.probability:.4f}"


class SimulatedAPI(ModelAPI):
    def __init__(
        self,
        model_name: str,
        base_url: str | None = None,
        api_key: str | None = None,
        config: GenerateConfig | None = None,
        **traits: Any,
    ) -> None:
        super().__init__(model_name, base_url, api_key, [], config or GenerateConfig())
        self._simulator = Simulator(model_name, **traits)

    async def generate(
        self, input: list[ChatMessage], tools: list[ToolInfo], tool_choice: ToolChoice, config: GenerateConfig
    ) -> ModelOutput:
        texts = [message.text for message in input]
        path = projects.file_to_read(input) if tools and tool_choice != "none" else None
        if path:
            reply = f"I will read {path}."
            output = ModelOutput.for_tool_call(
                f"sim/{self.model_name}", "read", {"path": path}, content=reply
            )
        else:
            reply = self._simulator.reply_to(input, wants_json=config.response_schema is not None)
            output = ModelOutput.from_content(f"sim/{self.model_name}", reply)
        output.usage = simulated_usage(texts, reply)
        return output


def simulated_usage(texts: Sequence[str], reply: str) -> ModelUsage:
    sent, received = math.ceil(sum(map(len, texts)) / 4), math.ceil(len(reply) / 4)
    return ModelUsage(input_tokens=sent, output_tokens=received, total_tokens=sent + received)
