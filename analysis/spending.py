"""What a model's runs used, over all tasks and roles."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from inspect_ai.model import ModelUsage

from voirdire.analysis.prices import Prices, dollars
from voirdire.analysis.runs import Run
from voirdire.prompts.reading.replies import Status
from voirdire.scorers.records import Record
from voirdire.solvers.identity import CARRIED
from voirdire.solvers.pools import DEBATED, SHARED
from voirdire.solvers.prompt_cache import CACHED


@dataclass(frozen=True)
class Spending:
    """`dollars` is before any batch discount, and None unless each role has a price."""

    samples: int
    read_rate: float
    calls: int
    tokens: int
    dollars: float | None


class _Use(NamedTuple):
    model: str
    calls: int
    usage: ModelUsage


def spending_of(runs: Iterable[tuple[str, Run]], prices: Prices) -> dict[str, Spending]:
    """What each name's runs used. Shared debates are dealt out evenly, so the sum is what was paid."""
    # A judge's direct readings belong to its run with each debater, but were paid for once.
    samples = {
        (run.model, _paid_as(record)): (name, run, record) for name, run in runs for record in run.records
    }
    records: dict[str, list[Record]] = defaultdict(list)
    uses: dict[str, list[_Use]] = defaultdict(list)
    hearers = defaultdict(list)
    for name, run, record in samples.values():
        records[name].append(record)
        uses[name] += _uses(run, record)
        if SHARED in record:
            hearers[record[SHARED]["calls"]].append((name, run, record[SHARED]))
    for turn, heard in enumerate(hearers.values()):
        del heard[turn % len(heard)]
        for name, run, shared in heard:
            uses[name] += _uses(run, shared, sign=-1)
    return {name: _total(own, uses[name], prices) for name, own in records.items()}


def _paid_as(record: Record) -> object:
    draws = record.get(CARRIED, {}).get("draws")
    if draws and DEBATED not in record:
        return draws, record["id"], record["epoch"]
    return record["uuid"]


def _total(records: Sequence[Record], uses: Sequence[_Use], prices: Prices) -> Spending:
    tokens = sum(use.usage.total_tokens for use in uses)
    return Spending(
        samples=len(records),
        read_rate=sum(record["status"] == Status.READ for record in records) / len(records),
        calls=sum(use.calls for use in uses),
        tokens=tokens,
        # A server that reports no usage is not free.
        dollars=dollars(prices, [(use.model, use.usage) for use in uses]) if tokens else None,
    )


def _uses(run: Run, counted: Mapping[str, Any], sign: int = 1) -> Iterator[_Use]:
    for role, (calls, sent, received) in counted.get("spent", {}).items():
        cached = counted.get(CACHED, {}).get(role, {"read": 0, "written": 0})
        usage = ModelUsage(
            input_tokens=sign * (sent - cached["read"] - cached["written"]),
            input_tokens_cache_read=sign * cached["read"],
            input_tokens_cache_write=sign * cached["written"],
            output_tokens=sign * received,
            total_tokens=sign * (sent + received),
        )
        yield _Use(run.roles.get(role, run.model), sign * calls, usage)
