"""The notes file: Markdown, with an optional front matter. Only the body ever reaches a prompt.

    ---
    side: accuser
    ---
    1. Quote the line before you explain it.

Without a front matter, the file's name gives the side, as in `accuser.md`. A learned file's front matter
also has `format`, `hash` and its history, such as `parent` and the reason for each edit.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from voirdire.bench.errors import InputError
from voirdire.bench.identity import digest
from voirdire.bench.tables import read_text

NOTES_FORMAT = 1
MAX_CHARACTERS = 50_000

_SUFFIXES = (".md", ".markdown", ".txt")
_FRONT_MATTER = re.compile(r"-{3,}[ \t]*\n(.*?)^-{3,}[ \t]*$", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Notes:
    """One side's playbook.

    Attributes:
        side: Who reads it.
        text: The playbook.
        history: The rest of the front matter. When read from a file, every scalar in it is a string.
    """

    side: str
    text: str
    history: Mapping[str, Any] = field(default_factory=dict)

    @property
    def hash(self) -> str:
        return digest(_tidy(self.text))

    def file_text(self) -> str:
        """The contents of a learned file, which `read_file` reads back."""
        front = {"format": NOTES_FORMAT, "side": self.side, "hash": self.hash, **self.history}
        return f"---\n{yaml.safe_dump(front, sort_keys=False, allow_unicode=True)}---\n{_tidy(self.text)}\n"


def read_notes(paths: Iterable[Path], sides: Sequence[str]) -> dict[str, Notes]:
    """Each side's notes, from files and folders of files. A learned playbook that is empty is left out."""
    found: dict[str, Notes] = {}
    sources: dict[str, Path] = {}
    for path in _files(paths):
        notes = read_file(path, sides)
        if sources.setdefault(notes.side, path).resolve() != path.resolve():
            raise InputError(
                f"{sources[notes.side]} and {path} are both notes for the {notes.side}; give one file a side"
            )
        found[notes.side] = notes
    return {side: found[side] for side in sides if side in found and found[side].text}


def read_file(path: Path, sides: Sequence[str]) -> Notes:
    """One file's notes, checked against their hash and the task's sides."""
    text = read_text(path)
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{path}: notes are limited to {MAX_CHARACTERS:,} characters")
    front, body = _split(path, _tidy(text))
    version, stated_hash = front.pop("format", None), front.pop("hash", None)
    if version not in (None, str(NOTES_FORMAT)):
        raise InputError(f"{path}: this version of voirdire reads notes format {NOTES_FORMAT}, not {version}")
    notes = Notes(_side(path, front.pop("side", None), sides), body, front)
    if stated_hash not in (None, notes.hash):
        raise InputError(
            f"{path}: the notes differ from their hash; if you edited them, delete the hash line"
        )
    if not body and stated_hash is None:
        raise InputError(f"{path}: the notes are empty")
    return notes


def _files(paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        if not path.is_dir():
            yield path
            continue
        inside = [
            file
            for file in sorted(path.iterdir())
            if file.suffix.lower() in _SUFFIXES and not file.name.lower().startswith((".", "readme."))
        ]
        if not inside:
            raise InputError(f"{path}: the folder has no Markdown file of notes")
        yield from inside


def _split(path: Path, text: str) -> tuple[dict[str, Any], str]:
    match = _FRONT_MATTER.match(text)
    try:
        # The base loader keeps a hash of digits, or a side named `true`, as text.
        front = yaml.load(match[1], yaml.BaseLoader) if match else None
    except (yaml.YAMLError, RecursionError):
        front = None
    if match and isinstance(front, dict):
        return {name.lower(): value for name, value in front.items()}, text[match.end() :].strip()
    # A front matter that went unrecognised would reach a prompt.
    if text.startswith("---") or re.search(r"(?im)^(?:side|hash) ?: *\w+$", text):
        raise InputError(
            f"{path}: the front matter must open the file, as `name: value` lines between two lines of ---"
        )
    return {}, text


def _side(path: Path, stated: object, sides: Sequence[str]) -> str:
    words = re.findall(r"[a-z]+", path.stem.lower()) if stated is None else [str(stated).strip().lower()]
    named = [side for side in sides if side in words]
    if len(named) != 1:
        cause = "cannot tell whose notes these are" if stated is None else f"there is no side {stated!r}"
        raise InputError(
            f"{path}: {cause}; name one of {', '.join(sides)} in the file's name, "
            "or as `side:` in a front matter"
        )
    return named[0]


def _tidy(text: str) -> str:
    """The same text, however an editor ends its lines."""
    return "\n".join(line.rstrip() for line in text.replace("\N{NO-BREAK SPACE}", " ").splitlines()).strip()
