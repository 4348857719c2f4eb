"""Finished calls, kept so that a resumed run does not pay for them again.

Inspect's own cache would not do: it hides a failed write, and leaves out refusals, which are paid for too.
"""

import hashlib
import json
from pathlib import Path
from typing import Any


def key_of(*parts: object) -> str:
    """A hash of JSON values, long enough that no two calls share one."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


class Store:
    """JSON values under `key_of` something, one a file, so that shards can share a folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def get(self, key: str) -> Any:
        """None if there is no such value, or if a kill cut it short."""
        try:
            return json.loads(self._path(key).read_bytes())
        except (OSError, ValueError):
            return None

    def put(self, key: str, value: object) -> None:
        path = self._path(key)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(value, default=str), encoding="utf-8")

    def _path(self, key: str) -> Path:
        return self.folder / key[:2] / f"{key[2:]}.json"
