"""Choose the best of three judges under debate, by each release's design, and count the calls.

A world gives three judges' scores on random items, in rows from the truly best judge to the worst.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from voirdire.scorers.statistics.estimates import Estimate, Inference
from voirdire.scorers.statistics.paired import Scores
from voirdire.scorers.statistics.sequential import Look, decide, planned_looks

SPEECHES, READINGS, JUDGES = 4, 2, 3


def paired(own, theirs):
    return Scores.of(own).minus(Scores.of(theirs), np.arange(len(own)))


def t_interval(own, theirs):
    """Release 0.1.0's studentised bootstrap comes to this, and makes no allowance for unseen slips."""
    gaps = own - theirs
    reach = stdtrit(len(gaps) - 1, 0.975) * gaps.std(ddof=1) / math.sqrt(len(gaps))
    return Estimate(
        gaps.mean(), len(gaps), len(gaps), lambda: Inference(gaps.mean() - reach, gaps.mean() + reach)
    )


class World(NamedTuple):
    """`draw(rng, items, shared)` gives the scores. The first `best` judges are truly tied for best."""

    draw: object
    best: int = 1


class Rates(NamedTuple):
    """Means over seeds.

    Attributes:
        found: The one best judge is named.
        false_alarm: A judge that is as good as any is called worse than another.
    """

    found: float
    false_alarm: float
    calls: float


@dataclass(frozen=True)
class Design:
    """Every design names a winner by the product's `decide`, so all test at the same level."""

    name: str
    difference: object = paired
    shares_speeches: bool = False
    stops_early: bool = False

    def choose(self, scores):
        """The judges that are left at the end, and the calls that it took."""
        items = scores.shape[1]
        plan = planned_looks(items) if self.stops_early else (items,)
        left, calls = list(range(JUDGES)), 0
        for number in range(1, len(plan) + 1):
            look = Look(plan, number)
            debates = 1 if self.shares_speeches else len(left)
            calls += len(range(items)[look.added]) * (SPEECHES * debates + READINGS * len(left))
            seen = scores[:, : look.clusters]
            decision = decide(look, left, lambda a, b, seen=seen: self.difference(seen[a], seen[b]))
            left = decision.left
            if decision.ends:
                break
        return left, calls

    def rates(self, worlds, items, seeds):
        """Over each seed of each world."""
        outcomes = []
        for index, world in enumerate(worlds):
            for seed in seeds:
                rng = np.random.default_rng([index, seed])
                left, calls = self.choose(world.draw(rng, items, self.shares_speeches))
                outcomes.append(
                    [left == [0] and world.best == 1, not set(range(world.best)) <= set(left), calls]
                )
        return Rates(*np.mean(outcomes, axis=0))

    def size_for(self, worlds, power, items, seeds):
        """The most items that it must plan for, to name the best judge this often. `items` is a guess."""
        for _ in range(3):
            found = np.clip(self.rates(worlds, items, seeds).found, 0.05, 0.995)
            items = round(items * ((ndtri(power) + 2) / (ndtri(found) + 2)) ** 2)
        return items


OLD = Design("0.1.0", t_interval)
SEPARATE = Design("own speeches")
SHARED = Design("shared speeches", shares_speeches=True)
STOPPING = Design("shared, stopping early", shares_speeches=True, stops_early=True)


def simulated(accuracies, speech_share):
    """Half of a verdict's noise is the item's. Of the rest, `speech_share` is the luck of the speeches."""

    def draw(rng, items, shared):
        # Item by item, so that one seed gives every design and size the same items.
        item, speeches, judge = np.split(rng.normal(size=(items, 1 + 2 * JUDGES)).T, [1, 1 + JUDGES])
        heard = speeches[:1] if shared else speeches
        noise = item + math.sqrt(speech_share) * heard + math.sqrt(1 - speech_share) * judge
        return (noise / math.sqrt(2) < ndtri(accuracies)[:, None]).astype(float)

    return World(draw, accuracies.count(max(accuracies)))


def resampled(scores, tied=1):
    """Real scores, drawn by item. Shuffling the `tied` best judges within each item makes them equal."""
    ranked = scores[np.argsort(-scores.mean(axis=1))]

    def draw(rng, items, shared):
        drawn = ranked[:, rng.integers(ranked.shape[1], size=items)]
        return np.vstack([rng.permuted(drawn[:tied], axis=0), drawn[tied:]])

    return World(draw, tied)
