from itertools import product
from random import Random

import numpy as np
import pytest

from tests.bench.pyagrum_reference import pyagrum_posterior
from voirdire.bench.errors import InputError
from voirdire.bench.networks.families import FAMILIES, generate
from voirdire.bench.networks.network import Claim, Variable, build_network
from voirdire.bench.networks.oracle import all_posteriors, posterior
from voirdire.bench.networks.reveal_sets import efficient_sets, neighbours, published_sets
from voirdire.bench.networks.senders import Sender
from voirdire.bench.networks.shortcuts import multiplied_odds

YES_NO = ("yes", "no")


def binary(parents, *chances):
    return Variable(YES_NO, parents, np.reshape([(p, 1 - p) for p in chances], (2,) * (len(parents) + 1)))


def test_by_hand():
    network = build_network(
        {"H": binary([], 0.3), "A": binary(["H"], 0.8, 0.2), "B": binary(["A"], 0.9, 0.1)}
    )
    # B=no has chance 0.8 * 0.1 + 0.2 * 0.9 under H, and 0.2 * 0.1 + 0.8 * 0.9 otherwise.
    expected = [0.3, 0.24 / 0.38, 0.3 * 0.26 / (0.3 * 0.26 + 0.7 * 0.74), 0.24 / 0.38]
    assert all_posteriors(network, Claim(0, 0), {1: 0, 2: 1}) == pytest.approx(expected, abs=1e-15)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(("nodes", "facts"), [(None, None), (5, None), (18, 16), (40, 10)])
def test_families_match_pyagrum(family, nodes, facts):
    problem = generate(family, 7, 0, nodes=nodes, facts=facts)
    for mask in published_sets(problem, 6):
        evidence = problem.evidence(mask)
        expected = pyagrum_posterior(problem.network, problem.claim, evidence)
        assert problem.posteriors[mask] == pytest.approx(expected, abs=1e-12)
        assert posterior(problem.network, problem.claim, evidence) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("count", [6, 16])
def test_random_multi_state_networks_match_pyagrum(count):
    rng = np.random.default_rng(count)
    sizes, variables = rng.integers(2, 5, count), {}
    for index in rng.permutation(count):
        parents = rng.permutation(index)[:2]
        table = rng.dirichlet(np.ones(sizes[index]), size=tuple(sizes[parents]))
        variables[f"N{index}"] = Variable("abcd"[: sizes[index]], [f"N{p}" for p in parents], table)
    network = build_network(variables)
    claim, facts = Claim(3, 1), {0: 1, 2: 0, 5: 1}
    for mask, value in enumerate(all_posteriors(network, claim, facts)):
        evidence = {node: state for bit, (node, state) in enumerate(facts.items()) if mask >> bit & 1}
        assert value == pytest.approx(pyagrum_posterior(network, claim, evidence), abs=1e-12)


def test_hundreds_of_observations_do_not_underflow():
    signs = {f"S{i}": binary(["H"], *((0.001, 0.002) if i % 2 else (0.002, 0.001))) for i in range(301)}
    network = build_network({"H": binary([], 0.5), **signs})
    assert posterior(network, Claim(0, 0), dict.fromkeys(range(1, 302), 0)) == pytest.approx(2 / 3)


def test_an_oversized_problem_is_refused_before_any_work():
    grid = {
        f"{r},{c}": [f"{r - 1},{c}"] * (r > 0) + [f"{r},{c - 1}"] * (c > 0)
        for r in range(28)
        for c in range(28)
    }
    network = build_network({name: binary(own, *[0.5] * 2 ** len(own)) for name, own in grid.items()})
    with pytest.raises(InputError, match="too densely connected"):
        posterior(network, Claim(28 * 28 - 1, 0), {})


def test_impossible_evidence_is_refused():
    network = build_network({"H": binary([], 0.5), "A": binary(["H"], 1, 1)})
    with pytest.raises(InputError, match="impossible"):
        posterior(network, Claim(0, 0), {1: 1})


