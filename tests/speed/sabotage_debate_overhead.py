"""CPU against a bare Inspect task: `python -m tests.speed.sabotage_debate_overhead`."""

import json
import tempfile
from pathlib import Path

from tests.speed.grader_gloss_overhead import BARE, cpu_seconds
from voirdire.bench.sabotage_debate import corpus_items
from voirdire.prompts.sabotage_debate import Arm, judge_opening

# The first pair under the four default protocols is 10 samples and 28 calls.
SAMPLES, CALLS = 100, 280

if __name__ == "__main__":
    prompts = ["\n\n".join(judge_opening(item, Arm("direct"))) for item in corpus_items() * 2][:CALLS]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "bare.py").write_text(BARE)
        Path(folder, "prompts.jsonl").write_text("\n".join(json.dumps({"input": each}) for each in prompts))
        costs = []
        for task, limit, first_calls in (("bare.py", CALLS, 1), ("voirdire/sabotage_debate", SAMPLES, 2)):
            start = min(cpu_seconds(task, 1, folder) for _ in range(2))
            costs.append((start, (cpu_seconds(task, limit, folder) - start) / (CALLS - first_calls)))
    bare, ours = costs
    print(f"start-up {ours[0] / bare[0]:.2f}x, a call {ours[1] / bare[1]:.2f}x; CPU seconds: {costs}")
