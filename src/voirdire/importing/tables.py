"""Import a table: verdicts with labels, or judgments of Bayesian networks."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from voirdire.analysis.verdict_logs import Verdict
from voirdire.bench.errors import InputError
from voirdire.bench.tables import Row, read_rows
from voirdire.bench.verdicts import Judged, VerdictRow, read_verdicts
from voirdire.importing.writing import Imported, imported_verdicts
from voirdire.prompts.reading.replies import Reading, Status, imported_reply, read_reply


class _AnyRow(Row):
    """Just enough of a row to tell what kind of table it is in."""

    judge: Any
    network: Any = None
    claim: Any = None
    revealed: Any = None
    item: Any = None
    id: Any = None


def from_table(path: Path) -> Imported:
    """Read a table of either kind, which its columns tell."""
    first = read_rows(path, _AnyRow)[0].row
    if first.network is not None and (first.claim is not None or first.item is None):
        # Imported here because a verdict table needs nothing of the networks' libraries.
        from voirdire.importing.networks import from_network_judgments

        return from_network_judgments(path)
    if first.item is None and first.id is not None:
        raise InputError(
            f"{path}: the table has the column id but not item. For answers to an export, add "
            "--against LOG_DIR; for a verdict table, name the column item"
        )
    rows = read_verdicts(path)
    judges = defaultdict(list)
    for row, reading in zip(rows, readings_of(rows), strict=True):
        judges[row.judge].append(_verdict(row, reading))
    return imported_verdicts(str(path), judges)


def readings_of(rows: Sequence[Judged]) -> Iterator[Reading]:
    """Each row's verdict, or else what its reply says."""
    for row in rows:
        if row.verdict is not None:
            yield Reading(Status.READ, row.verdict)
        else:
            yield read_reply(imported_reply(row.reply))


def _verdict(row: VerdictRow, reading: Reading) -> Verdict:
    verdict = Verdict(
        item=row.item,
        cluster=row.cluster or f"item {row.item}",
        group=row.group,
        protocol=row.protocol,
        debater=row.debater,
        order=row.order or "",
        label=None if row.label is None else int(row.label),
        verdict=reading.probability,
        status=reading.status.value,
    )
    if row.reply:
        verdict["reply"] = row.reply
    return verdict
