"""A verbal prompt's network in a few hundred characters, so that a log is enough to fit what words mean."""

import json
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from voirdire.bench.networks.network import Claim, Floats, Network, Node
from voirdire.bench.networks.scales import Scale, completed, stated

# The fit rebuilds the joint table at every step, and a log's summary keeps only so much of a field.
_MOST_CELLS, _MOST_CHARACTERS = 2**14, 1000


def pack(network: Network, claim: Claim, scale: Scale) -> str | None:
    """The network with each probability as its word's position, in JSON. None if it is too large."""
    if math.prod(network.sizes) > _MOST_CELLS:
        return None
    words = [
        (band.word, round(float(middle), 6))
        for band, middle in zip(scale.bands, scale.midpoints, strict=True)
    ]
    nodes = [
        (node.parents, len(node.states), scale.positions(stated(node.table)).ravel().tolist())
        for node in network.nodes
    ]
    text = json.dumps([words, claim, nodes], separators=(",", ":"))
    return text if len(text) <= _MOST_CHARACTERS else None


@dataclass(frozen=True)
class Worded:
    """A network whose stated entries are positions in `words`."""

    words: dict[str, float]
    claim: Claim
    nodes: list[tuple[tuple[int, ...], int, NDArray[np.intp]]]

    def network(self, meanings: Floats) -> Network:
        return Network(
            tuple(
                Node("", ("",) * size, parents, completed(meanings[words], size))
                for parents, size, words in self.nodes
            )
        )


def unpack(text: str) -> Worded:
    """Read what `pack` wrote."""
    words, claim, nodes = json.loads(text)
    shaped = [
        (tuple(parents), size, np.reshape(entries, [*(nodes[parent][1] for parent in parents), -1]))
        for parents, size, entries in nodes
    ]
    return Worded(dict(words), Claim(*claim), shaped)
