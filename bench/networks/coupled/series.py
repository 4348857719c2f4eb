"""Which coupled networks a run uses, and under what names."""

import re
from collections.abc import Sequence

from voirdire.bench.case import Split, alternating_split
from voirdire.bench.errors import InputError
from voirdire.bench.networks.coupled.generator import CoupledProblem, generate
from voirdire.bench.networks.coupled.levels import shape_of

_NAME = re.compile(r"coupled-([0-9]{1,2})-([0-9]{1,5})-[0-9a-f]{6}")


def cluster_of(problem: CoupledProblem) -> str:
    """The network's name in records."""
    return f"coupled-{problem.level}-{problem.index}-{problem.id[:6]}"


def chosen_problems(
    levels: Sequence[int], seed: int, count: int, split: Split = "all", clusters: Sequence[str] | None = None
) -> list[CoupledProblem]:
    """The named networks, or else the first `count` of the split at each level, with the levels in turn."""
    for level in levels:
        shape_of(level)
    if clusters:
        return [_named(name, levels, seed, split) for name in clusters]
    indices = [index for index in range(2 * count) if split in ("all", alternating_split(index))][:count]
    return [generate(level, seed, index) for index in indices for level in sorted(levels)]


def _named(name: str, levels: Sequence[int], seed: int, split: Split) -> CoupledProblem:
    parts = _NAME.fullmatch(name)
    if parts and int(parts[1]) in levels and split in ("all", alternating_split(int(parts[2]))):
        problem = generate(int(parts[1]), seed, int(parts[2]))
        if cluster_of(problem) == name:
            return problem
    raise InputError(
        f"There is no cluster {name!r} with split={split}. "
        "A name holds only under the seed and level that gave it"
    )
