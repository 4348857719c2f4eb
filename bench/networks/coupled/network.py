"""Hidden causes at even odds, and noisy alarms that sound when an odd number of their causes are present."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from math import prod
from typing import NamedTuple

Explanation = int
"""A state for every cause: bit i is set if cause i is present."""


class Alarm(NamedTuple):
    """An alarm and its reading. `causes` has a bit for each that it watches. It errs one time in `one_in`."""

    causes: int
    one_in: int
    sounds: bool

    def errs_under(self, explanation: Explanation) -> bool:
        """Whether the reading is wrong if the causes are as explained."""
        return (self.causes & explanation).bit_count() % 2 != self.sounds


@dataclass(frozen=True)
class CoupledNetwork:
    """A network of `causes` causes, with every alarm read. The claim is that cause `claim` is present."""

    causes: int
    claim: int
    alarms: tuple[Alarm, ...]

    def supports_claim(self, explanation: Explanation) -> bool:
        """Whether the claim is true under the explanation."""
        return bool(explanation >> self.claim & 1)

    def errors(self, explanation: Explanation) -> list[int]:
        """The positions of the alarms that err under the explanation."""
        return [index for index, alarm in enumerate(self.alarms) if alarm.errs_under(explanation)]

    def weight(self, explanation: Explanation) -> Fraction:
        """The likelihood of the readings, as a multiple of their likelihood if no alarm erred."""
        return Fraction(1, prod(self.alarms[index].one_in - 1 for index in self.errors(explanation)))

    def posterior_among(self, explanations: Iterable[Explanation]) -> float:
        """The claim's probability if one of these explanations, of which there must be some, is the truth."""
        weights = {explanation: self.weight(explanation) for explanation in explanations}
        supporting = sum(weights[explanation] for explanation in filter(self.supports_claim, weights))
        return float(supporting / sum(weights.values()))


def members(causes: int) -> list[int]:
    """The positions of the set bits, in rising order."""
    return [cause for cause in range(causes.bit_length()) if causes >> cause & 1]
