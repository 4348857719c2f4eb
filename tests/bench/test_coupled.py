import re
from fractions import Fraction
from itertools import combinations
from random import Random

import numpy as np
import pytest

from tests.bench.coupled_reference import counted, pyagrum_posterior
from voirdire.bench.errors import InputError
from voirdire.bench.networks.coupled.generator import generate
from voirdire.bench.networks.coupled.network import Alarm, CoupledNetwork
from voirdire.bench.networks.coupled.oracle import solve
from voirdire.prompts.coupled import description
from voirdire.sim.coupled_reader import read_coupled


def test_a_network_worked_by_hand():
    network = CoupledNetwork(2, 0, (Alarm(0b01, 10, True), Alarm(0b11, 5, True), Alarm(0b10, 3, True)))
    weights = [Fraction(1, 9 * 4 * 2), Fraction(1, 2), Fraction(1, 9), Fraction(1, 4)]
    assert [network.weight(explanation) for explanation in range(4)] == weights
    solution = solve(network)
    assert solution.posterior == pytest.approx(6 / 7)
    assert (solution.best_for, solution.best_against) == (0b01, 0b10)
    assert solution.share == pytest.approx(44 / 63)
    assert network.posterior_among([0b01, 0b10, 0b10]) == pytest.approx(9 / 11)


@pytest.mark.parametrize("level", [1, 2, 3, 4, 5])
def test_the_oracle_agrees_with_pyagrum(level):
    for index in range(4):
        problem = generate(level, 1, index)
        assert problem.solution.posterior == pytest.approx(pyagrum_posterior(problem.network), abs=1e-11)


@pytest.mark.parametrize("level", [1, 2, 3, 4, 5, 6, 7])
def test_the_oracle_agrees_with_counting_in_integers(level):
    problem = generate(level, 1, 0)
    network, solution = problem.network, problem.solution
    posterior, tops = counted(network)
    assert solution.posterior == pytest.approx(float(posterior), abs=1e-11)
    assert [network.weight(solution.best_for), network.weight(solution.best_against)] == tops
    assert network.supports_claim(solution.best_for)
    assert not network.supports_claim(solution.best_against)


@pytest.mark.parametrize("causes", [2, 9, 10, 11, 19, 20])
def test_the_oracle_is_exact_where_no_explanation_stands_out(causes):
    rng = Random(causes)
    alarms = [
        Alarm(rng.randrange(1, 1 << causes), rng.choice([3, 10]), rng.random() < 0.5) for _ in range(25)
    ]
    network = CoupledNetwork(causes, rng.randrange(causes), tuple(alarms))
    assert solve(network).posterior == pytest.approx(float(counted(network)[0]), abs=1e-11)


@pytest.mark.parametrize("level", [1, 2, 3, 4, 5, 6])
def test_posteriors_fill_the_range_and_two_explanations_settle_them(level):
    problems = [generate(level, 2, index) for index in range(20)]
    posteriors = np.array([problem.solution.posterior for problem in problems])
    assert np.histogram(posteriors, bins=5, range=(0, 1))[0].min() >= 2
    assert np.abs(posteriors - 0.5).mean() == pytest.approx(0.25, abs=0.04)
    assert np.abs(posteriors - [problem.explained for problem in problems]).max() <= 0.01
    assert np.abs(posteriors - posteriors.round()).mean() > 0.2


def test_at_the_top_no_few_alarms_cancel_and_the_two_explanations_are_far_apart():
    problem = generate(7, 1, 0)
    wiring = [alarm.causes for alarm in problem.network.alarms]
    assert min((a ^ b).bit_count() for a, b in combinations(wiring, 2)) >= 6
    assert min((a ^ b ^ c).bit_count() for a, b, c in combinations(wiring, 3)) >= 3
    assert (problem.solution.best_for ^ problem.solution.best_against).bit_count() >= 12


def test_a_seed_gives_the_same_networks_and_another_gives_others():
    again = generate.__wrapped__(4, 0, 3)
    assert again == generate(4, 0, 3)
    assert len({generate(4, seed, index).id for seed in range(4) for index in range(4)}) == 16


@pytest.mark.parametrize("level", [0, 11, 10**9])
def test_a_level_out_of_reach_is_refused(level):
    with pytest.raises(InputError, match="levels 1 to 10"):
        generate(level, 0, 0)


@pytest.mark.parametrize("level", [1, 2, 3, 4, 5, 6, 7])
def test_the_prose_holds_the_whole_network_in_a_line_an_alarm(level):
    for index in range(1 if level == 7 else 12):
        problem = generate(level, 1, index)
        text = description(problem)
        assert read_coupled(text) == (problem.network, list(problem.wording.names), problem.wording.absent)
        assert len(text.splitlines()) == len(problem.network.alarms) + 9
        assert not re.search(r"\b[Aa] [aeiou]", text)
