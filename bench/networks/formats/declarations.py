"""The nodes and tables that a network file declares, checked in the same way for every format."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from voirdire.bench.errors import InputError
from voirdire.bench.networks.network import Floats, Network, Variable, build_network

# A few lines of noisy-MAX, or one default row, can stand for a table of any size.
_MAX_ENTRIES = 2**24
_MAX_PARENTS = 30
# Files round their rows: 0.333 three times is a valid row, and 0.33 three times is too.
_ROW_TOLERANCE = 0.0101


class Declarations:
    """Readers declare every node first, and then define the tables."""

    def __init__(self) -> None:
        self.states: dict[str, list[str]] = {}
        self.titles: dict[str, str] = {}
        """The names that an editor shows in place of the nodes' identifiers."""
        self._variables: dict[str, Variable] = {}
        self._blank_rows: dict[str, str] = {}
        self._entries = 0

    def declare(self, name: str, states: Sequence[str]) -> None:
        if not name:
            raise InputError("a node has no name")
        if not states or not all(states):
            raise InputError(f"{name} has {'a state with no name' if states else 'no states'}")
        if garbled := [text for text in (name, *states) if "\N{REPLACEMENT CHARACTER}" in text]:
            raise InputError(f"the name {garbled[0]!r} is not UTF-8 text; save the file with that encoding")
        if repeated := _repeated(states):
            raise InputError(f"{name} has the state {repeated!r} twice")
        if self.states.setdefault(name, list(states)) != list(states):
            raise InputError(f"{name} is declared twice, with different states")

    def shape(self, name: str, parents: Sequence[str]) -> list[int]:
        """The shape of a node's table: an axis for each parent, then its own."""
        if name not in self.states:
            raise InputError(f"{name!r:.80} has a table but is not declared")
        if unknown := [parent for parent in parents if parent not in self.states]:
            raise InputError(f"{name} has the undeclared parent {unknown[0]!r:.80}")
        if repeated := _repeated(parents):
            raise InputError(f"{name} has the parent {repeated} twice")
        shape = [len(self.states[member]) for member in (*parents, name)]
        if len(parents) > _MAX_PARENTS or self._entries + math.prod(shape) > _MAX_ENTRIES:
            raise InputError(
                f"the table of {name} is too large: a node may have {_MAX_PARENTS} parents, "
                f"and a network {_MAX_ENTRIES:,} probabilities"
            )
        return shape

    def table(self, name: str, parents: Sequence[str], entries: Floats, *, by_state: bool = False) -> Floats:
        """Shape a list of entries that runs row by row or, `by_state`, one of the node's states at a time."""
        shape = self.shape(name, parents)
        if entries.size != math.prod(shape):
            raise InputError(f"the table of {name} has {entries.size} entries, but needs {math.prod(shape)}")
        return (entries.reshape(shape[-1], -1).T if by_state else entries).reshape(shape)

    def define(self, name: str, parents: Sequence[str], table: Floats) -> None:
        """Give a node its table, with each row scaled to a sum of 1."""
        with np.errstate(over="ignore", invalid="ignore"):
            sums = table.sum(axis=-1, keepdims=True)
        for faulty, cause in (
            (~(table >= 0).all(axis=-1), "holds a negative number or NaN"),
            (((np.abs(sums - 1) > _ROW_TOLERANCE) & (sums != 0))[..., 0], "does not sum to 1"),
        ):
            if faulty.any():
                row = np.argwhere(faulty)[0].tolist()
                entries = " ".join(f"{entry:g}" for entry in table[tuple(row)])
                raise InputError(f"{self.row_name(name, parents, row)} {cause}: {entries:.120}")
        if not sums.all():
            row = np.argwhere(sums[..., 0] == 0)[0].tolist()
            self._blank_rows[name] = f"{self.row_name(name, parents, row)} holds only zeros"
        # Dividing by a sum that is 1 but for binary rounding would only blur the numbers in the prompt.
        table = table / np.where((np.abs(sums - 1) < 1e-12) | (sums == 0), 1, sums)
        earlier = self._variables.setdefault(name, Variable(self.states[name], list(parents), table))
        if earlier.parents != list(parents) or not np.array_equal(earlier.table, table):
            raise InputError(f"{name} has two different tables")
        self._entries += table.size

    def row_name(self, name: str, parents: Sequence[str], row: Sequence[int]) -> str:
        """Such as "the row of Grass for Rain=yes"."""
        given = [f"{parent}={self.states[parent][state]}" for parent, state in zip(parents, row, strict=True)]
        return f"the row of {name} for {', '.join(given)}" if given else f"the table of {name}"

    def network(self) -> Network:
        """The network, less the nodes that have a row of zeros, and their descendants.

        Such a row defines nothing. Whatever it should have held, the other nodes' posteriors are the same.
        """
        if not self.states:
            raise InputError("found no variable; a network file is UTF-8 text or XML")
        if missing := [name for name in self.states if name not in self._variables]:
            raise InputError(f"the table of {missing[0]} is missing")
        variables = {name: self._variables[name] for name in self.states}
        left_out = dict(self._blank_rows)
        for node in build_network(variables).nodes if left_out else ():
            for parent in variables[node.name].parents:
                if parent in left_out:
                    left_out.setdefault(node.name, left_out[parent])
        if left_out and not any(variables[name].parents for name in variables.keys() - left_out):
            raise InputError(next(iter(left_out.values())))
        shown = self._shown_names()
        network = build_network(
            {
                shown[name]: Variable(states, [shown[parent] for parent in parents], table)
                for name, (states, parents, table) in variables.items()
                if name not in left_out
            }
        )
        return Network(
            network.nodes,
            aliases={name: title for name, title in shown.items() if name != title},
            left_out={shown[name]: cause for name, cause in left_out.items()},
        )

    def _shown_names(self) -> dict[str, str]:
        """Each node's title, or its identifier if the title could also mean another node."""
        titles = {name: self.titles.get(name) or name for name in self.states}
        uses = Counter(text for name, title in titles.items() for text in {name.casefold(), title.casefold()})
        return {name: title if uses[title.casefold()] == 1 else name for name, title in titles.items()}


def numbers(name: str, words: Sequence[str]) -> Floats:
    """The entries of the table of the node `name`."""
    entries = []
    for word in words:
        try:
            entries.append(float(word))
        except ValueError:
            raise InputError(f"the table of {name} holds {word!r:.40}, which is not a number") from None
    return np.array(entries)


def not_discrete(name: str, kind: str) -> InputError:
    return InputError(f"{name} is a node of the kind '{kind}', and only discrete chance nodes can be read")


def _repeated(names: Sequence[str]) -> str | None:
    return next((name for name, count in Counter(names).items() if count > 1), None)
