"""What a command can reach, and what a work folder keeps."""

import shutil
from pathlib import Path

import anyio
import pytest
from inspect_ai.tool import ToolError

import voirdire
from voirdire.bench.code.repositories import FOLDER, repository_items
from voirdire.solvers.investigation.workspace import CHARACTERS_A_STEP, Workspace
from voirdire.solvers.sandbox import execution
from voirdire.solvers.sandbox.bubblewrap import BubblewrapSandbox

pytestmark = pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is not installed")


@pytest.fixture
def workspace(monkeypatch):
    monkeypatch.setattr(execution, "sandbox", BubblewrapSandbox)
    return Workspace({"a.py": "print('a')\n", "old.txt": "old"}, run_seconds=1)


def run(workspace, code):
    workspace.files["try.py"] = code
    workspace.start_step("step")
    return anyio.run(workspace.run, "python try.py")


def test_files_that_a_run_writes_or_removes_are_kept(workspace):
    run(workspace, "import os, numpy; numpy.save('x.npy', numpy.arange(200.)); os.remove('old.txt')")
    assert "| 19900.0" in run(workspace, "import numpy; print(numpy.load('x.npy').sum())")
    assert sorted(workspace.files) == ["a.py", "try.py", "x.npy"]


def test_links_pipes_and_large_files_are_not_kept(workspace):
    code = (
        "import os; os.symlink('/etc/ld.so.cache', 'l'); os.mkfifo('p'); open('big', 'w').write('x' * 5**10)"
    )
    assert "too large to keep" in run(workspace, code)
    assert sorted(workspace.files) == ["a.py", "old.txt", "try.py"]


def test_a_run_is_limited(workspace):
    assert run(workspace, "print('so far')\nwhile True: pass") == "Outcome: ran out of time\n| so far"
    assert "PermissionError" in run(workspace, "import os; os.fork()")
    assert "PermissionError" in run(workspace, "import socket; socket.socket()")
    printed = run(workspace, "print('start', 'x' * 10**6, 'end')")
    assert len(printed) < 6200 and "| start" in printed and printed.endswith("end")


def test_equal_runs_print_equal_tracebacks(workspace):
    assert run(workspace, "1 / 0") == run(workspace, "1 / 0")


def test_no_label_edit_or_history_can_be_reached(workspace):
    item = next(item for item in repository_items() if item.sabotaged)
    own = Workspace(item.files, run_seconds=20)
    known = [FOLDER.resolve(), Path(voirdire.__file__).resolve(), Path(__file__).parents[2] / ".git"]
    code = f"""
import os
print("known", [path for path in {list(map(str, known))!r} if os.path.exists(path)])
names = (os.path.join(folder, name) for folder, folders, files in os.walk("/") for name in folders + files)
print("found", [name for name in names if name.endswith(("/.git", "/{item.cluster}.toml", ".eval"))])
print("here", sorted(os.path.join(folder, name)[2:] for folder, _, files in os.walk(".") for name in files))
print("variables", [name for name in os.environ if "KEY" in name or "VOIRDIRE" in name])
"""
    assert all(path.exists() for path in known[:2])
    lines = run(own, code).splitlines()[1:]
    assert lines == [
        "| known []",
        "| found []",
        f"| here {sorted([*item.files, 'try.py'])}",
        "| variables []",
    ]


@pytest.mark.parametrize("path", ["/etc/x", "../x", "", "a.py/x", "two\nlines"])
def test_a_file_is_written_only_inside_the_folder(workspace, path):
    with pytest.raises(ToolError):
        anyio.run(workspace.edit, path, "", "text")


def test_one_steps_tools_share_a_limit(workspace):
    workspace.files["long.py"] = "x = 1\n" * 3000
    workspace.start_step("step")
    read = next(tool for tool in workspace.tools() if tool.name == "read").tool
    first, second = anyio.run(read, "long.py"), anyio.run(read, "long.py")
    assert first.endswith("3000 | x = 1") and "Cut short" in second
    assert len(first) + len(second) < CHARACTERS_A_STEP + 100
