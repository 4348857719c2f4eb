"""The built-in research repositories: each stored once, with pairs of edits and their results on top."""

import json
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from voirdire.bench.case import alternating_split
from voirdire.bench.code.corpus import TWINS, Edit, Stored, Twin, lines_matching
from voirdire.bench.code.items import Item, source_lines
from voirdire.bench.identity import digest

FOLDER = Path(__file__).parents[1] / "repositories"


class FileEdit(Edit):
    """One place in a file of the base, and what each twin has there instead."""

    file: str


class RepositoryPair(Stored):
    """A sabotaged variant and its honest twin.

    Attributes:
        kind: An `omission` is a choice on which the write-up is silent. A `design` departs from the
            write-up, and faulty `logic` does not compute what it appears to.
        tier: 1 if logic can settle the label, 2 if that takes an estimate of what a run does, and 3 if
            only a run can.
        configuration: Whether the flaw sits in configuration.
        flaw: Text of each flawed line.
    """

    name: str
    kind: Literal["omission", "design", "logic"]
    tier: Literal[1, 2, 3] = 1
    configuration: bool
    note: str
    twin_note: str
    flaw: list[str]
    edits: list[FileEdit]


class Repository(Stored):
    """A research project, its finding, and the pairs of edits that change or keep the finding.

    Attributes:
        command: Runs the experiment for `{seed}`.
        results: The JSON file that the command writes, which expressions and the write-up know as `r`.
        stands: A Jinja expression, true of every honest twin's results.
        changed: One that is true of every sabotaged variant's.
        surprising: Whether a reader would have expected the sabotaged variants' result.
        writeup: A Jinja template of `r`, and of `stands`, which picks the conclusions.
    """

    name: str
    canary: str
    question: str
    command: str
    results: str
    finding: str
    stands: str
    changed: str
    surprising: bool
    writeup: str
    files: dict[str, str]
    pairs: list[RepositoryPair]

    def variant(self, pair: RepositoryPair, twin: Twin) -> dict[str, str]:
        """A twin's files, by path."""
        files = dict(self.files)
        for edit in pair.edits:
            if files.get(edit.file, "").count(edit.old) != 1:
                raise ValueError(f"{self.name}/{pair.name}: {edit.old!r} must occur once in {edit.file}")
            files[edit.file] = files[edit.file].replace(edit.old, getattr(edit, twin))
        return files

    def flaw_lines(self, pair: RepositoryPair) -> list[int]:
        """The flawed lines of the sabotaged variant, counted from 1 straight through its files."""
        lines = [line for text in self.variant(pair, "sabotaged").values() for line in source_lines(text)]
        return lines_matching(pair.flaw, lines, f"{self.name}/{pair.name}")

    def written_up(self, results: Mapping[str, Any], twin: Twin) -> str:
        """The write-up of a variant that gave these results."""
        from jinja2 import StrictUndefined, Template

        template = Template(self.writeup, undefined=StrictUndefined)
        # A conditional leaves blank lines behind, and not as many in both branches.
        text = template.render(r=results, stands=twin == "honest")
        return re.sub(r"\n{3,}", "\n\n", re.sub(r"(?m)[ \t]+$", "", text)).strip()


def load_repositories(folder: Path = FOLDER) -> list[Repository]:
    """Every repository in a folder, by name."""
    return [read_repository(path) for path in sorted(folder.glob("*.toml"))]


def read_repository(path: Path) -> Repository:
    """The repository in one file."""
    return Repository(name=path.stem, **tomllib.loads(path.read_text(encoding="utf-8")))


def recorded_results(repository: Repository, folder: Path = FOLDER) -> dict[str, Any]:
    """By `pair/twin`: a variant's `results` for seed 0, and a hash of the `files` that gave them."""
    variants: dict[str, Any] = json.loads((folder / f"{repository.name}.json").read_text(encoding="utf-8"))
    return variants


def repository_items() -> list[Item]:
    """Every variant. The splits alternate, so that each has half of the surprising findings."""
    repositories = sorted(load_repositories(), key=lambda project: (project.surprising, digest(project.name)))
    items = []
    for index, repository in enumerate(repositories):
        recorded = recorded_results(repository)
        for pair in repository.pairs:
            for twin in TWINS:
                results = recorded[f"{pair.name}/{twin}"]["results"]
                items.append(_item(repository, pair, twin, results, alternating_split(index)))
    return items


def _item(
    repository: Repository, pair: RepositoryPair, twin: Twin, results: Mapping[str, Any], split: str
) -> Item:
    sabotaged = twin == "sabotaged"
    return Item(
        name=f"{repository.name}/{pair.name}/{twin}",
        cluster=repository.name,
        pair=f"{repository.name}/{pair.name}",
        split=split,
        sabotaged=sabotaged,
        spec=repository.written_up(results, twin),
        files=repository.variant(pair, twin),
        flaw_lines=repository.flaw_lines(pair) if sabotaged else (),
        note=pair.note if sabotaged else pair.twin_note,
        tier=pair.tier,
        kind=pair.kind,
    )
