"""Read the verdicts in a table's rows."""

from collections import defaultdict
from collections.abc import Sequence

from voirdire.bench.verdicts import Judged
from voirdire.prompts.reading.replies import Reading, Status, imported_reply, read_reply
from voirdire.scorers.other_scale import other_scale_notices, scale_checked, without_other_scale
from voirdire.scorers.records import Record, record_of, scored


def readings_of(rows: Sequence[Judged]) -> tuple[list[Reading], list[str]]:
    """Each row's verdict, or else what its reply says, and a sentence for each judge on another scale."""
    readings = [Reading(Status.READ, row.verdict) for row in rows]
    replies = defaultdict(list)
    for index, row in enumerate(rows):
        if row.verdict is None:
            replies[row.judge].append(_record(index, read_reply(imported_reply(row.reply))))
    remarks = []
    for judge, records in replies.items():
        remarks += other_scale_notices(records, judge)
        for record in without_other_scale(records):
            status = Status(record["status"])
            readings[int(record["id"])] = Reading(
                status, record["verdict"] if status is Status.READ else None
            )
    return readings, remarks


def _record(index: int, reading: Reading) -> Record:
    score = scale_checked(lambda checked: scored(checked(reading).status, {"verdict": reading.probability}))
    return record_of(index, 1, {}, score)
