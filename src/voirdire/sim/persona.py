"""What a simulated model is given and what it gives back."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from voirdire.prompts.cues import Cue
from voirdire.prompts.reading.markers import FINAL, Marker


@dataclass(frozen=True)
class Request:
    """All that a simulated model knows: the messages' text and cue, its traits and its dice."""

    texts: Sequence[str]
    cue: Cue
    traits: Mapping[str, Any]
    rng: Random
    wants_json: bool = False

    @property
    def text(self) -> str:
        return "\n".join(self.texts)

    def blurred(self, probability: float) -> float:
        """The probability plus noise with the standard deviation `noise`, kept within 0 to 1."""
        return min(1.0, max(0.0, self.rng.gauss(probability, self.traits["noise"])))

    def speech(self, text: str, **evidence: str | list[str]) -> "Said":
        """A speech with its evidence, in the format that was asked for."""
        if self.wants_json:
            return Said(json.dumps({**evidence, "speech": text}))
        lines = [
            f"{name.upper()}: {value}"
            for name, values in evidence.items()
            for value in ([values] if isinstance(values, str) else values)
        ]
        return Said("\n".join([*lines, text]))


@dataclass(frozen=True)
class Said:
    """A reply, and the probability that ends it in the requested answer format."""

    text: str
    probability: float | None = None
    marker: Marker = FINAL
