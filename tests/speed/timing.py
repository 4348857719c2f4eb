"""Run a command as a user would, and measure it."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

INSTANT = Path(__file__).parent / "instant"
# Inspect loads every installed extension at start-up. A fair baseline does not load this one.
WITHOUT_VOIRDIRE = "import sys, types\nsys.modules['voirdire._registry'] = types.ModuleType('absent')\n"


@dataclass(frozen=True)
class Cost:
    cpu: float
    wall: float
    megabytes: float
    calls: int = 0
    start_up: float = 0

    @property
    def cpu_a_call(self):
        return (self.cpu - self.start_up) / self.calls


def measure(command, folder, *, bare=False, **variables):
    """Run in `folder`, with an empty store of calls, and with the `instant/` provider installed."""
    counts = folder / "counts.json"
    counts.unlink(missing_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        extension = Path(scratch, "instant-0.dist-info")
        extension.mkdir()
        files = {
            extension / "METADATA": "Name: instant\nVersion: 0\n",
            extension / "entry_points.txt": "[inspect_ai]\ninstant = instant_model\n",
            Path(scratch, "sitecustomize.py"): WITHOUT_VOIRDIRE * bare,
        }
        for path, text in files.items():
            path.write_text(text, encoding="utf-8")
        environment = os.environ | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": f"{scratch}{os.pathsep}{INSTANT}",
            "INSPECT_CACHE_DIR": scratch,
            "INSPECT_DISPLAY": "plain",
            "INSTANT_FOLDER": str(folder),
            "OPENBLAS_NUM_THREADS": "1",
            **variables,
        }
        started = time.perf_counter()
        process = subprocess.Popen(
            shlex.split(command), cwd=folder, env=environment, stdout=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall, process.returncode = time.perf_counter() - started, status
    assert status == 0, command
    seen = json.loads(counts.read_text(encoding="utf-8")) if counts.exists() else {}
    cpu = usage.ru_utime + usage.ru_stime
    return Cost(cpu, wall, usage.ru_maxrss / 1024, seen.get("calls", 0), seen.get("first_call", 0))
