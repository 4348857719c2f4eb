"""The exact posterior of a coupled network, by a sum over every explanation.

With +1 for a reading that fits and -1 for one that does not, an explanation's log-likelihood is linear in
those signs, and each sign is the product of one from the low causes and one from the high. So a block of
explanations is one matrix product. No term is dropped, and all are positive, so only rounding is lost.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from voirdire.bench.networks.coupled.network import CoupledNetwork, Explanation

# A block of 2^17 doubles stays in the processor's cache.
_LOW_CAUSES = 9
_ROWS = 256


@dataclass(frozen=True)
class Solution:
    """What the readings imply.

    Attributes:
        posterior: The claim's exact probability.
        best_for: The likeliest explanation in which the claim is true.
        best_against: The likeliest in which it is false.
        share: The posterior probability that one of those two is the truth.
    """

    posterior: float
    best_for: Explanation
    best_against: Explanation
    share: float


@lru_cache(maxsize=1024)
def solve(network: CoupledNetwork) -> Solution:
    """Sum over all explanations. Each further cause doubles the time."""
    mass_for, top_for, best_for = _side(network, 1 << network.claim)
    mass_against, top_against, best_against = _side(network, 0)
    total = mass_for + mass_against
    return Solution(mass_for / total, best_for, best_against, (top_for + top_against) / total)


def _side(network: CoupledNetwork, claim_bit: int) -> tuple[float, float, Explanation]:
    """The total likelihood of one side's explanations, the largest among them, and whose that is."""
    watched = np.array([alarm.causes for alarm in network.alarms])
    strengths = np.array([np.log(one_in - 1) / (-2 if sounds else 2) for _, one_in, sounds in network.alarms])
    free = [cause for cause in range(network.causes) if cause != network.claim]
    low, high = _subsets(free[:_LOW_CAUSES]), _subsets(free[_LOW_CAUSES:]) | claim_bit
    columns = np.ascontiguousarray((_signs(low, watched) * strengths).T)
    block = np.empty((min(_ROWS, len(high)), len(low)))
    mass, top, best = 0.0, 0.0, 0
    for rows in high.reshape(-1, len(block)):
        np.exp(np.matmul(_signs(rows, watched), columns, out=block), out=block)
        block_mass = float(block.sum())
        mass += block_mass
        if block_mass > top and block.max() > top:
            row, column = np.unravel_index(block.argmax(), block.shape)
            top, best = float(block[row, column]), int(rows[row] | low[column])
    return mass, top, best


def _subsets(causes: list[int]) -> NDArray[np.int64]:
    subsets = np.zeros(1, np.int64)
    for cause in causes:
        subsets = np.concatenate([subsets, subsets | 1 << cause])
    return subsets


def _signs(explanations: NDArray[np.int64], watched: NDArray[np.int64]) -> NDArray[np.float64]:
    """For each explanation and alarm, -1 if an odd number of the alarm's causes are present, and else 1."""
    odd = np.bitwise_count(explanations[:, None] & watched) & 1
    return np.asarray(1.0 - 2.0 * odd)
