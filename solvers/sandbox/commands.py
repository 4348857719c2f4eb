"""Run one Python command on a folder of untrusted files, in the sample's sandbox."""

import json
import shlex
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field

from voirdire.bench.identity import digest
from voirdire.solvers.calls import made_once_in_sample
from voirdire.solvers.sandbox.execution import Limits, run_confined
from voirdire.solvers.stand_in import current_stand_in

MEMORY_BYTES = 2 * 2**30
# Generous, so that a busy machine does not stop a run that is within its processor time.
_WALL_SECONDS_A_CPU_SECOND = 10
# The report has to stay within Inspect's limit on a command's output, which is 10 MiB.
_KEPT_CHARACTERS = 4_000_000
_SHELL_OPERATORS = {"|", "||", "&", "&&", ";", ">", ">>", "<", "<<", "2>&1"}


class CommandError(ValueError):
    """A command is not one that can be run. The message holds none of its text."""


@dataclass(frozen=True)
class CommandRun:
    """What a command did.

    Attributes:
        exit_code: None if it ran out of time.
        printed: Its output and errors. The program chooses this text, so delimit it in a prompt.
        changes: Each file that it wrote, and None for each that it removed. A byte that is not UTF-8 stands
            as a lone surrogate.
        dropped: How many files that it wrote were too large to keep.
    """

    exit_code: int | None
    printed: str = ""
    changes: Mapping[str, str | None] = field(default_factory=dict)
    dropped: int = 0

    @property
    def outcome(self) -> str:
        """How it ended, in words."""
        return "ran out of time" if self.exit_code is None else f"exit status {self.exit_code}"


def python_arguments(command: str) -> list[str]:
    """What follows `python` in a command."""
    try:
        words = shlex.split(command)
    except ValueError:
        raise CommandError("the command's quotation marks do not match") from None
    if words[:1] not in (["python"], ["python3"]) or len(words) < 2 or _SHELL_OPERATORS.intersection(words):
        raise CommandError("a command is `python` and its arguments, with no shell, pipe or redirection")
    return words[1:]


async def run_command(
    files: Mapping[str, str], command: str, *, name: str, seconds: int, characters: int, keep_files: bool
) -> CommandRun:
    """Run a command on a new copy of the files, or replay it if this sample already did under this name.

    A program may print the time, so a second run could change every later prompt, and each would be paid for.

    Args:
        files: The folder's files, by relative path.
        command: `python` and its arguments.
        name: A name for the run within the sample.
        seconds: Its limit of processor time.
        characters: How much of its output is kept, half from each end.
        keep_files: Whether to report the files that it wrote.

    Raises:
        CommandError: The command cannot be run. Nothing that the program does raises an error.
    """
    request = {
        "files": dict(files),
        "command": python_arguments(command),
        "kept_characters": _KEPT_CHARACTERS if keep_files else 0,
    }
    if current_stand_in.get():
        return CommandRun(0, "x" * characters)

    async def run() -> dict[str, object]:
        limits = Limits(seconds, _WALL_SECONDS_A_CPU_SECOND * seconds, MEMORY_BYTES, characters)
        report = await run_confined(request, limits)
        try:
            return asdict(CommandRun(None) if report is None else CommandRun(**json.loads(report)))
        except (ValueError, TypeError):
            return asdict(CommandRun(1, "the program left no readable result"))

    return CommandRun(**await made_once_in_sample(run, name, digest(request, seconds, characters)))
