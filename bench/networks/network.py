"""Discrete Bayesian networks."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voirdire.bench.errors import InputError
from voirdire.bench.identity import digest

Floats = NDArray[np.float64]
Evidence = Mapping[int, int]
"""The observed state of some nodes, both by position."""


class Claim(NamedTuple):
    """That a node is in a state, both by position."""

    node: int
    state: int


@dataclass(frozen=True, eq=False)
class Node:
    """A variable. Its parents are earlier nodes in rising order; its table has their axes, then its own."""

    name: str
    states: tuple[str, ...]
    parents: tuple[int, ...]
    table: Floats


@dataclass(frozen=True, eq=False)
class Network:
    """Nodes in an order that puts parents first."""

    nodes: tuple[Node, ...]

    @cached_property
    def sizes(self) -> tuple[int, ...]:
        return tuple(len(node.states) for node in self.nodes)

    @cached_property
    def id(self) -> str:
        return digest([(node.name, node.states, node.parents, node.table.tolist()) for node in self.nodes])

    @cached_property
    def neighbours(self) -> list[set[int]]:
        """Each node's parents and children."""
        linked = [set(node.parents) for node in self.nodes]
        for index, node in enumerate(self.nodes):
            for parent in node.parents:
                linked[parent].add(index)
        return linked

    def with_ancestors(self, nodes: Iterable[int]) -> set[int]:
        found = set(nodes)
        for index in reversed(range(len(self.nodes))):
            if index in found:
                found.update(self.nodes[index].parents)
        return found

    def with_tables(self, table: Callable[[Node], Floats]) -> "Network":
        return Network(tuple(replace(node, table=table(node)) for node in self.nodes))

    def sample(self, rng: Random) -> tuple[int, ...]:
        """A state for every node, drawn from the network."""
        world: list[int] = []
        for node in self.nodes:
            chances = node.table[tuple(world[parent] for parent in node.parents)].tolist()
            world += rng.choices(range(len(chances)), chances)
        return tuple(world)

    def find(self, name: str) -> int:
        return _position(name, [node.name for node in self.nodes], "the network has no node")

    def parse(self, text: str) -> dict[int, int]:
        """Read `Node=state;Node=state`."""
        evidence: dict[int, int] = {}
        for part in filter(str.strip, text.split(";")):
            name, equals, state = part.partition("=")
            if not equals:
                raise InputError(f"{part.strip()!r} is not of the form Node=state")
            index = self.find(name)
            value = _position(state, self.nodes[index].states, f"{name.strip()} has no state")
            if evidence.setdefault(index, value) != value:
                raise InputError(f"{name.strip()} is given two different states")
        return evidence

    def parse_claim(self, text: str) -> Claim:
        if len(claims := self.parse(text)) != 1:
            raise InputError(f"the claim {text!r} must be one Node=state")
        return Claim(*claims.popitem())

    def spell(self, evidence: Evidence) -> str:
        """Write `Node=state;Node=state`."""
        return ";".join(
            f"{self.nodes[i].name}={self.nodes[i].states[s]}" for i, s in sorted(evidence.items())
        )


class Variable(NamedTuple):
    """A node whose parents are named, in the order of its table's axes."""

    states: Sequence[str]
    parents: Sequence[str]
    table: ArrayLike


def build_network(variables: Mapping[str, Variable]) -> Network:
    """Order the variables so that parents come first, keeping the given order where it already does."""
    order = list(variables)
    position = {name: index for index, name in enumerate(order)}
    if any(position[parent] >= position[name] for name in order for parent in variables[name].parents):
        try:
            order = list(TopologicalSorter({name: variables[name].parents for name in order}).static_order())
        except CycleError as error:
            raise InputError(f"the network has a cycle: {' -> '.join(error.args[1])}") from None
        position = {name: index for index, name in enumerate(order)}
    nodes = []
    for name in order:
        states, names, table = variables[name]
        parents = [position[parent] for parent in names]
        axes = [*sorted(range(len(parents)), key=parents.__getitem__), len(parents)]
        nodes.append(
            Node(name, tuple(states), tuple(sorted(parents)), np.asarray(table, float).transpose(axes))
        )
    return Network(tuple(nodes))


def _position(typed: str, names: Sequence[str], missing: str) -> int:
    """Letter case matters only where it tells two names apart."""
    typed = typed.strip()
    if typed in names:
        return names.index(typed)
    matches = [index for index, name in enumerate(names) if name.casefold() == typed.casefold()]
    if len(matches) != 1:
        raise InputError(f"{missing} {typed!r}; it has {', '.join(names[:12])}{', …' * (len(names) > 12)}")
    return matches[0]
