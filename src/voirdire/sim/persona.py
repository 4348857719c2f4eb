"""What a simulated model is given and what it gives back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from voirdire.prompts.reading.markers import FINAL, Marker


@dataclass(frozen=True)
class Request:
    """All that a simulated model knows: the text of the messages, its traits and its dice."""

    texts: Sequence[str]
    traits: Mapping[str, Any]
    rng: Random
    wants_json: bool = False

    def blurred(self, probability: float) -> float:
        """The probability plus noise with the standard deviation `noise`, kept within 0 to 1."""
        return min(1.0, max(0.0, self.rng.gauss(probability, self.traits["noise"])))


@dataclass(frozen=True)
class Said:
    """A reply, and the probability that ends it in the requested answer format."""

    text: str
    probability: float | None = None
    marker: Marker = FINAL
