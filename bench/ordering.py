"""Orders in which a short run is the start of a longer one."""

from collections.abc import Iterable
from itertools import zip_longest
from typing import TypeVar

from voirdire.bench.identity import digest

T = TypeVar("T")


def shuffled(names: Iterable[str], seed: int) -> list[str]:
    """A seeded order in which two names keep their places, whatever others there are."""
    return sorted(names, key=lambda name: digest(seed, name))


def interleaved(groups: Iterable[Iterable[T]]) -> list[T]:
    """The first of each group, then the second of each that has one, and so on."""
    return [member for row in zip_longest(*groups) for member in row if member is not None]
