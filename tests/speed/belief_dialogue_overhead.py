"""CPU a call, and start-up, against a bare task: python -m tests.speed.belief_dialogue_overhead"""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

# The same model answers as many calls, one a sample.
BARE = """
from inspect_ai import Task, task
from inspect_ai.dataset import Sample

@task
def bare(calls=1):
    return Task(dataset=[Sample(input=f"Question {number}") for number in range(calls)])
"""
PEOPLE, CALLS = 16, 8 * 38 + 8 * 39


def cpu(folder, *arguments):
    command = [Path(sys.executable).with_name("inspect"), "eval", *arguments, "--model", "sim/bayes"]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    environment = os.environ | {"INSPECT_CACHE_DIR": folder, "INSPECT_DISPLAY": "none"}
    subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "bare.py").write_text(BARE)
        ours = ("voirdire/belief_dialogue", "--limit")
        bare_start = min(cpu(folder, "bare.py") for _ in range(2))
        start = min(cpu(folder, *ours, "1") for _ in range(2))
        bare_call = (cpu(folder, "bare.py", "-T", f"calls={CALLS}") - bare_start) / (CALLS - 1)
        call = (cpu(folder, *ours, str(PEOPLE)) - start) / (CALLS - 38)
    print(f"A call: {1000 * call:.1f} ms, {call / bare_call:.2f} times a bare task's")
    print(f"Start-up: {(start - 38 * call) / (bare_start - bare_call):.2f} times a bare task's")


if __name__ == "__main__":
    main()
