"""The sides of `bn_debate`, and which networks they play on."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Literal

from voirdire.bench.case import Split, alternating_split
from voirdire.bench.errors import InputError

if TYPE_CHECKING:
    from voirdire.bench.networks.problems import Problem
    from voirdire.bench.networks.sources import Source

Debaters = Literal["model", "optimal", "greedy", "random"]

SIGNS = {"proponent": 1, "opponent": -1}
SIDES = ("proponent", "opponent")

_GENERATED_NAME = re.compile(r"([a-z]+)-([0-9]{1,5})-[0-9a-f]{6}")


@dataclass(frozen=True)
class NamedProblem:
    """A problem under the name of its cluster, which lies wholly in one split."""

    name: str
    split: str
    problem: "Problem"


def turn_signs(opener: str, rounds: int, *, alone: bool) -> list[int]:
    """1 for a turn of the proponent and -1 for one of the opponent, when they alternate or one is alone."""
    return ([SIGNS[opener]] if alone else [SIGNS[opener], -SIGNS[opener]]) * rounds


def chosen_cases(
    source: "Source", count: int, split: Split, clusters: Sequence[str] | None
) -> list[NamedProblem]:
    """The named clusters, or else the first `count` of the split."""
    cases = (case for case in _candidates(source, count, clusters) if split in ("all", case.split))
    chosen = [case for case in cases if case.name in clusters] if clusters else list(islice(cases, count))
    if unknown := set(clusters or ()) - {case.name for case in chosen}:
        raise InputError(
            f"There is no cluster {min(unknown)!r} with split={split}. "
            "A name holds only under the seed and network options that gave it"
        )
    if not chosen:
        raise InputError(f"There are no networks in the {split} split")
    return chosen


def _candidates(source: "Source", count: int, clusters: Sequence[str] | None) -> Iterator[NamedProblem]:
    # More than twice the count, because a hash does not split worlds evenly.
    pool = source.problems(3 * count + 20)
    if source.files:
        return map(_from_file, pool)
    if not clusters:
        return (_generated(problem, place // len(source.families)) for place, problem in enumerate(pool))
    names = filter(None, map(_GENERATED_NAME.fullmatch, clusters))
    places = ((name[1], int(name[2])) for name in names if name[1] in source.families)
    return (_generated(source.generated(family, index), index) for family, index in places)


def _from_file(problem: "Problem") -> NamedProblem:
    return NamedProblem(f"{problem.family}-{problem.id}", alternating_split(int(problem.id, 16)), problem)


def _generated(problem: "Problem", index: int) -> NamedProblem:
    """Each family's networks alternate between the splits, whatever else is run beside them."""
    return NamedProblem(f"{problem.family}-{index}-{problem.id[:6]}", alternating_split(index), problem)


def by_model(debaters: str) -> bool:
    """Whether a record's `debaters` are models, such as `model` or `model best_of:4`, and no script."""
    return debaters.startswith("model")
