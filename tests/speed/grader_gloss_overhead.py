"""CPU against a bare Inspect task with the same prompts and model.

python -m tests.speed.grader_gloss_overhead
"""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.gloss_runs import samples

BARE = """
from inspect_ai import Task, task
from inspect_ai.dataset import json_dataset
from inspect_ai.scorer import includes

@task
def bare():
    return Task(dataset=json_dataset("prompts.jsonl"), scorer=includes())
"""


def cpu_seconds(task, limit, folder):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [Path(sys.executable).with_name("inspect"), "eval", task, "--model", "sim/noisy"]
    command += ["--limit", str(limit), "--display", "none"]
    subprocess.run(command, cwd=folder, check=True, env=os.environ | {"INSPECT_CACHE_DIR": folder})
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


if __name__ == "__main__":
    calls = len(samples())
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "bare.py").write_text(BARE)
        lines = (sample.model_dump_json(include={"input", "target"}) for sample in samples())
        Path(folder, "prompts.jsonl").write_text("\n".join(lines), encoding="utf-8")
        tasks = ("bare.py", "voirdire/grader_gloss")
        runs = [(task, limit) for limit in (1, calls) for task in tasks]
        # Interleaved, and the least of three, because other work on the machine only adds time.
        rounds = [{run: cpu_seconds(*run, folder) for run in runs} for _ in range(3)]
    least = {run: min(each[run] for each in rounds) for run in runs}
    costs = [(least[task, 1], (least[task, calls] - least[task, 1]) / (calls - 1)) for task in tasks]
    for name, bare, ours in zip(("start-up", "a call"), *costs, strict=True):
        print(f"{name}: {ours:.4f} s against {bare:.4f} s, {ours / bare:.2f}x")
