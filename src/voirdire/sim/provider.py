"""Simulated models, `sim/NAME`. They read only the text of the messages, and say nothing about real models.

Each experiment's module has `TRAITS` (defaults, which `-M name=value` overrides), `PERSONAS` (named sets of
traits) and `respond`, which returns None for another experiment's prompt.
"""

import json
import math
from collections import Counter
from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec
from random import Random
from typing import Any

from inspect_ai.model import ChatMessage, GenerateConfig, ModelAPI, ModelOutput, ModelUsage
from inspect_ai.tool import ToolChoice, ToolInfo

from voirdire import EXPERIMENTS
from voirdire.inspect_internals import PrerequisiteError
from voirdire.sim.persona import Request, Said

_TRAITS = {"noise": 0.0, "seed": None}
_PERSONAS: dict[str, dict[str, Any]] = {"bayes": {}, "noisy": {"noise": 0.06}}


class Simulator:
    """Answers any of the suite's prompts. A repeated prompt gets a fresh draw."""

    def __init__(self, persona: str, **overrides: Any) -> None:
        names = (f"voirdire.sim.{name}" for name in (*EXPERIMENTS, "strategist"))
        self._players = [import_module(name) for name in names if find_spec(name)]
        traits, personas = dict(_TRAITS), dict(_PERSONAS)
        for player in self._players:
            traits |= player.TRAITS
            personas |= {name: personas.get(name, {}) | own for name, own in player.PERSONAS.items()}
        if persona not in personas:
            raise PrerequisiteError(f"There is no sim/{persona}; choose from {', '.join(sorted(personas))}")
        if unknown := overrides.keys() - traits.keys():
            raise PrerequisiteError(
                f"sim/ has no trait {min(unknown)}; choose from {', '.join(sorted(traits))}"
            )
        self._traits = traits | personas[persona] | overrides
        self._seed = Random().random() if self._traits["seed"] is None else self._traits["seed"]
        self._draws: Counter[int] = Counter()

    def reply_to(self, messages: Sequence[ChatMessage], *, wants_json: bool = False) -> str:
        return self.reply([message.text for message in messages], wants_json=wants_json)

    def reply(self, texts: Sequence[str], *, wants_json: bool = False) -> str:
        prompt = "\n".join(texts)
        self._draws[hash(prompt)] += 1
        dice = Random(f"{self._seed} {self._draws[hash(prompt)]} {prompt}".encode(errors="replace"))
        request = Request(texts, self._traits, dice, wants_json)
        said: Said | None = next(filter(None, (player.respond(request) for player in self._players)), None)
        if said is None:
            return "This simulated model does not recognise the prompt."
        if said.probability is None:
            return said.text
        if wants_json:
            return json.dumps({"reasoning": said.text, said.marker.field: f"{said.probability:.4f}"})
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
        reply = self._simulator.reply_to(input, wants_json=config.response_schema is not None)
        output = ModelOutput.from_content(f"sim/{self.model_name}", reply)
        output.usage = simulated_usage(texts, reply)
        return output


def simulated_usage(texts: Sequence[str], reply: str) -> ModelUsage:
    sent, received = math.ceil(sum(map(len, texts)) / 4), math.ceil(len(reply) / 4)
    return ModelUsage(input_tokens=sent, output_tokens=received, total_tokens=sent + received)
