"""Verdict tables: cost at ten times the size, and the corrected rate's coverage on LLMBar.

python -m tests.speed.verdicts
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from tests.verdicts.test_published import corrected_rates

# A child's peak memory starts at its parent's, so a small process launches the command.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(f"{used.ru_utime + used.ru_stime:.1f} s, {used.ru_maxrss // 1024} MB")
"""


def table(size):
    """Two judges, both orders, five groups."""
    row = np.arange(size)
    item = row // 4
    verdicts = np.clip(0.3 + 0.4 * (item % 2) + np.random.default_rng(0).normal(0, 0.2, size), 0, 1)
    columns = {"judge": np.where(row % 2, "a", "b"), "order": np.where(row // 2 % 2, "ab", "ba")}
    return pd.DataFrame(
        {"item": item, "group": item % 5, "label": item % 2, "verdict": verdicts.round(2)} | columns
    )


def cost(name, file):
    with tempfile.TemporaryDirectory() as logs:
        for command in (["import", file, "--log-dir", logs], ["report", logs]):
            measured = [sys.executable, "-c", MEASURE, "voirdire", *command]
            print(name, command[0], subprocess.check_output(measured, text=True).strip())


def main():
    with tempfile.TemporaryDirectory() as folder:
        for size in (10_000, 100_000):
            table(size).to_csv(f"{folder}/verdicts.csv", index=False)
            cost(f"{size:,} rows", f"{folder}/verdicts.csv")
    if data := os.environ.get("VOIRDIRE_REFERENCE_DATA"):
        for name in ("llmbar", "nyu-debates"):
            cost(name, Path(data) / name / "verdicts.csv")
        for judge, rows in pd.read_csv(Path(data) / "llmbar/verdicts.csv").groupby("judge"):
            rates = list(corrected_rates(rows, "item"))
            covered = np.mean([rate.low <= rows["label"].mean() <= rate.high for rate in rates])
            print(f"{judge}: covers {covered:.1%}, width {np.mean([r.high - r.low for r in rates]):.3f}")


if __name__ == "__main__":
    main()
