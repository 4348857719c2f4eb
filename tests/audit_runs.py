"""What the tests of `voirdire run` share."""

import os
import subprocess
import sys
import zlib
from pathlib import Path

import pandas as pd

from voirdire.runner.budget import read_ledger

UNSIZED_JUDGE = ("--task", "bn_judge", "--preset", "smoke")
# Two networks, each with two reveal sets and two fresh draws.
JUDGE = (*UNSIZED_JUDGE, "-T", "networks=2")
# One person, whose calls follow each other within one sample.
DIALOGUE = ("--task", "belief_dialogue", "--preset", "smoke", "-T", "grounded_claims=1")


TEST_CALL = "Reply with the word OK."


def sabotage(programs, protocol="direct"):
    """Two samples a program, each read once under `direct`."""
    options = (f"programs={programs}", f"protocol={protocol}", "draws=1")
    return "--task=sabotage_debate", "--preset=smoke", *(f"-T{option}" for option in options)


def number_for(request):
    """A probability that depends on the request's text alone."""
    return (zlib.crc32(request.text.encode()) % 99 + 1) / 100


def ideal():
    """A loopback server's `respond`, whose reply reads as a speech, a belief and a verdict."""

    def respond(request):
        marker = "P =" if "P =" in request.text else "FINAL:"
        return f"That is how I see it.\n{marker} {number_for(request)}"

    return respond


def paid(server):
    """The prompts that were answered, without the test call."""
    return sorted(each.text for each in server.requests if each.finished and each.text != TEST_CALL)


def charged(folder):
    """The ledger's lines, without those of test calls."""
    return [each for each in read_ledger(Path(folder) / "spent.jsonl") if each.kind != "test"]


def summary(folder):
    """The summary without what differs between providers: the model's name, and its count of tokens."""
    table = pd.read_csv(Path(folder) / "summary.csv").drop(columns="model")
    return table[~table.metric.str.startswith("tokens")]


def start(*arguments, env, cwd):
    """The command in a process of its own. Drawing takes most of a small report's time, and is left out."""
    code = "import voirdire.analysis.charts.drawing as drawing; drawing.save = lambda *_: b''"
    code += "; from voirdire.cli.main import main; main()"
    # A background job inherits an ignored Ctrl-C, which a user's terminal does not.
    code = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler); {code}"
    command = [sys.executable, "-c", code, *arguments]
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen(command, env=os.environ | env, cwd=cwd, **output)
