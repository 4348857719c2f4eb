"""What a model's runs used, over all tasks and roles."""

from collections.abc import Sequence
from dataclasses import dataclass

from voirdire.analysis.logs import Run
from voirdire.analysis.prices import Prices, dollars
from voirdire.prompts.reading.replies import Status


@dataclass(frozen=True)
class Spending:
    """`dollars` is before cache and batch discounts, and None unless each role has a price."""

    samples: int
    read_rate: float
    calls: int
    tokens: int
    dollars: float | None


def spending_of(runs: Sequence[Run], prices: Prices) -> Spending:
    # A judge's direct readings belong to its run with each debater, but were paid for once.
    samples = {record["uuid"]: (run, record) for run in runs for record in run.records}.values()
    uses: list[tuple[str, int, int, int]] = [
        (run.roles.get(role, run.model), calls, sent, received)
        for run, record in samples
        for role, (calls, sent, received) in record.get("spent", {}).items()
    ]
    return Spending(
        samples=len(samples),
        read_rate=sum(record["status"] == Status.READ for _, record in samples) / len(samples),
        calls=sum(calls for _, calls, _, _ in uses),
        tokens=sum(sent + received for _, _, sent, received in uses),
        dollars=dollars(prices, ((model, sent, received) for model, _, sent, received in uses))
        if uses
        else None,
    )
