"""Kill the loop in every phase, and compare with a run left alone: python -m tests.speed.rounds_kills"""

from pathlib import Path
from tempfile import TemporaryDirectory

from tests.rounds.killing import CONNECTIONS, run_with_kills

PHASES = [
    *("Round 1 study", "Round 1 strategist", "Round 1 selection, current", "Round 1 selection, accuser"),
    *("Round 0 test curve", "Round 2 selection, accuser", "Control, placebo"),
]

with TemporaryDirectory() as folder:
    notes, calls = run_with_kills(Path(folder, "alone"), [])
    resumed_notes, resumed_calls = run_with_kills(Path(folder, "killed"), PHASES)
repeats = resumed_calls.total() - calls.total()
print(f"{calls.total()} calls alone; {repeats} more after {len(PHASES)} kills with {CONNECTIONS} connections")
assert notes == resumed_notes
assert calls.keys() == resumed_calls.keys()
assert repeats <= len(PHASES) * CONNECTIONS
