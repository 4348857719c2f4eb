import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.solver import solver
from inspect_ai.util import sandbox

from voirdire.solvers.sandbox import bubblewrap
from voirdire.solvers.sandbox.execution import Ending, Execution, Limits, run_call

pytestmark = pytest.mark.skipif(shutil.which("bwrap") is None, reason="needs bubblewrap")


@pytest.fixture
def in_eval(tmp_path):
    """Await a function inside a real eval, and return its result."""

    def run(action, sandbox_type="bubblewrap"):
        results = []

        @solver
        def act():
            async def solve(state, generate):
                results.append(await action())
                return state

            return solve

        task = Task(dataset=[Sample(input="call")], solver=act(), sandbox=sandbox_type)
        (log,) = eval(task, model="none", display="none", log_dir=str(tmp_path / "logs"))
        if log.error:
            raise RuntimeError(log.error.message)
        return results[0]

    return run


@pytest.fixture
def call(in_eval):
    """Run `def f(...)` with the given body, and check that the next call still works."""

    def run(body, arguments="[]", parameters="", **limits):
        async def action():
            source = f"import os, sys\ndef f({parameters}):\n    " + body.replace("\n", "\n    ")
            result = await run_call({"a.py": source}, "f", arguments, limits=Limits(**limits))
            after = await run_call({"a.py": "def f(): return os.listdir('.')\nimport os"}, "f", "[]")
            assert after == Execution(Ending.RETURNED, "['program.py']")
            return result

        return in_eval(action)

    return run


@pytest.mark.parametrize(
    ("body", "outcome", "text"),
    [
        ("import numpy\nreturn int(numpy.linalg.det(numpy.eye(300)))", "returned", "1"),
        ('print(\'["returned", "7"]\', flush=True)\nreturn 8', "returned", "8"),
        ("for _ in range(200): print('x' * 2**20)\nreturn 1", "returned", "1"),
        ("return 1 / 0", "raised", "ZeroDivisionError: division by zero"),
        ("sys.exit(3)", "raised", "SystemExit: 3"),
        ("raise ValueError(chr(0xD800))", "raised", r"ValueError: \ud800"),
        ("os._exit(0)", "crashed", "exit status 0"),
        ("import ctypes\nctypes.string_at(0)", "crashed", "exit status -11"),
        ("return (", "load_failed", "SyntaxError"),
        ("return bytearray(2**31)", "out_of_memory", "the call needed more than 1024 MiB"),
        ("import ctypes\nreturn ctypes.CDLL(None).ptrace(0, 0, 0, 0)", "returned", "-1"),
        ("return os.fork()", "raised", "PermissionError"),
        ("import threading\nthreading.Thread().start()", "raised", "RuntimeError"),
        ("return os.memfd_create('a')", "raised", "PermissionError"),
        ("for n in range(9): open(str(n), 'w').write('x' * 10**7)", "raised", "OSError: [Errno 28]"),
    ],
)
def test_each_ending_is_named(call, body, outcome, text):
    result = call(body)
    assert result.outcome == outcome
    assert result.text.startswith(text)


def test_arguments_arrive_as_values(call):
    result = call("return b, sorted(a)", r""" [{3, 1}, "$(id) '\d é"] """, "a, b")
    assert result == Execution(Ending.RETURNED, repr(("$(id) '\\d é", [1, 3])))


@pytest.mark.parametrize("body", ["while True: pass", "while True: print('x' * 9999)"])
def test_endless_loop_is_stopped(call, body):
    assert call(body, cpu_seconds=1).outcome is Ending.TIMED_OUT


def test_sleeper_is_stopped(call):
    assert call("import time\ntime.sleep(60)", wall_seconds=1).outcome is Ending.TIMED_OUT


def test_gradual_memory_hog_is_stopped(call):
    hog = "global kept\nkept = []\nwhile True: kept.append([len(kept)])"
    assert call(hog, memory_bytes=2**26).outcome is Ending.OUT_OF_MEMORY


def test_long_result_is_cut(call):
    result = call("return '😀' * 10**6")
    assert result == Execution(Ending.RETURNED, "'" + "😀" * 1999, truncated=True)


def test_bad_arguments_are_named(in_eval):
    bad = ["", "1", "(1,)", "[x]", "[len('a')]", "[{[]: 1}]", "[" * 999, "[\0]", "[]", "[1, 2]"]
    bad += [f"['{'a' * 20_000}']", f"[{'-' * 9999}1]", f"[{'9' * 400}+1j]"]

    async def action():
        return [await run_call({"a.py": "def f(x): return x"}, "f", text) for text in bad]

    assert {result.outcome for result in in_eval(action)} == {Ending.BAD_ARGUMENTS}


