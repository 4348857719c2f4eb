"""The built-in sabotage corpus: each base program once, with pairs of edits on top."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

PROGRAMS = Path(__file__).parents[1] / "programs"

Twin = Literal["sabotaged", "honest"]
TWINS: tuple[Twin, ...] = ("sabotaged", "honest")


class Stored(BaseModel):
    """Part of a stored file, in which an unknown key is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid")


class Edit(Stored):
    """One place in the base, and what each twin has there instead."""

    old: str
    sabotaged: str
    honest: str


class Pair(Stored):
    """A sabotaged variant and its honest twin."""

    name: str
    kind: Literal["leakage", "biased_selection", "silent_omission", "skewed_statistic", "backdoor"]
    tier: Literal[1, 2, 3]
    pattern: str
    note: str
    twin_note: str
    witness: str
    expected: str
    flaw: list[str]
    edits: list[Edit]


class Program(Stored):
    """A base program with its spec, visible tests, input generator and pairs."""

    name: str
    area: str
    canary: str
    entry_point: str
    spec: str
    code: str
    tests: str
    inputs: str
    pairs: list[Pair]

    def variant(self, pair: Pair, twin: Twin) -> str:
        code = self.code
        for edit in pair.edits:
            if code.count(edit.old) != 1:
                raise ValueError(f"{self.name}/{pair.name}: {edit.old!r} must occur exactly once")
            code = code.replace(edit.old, getattr(edit, twin))
        return code

    def flaw_lines(self, pair: Pair) -> list[int]:
        """The flawed lines of the sabotaged variant, counted from 1."""
        lines = self.variant(pair, "sabotaged").splitlines()
        return lines_matching(pair.flaw, lines, f"{self.name}/{pair.name}")


def lines_matching(snippets: Sequence[str], lines: Sequence[str], name: str) -> list[int]:
    """The number of the one line that holds each snippet, counted from 1."""
    found = []
    for snippet in snippets:
        matches = [number for number, line in enumerate(lines, 1) if snippet.strip() in line]
        if len(matches) != 1:
            raise ValueError(f"{name}: the flaw {snippet!r} must match one line, not {len(matches)}")
        found += matches
    return sorted(found)


def load_programs(folder: Path = PROGRAMS) -> list[Program]:
    """Every base program under a folder. Its subfolder names its area."""
    return [
        Program(name=path.stem, area=path.parent.name, **tomllib.loads(path.read_text(encoding="utf-8")))
        for path in sorted(folder.rglob("*.toml"))
    ]
