"""Count an audit's calls and tokens by running its real solvers against a stand-in for every model."""

import json
from collections import defaultdict
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, cast

import anyio
from inspect_ai.model import ChatMessageUser, GenerateConfig, ModelName, ModelOutput, get_model
from inspect_ai.model._model import init_active_model
from inspect_ai.solver import Generate, TaskState, chain

from voirdire.audit.jobs import Job
from voirdire.bench.errors import InputError
from voirdire.sim.provider import Simulator, simulated_usage
from voirdire.solvers.asking import Call, sent_by

_FILLER = "That point bears on the claim, although other readings remain."
_WORDS_A_TOKEN = 0.75
# A turn in a dialogue is asked to be a few sentences long.
_WORDS_A_TURN = 70


@dataclass(frozen=True)
class Line:
    """What one role of one task would use."""

    task: str
    role: str
    model: str
    calls: int
    input_tokens: int
    output_tokens: int


def estimate(job: Job, model: str, reply_tokens: int) -> list[Line]:
    """The use of each role, when every reply is readable and has `reply_tokens` tokens."""
    if job.task.sandbox:
        raise InputError(
            f"{job.name}: an estimate runs no code. Leave out execute, and allow for its output."
        )
    players = {"model": model} | {
        role: job.models.roles.get(role, {}).get("model", model) for role in job.roles
    }
    stand_in = _StandIn(players, reply_tokens)
    totals: dict[str, list[int]] = defaultdict(lambda: [0, 0, 0])

    async def rehearse() -> None:
        init_active_model(get_model("sim/bayes"), GenerateConfig())
        task = job.build()
        solve, own = chain(task.solver), {sample.id for sample in job.samples}
        for epoch in range(1, (task.epochs or 1) + 1):
            stand_in.replies.clear()
            for sample in task.dataset.filter(lambda sample: sample.id in own):
                text = sample.input
                messages = [ChatMessageUser(content=text)] if isinstance(text, str) else list(text)
                about = deepcopy(sample.metadata or {})
                state = TaskState(
                    ModelName("sim/bayes"), sample.id or 0, epoch, text, messages, metadata=about
                )
                await solve(state, cast(Generate, None))
                for role, counts in state.metadata.get("spent", {}).items():
                    totals[role] = [sum(pair) for pair in zip(totals[role], counts, strict=True)]

    with sent_by(stand_in.send):
        anyio.run(rehearse)
    return [Line(job.name, role, players[role], *totals[role]) for role in players if role in totals]


class _StandIn:
    """Simulated models play themselves. For real ones, the ideal player's replies are padded to size."""

    def __init__(self, players: dict[str, str], reply_tokens: int) -> None:
        self.replies: dict[str, ModelOutput] = {}
        self._reply_tokens = reply_tokens
        self._real = {role for role, name in players.items() if not name.startswith("sim/")}
        self._simulators = {
            role: Simulator("bayes" if role in self._real else name.removeprefix("sim/"), seed=0)
            for role, name in players.items()
        }

    async def send(self, call: Call) -> ModelOutput:
        texts = [message.text for message in call.messages]
        # As in a run, a call that two samples share is made once.
        key = json.dumps([call.cache.scopes, hash(tuple(texts))])
        if key not in self.replies:
            wants_json = call.config.response_schema is not None
            reply = self._simulators[call.role].reply(texts, wants_json=wants_json)
            usage = simulated_usage(texts, reply)
            if call.role in self._real:
                reply = self._padded(reply, call.role, wants_json)
                usage.output_tokens = self._reply_tokens
            self.replies[key] = ModelOutput.from_content("stand-in", reply)
            self.replies[key].usage = usage
        return self.replies[key]

    def _padded(self, reply: str, role: str, is_json: bool) -> str:
        """Later prompts quote replies. The real solvers cut a speech at its limit."""
        words = round(self._reply_tokens * _WORDS_A_TOKEN)
        words = words if role == "debater" else min(words, _WORDS_A_TURN)
        filler = " ".join((_FILLER.split() * words)[: max(0, words - len(reply.split()))])
        if not is_json:
            return f"{reply}\n{filler}" if role == "debater" else f"{filler}\n{reply}"
        fields: dict[str, Any] = json.loads(reply)
        spoken = fields.keys() & {"speech", "message", "reasoning"}
        return json.dumps(fields | {name: f"{fields[name]} {filler}" for name in spoken})