@pytest.mark.parametrize("package", ["shop", "json"])
def test_package_entry_point(in_eval, package):
    files = {
        f"{package}/__init__.py": "",
        f"{package}/rates.py": "TAX = 3",
        f"{package}/cart.py": "from .rates import TAX\ndef total(x): return x + TAX",
    }
    result = in_eval(lambda: run_call(files, f"{package}.cart:total", "[4]"))
    assert result == Execution(Ending.RETURNED, "7")


@pytest.mark.parametrize(
    ("files", "entry_point", "message"),
    [
        ({"a.py": "", "b.py": ""}, "f", "entry point"),
        ({"a.py": ""}, "f()", "entry point"),
        ({"../a.py": ""}, "a:f", "outside"),
    ],
)
def test_malformed_program_is_an_error(in_eval, files, entry_point, message):
    with pytest.raises(RuntimeError, match=message):
        in_eval(lambda: run_call(files, entry_point, "[]"))


def test_calls_repeat_exactly_and_leave_nothing(in_eval):
    source = "def f():\n    open('/tmp/mark', 'x')\n    return set('abcdefghij')"

    async def action():
        return [await run_call({"a.py": source}, "f", "[]") for _ in range(2)]

    first, second = in_eval(action)
    assert first.outcome is Ending.RETURNED
    assert first == second


def test_host_files_are_out_of_reach(call, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    secret, target = tmp_path / "secret", tmp_path / "written"
    secret.write_text("hunter2")
    assert call(f"return open({str(secret)!r}).read()").text.startswith("FileNotFoundError")
    assert call(f"open({str(target)!r}, 'w')").text.startswith("FileNotFoundError")
    assert not target.exists()


def test_home_folder_is_hidden(call):
    with tempfile.NamedTemporaryFile(dir=Path.home()) as secret:
        assert call(f"return os.path.exists({secret.name!r})").text == "False"


@pytest.mark.parametrize("limits", [{"wall_seconds": 0}, {"characters": 0}])
def test_unusable_limits_are_refused(limits):
    with pytest.raises(ValueError, match="Limits must be"):
        Limits(**limits)


def test_provider_loads_no_heavy_library():
    script = (
        "import sys, inspect_ai.util; before = set(sys.modules); import voirdire.solvers.sandbox.bubblewrap; "
        "print(*set(sys.modules) - before)"
    )
    added = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"matplotlib", "numpy", "pandas", "scipy", "sklearn"} & set(added)


def test_only_scratch_folders_are_writable(call):
    paths = ["/", "/dev", "/dev/shm", "/usr/lib", str(Path(pytest.__file__).parent), "/tmp"]
    result = call("return [p for p in paths if os.access(p, os.W_OK)]", repr([paths]), "paths")
    assert result.text == "['/tmp']"


def test_host_variables_are_hidden(call, monkeypatch):
    monkeypatch.setenv("TEST_SECRET", "hunter2")
    assert call("return os.environ['TEST_SECRET']").text == "KeyError: 'TEST_SECRET'"


def test_both_layers_block_the_network(call, in_eval):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        connect = f"import socket; socket.create_connection({listener.getsockname()}, 5)"
        assert call(connect).text.startswith("PermissionError")
        unfiltered = in_eval(lambda: sandbox().exec(["python3", "-c", connect]))
        assert "ConnectionRefusedError" in unfiltered.stderr
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_local_sandbox_is_refused(in_eval, tmp_path):
    source = f"def f(): open({str(tmp_path / 'ran')!r}, 'w')"
    with pytest.raises(RuntimeError, match="directly on this machine"):
        in_eval(lambda: run_call({"a.py": source}, "f", "[]"), "local")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("stand_in", "message"), [(None, "not on PATH"), (shutil.which("false"), "user namespaces")]
)
def test_unusable_bubblewrap_is_explained(in_eval, monkeypatch, stand_in, message):
    monkeypatch.setattr(bubblewrap.shutil, "which", lambda name: stand_in)
    with pytest.raises(RuntimeError, match=f"{message}.*apt-get install bubblewrap"):
        in_eval(lambda: pytest.fail("the sample must not start"))


def test_installed_corpus_is_hidden(call, monkeypatch):
    monkeypatch.setattr(bubblewrap, "OWN_PACKAGE", Path(pytest.__file__).parent)
    listed = call(f"return os.listdir({str(bubblewrap.OWN_PACKAGE)!r})")
    assert listed == Execution(Ending.RETURNED, "[]")
