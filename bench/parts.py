"""Load a user's own judge, protocol or domain, and hash what it is made of."""

import ast
import inspect
import json
import sys
from functools import cache, partial
from pathlib import Path
from types import ModuleType
from typing import Any

from voirdire.bench.errors import InputError
from voirdire.bench.identity import digest
from voirdire.bench.named_files import named_file_digests
from voirdire.bench.paths import user_path
from voirdire.bench.tables import read_text


def is_part(spec: str) -> bool:
    """Whether the text is meant as `FILE.py@name`."""
    return spec.endswith(".py") or ".py@" in spec


def load_part(spec: str) -> Any:
    """The thing that `FILE.py@name` names. The file may import its neighbours."""
    file, at, name = spec.rpartition("@")
    if not at or not name.isidentifier():
        raise InputError(f"{spec}: name the function too, as in FILE.py@function")
    path = user_path(file)
    module = _module(path.resolve(), _file_digest(path))
    if not hasattr(module, name):
        own = [
            key for key, value in vars(module).items() if getattr(value, "__module__", "") == module.__name__
        ]
        raise InputError(f"{path} has no {name!r}; it defines {', '.join(own) or 'nothing'}")
    return getattr(module, name)


def check_one_argument(function: Any, title: str, argument: str) -> None:
    """Raise `InputError` unless this can be called with one argument."""
    try:
        inspect.signature(function).bind(None)
    except TypeError:
        raise InputError(f"{title} must be a function of one argument, the {argument}") from None


def name_of(part: object) -> str:
    """A function's name, or an object's class's."""
    inner = part.func if isinstance(part, partial) else part
    return str(getattr(inner, "__name__", type(inner).__name__))


def source_digest(part: object) -> str:
    """Changes with the part's file, the files that it imports or names, and the values that it holds."""
    if isinstance(part, partial):
        return digest(source_digest(part.func), _plain([part.args, part.keywords]))
    if inspect.ismethod(part):
        return digest(source_digest(part.__func__), source_digest(part.__self__))
    if inspect.isfunction(part):
        code = part.__code__
        path, held = Path(code.co_filename), [part.__defaults__, inspect.getclosurevars(part).nonlocals]
        # A notebook's function has no file.
        if not path.is_file():
            return digest(part.__qualname__, _plain([[code.co_code.hex(), code.co_consts], held]))
        return digest(part.__qualname__, _plain([[_file_digest(path), code.co_firstlineno], held]))
    members = (member for _, member in sorted(vars(type(part)).items()))
    methods = [source_digest(member) for member in members if inspect.isfunction(member)]
    return digest(type(part).__qualname__, methods, _plain(getattr(part, "__dict__", {})))


def _plain(value: object) -> str:
    """Other objects count by their class alone, because their text may hold an address or a key."""
    return json.dumps(value, skipkeys=True, default=lambda other: type(other).__qualname__)


def _file_digest(path: Path) -> str:
    sources: dict[Path, str] = {}
    data: set[tuple[str, str]] = set()
    waiting = [path]
    while waiting:
        file = waiting.pop()
        if file in sources:
            continue
        sources[file] = read_text(file)
        tree = _parsed(file, sources[file])
        data |= named_file_digests(tree, [file.parent, path.parent, user_path(".")])
        for name in _imported(tree):
            stem = path.parent.joinpath(*name.split("."))
            waiting += filter(Path.is_file, [stem.with_suffix(".py"), stem / "__init__.py"])
    return digest(sorted(sources.values()), *sorted(data))


def _parsed(path: Path, source: str) -> ast.Module:
    try:
        return ast.parse(source)
    except SyntaxError as error:
        raise InputError(f"{path}, line {error.lineno}: {error.msg}") from None


def _imported(tree: ast.Module) -> list[str]:
    names = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            names += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    return names


@cache
def _module(path: Path, source_hash: str) -> ModuleType:
    """Run the file once for each version of it. Python's own loader could take stale bytecode for it."""
    module = ModuleType(f"{path.stem}_{source_hash}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    try:
        exec(compile(read_text(path), path, "exec"), vars(module))
    except Exception as error:
        raise InputError(f"{path} failed as it was loaded: {type(error).__name__}: {error}") from None
    return module
