"""What a model's runs used, over all tasks and roles."""

from collections.abc import Sequence
from dataclasses import dataclass

from inspect_ai.model import ModelUsage

from voirdire.analysis.logs import Run
from voirdire.analysis.prices import Prices, dollars
from voirdire.prompts.reading.replies import Status
from voirdire.scorers.records import Record
from voirdire.solvers.prompt_cache import CACHED


@dataclass(frozen=True)
class Spending:
    """`dollars` is before any batch discount, and None unless each role has a price."""

    samples: int
    read_rate: float
    calls: int
    tokens: int
    dollars: float | None


def spending_of(runs: Sequence[Run], prices: Prices) -> Spending:
    # A judge's direct readings belong to its run with each debater, but were paid for once.
    samples = {record["uuid"]: (run, record) for run in runs for record in run.records}.values()
    uses = [
        (run.roles.get(role, run.model), _usage(record, role))
        for run, record in samples
        for role in record.get("spent", {})
    ]
    tokens = sum(usage.total_tokens for _, usage in uses)
    return Spending(
        samples=len(samples),
        read_rate=sum(record["status"] == Status.READ for _, record in samples) / len(samples),
        calls=sum(calls for _, record in samples for calls, _, _ in record.get("spent", {}).values()),
        tokens=tokens,
        # A server that reports no usage is not free.
        dollars=dollars(prices, uses) if tokens else None,
    )


def _usage(record: Record, role: str) -> ModelUsage:
    _, sent, received = record["spent"][role]
    cached = record.get(CACHED, {}).get(role, {"read": 0, "written": 0})
    return ModelUsage(
        input_tokens=sent - cached["read"] - cached["written"],
        input_tokens_cache_read=cached["read"],
        input_tokens_cache_write=cached["written"],
        output_tokens=received,
        total_tokens=sent + received,
    )
