"""Check 540 coupled networks against independent answers, time them, and try shortcuts on them.

Run with `python -m tests.speed.coupled`.
"""

import time
from itertools import combinations

import numpy as np

from tests.bench.coupled_reference import counted, pyagrum_posterior
from voirdire.bench.networks.coupled.generator import generate
from voirdire.bench.networks.coupled.oracle import solve
from voirdire.prompts.coupled import description
from voirdire.sim.coupled_reader import read_coupled

SEED = 90210
NETWORKS = {1: 70, 2: 70, 3: 70, 4: 70, 5: 70, 6: 70, 7: 70, 8: 44, 9: 4, 10: 2}
LAST_LEVEL_FOR_PYAGRUM = 5


def wiring(network):
    return np.array(
        [[alarm.causes >> cause & 1 for cause in range(network.causes)] for alarm in network.alarms]
    )


def belief_propagation(network, rounds=100):
    """Damped loopy belief propagation, which stands for all reasoning from a few alarms at a time."""
    linked = wiring(network).astype(bool)
    bias = np.array([[(1 - 2 / one_in) * (-1 if sounds else 1)] for _, one_in, sounds in network.alarms])
    others = ~np.eye(network.causes, dtype=bool)
    to_causes = np.zeros(linked.shape)
    for _ in range(rounds):
        to_alarms = np.where(linked, np.tanh((to_causes.sum(0) - to_causes) / 2), 1)
        rest = np.where(others, to_alarms[:, None, :], 1).prod(2)
        to_causes = (to_causes + linked * 2 * np.arctanh(bias * rest)) / 2
    return 1 / (1 + np.exp(to_causes.sum(0)[network.claim]))


def hill_climbing(network, starts=20):
    """The explanations reached from random ones by flipping the best cause until none helps."""
    rng, linked = np.random.default_rng(SEED), wiring(network)
    cost = np.log([alarm.one_in - 1 for alarm in network.alarms])
    for present in rng.integers(2, size=(starts, network.causes)):
        while True:
            wrong = (linked @ present + [alarm.sounds for alarm in network.alarms]) % 2
            gains = (cost * (2 * wrong - 1)) @ linked
            if gains.max() < 1e-9:
                break
            present[gains.argmax()] ^= 1
        yield int(present @ (1 << np.arange(network.causes)))


def elimination(network, doubted=2):
    """The explanations that solve the most reliable independent alarms, with at most two of those wrong."""
    rows = {}
    for place, alarm in sorted(enumerate(network.alarms), key=lambda placed: -placed[1].one_in):
        causes, used = alarm.causes, 1 << place
        for pivot, (other, its) in rows.items():
            if causes & pivot:
                causes, used = causes ^ other, used ^ its
        if causes:
            pivot = causes & -causes
            rows = {p: (c ^ causes, u ^ used) if c & pivot else (c, u) for p, (c, u) in rows.items()}
            rows[pivot] = causes, used
    places = range(len(network.alarms))
    basis = [1 << place for place in places if any(used >> place & 1 for _, used in rows.values())]
    readings = sum(alarm.sounds << place for place, alarm in enumerate(network.alarms))
    for count in range(doubted + 1):
        for wrong in combinations(basis, count):
            meant = readings ^ sum(wrong)
            yield sum(pivot for pivot, (_, used) in rows.items() if (used & meant).bit_count() % 2)


def finds_a_best(problem, explanations):
    return not {problem.solution.best_for, problem.solution.best_against}.isdisjoint(explanations)


def measure(level, index):
    start = time.process_time()
    problem = generate(level, SEED, index)
    seconds = time.process_time() - start
    network, solution, exact = problem.network, problem.solution, problem.solution.posterior
    posterior, tops = counted(network)
    assert tops == [network.weight(solution.best_for), network.weight(solution.best_against)]
    answers = [float(posterior), solve(read_coupled(description(problem)).network).posterior]
    if level <= LAST_LEVEL_FOR_PYAGRUM:
        answers.append(pyagrum_posterior(network))
    disagreement = max(abs(answer - exact) for answer in answers)
    assert disagreement < 1e-9
    return {
        "seconds": seconds,
        "disagreement": disagreement,
        "characters": len(description(problem)),
        "share of the two best": solution.share,
        "error of the two best": abs(problem.explained - exact),
        "error of the prior": abs(0.5 - exact),
        "error of the best alone": abs(round(problem.explained) - exact),
        "error of belief propagation": abs(belief_propagation(network) - exact),
        "found by hill climbing": finds_a_best(problem, hill_climbing(network)),
        "found by elimination": finds_a_best(problem, elimination(network)),
    }


def main():
    for level, count in NETWORKS.items():
        rows = [measure(level, index) for index in range(count)]
        print(f"Level {level}, {count} networks: mean (least to most)")
        for name in rows[0]:
            values = np.array([row[name] for row in rows], float)
            print(f"  {name}: {values.mean():.4g} ({values.min():.3g} to {values.max():.3g})", flush=True)


if __name__ == "__main__":
    main()
