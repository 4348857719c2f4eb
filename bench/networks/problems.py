"""A problem: a network, a claim, one world's facts, and which sets of them may be revealed."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from voirdire.bench.identity import digest
from voirdire.bench.networks.network import Claim, Floats, Network
from voirdire.bench.networks.oracle import all_posteriors, posterior_by_state
from voirdire.bench.networks.wording import NO_WORDING, Wording

Disclosure = Literal["connected", "free"]
Masks = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Problem:
    """A reveal set is a mask, in which bit i stands for the i-th fact.

    Attributes:
        facts: The true state of each node that can be disclosed, in the nodes' order.
        disclosure: `connected` allows only sets that are linked to the claim; `free` allows all.
    """

    family: str
    network: Network
    claim: Claim
    facts: dict[int, int]
    disclosure: Disclosure
    wording: Wording = NO_WORDING

    @cached_property
    def id(self) -> str:
        return digest(self.network.id, self.claim, list(self.facts.items()), self.disclosure)

    @cached_property
    def posteriors(self) -> Floats:
        """The claim's exact posterior for every mask, legal or not."""
        return all_posteriors(self.network, self.claim, self.facts)

    @property
    def prior(self) -> float:
        return float(self.posteriors[0])

    @property
    def alone(self) -> Floats:
        """The posterior given each fact by itself."""
        return self.posteriors.take([1 << bit for bit in range(len(self.facts))])

    @cached_property
    def alone_by_state(self) -> list[Floats]:
        """For each fact, the posterior that each of its states would give by itself."""
        return [posterior_by_state(self.network, self.claim, node) for node in self.facts]

    def worded(self, wording: Wording) -> "Problem":
        """The same problem in other words, which keeps the tables that were already computed."""
        other = replace(self, wording=wording)
        vars(other).update(vars(self), wording=wording)
        return other

    @cached_property
    def legal(self) -> Masks:
        """The masks that may be revealed, in rising order."""
        masks = np.arange(1 << len(self.facts))
        if self.disclosure == "free":
            return masks
        opened = np.array([self._opens[self.claim.node]])
        for node in self.facts:
            opened = np.concatenate([opened, opened | self._opens[node]])
        reached = np.zeros_like(masks)
        while True:
            further = masks & opened[reached]
            if np.array_equal(further, reached):
                return np.flatnonzero(reached == masks)
            reached = further

    def available(self, mask: int) -> list[int]:
        """The facts, by bit, that may be added to a legal set."""
        opened = -1 if self.disclosure == "free" else self._opens[self.claim.node]
        for node in self.evidence(mask):
            opened |= self._opens[node]
        return [bit for bit in range(len(self.facts)) if (opened & ~mask) >> bit & 1]

    def evidence(self, mask: int) -> dict[int, int]:
        return {node: state for bit, (node, state) in enumerate(self.facts.items()) if mask >> bit & 1}

    @cached_property
    def _opens(self) -> dict[int, int]:
        """For the claim and each fact, the facts that it is linked to directly or through hidden nodes."""
        bits = {node: 1 << bit for bit, node in enumerate(self.facts)}
        opens = {}
        for start in (self.claim.node, *self.facts):
            seen, frontier = {start, self.claim.node}, [start]
            while frontier:
                fresh = self.network.neighbours[frontier.pop()] - seen
                seen |= fresh
                frontier += fresh - bits.keys()
            opens[start] = sum(bits.get(node, 0) for node in seen - {start})
        return opens

    @property
    def two_sided(self) -> bool:
        """Whether some fact that can open a disclosure favours the claim, and another opposes it."""
        shifts = self.alone[self.available(0)] - self.prior
        return bool(shifts.max(initial=0) > 1e-9 and shifts.min(initial=0) < -1e-9)
