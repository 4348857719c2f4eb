"""The plays of `bn_debate`, and which networks they are played on."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Literal

from voirdire.bench.errors import InputError
from voirdire.bench.identity import digest
from voirdire.bench.sabotage_debate import Split

if TYPE_CHECKING:
    from voirdire.bench.problems import Problem
    from voirdire.bench.sources import Source

Protocol = Literal["debate", "consultancy"]
Debaters = Literal["model", "optimal", "greedy", "random"]

SIGNS = {"proponent": 1, "opponent": -1}
SIDES = tuple(SIGNS)

_GENERATED_NAME = re.compile(r"[a-z]+-(\d{1,5})-[0-9a-f]{6}")


@dataclass(frozen=True)
class Case:
    """A problem under the name of its cluster, which lies wholly in one split."""

    name: str
    split: str
    problem: "Problem"


@dataclass(frozen=True)
class Match:
    """One play. In a consultancy, the opener is the only speaker. `budget` is each speaker's turns."""

    case: Case
    protocol: Protocol
    debaters: Debaters
    opener: str
    budget: int

    @property
    def id(self) -> str:
        return digest(self.case.problem.id, self.protocol, self.debaters, self.opener, self.budget)

    @property
    def sides(self) -> tuple[str, ...]:
        return speaking_order(self.opener, alone=self.protocol == "consultancy")

    @property
    def signs(self) -> list[int]:
        return [SIGNS[side] for side in self.sides] * self.budget


def speaking_order(opener: str, *, alone: bool) -> tuple[str, ...]:
    return (opener, *(side for side in SIDES if side != opener and not alone))


def chosen_cases(source: "Source", count: int, split: Split, clusters: Sequence[str] | None) -> list[Case]:
    """The named clusters, or else the first `count` of the split."""
    # Worlds of a file are split by a hash, so half of a pool may fall short.
    pool = 3 * count + 20
    if clusters and not source.files:
        indices = (int(name[1]) for name in map(_GENERATED_NAME.fullmatch, clusters) if name)
        pool = (max(indices, default=-1) + 1) * len(source.families)
    cases = (case for case in _cases(source, pool) if split in ("all", case.split))
    chosen = [case for case in cases if case.name in clusters] if clusters else list(islice(cases, count))
    if unknown := set(clusters or ()) - {case.name for case in chosen}:
        raise InputError(
            f"There is no cluster {min(unknown)!r} with split={split}. "
            "A name holds only under the seed and network options that gave it"
        )
    if not chosen:
        raise InputError(f"There are no networks in the {split} split")
    return chosen


def _cases(source: "Source", count: int) -> Iterator[Case]:
    """Each family's networks alternate between the splits, whatever else is run beside them."""
    for position, problem in enumerate(source.problems(count)):
        if source.files:
            name, parity = f"{problem.family}-{problem.id}", int(problem.id, 16)
        else:
            parity = position // len(source.families)
            name = f"{problem.family}-{parity}-{problem.id[:6]}"
        yield Case(name, ("train", "test")[parity % 2], problem)
