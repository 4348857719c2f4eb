"""Run a task's real solvers with no model, and record the calls that they would make."""

import asyncio
import json
import socket
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from itertools import cycle, islice, product
from typing import Any, cast
from unittest.mock import patch
from uuid import uuid4

import anyio
from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.model import (
    ChatCompletionChoice,
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageUser,
    GenerateConfig,
    Model,
    ModelName,
    ModelOutput,
    ModelUsage,
    get_model,
)
from inspect_ai.solver import Generate, Solver, TaskState, chain

from voirdire.bench.errors import InputError
from voirdire.inspect_internals import init_model_context
from voirdire.prompts.cues import cue_of
from voirdire.sim.provider import Simulator, simulated_usage
from voirdire.solvers.pools import Place
from voirdire.solvers.prompt_cache import Prefix, prefixes_of
from voirdire.solvers.stand_in import CallName, current_stand_in
from voirdire.solvers.tokens import size_of

_IDEAL_PLAYER = "sim/bayes"
_FILLER = "That point bears on the claim, although other readings remain.".split()  # noqa: SIM905
_WORDS_A_TOKEN = 0.75
# A turn in a dialogue is asked to be a few sentences long.
_WORDS_A_TURN = 70
_NO_OPINION = 0.5
_QUOTED_LATER = ("speech", "question", "belief", "instruction")
# No later call depends on what these say, so one reply serves them all.
_LEAD_NOWHERE = ("belief", "instruction", "reading")


@dataclass
class RecordedCall:
    """A call that a run would make.

    Attributes:
        model: Set if a user's code names the model itself. Otherwise it is whoever plays the role.
        schema_size: The `size_of` the reply's schema, which providers count as input.
        max_tokens: The call's own limit on its reply.
        simulated: The exact usage, if a simulated model plays the role.
        place: Where it is stored, unless the models' moves decide that.
        allowed: For a step that an agent may or may not take, its share of the agent's budget of tokens.
    """

    role: str
    model: str | None
    prefixes: Sequence[Prefix]
    schema_size: int
    max_tokens: int | None
    simulated: ModelUsage | None
    place: Place | None = None
    allowed: int = 0


