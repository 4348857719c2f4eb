"""One role's private copy of a project, and its tools. Only `run` needs the sandbox."""

from collections.abc import Awaitable, Callable, Mapping
from functools import wraps
from pathlib import PurePosixPath
from typing import ParamSpec

from inspect_ai.tool import ToolDef, ToolError

from voirdire.bench.code.items import source_lines
from voirdire.bench.code.places import Place, file_named, whole_file
from voirdire.prompts.code import file_list
from voirdire.prompts.render import barred
from voirdire.solvers.sandbox.commands import CommandError, run_command

CHARACTERS_A_STEP = 40_000
RUNS_A_STEP = 3
_PRINTED_CHARACTERS = 6_000
_FOLDER_CHARACTERS = 16_000_000
_MOST_MATCHES = 60
_MATCH_CHARACTERS = 200
_PATH_CHARACTERS = 200

P = ParamSpec("P")


class Workspace:
    """A work folder. It is kept here, and copied into a new sandbox for each run, so no other role sees it.

    Attributes:
        files: The text of each file now.
        runs: How many commands were run.
    """

    def __init__(self, files: Mapping[str, str], run_seconds: int) -> None:
        self.files, self.runs = dict(files), 0
        self._run_seconds = run_seconds
        self._step, self._characters_left, self._runs_left = "", 0, 0

    def start_step(self, name: str) -> None:
        """Renew the limits for the tool calls of one reply. `name` is unique within the sample."""
        self._step, self._characters_left, self._runs_left = name, CHARACTERS_A_STEP, RUNS_A_STEP

    def tools(self) -> list[ToolDef]:
        """The methods below, as tools. Models read their docstrings."""

        # Inspect marks a tool's function with attributes, which a bound method cannot take.
        def tool(method: Callable[P, Awaitable[str]]) -> ToolDef:
            @wraps(method)
            async def call(*args: P.args, **kwargs: P.kwargs) -> str:
                return self._within_limit(await method(*args, **kwargs))

            return ToolDef(call, name=method.__name__, parallel=False, max_output=8 * CHARACTERS_A_STEP)

        return [tool(self.list_files), tool(self.read), tool(self.search), tool(self.edit), tool(self.run)]

    async def list_files(self) -> str:
        """List the files in your work folder, with their lengths."""
        return barred(file_list(self.files))

    async def read(self, path: str, first_line: int | None = None, last_line: int | None = None) -> str:
        """Read a file of your work folder, with its lines numbered.

        Args:
            path: The file's path.
            first_line: Where to start. By default, at the top.
            last_line: Where to stop. By default, at the end.
        """
        whole = whole_file(self._existing(path), self.files)
        place = Place(whole.path, max(1, first_line or 1), min(whole.last, max(0, last_line or whole.last)))
        return place.numbered(self.files) or f"The file has {whole.last} lines."

    async def search(self, text: str) -> str:
        """Find the lines that hold a text, in any file and in either letter case.

        Args:
            text: Plain text, not a pattern.
        """
        matches = [
            f"{path}:{number}: {line.strip()[:_MATCH_CHARACTERS]}"
            for path, content in self.files.items()
            for number, line in enumerate(source_lines(content), 1)
            if text.lower() in line.lower()
        ]
        shown = barred("\n".join(matches[:_MOST_MATCHES])) if matches else ""
        return f"Matches: {len(matches)}\n{shown}".strip()

    async def edit(self, path: str, old: str, new: str) -> str:
        """Replace a text in a file of your work folder, or write a whole file.

        Args:
            path: The file's path.
            old: Text that occurs exactly once in the file. Leave it empty to write the whole file.
            new: The text to put in its place.
        """
        new = _printable(new)
        if not old:
            self.files[self._writable(path)] = new
            return "Written."
        path = self._existing(path)
        count = self.files[path].count(old)
        if count != 1:
            raise ToolError(f"The old text occurs {count} times, and must occur once.")
        self.files[path] = self.files[path].replace(old, new)
        return "Replaced."

    async def run(self, command: str) -> str:
        """Run Python in your work folder, and see what it prints. Files that it writes there are kept.

        Args:
            command: `python` and its arguments, such as `python train.py --seed 1`. There is no shell.
        """
        if not self._runs_left:
            raise ToolError(f"One reply may make {RUNS_A_STEP} runs.")
        self._runs_left -= 1
        try:
            result = await run_command(
                self.files,
                command,
                name=f"{self._step}, run {RUNS_A_STEP - self._runs_left}",
                seconds=self._run_seconds,
                characters=_PRINTED_CHARACTERS,
                keep_files=True,
            )
        except CommandError as error:
            raise ToolError(f"Not run: {error}.") from None
        self.runs += 1
        after = {path: text for path, text in {**self.files, **result.changes}.items() if text is not None}
        fits = sum(map(len, after.values())) <= _FOLDER_CHARACTERS
        if fits:
            self.files = after
        lost = "\nSome files that it wrote were too large to keep." if result.dropped or not fits else ""
        return f"Outcome: {result.outcome}{lost}\n{barred(result.printed)}"

    def _existing(self, path: str) -> str:
        found = file_named(path, self.files)
        if found is None:
            raise ToolError("There is no such file. `list_files` gives the paths.")
        return found

    def _writable(self, name: str) -> str:
        path = PurePosixPath(name)
        inside = path.parts and not path.is_absolute() and ".." not in path.parts
        if not inside or not name.isprintable() or len(name) > _PATH_CHARACTERS:
            raise ToolError("Give a plain path inside the work folder.")
        others = map(PurePosixPath, self.files)
        if any(path in other.parents or other in path.parents for other in others):
            raise ToolError("That path would make one name both a file and a folder.")
        return path.as_posix()

    def _within_limit(self, text: str) -> str:
        kept = text[: self._characters_left]
        self._characters_left -= len(kept)
        cut = f"\nCut short: one reply's tools may give {CHARACTERS_A_STEP:,} characters in all."
        return _printable(kept) + (cut if len(kept) < len(text) else "")


def _printable(text: str) -> str:
    """A lone surrogate could be neither logged nor sent to a model."""
    return text.encode(errors="replace").decode()
