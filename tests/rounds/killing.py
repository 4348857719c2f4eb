"""Kill `run_rounds.py` in the middle of chosen phases, against a server that counts every request."""

import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

from tests.loopback import MODELS, Fault, Loopback
from tests.rounds.doubles import respond, write_items

SCRIPT = Path(__file__).parents[2] / "run_rounds.py"
CONNECTIONS = 2


def run_with_kills(folder, phases, rounds=2):
    """Each process dies at the second request of its phase. A last one finishes the run.

    Returns the notes by path, and how often each prompt was sent.
    """
    folder.mkdir(exist_ok=True)
    out, progress = folder / "out", folder / "progress.txt"
    command = [
        sys.executable,
        SCRIPT,
        "--model",
        MODELS["chat"],
        f"--rounds={rounds}",
        "--out",
        out,
        "--level=0.25",
    ]
    command += ["-T", f"items={write_items(folder / 'items.jsonl', 5, 1)}", "-T", "rounds=1"]
    command += ["--selection-size=4", f"--max-connections={CONNECTIONS}"]
    seen = Counter()

    def answer(request):
        if phase and phase in progress.read_text():
            seen[phase] += 1
            if seen[phase] >= 2:
                process.kill()
                return Fault.HANG
        return respond(request.text)

    with Loopback(answer) as server:
        for phase in [*phases, None]:
            with progress.open("w") as output:
                environment = os.environ | server.env | {"INSPECT_DISPLAY": ""}
                process = subprocess.Popen(command, env=environment, stdout=output, stderr=output)
                assert process.wait(300) == (-9 if phase else 0), progress.read_text()
    notes = {str(path.relative_to(out)): path.read_text() for path in out.glob("notes/*/*.md")}
    return notes, Counter(request.text for request in server.requests)
