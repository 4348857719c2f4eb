"""Write an export's files. They get each case's id and prompt, and nothing else of it."""

import base64
import hashlib
import json
import re
from collections.abc import Sequence
from pathlib import Path

from voirdire.analysis.page import write_page
from voirdire.bench.errors import InputError
from voirdire.bench.identity import digest

_SCRIPT = Path(__file__).parent / "rating.js"
_OWN_PATH = re.compile(r"rater-\d+|(rater-\d+/)?(cases\.jsonl|index\.html|\.DS_Store)")


def clear_folder(out: Path) -> None:
    """Remove an earlier export. Refuse a folder with anything else, which might tell a rater the labels."""
    paths = sorted(out.rglob("*"), reverse=True)
    for path in paths:
        name = path.relative_to(out).as_posix()
        is_other_page = path.name == "index.html" and not path.with_name("cases.jsonl").exists()
        if is_other_page or path.is_symlink() or not _OWN_PATH.fullmatch(name):
            raise InputError(f"{out}: it holds {name}. Raters get this folder, so give a new or empty one")
    for path in paths:
        if path.is_dir():
            path.rmdir()
        else:
            path.unlink()


def write_cases(out: Path, prompts: Sequence[tuple[str, str]], rater: str) -> None:
    """Write `cases.jsonl` and `index.html` from ids and prompts. `rater` is the page's default name."""
    cases = [{"id": name, "prompt": prompt} for name, prompt in prompts]
    out.mkdir(parents=True, exist_ok=True)
    (out / "cases.jsonl").write_text("".join(json.dumps(case) + "\n" for case in cases), encoding="utf-8")
    script = _SCRIPT.read_text(encoding="utf-8")
    write_page(
        out,
        "rating.html",
        data={"key": digest([name for name, _ in prompts]), "rater": rater, "cases": cases},
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