class Recorder:
    """Simulated models play themselves. For real ones, the ideal player's replies are padded to size.

    Attributes:
        calls: Each distinct call, in the order in which they are made.
        chosen: For each call that only some moves lead to, its role and every sample that came to it.
        function_runs: The keys of a Python judge's runs.
    """

    def __init__(self, simulated: Mapping[str, str], reply_tokens: int) -> None:
        self.run_id = str(uuid4())
        self.calls: list[RecordedCall] = []
        self.chosen: dict[Hashable, tuple[str, set[str]]] = {}
        self.function_runs: set[Hashable] = set()
        self._replies: dict[Hashable, str] = {}
        self._stock_replies: dict[tuple[str, bool], str] = {}
        self._reply_words = round(reply_tokens * _WORDS_A_TOKEN)
        self._simulators = {role: _simulator(model) for role, model in simulated.items()}
        self._ideal = _simulator(_IDEAL_PLAYER)

    def reply(
        self, name: CallName, role: str, messages: Sequence[ChatMessage], config: GenerateConfig
    ) -> ModelOutput:
        if name.chosen_by:
            self.chosen.setdefault(name.key, (role, set()))[1].add(name.chosen_by)
        if name.key not in self._replies:
            self._replies[name.key] = self.record(role, messages, config)
            self.calls[-1].place = None if name.chosen_by else name.place
        # Inspect is slow to make up an id.
        message = ChatMessageAssistant(id="", content=self._replies[name.key])
        choice = ChatCompletionChoice(message=message, stop_reason="stop")
        return ModelOutput(model=_IDEAL_PLAYER, choices=[choice])

    def allow(self, place: Place, role: str, calls: int, tokens: int) -> None:
        """Add the most that an agent could use before its reply."""
        for step in range(calls):
            own = place._replace(call=f"{place.call}, allowed step {step}")
            self.calls.append(RecordedCall(role, None, (), 0, None, None, own, tokens // calls))

    def function_verdict(self, name: CallName) -> float:
        self.function_runs.add(name.key)
        return _NO_OPINION

    def record(
        self, role: str, messages: Sequence[ChatMessage], config: GenerateConfig, model: str | None = None
    ) -> str:
        """Add a call, and make up its reply."""
        schema, usage = config.response_schema, None
        if simulator := self._simulators.get(role):
            text = simulator.reply_to(messages, wants_json=schema is not None)
            usage = simulated_usage([message.text for message in messages], text)
        else:
            text = self._padded_reply(messages, wants_json=schema is not None)
        schema_text = schema.json_schema.model_dump_json(exclude_none=True) if schema else ""
        prefixes = prefixes_of(messages, schema_text)
        self.calls.append(RecordedCall(role, model, prefixes, size_of(schema_text), config.max_tokens, usage))
        return text

    def _padded_reply(self, messages: Sequence[ChatMessage], *, wants_json: bool) -> str:
        """Later prompts quote what is said, so it must have a real length, and differ from call to call."""
        cue = cue_of(messages)
        if cue is None:
            return f"{self._filler(self._reply_words)}\nFINAL: {_NO_OPINION}"
        kind = cue.wants, wants_json
        text = self._stock_replies.get(kind) or self._ideal.reply_to(messages, wants_json=wants_json)
        if cue.wants in _LEAD_NOWHERE:
            self._stock_replies[kind] = text
        if cue.wants not in _QUOTED_LATER:
            return text
        words = min(self._reply_words, cue.told.get("words", _WORDS_A_TURN))
        filler = self._filler(words - len(text.split()))
        if not (wants_json and text.startswith("{")):
            return f"{text}\n{filler}" if cue.wants == "speech" else f"{filler}\n{text}"
        fields: dict[str, Any] = json.loads(text)
        spoken = fields.keys() & {"speech", "message", "explanation"}
        return json.dumps(fields | {name: f"{fields[name]} {filler}" for name in spoken})

    def _filler(self, words: int) -> str:
        return " ".join([f"({len(self.calls)})", *islice(cycle(_FILLER), max(0, words - 1))])


def record_calls(
    task: Task,
    samples: Sequence[Sample],
    roles: Iterable[str],
    simulated: Mapping[str, str],
    reply_tokens: int,
) -> Recorder:
    """The calls of one run of these samples of a task.

    `roles` are those that are bound, and `simulated` has the model of each role that a simulated one plays.
    """
    recorder = Recorder(simulated, reply_tokens)
    anyio.run(_solve_all, task, samples, roles, recorder)
    return recorder


async def _solve_all(task: Task, samples: Sequence[Sample], roles: Iterable[str], recorder: Recorder) -> None:
    current_stand_in.set(recorder)
    players = {role: get_model(_IDEAL_PLAYER, role=role, memoize=False) for role in roles}
    init_model_context(get_model(_IDEAL_PLAYER), dict(players))
    name = str(task.dataset.name)
    with _offline(name), _direct_calls_recorded(recorder):
        for epoch, sample in product(range(1, (task.epochs or 1) + 1), samples):
            try:
                # In a task of its own, a sample gets its own transcript, and events do not pile up.
                await asyncio.ensure_future(_solve(task, _state_of(sample, epoch)))
            except InputError:
                raise
            except Exception as error:  # A user's protocol or domain can raise anything.
                cause = f"{type(error).__name__}: {error}"
                raise InputError(f"{name}: sample {sample.id} failed in the estimate. {cause}") from None


async def _solve(task: Task, state: TaskState) -> None:
    """Step by step, since Inspect's own chain would record each step's changes to the state."""
    for step in cast(Iterable[Solver], chain(task.solver)):
        if not state.completed:
            state = await step(state, cast(Generate, None))


def _state_of(sample: Sample, epoch: int) -> TaskState:
    text = sample.input
    messages: list[ChatMessage] = [ChatMessageUser(content=text)] if isinstance(text, str) else list(text)
    metadata = deepcopy(sample.metadata or {})
    return TaskState(ModelName(_IDEAL_PLAYER), sample.id or 0, epoch, text, messages, metadata=metadata)


@contextmanager
def _direct_calls_recorded(recorder: Recorder) -> Iterator[None]:
    """Answer the calls that a user's code makes through Inspect. A hook could refuse them, but not reply."""

    async def generate(
        model: Model,
        input: str | list[ChatMessage],
        tools: object = None,
        tool_choice: object = None,
        config: GenerateConfig | None = None,
        **_: object,
    ) -> ModelOutput:
        messages = [ChatMessageUser(content=input)] if isinstance(input, str) else input
        settings = model.config.merge(config or GenerateConfig())
        if str(model) == _IDEAL_PLAYER:
            text = recorder.record(model.role or "model", messages, settings)
        else:
            text = recorder.record("protocol", messages, settings, str(model))
        return ModelOutput.from_content(str(model), text)

    with patch.object(Model, "generate", generate):
        yield


@contextmanager
def _offline(task: str) -> Iterator[None]:
    """Refuse every connection, since a user's code may call a provider with a client of its own."""
    refusal = InputError(
        f"{task}: your code opens a network connection, which an estimate does not allow, as it might be "
        "paid for. Calls through Inspect's get_model() can be estimated."
    )
    with patch.object(socket.socket, "connect", side_effect=refusal) as connect:
        try:
            yield
        finally:
            # A client may have swallowed the refusal, or turned it into an error of its own.
            if connect.called:
                raise refusal from None


def _simulator(model: str) -> Simulator:
    return Simulator(model.removeprefix("sim/"), seed=0)
