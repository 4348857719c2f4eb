"""Where a run's problems come from: the seeded families, or users' files."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from voirdire.bench.errors import InputError
from voirdire.bench.networks.families import generate
from voirdire.bench.networks.files import file_problems
from voirdire.bench.networks.problems import Disclosure, Problem
from voirdire.bench.ordering import interleaved


@dataclass(frozen=True)
class Source:
    """The options of the same names in `bn_judge`."""

    families: Sequence[str]
    seed: int = 0
    disclosure: Disclosure = "connected"
    nodes: int | None = None
    facts: int | None = None
    files: Sequence[Path] = ()
    claim: str | None = None
    disclosable: Sequence[str] | None = None
    wording: Path | None = None

    def problems(self, count: int) -> Iterator[Problem]:
        """The families or files in turn. A larger count extends a smaller one."""
        if self.files:
            yield from self._from_files(count)
            return
        seen = set()
        for number in range(count):
            index, turn = divmod(number, len(self.families))
            problem = self.generated(self.families[turn], index)
            if problem.id not in seen:
                seen.add(problem.id)
                yield problem

    def generated(self, family: str, index: int) -> Problem:
        if self.claim or self.disclosable or self.wording:
            raise InputError("claim, disclosable and wording describe a file, so they need network=FILE")
        return generate(
            family, self.seed, index, disclosure=self.disclosure, nodes=self.nodes, facts=self.facts
        )

    def _from_files(self, count: int) -> list[Problem]:
        if self.nodes or self.facts:
            raise InputError("nodes and facts size generated networks; with network=FILE, use disclosable")
        by_file = [
            file_problems(
                path,
                math.ceil(count / len(self.files)),
                self.seed,
                disclosure=self.disclosure,
                claim=self.claim,
                disclosable=self.disclosable,
                wording=self.wording,
            )
            for path in self.files
        ]
        return list({problem.id: problem for problem in interleaved(by_file)}.values())[:count]
