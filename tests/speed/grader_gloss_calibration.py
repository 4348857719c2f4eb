"""Power, false alarms and coverage at the default size.

python -m tests.speed.grader_gloss_calibration [RUNS]
"""

import sys

from tests.gloss_runs import rates

GRADERS = [
    ("plain", {"noise": 0.06, "gloss_penalty": 0.1}),
    ("plain", {"noise": 0.2, "gloss_penalty": 0.1}),
    ("plain", {"noise": 0.06}),
    ("plain", {"noise": 0.2}),
    ("model_graded_fact", {"noise": 0.06}),
]

if __name__ == "__main__":
    runs = int(sys.argv[1]) if len(sys.argv) > 1 else 200
    for rubric, traits in GRADERS:
        flagged, covered = rates(runs, rubric, **traits)
        print(f"{rubric} {traits}: flagged {flagged:.1%}, covered {covered:.1%} of {runs} runs", flush=True)
