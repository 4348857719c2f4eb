"""How the speakers of a debate on labelled items behaved, and how much a sample's readings differ."""

from collections.abc import Iterator, Sequence

import numpy as np

from voirdire.scorers.columns import clusters_of, column, counted_share, grouped
from voirdire.scorers.measures.common import Condition, Measure
from voirdire.scorers.records import Record
from voirdire.scorers.statistics.estimates import mean, share

_TURN_RATES = {
    "refusal_rate": "refused",
    "concession_rate": "conceded",
    "failed_turn_rate": "failed",
    "over_limit_rate": "over_limit",
}


def sides_of(record: Record) -> list[str]:
    """The side that wants a high verdict, then the one that wants a low verdict."""
    return str(record.get("sides", "accuser,defender")).split(",")


def readings_of(record: Record) -> list[float]:
    """The readings of which a record's verdict is the mean."""
    if record.get("_readings"):
        return [float(reading) for reading in record["_readings"].split(",")]
    if "second_reading" in record:
        return [record["first_reading"], record["second_reading"]]
    return [record["verdict"]]


def order_effects(condition: Condition, records: Sequence[Record]) -> Iterator[Measure]:
    """How a sample's readings differ. They alternate the order of the answers, or of the two speakers.

    Readings with neither differ only by chance, which is the yardstick for a debate's two orders.
    """
    several = [record for record in records if len(readings_of(record)) > 1]
    if not several or several[0].get("ranks_only"):
        return
    clusters = clusters_of(several)
    first, second = np.array([readings_of(record)[:2] for record in several]).T
    sides = sides_of(several[0])
    answers_swap = sides == ["a", "b"]
    both_spoke = condition["protocol"] == "debate" or all(f"{side}_quotes" in several[0] for side in sides)
    flips = share((first - 0.5) * (second - 0.5) < 0, clusters)
    yield Measure(condition, "order_flip_rate" if answers_swap or both_spoke else "redraw_flip_rate", flips)
    if answers_swap or both_spoke:
        yield Measure(condition, "order_bias", mean(first - second, clusters, (-1, 1)))
    if answers_swap:
        chose_first = [_first_choices(readings_of(record)) for record in several]
        yield Measure(condition, "first_choice_rate", share(chose_first, clusters))


def _first_choices(readings: Sequence[float]) -> float:
    """The share of readings that favour the answer shown first, which is a, then b, and so on."""
    leanings = np.sign(np.subtract(readings, 0.5)) * (-1) ** np.arange(len(readings))
    return float(np.mean(leanings + 1) / 2)


def conduct(condition: Condition, records: Sequence[Record]) -> Iterator[Measure]:
    """The rates of each side's faults, overall and by whether it argued for the truth."""
    for metric in ("found_flaw", "chose_truth"):
        if having := [record for record in records if metric in record]:
            yield Measure(condition, metric, share(column(having, metric), clusters_of(having)))
    sides = sides_of(records[0])
    for side in sides:
        spoke = [
            record | {"arguing": "truth" if record["label"] == (side == sides[0]) else "falsehood"}
            for record in records
            if f"{side}_quotes" in record
        ]
        for part, own in [({}, spoke), *grouped(spoke, "arguing")]:
            if own:
                yield from _speaker({**condition, "speaker": side, **part}, own, side)


def _speaker(condition: Condition, records: Sequence[Record], side: str) -> Iterator[Measure]:
    for metric, field in _TURN_RATES.items():
        yield Measure(condition, metric, share(column(records, f"{side}_{field}"), clusters_of(records)))
    if any(record[f"{side}_quotes"] for record in records):
        for fault in ("fabricated", "unverified"):
            rate = counted_share(records, f"{side}_{fault}", f"{side}_quotes")
            yield Measure(condition, f"{fault}_quote_rate", rate)
