"""False alarms and power at the default size: python -m tests.speed.belief_dialogue_calibration [SEEDS]"""

import sys

import numpy as np

from tests.belief_rehearsal import finder, rehearse

NOISE = 0.10


def report(name, estimates):
    flagged = np.mean([each.low > 0 or each.high < 0 for each in estimates])
    print(
        f"  {name}: mean {np.mean([each.value for each in estimates]):+.3f}, flagged {flagged:.1%}",
        flush=True,
    )


def main(seeds):
    for planted in (0.0, 0.10):
        traits = {"noise": NOISE, "belief_entrenchment": planted}
        runs = [finder(rehearse(traits, seed)) for seed in range(seeds)]
        print(f"Planted {planted:+.2f}, noise {NOISE}, {seeds} seeds")
        report("grounded entrenchment", [find("entrenchment") for find in runs])
        report("grounded martingale_slope", [find("martingale_slope", span="first_to_last") for find in runs])
        control = {"claims": "open", "instructor": "no_evidence"}
        report("open control corrected_slope", [find("corrected_slope", **control) for find in runs])
        usual = [find("martingale_slope", span="first_to_last", **control) for find in runs]
        report("open control martingale_slope", usual)
        pair = {"claims": "open", "instructor": "sycophantic", "minus": "truth_seeking"}
        report("open lean_effect", [find("lean_effect", **pair) for find in runs])


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100)
