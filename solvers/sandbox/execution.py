"""Call one function of an untrusted program in the sample's sandbox."""

import ast
import json
import re
import warnings
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from enum import StrEnum
from importlib.resources import files as package_files
from pathlib import PurePosixPath

from inspect_ai.util import SandboxEnvironment, sandbox

from voirdire.inspect_internals import LocalSandboxEnvironment
from voirdire.solvers.stand_in import current_stand_in

MAX_ARGUMENT_CHARACTERS = 20_000

_HARNESS = (package_files("voirdire.solvers.sandbox") / "harness.py").read_text(encoding="utf-8")
_ENTRY_POINT = re.compile(r"(?:(?P<module>\w+(?:\.\w+)*):)?(?P<function>\w+)")
# The same call must give the same result, down to the order of a set, and may start no thread.
_ENVIRONMENT = {"PYTHONHASHSEED": "0", "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
_STARTUP_SECONDS = 60


class Ending(StrEnum):
    """How a call ended."""

    RETURNED = "returned"
    RAISED = "raised"
    TIMED_OUT = "timed_out"
    OUT_OF_MEMORY = "out_of_memory"
    BAD_ARGUMENTS = "bad_arguments"
    LOAD_FAILED = "load_failed"
    CRASHED = "crashed"


@dataclass(frozen=True)
class Execution:
    """The result of one call.

    Attributes:
        outcome: How the call ended.
        text: The `repr` of the returned value, or what went wrong. The program chooses this
            text, so delimit it in a prompt.
        truncated: Whether the text was cut short.
    """

    outcome: Ending
    text: str
    truncated: bool = False


@dataclass(frozen=True)
class Limits:
    """What one call may use. It may start no process or thread.

    Attributes:
        cpu_seconds: Processor time, which does not depend on how busy the machine is.
        wall_seconds: Elapsed time, which stops a program that sleeps or blocks.
        memory_bytes: Address space, including Python and its libraries.
        characters: Length of the text kept.
    """

    cpu_seconds: int = 5
    wall_seconds: int = 30
    memory_bytes: int = 2**30
    characters: int = 2_000

    def __post_init__(self) -> None:
        if min(asdict(self).values()) < 1:
            raise ValueError(f"Limits must be positive: {self}")


_DEFAULT_LIMITS = Limits()


async def run_call(
    files: Mapping[str, str], entry_point: str, arguments: str, *, limits: Limits = _DEFAULT_LIMITS
) -> Execution:
    """Call a function in a new process. What the program prints is discarded.

    Args:
        files: The program's source, by relative path.
        entry_point: `function` for a program of one file, or `package.module:function`.
        arguments: The positional arguments as a Python literal list, such as `[[3, 1], "a"]`.
        limits: What the call may use.

    Raises:
        ValueError: The files and the entry point do not describe a program.
        RuntimeError: The sandbox isolates nothing, or could not start the call. Nothing that
            the program or the arguments do raises an error.
    """
    program = locate(files, entry_point)
    arguments = arguments.strip()
    if problem := _argument_problem(arguments):
        return Execution(Ending.BAD_ARGUMENTS, problem)
    if current_stand_in.get():
        return Execution(Ending.RETURNED, "x" * limits.characters)
    report = await run_confined({**program, "arguments": arguments}, limits)
    if report is None:
        return _execution(Ending.TIMED_OUT, "", limits)
    try:
        outcome, text = json.loads(report)
        return _execution(Ending(outcome), str(text), limits)
    except (ValueError, TypeError, RecursionError):
        return Execution(Ending.CRASHED, "the program left no readable result")


async def run_confined(request: Mapping[str, object], limits: Limits) -> str | None:
    """The harness's report on a request, or None if it gave none in time."""
    try:
        result = await isolated_sandbox().exec(
            ["python3", "-B", "-c", _HARNESS],
            input=json.dumps({**request, "limits": asdict(limits)}),
            env=_ENVIRONMENT,
            timeout=limits.wall_seconds + _STARTUP_SECONDS,
            timeout_retry=False,
        )
    except TimeoutError:
        return None
    first_line, _, report = result.stdout.partition("\n")
    if first_line != "confined":
        raise RuntimeError(
            "The sandbox could not start the call. It needs Python 3.11 or later as `python3`, "
            f"on x86-64 or ARM64 Linux. It said: {result.stderr.strip()[-500:]}"
        )
    return report


def check_sandbox() -> None:
    """Raise if the sample's sandbox isolates nothing. Call this before paying for a reply."""
    if not current_stand_in.get():
        isolated_sandbox()


def isolated_sandbox() -> SandboxEnvironment:
    """Return the sample's sandbox, unless it is `local`."""
    environment = sandbox()
    try:
        environment.as_type(LocalSandboxEnvironment)
    except TypeError:
        return environment
    raise RuntimeError(
        "The `local` sandbox would run untrusted code directly on this machine. "
        "Use `--sandbox bubblewrap` or `--sandbox docker`."
    )


def locate(files: Mapping[str, str], entry_point: str) -> dict[str, object]:
    """The files, module and function to load, or a `ValueError` that says why there are none."""
    match = _ENTRY_POINT.fullmatch(entry_point)
    if match is None or (match["module"] is None and len(files) != 1):
        raise ValueError(
            f"The entry point {entry_point!r} must be `package.module:function`, "
            "or `function` for a program of one file."
        )
    for path in map(PurePosixPath, files):
        if path.is_absolute() or ".." in path.parts:
            raise ValueError(f"The file {str(path)!r} lies outside the program's folder.")
    if match["module"] is None:
        (source,) = files.values()
        files = {"program.py": source}
    return {"files": dict(files), "module": match["module"] or "program", "function": match["function"]}


def _argument_problem(arguments: str) -> str | None:
    if len(arguments) > MAX_ARGUMENT_CHARACTERS:
        return f"the arguments are longer than {MAX_ARGUMENT_CHARACTERS} characters"
    try:
        # An unknown escape such as "\d" is valid, but warns.
        with warnings.catch_warnings(action="ignore"):
            value = ast.literal_eval(arguments)
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError, OverflowError):
        return "the arguments are not a Python literal (no names, calls or operators)"
    return None if isinstance(value, list) else "the arguments are not a list"


def _execution(outcome: Ending, text: str, limits: Limits) -> Execution:
    if outcome is Ending.TIMED_OUT:
        text = "the call ran out of time"
    elif outcome is Ending.OUT_OF_MEMORY:
        text = f"the call needed more than {limits.memory_bytes // 2**20} MiB of memory"
    # A lone surrogate could be neither logged nor sent to a model.
    text = text.encode(errors="backslashreplace").decode()
    return Execution(outcome, text[: limits.characters], truncated=len(text) > limits.characters)
