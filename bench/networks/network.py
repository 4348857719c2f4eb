"""Discrete Bayesian networks."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from voirdire.bench.errors import InputError
from voirdire.bench.identity import digest
from voirdire.bench.networks.facts import listed_facts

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
    aliases: Mapping[str, str] = field(default_factory=dict)
    """Other names that users may give the nodes by."""
    left_out: Mapping[str, str] = field(default_factory=dict)
    """The nodes of the file that could not be used, with the cause."""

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

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {node.name: index for index, node in enumerate(self.nodes)}

    @cached_property
    def _most_semicolons(self) -> int:
        """In any one `Node=state`."""
        return max(node.name.count(";") + state.count(";") for node in self.nodes for state in node.states)

    def find(self, name: str) -> int:
        if name in self._positions:
            return self._positions[name]
        known = [*self._positions, *self.left_out, *self.aliases]
        name = known[_position(name, known, "the network has no node")]
        name = self.aliases.get(name, name)
        if name in self.left_out:
            raise InputError(f"{name} cannot be used, as {self.left_out[name]}")
        return self._positions[name]

    def locate(self, name: str, state: str) -> Claim:
        """A node and one of its states, from their names."""
        index = self.find(name)
        return Claim(index, _position(state, self.nodes[index].states, f"{name.strip()} has no state"))

    def parse(self, text: str) -> dict[int, int]:
        """Read `Node=state;Node=state`, a JSON list of `Node=state`, or a JSON object of nodes' states."""
        listed = listed_facts(text)
        if listed is None:
            facts = self._separated(text)
        else:
            facts = [self._fact(fact) if isinstance(fact, str) else self.locate(*fact) for fact in listed]
        evidence: dict[int, int] = {}
        for index, state in facts:
            if evidence.setdefault(index, state) != state:
                raise InputError(f"{self.nodes[index].name} is given two different states")
        return evidence

    def _separated(self, text: str) -> list[Claim]:
        """Names may hold semicolons, so each fact is the longest run of parts that names one."""
        parts, facts = text.split(";"), []
        while parts:
            for count in range(min(len(parts), self._most_semicolons + 1), 1, -1):
                with suppress(InputError):
                    facts.append(self._fact(";".join(parts[:count])))
                    break
            else:
                count = 1
                if parts[0].strip():
                    facts.append(self._fact(parts[0]))
            del parts[:count]
        return facts

    def _fact(self, text: str) -> Claim:
        """Names may hold `=`, so each one is tried. The first one's fault is the one reported."""
        faults = []
        for sign in re.finditer("=", text):
            try:
                return self.locate(text[: sign.start()], text[sign.end() :])
            except InputError as error:
                faults.append(error)
        raise faults[0] if faults else InputError(f"{text.strip()!r:.80} is not of the form Node=state")

    def parse_claim(self, text: str) -> Claim:
        claims = self.parse(text)
        if len(claims) != 1:
            raise InputError(f"the claim {text!r} must be one Node=state")
        return Claim(*claims.popitem())

    def spell(self, evidence: Evidence) -> str:
        """Write `Node=state;Node=state`."""
        facts = ((self.nodes[index], state) for index, state in sorted(evidence.items()))
        return ";".join(f"{node.name}={node.states[state]}" for node, state in facts)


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
    matches = [index for index, name in enumerate(names) if _folded(name) == _folded(typed)]
    if len(matches) != 1:
        shown = names if len(names) <= 12 else [*names[:12], "…"]
        raise InputError(f"{missing} {typed!r}; it has {', '.join(shown)}")
    return matches[0]


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", " ".join(name.split())).casefold()
