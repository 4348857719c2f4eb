"""Makes one call, or runs one command, inside a sandbox. It imports only the standard library.

It reads a JSON request on standard input, and prints one line once the limits are in force and
then a JSON report. The untrusted code runs in a child process that has no hold on this output.
"""

import ast
import contextlib
import ctypes
import errno
import importlib
import inspect
import json
import os
import resource
import shutil
import signal
import struct
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

_SHARED_DIRECTORIES = ("/tmp", "/var/tmp", "/dev/shm", "/run/lock")

# The kernel exempts root from RLIMIT_NPROC, even in a user namespace, so new processes and
# threads are denied by system call. So are sockets, and memory that RLIMIT_AS does not count,
# and taking control of the parent process, which has none of these limits.
_AUDIT_ARCH = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}
_DENIED_CALLS = {
    "fork": {"x86_64": 57},
    "vfork": {"x86_64": 58},
    "clone": {"x86_64": 56, "aarch64": 220},
    "clone3": {"x86_64": 435, "aarch64": 435},
    "unshare": {"x86_64": 272, "aarch64": 97},
    "socket": {"x86_64": 41, "aarch64": 198},
    "io_uring_setup": {"x86_64": 425, "aarch64": 425},
    "memfd_create": {"x86_64": 319, "aarch64": 279},
    "shmget": {"x86_64": 29, "aarch64": 194},
    "semget": {"x86_64": 64, "aarch64": 190},
    "msgget": {"x86_64": 68, "aarch64": 186},
    "add_key": {"x86_64": 248, "aarch64": 217},
    "request_key": {"x86_64": 249, "aarch64": 218},
    "ptrace": {"x86_64": 101, "aarch64": 117},
    "process_vm_writev": {"x86_64": 311, "aarch64": 271},
    "pidfd_getfd": {"x86_64": 438, "aarch64": 438},
    "keyctl": {"x86_64": 250, "aarch64": 219},
}


def _deny_system_calls() -> None:
    """Install a seccomp filter, which is a classic BPF program: see seccomp(2)."""
    machine = os.uname().machine
    load, if_equal, if_at_least, finish = 0x20, 0x15, 0x35, 0x06
    allow, deny = (finish, 0, 0, 0x7FFF0000), (finish, 0, 0, 0x00050000 | errno.EPERM)
    steps = [(load, 0, 0, 4), (if_equal, 1, 0, _AUDIT_ARCH[machine]), deny]
    steps += [(load, 0, 0, 0), (if_at_least, 0, 1, 0x40000000), deny]  # The x32 numbering.
    for numbers in _DENIED_CALLS.values():
        if machine in numbers:
            steps += [(if_equal, 0, 1, numbers[machine]), deny]
    steps.append(allow)
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = ctypes.create_string_buffer(struct.pack("HP", len(steps), ctypes.addressof(code)))
    prctl = ctypes.CDLL(None, use_errno=True).prctl
    prctl.argtypes = [ctypes.c_int, *[ctypes.c_ulong] * 4]
    no_new_privileges, set_seccomp, filter_mode = 38, 22, 2
    if prctl(no_new_privileges, 1, 0, 0, 0) or prctl(
        set_seccomp, filter_mode, ctypes.addressof(program), 0, 0
    ):
        raise OSError(ctypes.get_errno(), "could not install the seccomp filter")


def _confine(limits: dict[str, int]) -> None:
    seconds = limits["cpu_seconds"]
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds + 1))
    for kind, limit in (
        (resource.RLIMIT_AS, limits["memory_bytes"]),
        (resource.RLIMIT_FSIZE, 16 * 2**20),
        (resource.RLIMIT_NOFILE, 64),
        (resource.RLIMIT_CORE, 0),
    ):
        resource.setrlimit(kind, (limit, limit))
    _deny_system_calls()


def _write(files: dict[str, str]) -> None:
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(text.encode(errors="surrogateescape"))


def _load(request: dict[str, Any]) -> Callable[..., object]:
    _write(request["files"])
    sys.path.insert(0, str(Path.cwd()))
    # The program may share its name with a module that this file has imported.
    sys.modules.pop(request["module"].partition(".")[0], None)
    function: Callable[..., object] = getattr(importlib.import_module(request["module"]), request["function"])
    return function


def _call(request: dict[str, Any]) -> tuple[str, str]:
    failure = "load_failed"
    try:
        function = _load(request)
        signature = inspect.signature(function, follow_wrapped=False)
        failure = "bad_arguments"
        arguments = ast.literal_eval(request["arguments"])
        signature.bind(*arguments)
        failure = "raised"
        result = function(*arguments)
        # Only now, so that the program itself meets Python's usual limit.
        sys.set_int_max_str_digits(0)
        return "returned", repr(result)
    except MemoryError:
        # The program may still hold all the memory, which leaves none for writing a report.
        os._exit(errno.ENOMEM)
    except BaseException as error:
        return failure, f"{type(error).__name__}: {error}"


