"""Exact posteriors: of every reveal set at once, or of one body of evidence in a large network."""

import math
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any

import numpy as np

from voirdire.bench.errors import InputError
from voirdire.bench.networks.network import Claim, Evidence, Floats, Network

MAX_FACTS = 20
MAX_WORKING_CELLS = 2**25
# Up to here, the whole joint table is quicker than planning a contraction.
_MOST_JOINT_CELLS = 2**16


def all_posteriors(network: Network, claim: Claim, facts: Evidence) -> Floats:
    """The posterior for every subset of the facts. Bit i of the index reveals the i-th lowest node."""
    if len(facts) > MAX_FACTS:
        raise InputError(f"{len(facts)} facts can be disclosed, but the limit is {MAX_FACTS}")
    observed = {**facts, claim.node: claim.state}
    table = project(network, {node: _either(network.sizes[node], state) for node, state in observed.items()})
    table = table.reshape(-1, 2, 1 << sum(node < claim.node for node in facts))
    if not table[-1, 0, -1] > 0:
        raise InputError("the facts are impossible in this network")
    return (table[:, 1] / table[:, 0]).ravel()


def posterior(
    network: Network, claim: Claim, evidence: Evidence, likelihoods: Mapping[int, Floats] | None = None
) -> float:
    """The claim's posterior, given observed states and a likelihood for each state of some other nodes."""
    views = {node: weights[None] for node, weights in (likelihoods or {}).items()}
    views[claim.node] = _either(network.sizes[claim.node], claim.state)
    total, true = project(network, views, evidence).ravel()
    if not total > 0:
        raise InputError("the revealed facts are impossible in this network")
    return float(true / total)


def posterior_by_state(network: Network, claim: Claim, node: int) -> Floats:
    """The claim's posterior given each state of one node alone; NaN for a state that cannot occur."""
    views = {node: np.eye(network.sizes[node]), claim.node: _either(network.sizes[claim.node], claim.state)}
    table = project(network, views).reshape((-1, 2) if node > claim.node else (2, -1))
    total, true = table.T if node > claim.node else table
    with np.errstate(invalid="ignore"):
        return np.asarray(true / total, float)


def joint(network: Network) -> Floats:
    """The probability of every world, with the last node's axis first."""
    table = network.nodes[0].table
    for index, node in enumerate(network.nodes[1:], 1):
        shape = [1] * (index + 1)
        for member in (*node.parents, index):
            shape[index - member] = network.sizes[member]
        table = node.table.T.reshape(shape) * table
    return table


def project(network: Network, views: Mapping[int, Floats], evidence: Evidence | None = None) -> Floats:
    """The joint table, flat, with each viewed node's axis multiplied by its matrix and the others summed out.

    The last node's axis varies slowest. Observed nodes are held at their states.
    """
    evidence = evidence or {}
    if math.prod(network.sizes) > _MOST_JOINT_CELLS:
        return _contract(network, views, evidence)
    table = joint(network)
    for node in reversed(range(len(network.nodes))):
        size = network.sizes[node]
        view = views.get(node)
        if view is None:
            view = _either(size, evidence[node])[1:] if node in evidence else _either(size, 0)[:1]
        # Each product moves the leading axis to the end, so a full turn restores the order.
        table = table.reshape(size, -1).T.dot(view.T)
    return table.ravel()


def _contract(network: Network, views: Mapping[int, Floats], evidence: Evidence) -> Floats:
    # Hundreds of observations can underflow a double.
    precision = np.longdouble if len(evidence) > MAX_FACTS else np.float64
    count = len(network.nodes)
    operands: list[Any] = []
    for index in sorted(network.with_ancestors([*views, *evidence])):
        family = (*network.nodes[index].parents, index)
        table = network.nodes[index].table[tuple(evidence.get(member, slice(None)) for member in family)]
        operands += [np.asarray(table, precision), [member for member in family if member not in evidence]]
    for index, view in views.items():
        operands += [view, [count + index, index]] if len(view) > 1 else [view[0], [index]]
    operands.append([count + index for index in sorted(views, reverse=True) if len(views[index]) > 1])
    tables, axes = operands[:-1:2], [*operands[1::2], operands[-1]]
    planned = _plan(tuple(map(tuple, axes)), tuple(table.shape for table in tables))
    return np.ravel(planned(*tables))


@lru_cache(maxsize=64)
def _plan(axes: tuple[tuple[int, ...], ...], shapes: tuple[tuple[int, ...], ...]) -> Any:
    """Planning costs more than contracting, and queries of one network often share a plan."""
    from opt_einsum import contract_expression, get_symbol

    *inputs, output = ("".join(map(get_symbol, own)) for own in axes)
    planned = contract_expression(f"{','.join(inputs)}->{output}", *shapes, optimize="greedy")
    sizes = {
        symbol: size
        for own, shape in zip(inputs, shapes, strict=True)
        for symbol, size in zip(own, shape, strict=True)
    }
    results = (step[2].partition("->")[2] for step in planned.contraction_list)
    largest = max(math.prod(sizes[symbol] for symbol in result) for result in results)
    if largest > MAX_WORKING_CELLS:
        raise InputError(
            f"the network is too densely connected for exact inference: it needs a table of "
            f"2^{math.log2(largest):.0f} cells, and the limit is 2^{math.log2(MAX_WORKING_CELLS):.0f}"
        )
    return planned


@cache
def _either(size: int, state: int) -> Floats:
    """Turns an axis of states into (summed out, observed)."""
    return np.array([np.ones(size), np.eye(size)[state]])
