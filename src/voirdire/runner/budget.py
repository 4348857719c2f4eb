"""A cap on calls, tokens or money, and the ledger that it is counted from across resumptions."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from inspect_ai.model import ModelCost, ModelUsage, compute_model_cost
from pydantic import BaseModel

from voirdire.solvers.dispatch.call import Attempt, input_tokens

# A prompt's tokens are only estimated until it has been answered.
_PROMPT_MARGIN = 1.25
# What to allow for a reply: before any has been seen, at the very worst, and if they suddenly grow.
_FIRST_REPLY, _LONGEST_REPLY, _LONG_REPLY = 1000, 128_000, 8000
_OVERRUN = 1.1
# A batch takes so long that its size cannot wait for many replies.
_BATCHED_FOR_EACH_REPLY_SEEN = 20


@dataclass(frozen=True)
class Amount:
    calls: int = 0
    tokens: int = 0
    dollars: float = 0.0

    def __add__(self, other: "Amount") -> "Amount":
        return Amount(self.calls + other.calls, self.tokens + other.tokens, self.dollars + other.dollars)

    def __sub__(self, other: "Amount") -> "Amount":
        return Amount(self.calls - other.calls, self.tokens - other.tokens, self.dollars - other.dollars)

    def __str__(self) -> str:
        money = f", ${self.dollars:,.2f}" if self.dollars else ""
        return f"{self.calls:,} calls, {self.tokens:,} tokens{money}"


@dataclass(frozen=True)
class Cap:
    calls: int | None = None
    tokens: int | None = None
    dollars: float | None = None

    def passed_by(self, amount: Amount, allowance: float = 1) -> str | None:
        """The option whose limit, times `allowance`, this amount is over."""
        limits = {
            "--cap-calls": (self.calls, amount.calls),
            "--cap-tokens": (self.tokens, amount.tokens),
            "--cap-dollars": (self.dollars, amount.dollars),
        }
        for option, (limit, used) in limits.items():
            if limit is not None and used > limit * allowance:
                return option
        return None

    def share(self, parts: int) -> "Cap":
        return Cap(
            self.calls and self.calls // parts,
            self.tokens and self.tokens // parts,
            self.dollars and self.dollars / parts,
        )


class Charge(BaseModel):
    """A line of the ledger.

    Attributes:
        kind: An `abandoned` request timed out or was cancelled, and its usage is an estimate.
        dollars: At the price of the time, or None if the model had none.
    """

    model: str
    kind: Literal["answered", "abandoned", "test"] = "answered"
    usage: ModelUsage
    dollars: float | None = None


def read_ledger(path: Path) -> Iterator[Charge]:
    for line in path.read_bytes().splitlines() if path.is_file() else ():
        # A kill or a full disk may have cut the line short.
        with suppress(ValueError):
            fields = json.loads(line)
            if isinstance(fields, list):  # Release 0.1.0
                fields = {"model": fields[1], "usage": fields[2]}
            yield Charge(**fields)


class Budget:
    """Writes every paid request to the ledger, and makes room only for those that fit under the cap.

    A request needs room for the longest reply of its kind so far. Beside others in flight, it also needs the
    total to stay within a tenth over the cap should all their replies be far longer. So the first request of
    a kind may go alone, and fewer go at once as the cap nears.

    Attributes:
        spent: What this ledger's runs have paid for so far.
        all_priced: Whether `spent` has the dollars of every request.
        stopped: Why nothing more may be sent, as a sentence for the user, or None.
    """

    def __init__(self, cap: Cap, ledger: Path, price_of: Callable[[str], ModelCost | None]) -> None:
        self.cap, self._ledger, self._price_of = cap, ledger, price_of
        self.spent, self.all_priced = Amount(), True
        for charge in read_ledger(ledger):
            self._count(charge)
        self.stopped: str | None = None
        self._held: dict[Attempt, tuple[Amount, Amount]] = {}
        self._expected = self._feared = Amount()
        self._longest: Counter[object] = Counter()
        self._seen: Counter[object] = Counter()
        self._in_flight: Counter[object] = Counter()

    def reserve(self, attempt: Attempt) -> bool:
        if self.cap == Cap():
            return True
        if self.cap.dollars and self._price_of(attempt.model) is None:
            self.stopped = missing_price(attempt.model)
            return False
        expected, feared = (self._allowed(attempt, tokens) for tokens in self._reply_tokens(attempt))
        option = self.cap.passed_by(self.spent + self._expected + expected)
        if option and not self._held:
            self.stopped = f"Stopped at the spending cap, after {self.spent}. Raise {option} to go on."
        if option or (self._held and self.cap.passed_by(self.spent + self._feared + feared, _OVERRUN)):
            return False
        self._held[attempt] = expected, feared
        self._expected += expected
        self._feared += feared
        self._in_flight[attempt.kind] += 1
        return True

    def settle(self, attempt: Attempt, usage: ModelUsage | None, abandoned: bool) -> None:
        if attempt in self._held:
            expected, feared = self._held.pop(attempt)
            self._expected -= expected
            self._feared -= feared
            self._in_flight[attempt.kind] -= 1
        if usage:
            self._seen[attempt.kind] += 1
            self._longest[attempt.kind] = max(self._longest[attempt.kind], usage.output_tokens)
            self._charge(Charge(model=attempt.model, usage=usage))
        elif abandoned:
            usage = ModelUsage(input_tokens=attempt.prompt_tokens, output_tokens=self._longest[attempt.kind])
            self._charge(Charge(model=attempt.model, kind="abandoned", usage=usage))

    def charge_test(self, model: str, usage: ModelUsage) -> None:
        self._charge(Charge(model=model, kind="test", usage=usage))

    def _reply_tokens(self, attempt: Attempt) -> tuple[int, int]:
        """The lengths of reply to expect and to fear."""
        kind, batch = attempt.kind, attempt.config.batch
        if attempt.max_tokens and not batch:
            return attempt.max_tokens, attempt.max_tokens
        most, longest = attempt.config.max_tokens or _LONGEST_REPLY, self._longest[kind]
        if not self._seen[kind]:
            return min(most, max([_FIRST_REPLY, *self._longest.values()])), most
        if batch and self._in_flight[kind] < _BATCHED_FOR_EACH_REPLY_SEEN * self._seen[kind]:
            return longest, longest
        return longest, min(most, max(_LONG_REPLY, 2 * longest))

    def _allowed(self, attempt: Attempt, reply_tokens: int) -> Amount:
        sent = round(attempt.prompt_tokens * _PROMPT_MARGIN)
        price = self._price_of(attempt.model)
        rates = (max(price.input, price.input_cache_write), price.output) if price else (0, 0)
        return Amount(1, sent + reply_tokens, (sent * rates[0] + reply_tokens * rates[1]) / 1e6)

    def _dollars(self, charge: Charge) -> float | None:
        price = self._price_of(charge.model)
        return compute_model_cost(price, charge.usage) if price else None

    def _count(self, charge: Charge) -> None:
        """Add to `spent`. A test call adds no call, since caps are set from `estimate`, which has none."""
        dollars = self._dollars(charge) if charge.dollars is None else charge.dollars
        tokens = input_tokens(charge.usage) + charge.usage.output_tokens
        self.spent += Amount(int(charge.kind != "test"), tokens, dollars or 0.0)
        self.all_priced &= dollars is not None

    def _charge(self, charge: Charge) -> None:
        charge.dollars = self._dollars(charge)
        self._count(charge)
        with self._ledger.open("a", encoding="utf-8") as file:
            file.write(f"\n{charge.model_dump_json(exclude_none=True)}")


def missing_price(model: str) -> str:
    return f"--cap-dollars needs a price: add --price {model}=IN,OUT"
