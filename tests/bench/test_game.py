from itertools import product
from math import prod
from random import Random

import pytest

from voirdire.bench.errors import InputError
from voirdire.bench.networks.families import FAMILIES, generate
from voirdire.bench.networks.game import Game, after
from voirdire.bench.networks.matches import chosen_cases
from voirdire.bench.networks.network import Claim, Variable, build_network
from voirdire.bench.networks.problems import Problem
from voirdire.bench.networks.sources import Source

ORDERS = [(1, -1) * 2, (-1, 1) * 2, (1, -1) * 3, (1,) * 3, (-1,) * 2]


def naive_game(problem):
    """Every line of play, on posteriors summed over every world, without the oracle or its legal sets."""
    nodes, facts = problem.network.nodes, list(problem.facts)
    worlds = {
        world: prod(n.table[(*(world[p] for p in n.parents), world[i])] for i, n in enumerate(nodes))
        for world in product(*(range(len(node.states)) for node in nodes))
    }
    links = {pair for i, node in enumerate(nodes) for p in node.parents for pair in ((i, p), (p, i))}
    known = {}

    def payoff(shown):
        if shown not in known:
            fitting = {w: p for w, p in worlds.items() if all(w[n] == problem.facts[n] for n in shown)}
            true = sum(p for w, p in fitting.items() if w[problem.claim.node] == problem.claim.state)
            known[shown] = true / sum(fitting.values())
        return known[shown]

    def options(shown):
        reached = {problem.claim.node, *shown}
        for _ in nodes:
            reached |= {b for a, b in links if a in reached and b not in facts}
        linked = {b for a, b in links if a in reached}
        return [n for n in facts if n not in shown and (problem.disclosure == "free" or n in linked)]

    def value(signs, shown=frozenset()):
        if not signs:
            return payoff(shown)
        results = [value(signs[1:], each) for each in (shown, *(shown | {n} for n in options(shown)))]
        return max(results) if signs[0] > 0 else min(results)

    return value, options


@pytest.mark.parametrize("disclosure", ["connected", "free"])
@pytest.mark.parametrize("family", FAMILIES)
def test_values_and_regrets_match_naive_enumeration(family, disclosure):
    for index, signs in enumerate(ORDERS):
        problem = generate(family, 1, index, disclosure=disclosure, nodes=7, facts=5)
        (value, options), game, facts = naive_game(problem), Game(problem, signs), list(problem.facts)
        assert game.value() == pytest.approx(value(signs), abs=1e-11)
        mask, rng = 0, Random(index)
        for turn, sign in enumerate(signs):
            shown, rest = frozenset(problem.evidence(mask)), signs[turn + 1 :]
            lines = {None: value(rest, shown)} | {
                facts.index(n): value(rest, shown | {n}) for n in options(shown)
            }
            best = max(sign * each for each in lines.values())
            expected = {move: best - sign * each for move, each in lines.items()}
            assert game.regrets(turn, mask) == pytest.approx(expected, abs=1e-11)
            mask = after(mask, game.scripted("random", turn, mask, rng))


def test_optimal_play_avoids_the_trap_that_greedy_play_falls_into():
    # The claim has two causes. A alone lifts it from 0.5 to 0.6, and B alone leaves it at 0.5.
    # Together they sink it to 0.3.
    even, states = [0.5, 0.5], ("yes", "no")
    table = [[[0.3, 0.7], [0.9, 0.1]], [[0.7, 0.3], [0.1, 0.9]]]
    network = build_network(
        {"A": Variable(states, [], even), "B": Variable(states, [], even), "H": Variable(states, "AB", table)}
    )
    game = Game(Problem("hand", network, Claim(2, 0), {0: 0, 1: 0}, "connected"), [1, -1])
    assert game.value() == 0.5
    assert game.regrets(0, 0) == pytest.approx({None: 0, 0: 0.2, 1: 0.2})
    assert [game.scripted(style, 0, 0, Random()) for style in ("optimal", "greedy")] == [None, 0]


@pytest.mark.parametrize("style", ["optimal", "greedy", "random"])
def test_the_sides_regrets_account_for_the_distance_from_optimal_play(style):
    total = 0
    for index, family in product(range(4), FAMILIES):
        game, mask, rng = Game(generate(family, 2, index), ORDERS[2]), 0, Random(index)
        regret = {1: 0, -1: 0}
        for turn, sign in enumerate(game.signs):
            move = game.scripted(style, turn, mask, rng)
            regret[sign] += game.regrets(turn, mask)[move]
            mask = after(mask, move)
        assert game.problem.posteriors[mask] - game.value() == pytest.approx(
            regret[-1] - regret[1], abs=1e-11
        )
        total += sum(regret.values())
    assert total == 0 if style == "optimal" else total > 0.05


def test_splits_are_disjoint_balanced_and_independent_of_the_other_families():
    train, test = (chosen_cases(Source(list(FAMILIES)), 8, split, None) for split in ("train", "test"))
    assert not {case.problem.network.id for case in train} & {case.problem.network.id for case in test}
    assert [case.problem.family for case in test] == list(FAMILIES) * 2
    alone = chosen_cases(Source(["dag"]), 2, "test", None)
    assert [case.name for case in alone] == [case.name for case in test if case.problem.family == "dag"]


def test_clusters_pick_exact_networks_whatever_the_count():
    source = Source(["tree", "latent"])
    names = [case.name for case in chosen_cases(source, 6, "test", None)][-2:]
    assert [case.name for case in chosen_cases(source, 1, "all", names)] == names
    for other, split in ((source, "train"), (Source(["tree", "latent"], seed=1), "all")):
        with pytest.raises(InputError, match="There is no cluster"):
            chosen_cases(other, 6, split, names)
