"""`instant/NAME`: replays a simulated model's replies, so that a benchmark times the harness alone.

With INSTANT_RECORD set, it asks the simulated model and stores each prompt and reply in INSTANT_FOLDER.
"""

import atexit
import json
import os
import time
import zlib
from pathlib import Path

import anyio
from inspect_ai.model import GenerateConfig, ModelAPI, ModelOutput, ModelUsage, modelapi

TEST_CALL = "Reply with the word OK."


@modelapi(name="instant")
class Instant(ModelAPI):
    def __init__(self, model_name, base_url=None, api_key=None, config=None):
        super().__init__(model_name, base_url, api_key, [], config or GenerateConfig())
        self.folder, self.latency = (
            Path(os.environ["INSTANT_FOLDER"]),
            float(os.environ.get("INSTANT_LATENCY", 0)),
        )
        self.calls, self.first_call, self.last_call, self.simulator = 0, None, None, None
        if os.environ.get("INSTANT_RECORD"):
            from voirdire.sim.provider import Simulator

            self.simulator, self.replies, self.prompts = Simulator(model_name, seed=0), {}, []
        else:
            self.replies = json.loads((self.folder / "replies.json").read_text(encoding="utf-8"))
        atexit.register(self.save)

    async def generate(self, input, tools, tool_choice, config):
        self.calls += 1
        self.last_call = time.process_time()
        self.first_call = self.first_call or self.last_call
        texts = [message.text for message in input]
        prompt = "\n".join(texts)
        key = f"{len(prompt)} {zlib.crc32(prompt.encode())}"
        if prompt == TEST_CALL:
            self.calls, self.first_call, self.replies[key] = 0, None, "OK"
        elif self.simulator:
            # A system prompt stays one, as it would in a bare task.
            with_roles = [{"role": message.role, "content": message.text} for message in input]
            self.prompts.append(with_roles if input[0].role == "system" else prompt)
            if key not in self.replies:
                self.replies[key] = self.simulator.reply_to(
                    input, wants_json=config.response_schema is not None
                )
        await anyio.sleep(self.latency)
        output = ModelOutput.from_content("instant", self.replies[key])
        output.usage = ModelUsage(
            input_tokens=len(prompt) // 4, output_tokens=9, total_tokens=len(prompt) // 4 + 9
        )
        return output

    def save(self):
        if not self.calls:
            return
        files = {
            os.environ["INSTANT_COUNTS"]: {
                name: getattr(self, name) for name in ("calls", "first_call", "last_call")
            }
        }
        if self.simulator:
            files |= {
                "replies.json": self.replies,
                "prompts.json": [{"input": p, "target": "0"} for p in self.prompts],
            }
        for name, content in files.items():
            (self.folder / name).write_text(json.dumps(content), encoding="utf-8")
