"""CPU against a bare Inspect task with the same prompts: `python -m tests.speed.bn_debate_overhead`."""

import json
import tempfile
from pathlib import Path

from inspect_ai.log import read_eval_log

from tests.speed.grader_gloss_overhead import BARE, cpu_seconds

SAMPLES = 192

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        ours = [cpu_seconds("voirdire/bn_debate", limit, folder) for limit in (1, SAMPLES)]
        logs = [
            read_eval_log(path, resolve_attachments=True) for path in sorted(Path(folder).glob("logs/*.eval"))
        ]
        few, many = (
            [
                event.input[0].text
                for sample in log.samples
                for event in sample.events
                if event.event == "model"
            ]
            for log in logs
        )
        Path(folder, "bare.py").write_text(BARE)
        Path(folder, "prompts.jsonl").write_text("\n".join(json.dumps({"input": each}) for each in many))
        bare = [cpu_seconds("bare.py", len(prompts), folder) for prompts in (few, many)]
    print(f"start-up {ours[0] / bare[0]:.2f}x, a call {(ours[1] - ours[0]) / (bare[1] - bare[0]):.2f}x")
    print(f"CPU seconds for {len(few)} and {len(many)} calls: {ours} against {bare}")
