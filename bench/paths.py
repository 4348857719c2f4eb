"""Paths as users mean them."""

import os
from pathlib import Path

from voirdire.bench.errors import InputError

# Inspect imports this package at start-up, before it moves to a task file's folder to build the task.
_LAUNCH_FOLDER = os.getcwd()
_TASK_FOLDER = (Path(__file__).resolve().parents[1] / "tasks").resolve()


def user_path(path: str) -> Path:
    """A path relative to where the command was typed, though Inspect builds a task file in its folder."""
    if not path.strip():
        raise InputError("A path is empty. Name a file, or leave the option out")
    moved = Path.cwd().resolve() == _TASK_FOLDER
    return Path(_LAUNCH_FOLDER if moved else "") / Path(path).expanduser()