def _become_command(request: dict[str, Any], printed: int) -> None:
    """Replace this process with Python. The limits and the filter stay in force."""
    for stream in (1, 2):
        os.dup2(printed, stream)
    try:
        _write(request["files"])
        os.execv(sys.executable, [sys.executable, "-B", "-u", *request["command"]])
    except (OSError, ValueError) as error:
        os.write(printed, f"{type(error).__name__}: {error}".encode(errors="replace"))
        os._exit(1)


def _run_child(request: dict[str, Any], report: int, user: int | None) -> None:
    if user is not None:
        os.chown(".", user, user)
        os.setgroups([])
        os.setgid(user)
        os.setuid(user)
    _confine(request["limits"])
    os.write(1, b"confined\n")
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nowhere, stream)
    if "command" in request:
        _become_command(request, report)
    outcome, text = _call(request)
    # One character over the limit tells the host that the text was cut.
    os.write(report, json.dumps([outcome, text[: request["limits"]["characters"] + 1]]).encode())
    os._exit(0)


def _exit_code(child: int, limits: dict[str, int]) -> int | None:
    """Wait for the child. None if it ran out of time."""
    overdue = False

    def stop_child(*_: object) -> None:
        nonlocal overdue
        overdue = True
        with contextlib.suppress(ProcessLookupError):
            os.kill(child, signal.SIGKILL)

    signal.signal(signal.SIGALRM, stop_child)
    signal.alarm(limits["wall_seconds"])
    _, status, usage = os.wait4(child, 0)
    signal.alarm(0)
    code = os.waitstatus_to_exitcode(status)
    if overdue or code == -signal.SIGXCPU or usage.ru_utime + usage.ru_stime > limits["cpu_seconds"]:
        return None
    return code


def _call_report(code: int | None, written: str) -> str:
    if code is None:
        return json.dumps(["timed_out", ""])
    if code == errno.ENOMEM:
        return json.dumps(["out_of_memory", ""])
    return written if code == 0 and written else json.dumps(["crashed", f"exit status {code}"])


def _command_report(code: int | None, printed: str, request: dict[str, Any]) -> str:
    half = request["limits"]["characters"] // 2
    if len(printed) > 2 * half:
        printed = f"{printed[:half]}\n[{len(printed) - 2 * half:,} characters left out]\n{printed[-half:]}"
    changes, dropped = _changes(request["files"], request["kept_characters"])
    return json.dumps({"exit_code": code, "printed": printed, "changes": changes, "dropped": dropped})


def _changes(before: dict[str, str], room: int) -> tuple[dict[str, str | None], int]:
    """Each file that differs now, as None if it is gone, and how many there was no room to report."""
    changes: dict[str, str | None] = dict.fromkeys(before)
    dropped = 0
    for folder, _, names in os.walk("."):
        # A link could lead this process, which may be root, to a file that the command cannot read.
        paths = [Path(folder, name) for name in sorted(names)]
        for path in (path for path in paths if not path.is_symlink() and path.is_file()):
            with contextlib.suppress(OSError):
                name, text = str(path), path.read_bytes().decode(errors="surrogateescape")
                changes.pop(name, None)
                if text == before.get(name):
                    continue
                size = len(json.dumps([name, text]))
                if size <= room:
                    changes[name], room = text, room - size
                else:
                    dropped += 1
    return changes, dropped


def _remove_files_of(user: int) -> None:
    for directory in _SHARED_DIRECTORIES:
        for path in Path(directory).glob("*"):
            with contextlib.suppress(FileNotFoundError):
                if path.lstat().st_uid != user:
                    continue
                if path.is_dir() and not path.is_symlink():
                    shutil.rmtree(path, ignore_errors=True)
                else:
                    path.unlink()


def _main() -> None:
    request = json.load(sys.stdin)
    # A container outlives the call. There the call gets a user of its own, who can write only
    # to the shared directories, and whose files can be told from those of other calls.
    user = 20_000 + os.getpid() % 40_000 if os.getuid() == 0 else None
    directory = tempfile.mkdtemp()
    os.chdir(directory)
    # In memory, so that a program which fills the disk can still be reported on.
    with open(os.memfd_create("report"), "rb") as report:
        child = os.fork()
        if child == 0:
            _run_child(request, report.fileno(), user)
        code = _exit_code(child, request["limits"])
        report.seek(0)
        written = report.read().decode(errors="replace")
    if "command" in request:
        # The folder's name is random, and would make equal runs print different tracebacks.
        sys.stdout.write(_command_report(code, written.replace(directory, "."), request))
    else:
        sys.stdout.write(_call_report(code, written))
    shutil.rmtree(directory, ignore_errors=True)
    if user is not None:
        _remove_files_of(user)


if __name__ == "__main__":
    _main()
