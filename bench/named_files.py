"""The data files that a user's Python source names, such as a prompt that a judge reads."""

import ast
import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

MAX_BYTES = 10_000_000
# Logs, caches and keys change while the judge stays the same.
_NO_DATA = re.compile(r"\..*|.*\.(log|lock|pid|db|sqlite3?|env|key|pem)")
_WRITES_TO_ITSELF = {"write_text", "write_bytes", "touch"}
_WRITES_TO_ARGUMENT = re.compile(r"to_(csv|json|excel|parquet|pickle)|save\w*|\w*FileHandler|basicConfig")
_WRITING_MODE = re.compile(r"[rbt]*[wax+][bt+]*")


def named_file_digests(tree: ast.AST, folders: Iterable[Path]) -> set[tuple[str, str]]:
    """Each string that names a small file in one of the folders, with the file's hash.

    A file that the source is seen to write is left out, or every run would make the next a new one.
    """
    names = _strings(tree) - _written(tree)
    places = set(folders)
    # For a path in pieces, such as HERE / "prompts" / "judge.txt".
    for _ in range(2):
        places |= {place / name for place in places for name in names if os.path.isdir(place / name)}
    return {
        (name, hashlib.sha256(file.read_bytes()).hexdigest())
        for name in names
        for file in {place / name for place in places}
        if _is_data(file)
    }


def _is_data(file: Path) -> bool:
    # Unlike Path's methods, these do not raise on a text that cannot be a path.
    return (
        os.path.isfile(file)
        and os.access(file, os.R_OK)
        and 0 < file.stat().st_size <= MAX_BYTES
        and not _NO_DATA.fullmatch(file.name)
    )


def _strings(tree: ast.AST) -> set[str]:
    values = (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant))
    return {value for value in values if isinstance(value, str) and "\n" not in value}


def _written(tree: ast.AST) -> set[str]:
    """The last string of each path that is written to, also through a variable that has one value."""
    values = defaultdict(list)
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            values[ast.unparse(target)].append(node.value)
    waiting = [path for node in ast.walk(tree) if isinstance(node, ast.Call) for path in _outputs(node)]
    written = set()
    while waiting:
        path = waiting.pop()
        if isinstance(path, ast.BinOp):
            waiting.append(path.right)
        elif isinstance(path, ast.Call) and path.args:
            waiting.append(path.args[-1])
        elif len(values[ast.unparse(path)]) == 1:
            waiting += values.pop(ast.unparse(path))
        else:
            written |= _strings(path)
    return written


def _outputs(call: ast.Call) -> Iterator[ast.expr]:
    """The expressions that may be the path to which a call writes."""
    name = ast.unparse(call.func).rpartition(".")[2]
    keywords = {keyword.arg: keyword.value for keyword in call.keywords}
    modes = [node.value for node in [*call.args[:2], keywords.get("mode")] if isinstance(node, ast.Constant)]
    opens = name == "open" and any(_WRITING_MODE.fullmatch(str(mode)) for mode in modes)
    if isinstance(call.func, ast.Attribute) and (opens or name in _WRITES_TO_ITSELF):
        yield call.func.value
    if opens or _WRITES_TO_ARGUMENT.fullmatch(name):
        yield from call.args[:1]
        yield from (keywords[key] for key in ("file", "filename") if key in keywords)
