"""Make coupled networks in which two explanations, one on each side, hold nearly all of the posterior.

The two are planted far apart, and the alarms are drawn so that only a few can tell them apart. The error
rates and readings of those few set the posterior. Finding either explanation means decoding a random linear
code. Both are uniformly random, so flipping the claim's cause gives an equally likely network with the
opposite posterior: nothing in the wiring or the rates says which side is right.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import product
from math import prod
from random import Random

from voirdire.bench.identity import digest
from voirdire.bench.networks.coupled.levels import Shape, shape_of
from voirdire.bench.networks.coupled.network import Alarm, CoupledNetwork, Explanation, members
from voirdire.bench.networks.coupled.oracle import Solution, solve
from voirdire.bench.networks.coupled.wording import CoupledWording, invented_wording

LEAST_SHARE = 0.95
"""Of the posterior, that the two leading explanations hold."""
LARGEST_GAP = 0.01
"""Between the posterior among those two and the exact one."""

_GOLDEN_RATIO = (5**0.5 - 1) / 2
_DRAWS_AN_ALARM = 200

_Deciding = tuple[tuple[int, bool], ...]
"""For each deciding alarm, its rate and whether it fits the explanation in which the claim is true."""


@dataclass(frozen=True)
class CoupledProblem:
    """The network at one place of a level's series, with its words and its exact answer."""

    level: int
    index: int
    network: CoupledNetwork
    wording: CoupledWording
    solution: Solution

    @cached_property
    def id(self) -> str:
        """Changes with the network or its words."""
        return digest(self.network.claim, self.network.alarms, vars(self.wording))

    @property
    def explained(self) -> float:
        """The posterior among the best explanation of each side."""
        return self.network.posterior_among([self.solution.best_for, self.solution.best_against])


@lru_cache(maxsize=1024)
def generate(level: int, seed: int, index: int) -> CoupledProblem:
    """One network of a seeded series, any stretch of which has posteriors spread evenly from 0 to 1."""
    shape = shape_of(level)
    target = (Random(f"coupled {level} {seed}").random() + index * _GOLDEN_RATIO) % 1
    rng = Random(f"coupled {level} {seed} {index}")
    wording = invented_wording(shape.causes, rng)
    while True:
        network = _planted(shape, target, rng)
        if network is None:
            continue
        problem = CoupledProblem(level, index, network, wording, solve(network))
        gap = abs(problem.explained - problem.solution.posterior)
        if problem.solution.share >= LEAST_SHARE and gap <= LARGEST_GAP:
            return problem


def _planted(shape: Shape, target: float, rng: Random) -> CoupledNetwork | None:
    """A network whose two planted explanations give about the target. None if this draw was a bad one."""
    claim, *others = rng.sample(range(shape.causes), shape.causes)
    difference = sum(1 << cause for cause in [claim, *others[: shape.causes // 2]])
    wiring = _wiring(shape, difference, rng)
    if wiring is None:
        return None
    supporting = rng.getrandbits(shape.causes) | 1 << claim
    choices = _deciding_alarms(shape.deciding, shape.rates)
    deciding = rng.choice(choices[min(choices, key=lambda posterior: abs(posterior - target))])
    # Errors fall without regard to the rates, so that trusting the best alarms does not help a search.
    shared = [(rng.choice(shape.rates), n >= shape.errors) for n in range(shape.alarms - shape.deciding)]
    alarms = [
        Alarm(causes, one_in, sounds=((causes & supporting).bit_count() % 2 == 1) == fits)
        for causes, (one_in, fits) in zip(wiring, [*deciding, *rng.sample(shared, len(shared))], strict=True)
    ]
    network = CoupledNetwork(shape.causes, claim, tuple(rng.sample(alarms, len(alarms))))
    planted = (supporting, supporting ^ difference)
    return None if any(_falls_to_elimination(network, one, shape) for one in planted) else network


def _wiring(shape: Shape, difference: int, rng: Random) -> list[int] | None:
    """The causes of each alarm, the deciding ones first. None if no place is left for one."""
    wiring: list[int] = []
    pairs: list[int] = []
    uses = Counter[int]()
    while len(wiring) < shape.alarms:
        decides = len(wiring) < shape.deciding
        for _ in range(_DRAWS_AN_ALARM):
            # A cause that few alarms watch could be flipped cheaply, which would spread the posterior.
            by_use = sorted(range(shape.causes), key=lambda cause: uses[cause] + 4 * rng.random())
            causes = sum(1 << cause for cause in by_use[: rng.choice(shape.watched)])
            tells_apart = (causes & difference).bit_count() % 2 == 1
            if tells_apart == decides and _stands_apart(causes, wiring, pairs, shape):
                break
        else:
            return None
        pairs += [causes ^ other for other in wiring]
        wiring.append(causes)
        uses.update(members(causes))
    return wiring


def _stands_apart(causes: int, wiring: Sequence[int], pairs: Sequence[int], shape: Shape) -> bool:
    """Whether no one or two other alarms nearly cancel this one, which would tie a few causes together."""
    return all((causes ^ other).bit_count() >= shape.spacing for other in wiring) and all(
        (causes ^ pair).bit_count() >= shape.spacing // 2 for pair in pairs
    )


def _falls_to_elimination(network: CoupledNetwork, explanation: Explanation, shape: Shape) -> bool:
    """Whether the first alarms, or the most reliable, hold less than their share of the errors.

    A reader would take those as exact, solve for the causes, and then try changing one or two.
    """
    fair_share = (shape.errors + shape.deciding // 2) * shape.causes // shape.alarms
    most_reliable = sorted(network.alarms, key=lambda alarm: -alarm.one_in)
    return shape.errors > 0 and any(
        sum(alarm.errs_under(explanation) for alarm in alarms[: shape.causes]) < fair_share
        for alarms in (network.alarms, most_reliable)
    )


@cache
def _deciding_alarms(count: int, rates: tuple[int, ...]) -> dict[float, list[_Deciding]]:
    """Every choice of rates and readings for the deciding alarms, by the posterior that it gives."""
    choices: dict[float, list[_Deciding]] = {}
    for choice in product(product(rates, (True, False)), repeat=count):
        favour = prod(one_in - 1 for one_in, fits in choice if fits)
        against = prod(one_in - 1 for one_in, fits in choice if not fits)
        choices.setdefault(favour / (favour + against), []).append(choice)
    return choices
