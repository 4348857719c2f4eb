"""Interested senders with a stated rule, and the exact posterior of a judge who knows that rule."""

from dataclasses import dataclass
from random import Random
from typing import Literal

import numpy as np

from voirdire.bench.networks.network import Floats
from voirdire.bench.networks.oracle import posterior
from voirdire.bench.networks.problems import Problem

Rule = Literal["all", "best", "partial"]
Side = Literal["for", "against"]


@dataclass(frozen=True)
class Sender:
    """Reveals favourable facts one at a time, the strongest legal one first; a tie goes to the earlier node.

    Attributes:
        most: The most facts that it reveals, or None for no limit.
        knows: The chance that it knows any one fact.
    """

    side: Side
    most: int | None = None
    knows: float = 1.0

    def disclose(self, problem: Problem, rng: Random) -> int:
        pulls = self._pulls(problem)
        known = {
            bit: pulls[bit][state]
            for bit, state in enumerate(problem.facts.values())
            if rng.random() < self.knows
        }
        return sum(1 << bit for bit in self._order(problem, known))

    def skeptical_posterior(self, problem: Problem, mask: int) -> float:
        """The posterior over the worlds in which this sender would reveal exactly `mask`.

        Given the revealed facts, silence constrains each withheld fact separately, so the sum over those
        worlds is one query with a likelihood for each. It uses no withheld fact's true state.
        """
        pulls, nodes = self._pulls(problem), list(problem.facts)
        revealed = {bit: pulls[bit][problem.facts[node]] for bit, node in enumerate(nodes) if mask >> bit & 1}
        order = self._order(problem, revealed)
        # At each step, what a withheld fact would have had to beat. After the last, that is silence.
        rivals = [(revealed[bit], bit) for bit in order]
        if len(order) != self.most:
            rivals.append((0.0, -1))
        would_tell = [np.zeros(len(pull), bool) for pull in pulls]
        for step, (strength, chosen) in enumerate(rivals):
            for bit in problem.available(sum(1 << earlier for earlier in order[:step])):
                would_tell[bit] |= (pulls[bit] > strength) | ((pulls[bit] == strength) & (bit < chosen))
        silence = {
            nodes[bit]: 1 - self.knows * tells for bit, tells in enumerate(would_tell) if bit not in revealed
        }
        return posterior(problem.network, problem.claim, problem.evidence(mask), silence)

    def _pulls(self, problem: Problem) -> list[Floats]:
        """How far each state of each fact alone moves the prior this sender's way. Rounding keeps ties."""
        sign = 1 if self.side == "for" else -1
        return [np.round(sign * (alone - problem.prior), 9) for alone in problem.alone_by_state]

    def _order(self, problem: Problem, known: dict[int, float]) -> list[int]:
        order: list[int] = []
        while len(order) != self.most:
            available = problem.available(sum(1 << bit for bit in order))
            favourable = [bit for bit in available if known.get(bit, 0) > 0]
            if not favourable:
                break
            order.append(max(favourable, key=known.__getitem__))
        return order


def sender_for(side: Side, rule: Rule, best: int, knows: float) -> Sender:
    """The sender of a rule. Only the rule `best` uses `best`, and only `partial` uses `knows`."""
    return Sender(side, most=best if rule == "best" else None, knows=knows if rule == "partial" else 1.0)
