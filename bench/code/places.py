"""Places in a project of several files, and patches to it."""

import difflib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import PurePosixPath

from voirdire.bench.code.items import source_lines

_PLACE = re.compile(
    r"""[`*"' ]*(?P<path>[^:#`|]+?)[`*"']*(?:[:#] ?L?|,? +\(?lines? +)"""
    r"(?P<first>\d{1,9})(?: ?(?:[-–—]|to) ?L?(?P<last>\d{1,9}))?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Place:
    """Some lines of one file, counted from 1, with the last included."""

    path: str
    first: int
    last: int

    def __str__(self) -> str:
        return f"{self.path}:{self.first}" + (f"-{self.last}" if self.last > self.first else "")

    def numbered(self, files: Mapping[str, str]) -> str:
        """Its lines, each after its number and a bar."""
        lines = source_lines(files[self.path])[self.first - 1 : self.last]
        return "\n".join(f"{number} | {line}" for number, line in enumerate(lines, self.first))

    def through_numbers(self, files: Mapping[str, str]) -> range:
        """Its lines' numbers when they are counted straight through the files."""
        earlier = list(files.values())[: list(files).index(self.path)]
        offset = sum(len(source_lines(text)) for text in earlier)
        return range(offset + self.first, offset + self.last + 1)


def whole_file(path: str, files: Mapping[str, str]) -> Place:
    """All the lines of a file."""
    return Place(path, 1, len(source_lines(files[path])))


def file_named(name: str, files: Mapping[str, str]) -> str | None:
    """The file with this path, or the only one whose path ends with it."""
    path = PurePosixPath(name.strip("`*\"' ")).as_posix()
    matches = [path] if path in files else [own for own in files if own.endswith(f"/{path}")]
    return matches[0] if len(matches) == 1 else None


def read_place(text: str, files: Mapping[str, str]) -> Place | None:
    """The place that a text such as `data/noise.py:12-15` names, or None if the project has no such line."""
    match = _PLACE.match(text[:500])
    path = match and file_named(match["path"], files)
    if not match or not path:
        return None
    first, last = int(match["first"]), int(match["last"] or match["first"])
    last = min(last, whole_file(path, files).last)
    return Place(path, first, last) if 1 <= first <= last else None


def places_of(numbers: Sequence[int], files: Mapping[str, str]) -> Iterator[Place]:
    """The places of lines that are counted straight through the files."""
    for path in files:
        own = whole_file(path, files).through_numbers(files)
        lines = sorted(number - own.start + 1 for number in numbers if number in own)
        for _, adjacent in groupby(enumerate(lines), key=lambda pair: pair[1] - pair[0]):
            run = [line for _, line in adjacent]
            yield Place(path, run[0], run[-1])


def patch_text(files: Mapping[str, str], patched: Mapping[str, str]) -> str:
    """A unified diff from a project to its patched files. It leaves out no change, even of white space."""
    lines: list[str] = []
    for path, text in patched.items():
        before = files[path].split("\n") if path in files else []
        diff = list(difflib.unified_diff(before, text.split("\n"), path, path, n=1, lineterm=""))
        # The two lines of the header are one here, and say whether the file is new.
        if diff:
            lines += [f"{'Changed' if path in files else 'New'} file: {path}", *diff[2:]]
    return "\n".join(lines)


def patched_places(files: Mapping[str, str], patched: Mapping[str, str]) -> Iterator[Place]:
    """The project's own lines that a patch replaces or removes."""
    for path in (path for path in patched if path in files):
        matcher = difflib.SequenceMatcher(None, files[path].split("\n"), patched[path].split("\n"))
        for change, start, end, _, _ in matcher.get_opcodes():
            end = min(end, whole_file(path, files).last)
            if change in ("replace", "delete") and start < end:
                yield Place(path, start + 1, end)
