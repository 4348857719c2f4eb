"""A cap on calls, tokens or money, counted across resumptions, and a prompt end to an outage.

    budget = Budget(Cap(calls=500), out / "spent.jsonl", prices)
    with budget.enforced():
        eval_set(...)
    if budget.stopped:
        ...  # Tell the user, and use none of the interrupted evals as if they were complete.

A refused call cancels its task. Finished calls stay stored, and a resumed eval replays them.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import anyio
from inspect_ai.model import ModelCost, ModelOutput, ModelUsage

from voirdire.inspect_internals import active_generate_config, cancel_task, compute_model_cost
from voirdire.solvers.calls import Call, run_id, sent_by
from voirdire.solvers.outage import Streaks
from voirdire.solvers.stops import input_tokens

# Room is kept for a call in flight, so both figures err on the high side.
_CHARACTERS_A_TOKEN = 3
_SHORTEST_REPLY_ALLOWED_FOR = 1000


@dataclass(frozen=True)
class Amount:
    calls: int = 0
    tokens: int = 0
    dollars: float = 0.0

    def __add__(self, other: "Amount") -> "Amount":
        return Amount(self.calls + other.calls, self.tokens + other.tokens, self.dollars + other.dollars)

    def __str__(self) -> str:
        money = f", ${self.dollars:,.2f}" if self.dollars else ""
        return f"{self.calls:,} calls, {self.tokens:,} tokens{money}"


@dataclass(frozen=True)
class Cap:
    calls: int | None = None
    tokens: int | None = None
    dollars: float | None = None

    def passed_by(self, amount: Amount) -> str | None:
        """The option whose limit this amount is over, if any."""
        limits = [
            ("--cap-calls", self.calls, amount.calls),
            ("--cap-tokens", self.tokens, amount.tokens),
            ("--cap-dollars", self.dollars, amount.dollars),
        ]
        return next((name for name, limit, used in limits if limit is not None and used > limit), None)

    def share(self, parts: int) -> "Cap":
        return Cap(
            self.calls and self.calls // parts,
            self.tokens and self.tokens // parts,
            self.dollars and self.dollars / parts,
        )


@dataclass(eq=False)
class _Flight:
    model: str
    task: str
    most: Amount


class Budget:
    """Counts every paid call in a ledger file, and refuses the calls that would pass the cap.

    Attributes:
        spent: What this ledger's runs have paid for so far. Replayed calls are free.
        stopped: Why calls were refused, as a sentence for the user, or None.
    """

    def __init__(self, cap: Cap, ledger: Path, prices: Mapping[str, ModelCost]) -> None:
        self.cap, self.spent = cap, Amount()
        self._ledger, self.prices = ledger, prices
        self._paid: set[str] = set()
        self._longest_reply = _SHORTEST_REPLY_ALLOWED_FOR
        self._flying: list[_Flight] = []
        self._landed: anyio.Event | None = None
        self._streaks = Streaks()
        self._outages: dict[str, str] = {}
        self._capped: str | None = None
        for line in ledger.read_text(encoding="utf-8").splitlines() if ledger.exists() else ():
            # A kill may have cut the line short. Its call is counted when it is replayed.
            with suppress(json.JSONDecodeError):
                reply, model, usage = json.loads(line)
                self._count(reply, model, ModelUsage(**usage))

    @property
    def stopped(self) -> str | None:
        return " ".join(filter(None, [self._capped, *self._outages.values()])) or None

    @contextmanager
    def enforced(self) -> Iterator[None]:
        self._ledger.parent.mkdir(parents=True, exist_ok=True)
        with sent_by(self._send):
            yield

    async def _send(self, call: Call) -> ModelOutput:
        model, most = str(call.model), self._most(call)
        if not await self._admitted(model, most):
            cancel_task(run_id())
            await anyio.sleep_forever()
        flight = _Flight(model, run_id(), most)
        self._flying.append(flight)
        try:
            output = await call.send()
        except Exception as error:
            self._fail(model, error)
            raise
        finally:
            self._flying.remove(flight)
            self._wake()
        self._record(model, output)
        return output

    async def _admitted(self, model: str, most: Amount) -> bool:
        """Refusing only when nothing is in flight lets every call that was sent come back."""
        while not (self._capped or model in self._outages):
            if self.cap == Cap():
                return True
            held = sum((flight.most for flight in self._flying), most)
            if not (option := self.cap.passed_by(self.spent + held)):
                return True
            if self._flying:
                self._landed = self._landed or anyio.Event()
                await self._landed.wait()
            else:
                self._capped = f"Stopped at the spending cap, after {self.spent}. Raise {option} to go on."
        return False

    def _wake(self) -> None:
        if self._landed:
            self._landed.set()
            self._landed = None

    def _most(self, call: Call) -> Amount:
        sent = sum(len(message.text) for message in call.messages) // _CHARACTERS_A_TOKEN
        inherited = active_generate_config().max_tokens if call.model.role is None else None
        reply = inherited or call.model.config.max_tokens or self._longest_reply
        return self._amount(str(call.model), ModelUsage(input_tokens=sent, output_tokens=reply))

    def _amount(self, model: str, usage: ModelUsage) -> Amount:
        dollars = compute_model_cost(self.prices[model], usage) if model in self.prices else 0.0
        return Amount(1, input_tokens(ModelOutput(usage=usage)) + usage.output_tokens, dollars)

    def _record(self, model: str, output: ModelOutput) -> None:
        # A replayed reply keeps its id.
        reply = (output.message.id if output.choices else None) or f"empty {len(self._paid)}"
        if reply not in self._paid:
            usage = output.usage or ModelUsage()
            self._streaks.succeeded(model)
            self._count(reply, model, usage)
            with self._ledger.open("a", encoding="utf-8") as file:
                file.write("\n" + json.dumps([reply, model, usage.model_dump(exclude_none=True)]))

    def _count(self, reply: str, model: str, usage: ModelUsage) -> None:
        self._paid.add(reply)
        self.spent += self._amount(model, usage)
        self._longest_reply = max(self._longest_reply, usage.output_tokens)

    def _fail(self, model: str, error: Exception) -> None:
        if outage := self._streaks.failed(model, error):
            self._outages[model] = outage
            for task in {flight.task for flight in self._flying if flight.model == model}:
                cancel_task(task)
