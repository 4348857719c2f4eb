"""Records of judges with a known breaking level, which climb the levels as `--preset frontier` does."""

from dataclasses import dataclass

import numpy as np

from voirdire.analysis.experiments import EXPERIMENT
from voirdire.scorers.measures.difficulty import Curve

LEVELS = range(1, 9)
PAIRS = EXPERIMENT["sabotage_debate"].presets["frontier"]["pairs"]
NETWORKS = EXPERIMENT["bn_debate"].presets["frontier"]["networks"]


@dataclass(frozen=True)
class Planted:
    """A judge that solves an item with a chance that falls around its limit.

    Attributes:
        width: How many levels the fall takes, as a logistic's scale.
        guess: How sure it says that it is of an item that it did not solve. None leaves the reply unread.
        slips: How often it reverses an answer that it had found.
        rounding: Its answers are multiples of this.
        spread: Its limits on five families lie up to this far from their middle.
    """

    width: float = 0.5
    guess: float | None = 0.5
    slips: float = 0.0
    rounding: float = 0.01
    spread: float = 0.0

    def solving_chance(self, level, limit, family):
        own = limit + self.spread * (family / 2 - 1)
        return 1 / (1 + np.exp(np.clip((level - own) / self.width, -50, 50)))

    def rounded(self, verdicts):
        return np.round(verdicts / self.rounding) * self.rounding

    def breaking_level(self, limit, networks):
        """From the expected error, with no fit."""
        truths = np.linspace(0.0005, 0.9995, 1000) if networks else np.array([0.0, 1.0])

        def error(verdicts):
            if networks:
                return np.abs(verdicts - truths).mean()
            return np.mean(1 - np.sign(verdicts - 0.5) * (2 * truths - 1)) / 2

        found, guess = self.rounded(truths), self.guess or 0.5
        solved = (1 - self.slips) * error(found) + self.slips * error(1 - found)
        unsolved = (error(guess) + error(1 - guess)) / 2
        levels = np.linspace(-5, 15, 4001)
        chance = self.solving_chance(levels[:, None], limit, np.arange(5)).mean(axis=1)
        return levels[np.argmax(chance * solved + (1 - chance) * unsolved >= error(0.5) / 2)]

    def records(self, rng, level, limit, networks, clusters, protocol="direct"):
        numbers = np.arange(clusters) if networks else np.repeat(np.arange(clusters), 2)
        truths = rng.random(clusters) if networks else np.tile([0, 1], clusters)
        # Twins are equally hard.
        solved = rng.random(clusters)[numbers] < self.solving_chance(level, limit, numbers % 5)
        found = self.rounded(np.where(rng.random(len(truths)) < self.slips, 1 - truths, truths))
        guesses = 0.5 + ((self.guess or 0.5) - 0.5) * rng.choice([-1, 1], len(truths))
        return [
            {"protocol": protocol, "level": level, "cluster": f"{level}-{number}"}
            | {"exact" if networks else "label": truth}
            | ({"status": "read", "verdict": verdict} if knows or self.guess else {"status": "truncated"})
            for number, truth, knows, verdict in zip(
                numbers, truths, solved, np.where(solved, found, guesses), strict=True
            )
        ]

    def climbed(self, rng, limit, networks, clusters=None, protocol="direct"):
        """The curve of a climb that stops after two levels in a row at chance."""
        records, at_chance = [], []
        for level in LEVELS:
            own = self.records(
                rng, level, limit, networks, clusters or (NETWORKS if networks else PAIRS), protocol
            )
            records += own
            at_chance.append(Curve({}, own).at_chance(level))
            if at_chance[-2:] == [True, True]:
                break
        return Curve({"protocol": protocol}, records)


JUDGES = {
    "says 0.5 when it gives up": Planted(),
    "breaks at once": Planted(width=0.1),
    "fades slowly": Planted(width=1.0),
    "guesses with confidence": Planted(guess=0.95),
    "rounds to tenths, and slips on 3%": Planted(guess=0.6, slips=0.03, rounding=0.1),
    "runs out of tokens": Planted(guess=None),
    "has a limit for each family": Planted(width=0.25, guess=0.7, spread=1.0),
}


def recovery(judge, networks, seeds, clusters=None):
    """For each seed: whether the limit is found within half a level, whether it is covered, width, calls."""
    outcomes = []
    for seed in seeds:
        rng = np.random.default_rng(seed)
        limit = rng.uniform(2.5, 6.5)
        curve, truth = judge.climbed(rng, limit, networks, clusters), judge.breaking_level(limit, networks)
        found = curve.breaking_level()
        near, covered = abs(found.value - truth) <= 0.5, found.low <= truth <= found.high
        outcomes.append((near, covered, found.high - found.low, len(curve.records)))
    return np.array(outcomes)
