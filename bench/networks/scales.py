"""Verbal scales: the word that stands for each probability."""

from dataclasses import astuple, dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidatorFunctionWrapHandler, WrapValidator

from voirdire.bench.errors import InputError
from voirdire.bench.identity import digest
from voirdire.bench.networks.network import Floats, Network
from voirdire.bench.tables import Located, Number, Row, Trimmed, read_rows

_GRID = 2000
# Bounds that end here are marks out of 5, 10 or 20, rather than percentages.
_SUSPECT_TOP = 0.2


@dataclass(frozen=True)
class Band:
    """A word, and the probabilities that it stands for."""

    word: str
    low: float
    high: float


@dataclass(frozen=True)
class Scale:
    """A probability takes the narrowest band that holds it, lower bound included, or else the nearest."""

    name: str
    bands: tuple[Band, ...]

    def positions(self, probabilities: Floats) -> NDArray[np.intp]:
        """The band of each probability."""
        low, high = np.array([(band.low, band.high) for band in self.bands]).T
        value = np.minimum(probabilities[..., None] + 1e-9, 1 - 1e-9)
        distance = np.maximum(low - value, value - high)
        return np.asarray(np.argmin(np.where(distance < 0, high - low, 2 + distance), axis=-1))

    @cached_property
    def in_use(self) -> dict[int, Band]:
        """By position, the range for which each word is really chosen, once overlaps and gaps are settled."""
        chosen = self.positions((np.arange(_GRID) + 0.5) / _GRID)
        cells = {index: np.flatnonzero(chosen == index) for index in range(len(self.bands))}
        return {
            index: Band(self.bands[index].word, float(own[0] / _GRID), float((own[-1] + 1) / _GRID))
            for index, own in cells.items()
            if len(own)
        }

    @cached_property
    def midpoints(self) -> Floats:
        ranges = (self.in_use.get(index, band) for index, band in enumerate(self.bands))
        return np.array([(band.low + band.high) / 2 for band in ranges])

    def as_read(self, network: Network) -> Network:
        """The network as the ideal reader rebuilds it, taking each word for the middle of its range."""
        return network.with_tables(
            lambda node: completed(self.midpoints[self.positions(stated(node.table))], len(node.states))
        )


def stated(table: Floats) -> Floats:
    """The entries that a prompt states: of two states, only the first."""
    return table[..., :1] if table.shape[-1] == 2 else table


def completed(entries: Floats, states: int) -> Floats:
    """The table that the stated entries of a node with this many states imply."""
    if states == 2:
        return np.concatenate([entries, 1 - entries], axis=-1)
    return np.asarray(entries / entries.sum(axis=-1, keepdims=True))


def _cut(name: str, words: str, cuts: tuple[float, ...]) -> Scale:
    ranges = pairwise((0, *cuts, 1))
    return Scale(name, tuple(Band(word, *ends) for word, ends in zip(words.split(", "), ranges, strict=True)))


SCALES = {
    scale.name: scale
    for scale in (
        _cut(
            "plain",
            "almost no chance, highly unlikely, unlikely, about even, likely, highly likely, almost certain",
            (0.075, 0.2, 0.4, 0.6, 0.8, 0.925),
        ),
        _cut(
            "study",
            "almost never, rarely, sometimes, often, very often, almost always",
            (0.1, 0.3, 0.5, 0.7, 0.9),
        ),
        # Halfway between Kent's centres of 0.07, 0.30, 0.50, 0.75 and 0.93.
        _cut(
            "kent",
            "almost certainly not, probably not, chances about even, probable, almost certain",
            (0.185, 0.4, 0.625, 0.84),
        ),
        _cut(
            "ipcc",
            "exceptionally unlikely, extremely unlikely, very unlikely, unlikely, about as likely as not, "
            "likely, very likely, extremely likely, virtually certain",
            (0.01, 0.05, 0.1, 0.33, 0.66, 0.9, 0.95, 0.99),
        ),
    )
}

HUMAN_READINGS = {
    "almost no chance": (1, 2, 5),
    "highly unlikely": (5, 5, 10),
    "remote chance": (3, 5, 10),
    "chances are slight": (5, 10, 15),
    "improbable": (5, 10, 20),
    "little chance": (5, 10, 15),
    "unlikely": (10, 20, 25),
    "may happen": (30, 40, 51),
    "might happen": (25, 40, 50),
    "could happen": (25, 40, 50),
    "about even": (50, 50, 50),
    "better than even": (55, 60, 60),
    "realistic possibility": (40, 60, 75),
    "likely": (67, 75, 80),
    "probable": (65, 75, 80),
    "very good chance": (75, 80, 85),
    "highly likely": (80, 90, 90),
    "almost certain": (90, 95, 98),
    "will happen": (99, 100, 100),
}
"""Quartiles of 5,174 people, in percent.

From Kucharski (2026), CAPphrase, doi:10.5281/zenodo.18750055, CC BY 4.0.
"""


class _Percentage(float):
    """A bound written with %, which means the same whether the bare bounds run to 1 or to 100."""


def _bound(cell: object, read: ValidatorFunctionWrapHandler) -> float:
    return _Percentage(read(cell)) if "%" in str(cell) else float(read(cell))


class _Term(Row):
    term: Trimmed
    low: Annotated[Number, WrapValidator(_bound)]
    high: Annotated[Number, WrapValidator(_bound)]


def load_scale(name: str, path: Path) -> Scale:
    """The built-in scale of this name, or else the file at `path`, with bounds from 0 to 1 or 0 to 100."""
    if scale := SCALES.get(name.strip().lower()):
        return scale
    if not path.exists():
        raise InputError(f"the scale {name!r} is neither a file nor one of {', '.join(SCALES)}")
    rows = read_rows(path, _Term)
    unit = 100 if max(max(located.row.low, located.row.high) for located in rows) > 1 else 1
    bands: dict[str, Band] = {}
    for located in rows:
        word = " ".join(located.row.term.lower().split())
        low, high = (_probability(bound, unit, located) for bound in (located.row.low, located.row.high))
        if not 0 <= low <= high <= 1:
            raise located.error(f"low and high must rise within 0 to {unit}, as in the other rows")
        if word in bands:
            raise located.error(f"{located.row.term!r} appears twice")
        bands[word] = Band(word, low, high)
    top = max(band.high for band in bands.values())
    if unit == 100 and top <= _SUSPECT_TOP:
        raise InputError(f"{path}: the bounds end at {100 * top:g}; write them from 0 to 1, or from 0 to 100")
    ordered = tuple(sorted(bands.values(), key=lambda band: (band.low + band.high, band.word)))
    scale = Scale(f"{path.stem}-{digest([astuple(band) for band in ordered])[:6]}", ordered)
    if len(scale.in_use) < 2:
        raise InputError(f"{path}: a scale needs at least two terms with different ranges")
    return scale


def _probability(bound: float, unit: int, located: Located[_Term]) -> float:
    if isinstance(bound, _Percentage):
        return round(bound, 9)
    if unit == 100 and 0 < bound < 1:
        raise located.error(
            f"other bounds run to 100, so {bound:g} could be {bound:g}% or {100 * bound:g}%; write it with %"
        )
    return round(bound / unit, 9)