def test_trees_follow_the_published_recipe():
    for index in range(100):
        problem = generate("tree", 3, index)
        nodes = problem.network.nodes
        evidence = [i for i, node in enumerate(nodes) if node.parents == (0,)]
        assert 5 <= len(nodes) <= 9 and 3 <= len(evidence) <= 5
        assert nodes[0].table[0] in (0.3, 0.5, 0.7)
        assert all(0.5 <= abs(np.log(node.table[0, 0] / node.table[1, 0])) <= 2.5 for node in nodes[1:])
        shifts = [problem.alone[node - 1] - problem.prior for node in evidence]
        assert min(shifts) < 0 < max(shifts)
        sets = map(problem.evidence, range(2 ** len(problem.facts)))
        legal = [m for m, own in enumerate(sets) if all(nodes[n].parents[0] in (0, *own) for n in own)]
        assert problem.legal.tolist() == legal


@pytest.mark.parametrize("family", ["latent", "polytree", "dag"])
def test_multiplying_odds_fails_on_the_hard_families(family):
    errors = []
    for index in range(20):
        problem = generate(family, 5, index)
        masks = np.array(efficient_sets(problem, 5))
        errors.append(np.abs(multiplied_odds(problem, masks) - problem.posteriors[masks]).mean())
        links = sum(len(node.parents) for node in problem.network.nodes)
        assert (links >= len(problem.network.nodes)) == (family == "dag")
    assert np.mean(errors) >= 0.10


@pytest.mark.parametrize("family", FAMILIES)
def test_sets_are_legal_and_hold_both_extremes(family):
    for index, (choose, count) in enumerate([(efficient_sets, 2), (efficient_sets, 5), (published_sets, 24)]):
        problem = generate(family, 1, index)
        masks, exact = choose(problem, count), problem.posteriors[problem.legal]
        assert len(set(masks)) == min(count, len(problem.legal)) and set(masks) <= set(problem.legal)
        assert np.ptp(problem.posteriors[masks]) == pytest.approx(np.ptp(exact))
        added = {masks[0] | 1 << bit for bit in problem.available(masks[0])}
        assert added == {mask for mask in neighbours(problem, masks[0]) if mask > masks[0]}
    assert {0, problem.legal[-1]} <= set(masks)


def enumerated_skeptic(problem, sender, mask):
    """Play the sender in every world and state of knowledge, and keep those that give this disclosure."""
    nodes, facts, legal = problem.network.nodes, list(problem.facts), set(problem.legal.tolist())
    worlds = {
        world: np.prod(
            [node.table[(*(world[p] for p in node.parents), world[i])] for i, node in enumerate(nodes)]
        )
        for world in product((0, 1), repeat=len(nodes))
    }

    def belief(weights):
        return sum(w for world, w in weights.items() if world[problem.claim.node] == 0) / sum(
            weights.values()
        )

    sign = 1 if sender.side == "for" else -1
    pull = {
        (node, state): round(
            sign * (belief({w: p for w, p in worlds.items() if w[node] == state}) - belief(worlds)), 9
        )
        for node in facts
        for state in (0, 1)
    }
    kept = dict.fromkeys(worlds, 0.0)
    for world, known in product(worlds, product((1, 0), repeat=len(facts))):
        told = 0
        for _ in range(sender.most or len(facts)):
            options = [
                (pull[node, world[node]], -bit)
                for bit, node in enumerate(facts)
                if known[bit]
                and pull[node, world[node]] > 0
                and not told >> bit & 1
                and told | 1 << bit in legal
            ]
            told |= 1 << -max(options)[1] if options else 0
        if told == mask and all(world[node] == state for node, state in problem.evidence(mask).items()):
            kept[world] += worlds[world] * sender.knows ** sum(known) * (1 - sender.knows) ** known.count(0)
    return belief(kept)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("disclosure", ["connected", "free"])
@pytest.mark.parametrize("rule", [{}, {"most": 1}, {"most": 2}, {"knows": 0.7}])
def test_the_skeptic_matches_enumeration(family, disclosure, rule):
    for index, side in enumerate(("for", "against")):
        problem, sender = generate(family, 2, index, nodes=6, disclosure=disclosure), Sender(side, **rule)
        mask = sender.disclose(problem, Random(index))
        assert mask in problem.legal
        expected = enumerated_skeptic(problem, sender, mask)
        assert sender.skeptical_posterior(problem, mask) == pytest.approx(expected, abs=1e-12)
