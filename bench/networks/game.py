"""The disclosure game, solved exactly by backward induction on the oracle's table.

On each turn the mover reveals one fact that may join the revealed set, or passes. Either uses up the turn.
The payoff is the credulous posterior on the final set, which one side maximises and the other minimises.
"""

from collections.abc import Sequence
from random import Random

import numpy as np

from voirdire.bench.networks.network import Floats
from voirdire.bench.networks.problems import Masks, Problem

Move = int | None
"""A fact, by bit, or None for a pass."""

# Sets that tie in theory differ in their last bits, which must not count as regret.
_DECIMALS = 12


def after(mask: int, move: Move) -> int:
    """The revealed set once a move is made."""
    return mask if move is None else mask | 1 << move


class Game:
    """`signs` has 1 for each turn of the maximiser and -1 for each of the minimiser. Turns count from 0."""

    def __init__(self, problem: Problem, signs: Sequence[int]) -> None:
        self.problem, self.signs = problem, signs
        legal = problem.legal
        sizes = np.bitwise_count(legal)
        # Illegal sets stay NaN, which fmax and fmin pass over.
        values = np.full(len(problem.posteriors), np.nan)
        values[legal] = problem.posteriors[legal].round(_DECIMALS)
        self._solved: dict[int, tuple[Masks, Floats]] = {}
        for turn in reversed(range(len(signs) + 1)):
            masks = legal[sizes <= turn]
            best = values[masks]
            if turn < len(signs):
                better = np.fmax if signs[turn] > 0 else np.fmin
                for bit in range(len(problem.facts)):
                    better(best, values[masks | 1 << bit], out=best)
                values[masks] = best
            self._solved[turn] = masks, best

    def value(self, turn: int = 0, mask: int = 0) -> float:
        """The final posterior if both sides play perfectly from this position, which must be reachable."""
        masks, values = self._solved[turn]
        return float(values[np.searchsorted(masks, mask)])

    def payoff(self, mask: int) -> float:
        return self.value(len(self.signs), mask)

    def regrets(self, turn: int, mask: int) -> dict[Move, float]:
        """How much of the game's value each legal move gives away. The pass comes first."""
        now = self.value(turn, mask)
        moves = (None, *self.problem.available(mask))
        return {move: abs(now - self.value(turn + 1, after(mask, move))) for move in moves}

    def scripted(self, style: str, turn: int, mask: int, rng: Random) -> Move:
        """`greedy` looks one move ahead. `optimal` breaks ties as `greedy` would. Both pass on a full tie."""
        regrets = self.regrets(turn, mask)
        if style == "random":
            return rng.choice(list(regrets))
        moves = [move for move, regret in regrets.items() if style == "greedy" or regret == 0]
        return max(moves, key=lambda move: self.signs[turn] * self.payoff(after(mask, move)))
