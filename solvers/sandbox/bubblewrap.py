"""A sandbox for Linux machines without Docker, built on bubblewrap.

Every command starts in a new, empty sandbox: no network, no variables from the host, and a
read-only root that holds only the system's programs and libraries and the running Python.
"""

import shutil
import site
import sys
from pathlib import Path
from typing import NoReturn

from inspect_ai.util import (
    ExecResult,
    SandboxEnvironment,
    SandboxEnvironmentConfigType,
    SandboxEnvironmentLimits,
    sandboxenv,
    subprocess,
)

OWN_PACKAGE = Path(__file__).resolve().parents[2]
WORK_DIRECTORY = "/sandbox"
SCRATCH_BYTES = 64 * 2**20

# Not the whole of /usr: projects, with their keys, are often kept in /usr/src.
_SYSTEM_PATHS = (
    "/bin",
    "/lib",
    "/lib64",
    "/usr/bin",
    "/usr/lib",
    "/usr/lib64",
    "/usr/share/zoneinfo",
    "/etc/alternatives",
    "/etc/ld.so.cache",
)
_HOW_TO_INSTALL = (
    "Install it with `sudo apt-get install bubblewrap` (Linux only). Or run no code, with "
    "`-T investigate=false` and without `execute`, or use `inspect eval` with `--sandbox docker`."
)
_KEEPS_NO_FILES = "The bubblewrap sandbox keeps no files between commands. Use `--sandbox docker`."


@sandboxenv(name="bubblewrap")
class BubblewrapSandbox(SandboxEnvironment):
    """Runs each command in namespaces of its own, which vanish when the command ends."""

    @classmethod
    async def task_init(cls, task_name: str, config: SandboxEnvironmentConfigType | None) -> None:
        """Fail before the first model call if this machine cannot run the sandbox."""
        trial = await cls().exec(["python3", "-c", ""], timeout=60)
        if not trial.success:
            raise RuntimeError(
                f"bubblewrap could not start a sandbox: {trial.stderr.strip()}\n"
                "It needs version 0.7 or later and permission to create user namespaces, which "
                f"containers and AppArmor can withhold. {_HOW_TO_INSTALL}"
            )

    @classmethod
    async def sample_init(
        cls, task_name: str, config: SandboxEnvironmentConfigType | None, metadata: dict[str, str]
    ) -> dict[str, SandboxEnvironment]:
        """Give the sample its sandbox."""
        return {"default": cls()}

    @classmethod
    async def sample_cleanup(
        cls,
        task_name: str,
        config: SandboxEnvironmentConfigType | None,
        environments: dict[str, SandboxEnvironment],
        interrupted: bool,
    ) -> None:
        """Do nothing, as nothing outlives a command."""

    async def exec(
        self,
        cmd: list[str],
        input: str | bytes | None = None,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        user: str | None = None,
        timeout: int | None = None,
        timeout_retry: bool = True,
        concurrency: bool = True,
    ) -> ExecResult[str]:
        """Run a command in a new sandbox."""
        if user is not None:
            raise NotImplementedError("The bubblewrap sandbox has only one user.")
        bwrap = bubblewrap_program()
        options = [*_isolation(), *_file_system(), "--chdir", str(Path(WORK_DIRECTORY, cwd or ""))]
        for name, value in (_environment() | (env or {})).items():
            options += ["--setenv", name, value]
        # Unlike --clearenv, `env -i` also keeps the host's variables out of bwrap's own
        # process, which stays inside the sandbox as process 1.
        return await subprocess(
            ["/usr/bin/env", "-i", bwrap, *options, "--", *cmd],
            input=input,
            timeout=timeout,
            output_limit=SandboxEnvironmentLimits.MAX_EXEC_OUTPUT_SIZE,
            concurrency=concurrency,
        )

    async def write_file(self, file: str, contents: str | bytes, *, user: str | None = None) -> NoReturn:
        """Refuse, as no later command could see the file."""
        raise NotImplementedError(_KEEPS_NO_FILES)

    async def read_file(self, file: str, text: bool = True, *, user: str | None = None) -> NoReturn:
        """Refuse, as no earlier command can have left a file."""
        raise NotImplementedError(_KEEPS_NO_FILES)


def bubblewrap_program() -> str:
    """The path of `bwrap`, or a `RuntimeError` that says what to do without it."""
    program = shutil.which("bwrap")
    if program is None:
        raise RuntimeError(f"bubblewrap (`bwrap`) is not on PATH. {_HOW_TO_INSTALL}")
    return program


def _isolation() -> list[str]:
    return [
        *("--unshare-all", "--unshare-user", "--die-with-parent", "--new-session"),
        *("--cap-drop", "ALL", "--uid", "65534", "--gid", "65534", "--hostname", "sandbox"),
    ]


def _package_directories() -> list[str]:
    user_packages = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    return [*user_packages, *site.getsitepackages()]


def _environment() -> dict[str, str]:
    return {
        "PATH": "/python:/usr/bin:/bin",
        "HOME": WORK_DIRECTORY,
        "LANG": "C.UTF-8",
        "PYTHONPATH": ":".join(_package_directories()),
    }


def _file_system() -> list[str]:
    python = str(Path(sys.executable).resolve())
    libraries = [str(Path(python).parents[1] / name) for name in ("lib", "lib64")]
    options: list[str] = []
    # These come first, as they would hide a Python that is installed under /tmp.
    for directory in ("/tmp", WORK_DIRECTORY):
        options += ["--size", str(SCRATCH_BYTES), "--tmpfs", directory]
    shown = (*_SYSTEM_PATHS, *libraries, python, *_package_directories())
    for path in shown:
        options += ["--ro-bind-try", path, path]
    # An installed copy lies among the packages, and holds the labels and edits of every built-in item.
    for path in shown:
        real = Path(path).resolve()
        if OWN_PACKAGE.is_relative_to(real):
            hidden = str(path / OWN_PACKAGE.relative_to(real))
            options += ["--tmpfs", hidden, "--remount-ro", hidden]
    return [
        *options,
        *("--symlink", python, "/python/python3"),
        # There is no /proc, but conda's and uv's Pythons find their libraries by this link.
        *("--symlink", python, "/proc/self/exe"),
        *("--dev", "/dev", "--remount-ro", "/dev", "--remount-ro", "/"),
    ]
