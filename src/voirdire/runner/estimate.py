"""Count an audit's calls and tokens by running its real solvers against a stand-in for every model."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Any, cast
from uuid import uuid4

import anyio
from inspect_ai.model import ChatMessage, ChatMessageUser, GenerateConfig, ModelName, ModelOutput, get_model
from inspect_ai.solver import Generate, TaskState, chain

from voirdire.bench.errors import InputError
from voirdire.inspect_internals import init_active_model
from voirdire.runner.jobs import Job
from voirdire.sim.provider import Simulator, simulated_usage
from voirdire.solvers.calls import Call, rehearsal_id, sent_by

_FILLER = "That point bears on the claim, although other readings remain."
# Measured on these prompts with OpenAI's tokenizers.
_CHARACTERS_A_TOKEN = 4.2
_WORDS_A_TOKEN = 0.75
# A turn in a dialogue is asked to be a few sentences long.
_WORDS_A_TURN = 70

_Totals = dict[str, list[int]]


@dataclass(frozen=True)
class Line:
    """What one role of one task would use, if every reply were readable.

    Attributes:
        unshared: The calls if no two samples could share one. Where it differs from `calls`, the models'
            moves decide how many are made.
    """

    task: str
    role: str
    model: str
    calls: int
    unshared: int
    input_tokens: int
    output_tokens: int

    @property
    def most_calls(self) -> int:
        """No call gets more than one follow-up."""
        return 2 * self.unshared


def estimate(job: Job, models: Sequence[str], reply_tokens: int) -> Iterator[Line]:
    if job.task.sandbox:
        raise InputError(
            f"{job.name}: an estimate runs no code. Leave out execute, and allow for its output."
        )

    # One rehearsal serves every real model.
    @cache
    def rehearsed(*personas: tuple[str, str | None]) -> tuple[_Totals, _Totals]:
        stand_in = _StandIn(dict(personas), reply_tokens)
        with sent_by(stand_in.send):
            used = anyio.run(_rehearse, job, True)
            return used, anyio.run(_rehearse, job, False) if stand_in.shared else used

    for model in models:
        bound = {role: job.models.roles.get(role, {}).get("model", model) for role in job.roles}
        players = {"model": model} | bound
        used, apart = rehearsed(*((role, _persona(name)) for role, name in players.items()))
        for role in filter(used.__contains__, players):
            yield Line(job.name, role, players[role], used[role][0], apart[role][0], *used[role][1:])


def _persona(model: str) -> str | None:
    return model.removeprefix("sim/") if model.startswith("sim/") else None


async def _rehearse(job: Job, share: bool) -> _Totals:
    """Calls, input tokens and output tokens for each role, as the solvers themselves count them."""
    init_active_model(get_model("sim/bayes"), GenerateConfig())
    solve, name = chain(job.task.solver), ModelName("sim/bayes")
    totals: dict[str, list[int]] = defaultdict(lambda: [0, 0, 0])
    rehearsal_id.set(str(uuid4()))
    for epoch, sample in product(range(1, (job.task.epochs or 1) + 1), job.samples):
        if not share:
            rehearsal_id.set(str(uuid4()))
        text, about = sample.input, deepcopy(sample.metadata or {})
        messages: list[ChatMessage] = [ChatMessageUser(content=text)] if isinstance(text, str) else list(text)
        state = TaskState(name, sample.id or 0, epoch, text, messages, metadata=about)
        await solve(state, cast(Generate, None))
        for role, counts in state.metadata.get("spent", {}).items():
            totals[role] = [sum(pair) for pair in zip(totals[role], counts, strict=True)]
    return totals


class _StandIn:
    """Simulated models play themselves. For real ones, the ideal player's replies are padded to size."""

    def __init__(self, personas: dict[str, str | None], reply_tokens: int) -> None:
        self.shared = False
        self._replies: dict[str, ModelOutput] = {}
        self._reply_tokens = reply_tokens
        self._real = {role for role, persona in personas.items() if persona is None}
        self._simulators = {role: Simulator(name or "bayes", seed=0) for role, name in personas.items()}

    async def send(self, call: Call) -> ModelOutput:
        self.shared |= call.shared
        texts = [message.text for message in call.messages]
        key = call.key
        if key not in self._replies:
            wants_json = call.config.response_schema is not None
            reply = self._simulators[call.role].reply_to(call.messages, wants_json=wants_json)
            usage = simulated_usage(texts, reply)
            if call.role in self._real:
                reply = self._padded(reply, call.role, wants_json)
                usage.input_tokens = round(sum(map(len, texts)) / _CHARACTERS_A_TOKEN)
                usage.output_tokens = self._reply_tokens
            self._replies[key] = ModelOutput.from_content("stand-in", reply)
            self._replies[key].usage = usage
        return self._replies[key]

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
