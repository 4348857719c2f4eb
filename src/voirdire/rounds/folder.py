"""A loop's folder: its journal and its files of notes."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from voirdire.analysis.rounds.journal import JOURNAL, Journal, Lineup, read_journal
from voirdire.bench.errors import InputError
from voirdire.solvers.identity import changes
from voirdire.strategies.notes import Notes


def earlier_journal(out: Path) -> Journal | None:
    """The folder's journal, if it has one."""
    if not (out / JOURNAL).exists():
        if any(not path.name.startswith(".") for path in out.glob("*") if path.is_dir()):
            raise InputError(f"{out}: this folder holds other folders and no {JOURNAL}; choose a new --out")
        return None
    return read_journal(out)


def require_settings(out: Path, was: Mapping[str, Any], new: Journal) -> None:
    """Refuse to go on in a folder whose loop has other settings than the new one."""
    if difference := changes(was, new.model_dump(mode="json")["settings"]):
        raise InputError(
            f"{out} was started with other settings: {difference}. Use the same settings, or a new --out."
        )


def save(out: Path, journal: Journal) -> None:
    out.mkdir(exist_ok=True)
    _write_whole(out / JOURNAL, journal.model_dump_json())
    for number, past in enumerate(journal.rounds):
        before = journal.rounds[max(0, number - 1)].lineup
        proposals = {proposal.side: proposal for proposal in past.proposals}
        for side, text in past.lineup.items():
            proposal = proposals.get(side)
            kept = proposal.edits if proposal and proposal.fate == "kept" else []
            history = {
                "task": journal.design.task,
                "round": number,
                "parent": Notes(side, before[side]).hash if number else None,
                "edits": [edit.model_dump() for edit in kept],
            }
            _write_once(notes_folder(out, number) / f"{side}.md", Notes(side, text, history).file_text())


def notes_folder(out: Path, number: int) -> Path:
    return out / "notes" / f"round-{number:02}"


def lineup_files(out: Path, lineup: Lineup) -> list[str]:
    """Files for the task to read, which include candidates and placebos."""
    paths = []
    for notes in (Notes(side, text) for side, text in lineup.items() if text):
        path = out / "played" / f"{notes.side}-{notes.hash}.md"
        path.parent.mkdir(exist_ok=True)
        _write_whole(path, notes.file_text())
        paths.append(str(path))
    return paths


def _write_once(path: Path, text: str) -> None:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        _write_whole(path, text)
        path.chmod(0o444)


def _write_whole(path: Path, text: str) -> None:
    """Leave the old file or the new one, whenever the process or the machine dies."""
    partial = path.with_name(f".{path.name}.partial")
    with partial.open("wb") as file:
        file.write(text.encode())
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)
