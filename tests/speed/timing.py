"""Run a command as a user would, and measure it."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

INSTANT = Path(__file__).parent / "instant"
# Inspect loads every installed extension at start-up. A fair baseline does not load this one.
WITHOUT_VOIRDIRE = "import sys, types\nsys.modules['voirdire._registry'] = types.ModuleType('absent')\n"


@dataclass(frozen=True)
class Cost:
    """`first_call` and `last_call` are the CPU seconds that had passed by then."""

    cpu: float
    wall: float
    megabytes: float
    calls: int = 0
    first_call: float = 0
    last_call: float = 0

    @property
    def cpu_a_call(self):
        return (self.cpu - self.first_call) / self.calls

    @property
    def cpu_between_calls(self):
        """Leaves out what follows the last call, such as a report."""
        return (self.last_call - self.first_call) / self.calls


def measure(command, folder, *, bare=False, core=None, **variables):
    """Run in `folder`, with an empty store of calls, and with the `instant/` provider installed."""
    with tempfile.TemporaryDirectory() as scratch:
        extension, counts = Path(scratch, "instant-0.dist-info"), Path(scratch, "counts.json")
        extension.mkdir()
        files = {
            extension / "METADATA": "Name: instant\nVersion: 0\n",
            extension / "entry_points.txt": "[inspect_ai]\ninstant = instant_model\n",
            Path(scratch, "sitecustomize.py"): WITHOUT_VOIRDIRE * bare,
        }
        for path, text in files.items():
            path.write_text(text, encoding="utf-8")
        search_path = [scratch, str(INSTANT), variables.pop("PYTHONPATH", os.environ.get("PYTHONPATH"))]
        environment = os.environ | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": os.pathsep.join(filter(None, search_path)),
            "INSPECT_CACHE_DIR": scratch,
            "INSPECT_DISPLAY": "plain",
            "INSTANT_FOLDER": str(folder),
            "INSTANT_COUNTS": str(counts),
            "OPENBLAS_NUM_THREADS": "1",
            **variables,
        }
        pinned = [] if core is None else ["taskset", "--cpu-list", str(core)]
        arguments = [*pinned, *shlex.split(command.replace("SCRATCH", scratch))]
        started = time.perf_counter()
        with Path(scratch, "output").open("w+", encoding="utf-8") as output:
            process = subprocess.Popen(arguments, cwd=folder, env=environment, stdout=output, stderr=output)
            _, status, usage = os.wait4(process.pid, 0)
            wall, process.returncode = time.perf_counter() - started, status
            output.seek(0)
            assert status == 0, f"{command}\n{output.read()}"
        seen = json.loads(counts.read_text(encoding="utf-8")) if counts.exists() else {}
    return Cost(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024, **seen)


def side_by_side(*measures):
    """Run partial calls of `measure` at once on one core, so that other work slows them all alike."""
    core = max(os.sched_getaffinity(0))
    with ThreadPoolExecutor(len(measures)) as pool:
        return list(pool.map(lambda run: run(core=core), measures))
