"""How an Inspect log holds imported verdicts: in blocks of rows, since a sample for each row is too slow."""

from collections.abc import Iterator, Sequence
from typing import NotRequired, TypedDict

from inspect_ai.log import EvalLog, EvalSample, read_eval_log_samples

from voirdire.bench.identity import digest
from voirdire.scorers.records import Record

_BLOCK = 1000


class Verdict(TypedDict):
    """One imported reading. Text that the table lacks is empty.

    Attributes:
        task: For an answer to an export, the task that the case came from.
        sample: The id of that case's sample.
        exact: Its exact posterior, which stands in for a label.
        level: How hard it is, if it was generated.
        _models: The verdicts that each model gave on the same prompt.
    """

    item: str
    cluster: str
    group: str
    protocol: str
    debater: str
    order: str
    label: int | None
    verdict: float | None
    status: str
    reply: NotRequired[str]
    task: NotRequired[str]
    sample: NotRequired[str]
    exact: NotRequired[float]
    level: NotRequired[int]
    _models: NotRequired[dict[str, list[float | None]]]


def samples_of(verdicts: Sequence[Verdict], content: str) -> Iterator[EvalSample]:
    """The samples that store a judge's verdicts. `content` is a hash of them all."""
    for start in range(0, len(verdicts), _BLOCK):
        block = verdicts[start : start + _BLOCK]
        yield EvalSample(
            id=start // _BLOCK + 1,
            epoch=1,
            uuid=digest(content, start),
            input=f"Imported verdicts {start + 1} to {start + len(block)}. `voirdire report` scores them.",
            target="",
            store={"start": start, "verdicts": block},
        )


def records_of(log: EvalLog) -> list[Record]:
    """One record a verdict, with its number among the judge's rows as its id."""
    records = []
    for sample in read_eval_log_samples(log.location):
        for number, verdict in enumerate(sample.store["verdicts"], sample.store["start"] + 1):
            place = {"id": f"{number:06}", "epoch": 1, "log": log.location, "uuid": f"{sample.uuid}-{number}"}
            records.append(verdict | place)
    return records
