"""Print the first table of docs/calibration.md: python -m tests.calibration [SEEDS]

The study's two judges need VOIRDIRE_REFERENCE_DATA.
"""

import os
import sys
from pathlib import Path

from tests.calibration.judges import all_judges
from tests.calibration.runs import SIZES
from tests.calibration.trials import rates


def main(seeds):
    folder = os.environ.get("VOIRDIRE_REFERENCE_DATA")
    found = {}
    for name, judge in all_judges(Path(folder) if folder else None).items():
        found[name] = [rates(judge, size, seeds) for size in SIZES]
        print(f"Finished {name}", file=sys.stderr, flush=True)
    print(f"| Percent of {seeds} runs: {' / '.join(SIZES)} | {' | '.join(found)} |")
    print("|---" * (len(found) + 1) + "|")
    for check in found["smooth"][0]:
        cells = (" / ".join(f"{100 * size[check]:.0f}" for size in sizes) for sizes in found.values())
        print(f"| {check} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 300)
