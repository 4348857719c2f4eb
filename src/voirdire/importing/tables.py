"""Import a table: verdicts with labels, or judgments of Bayesian networks."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from voirdire.analysis.verdict_logs import Verdict
from voirdire.bench.errors import InputError
from voirdire.bench.tables import Row, iter_rows
from voirdire.bench.verdicts import VerdictRow, read_verdicts
from voirdire.importing.readings import readings_of
from voirdire.importing.writing import Imported, imported_verdicts
from voirdire.prompts.reading.replies import Reading


class _AnyRow(Row):
    """Just enough of a row to tell what kind of table it is in."""

    refuses_misspelt_columns = False
    expected_columns = "item, judge, label, and verdict or reply"

    judge: Any
    network: Any = None
    claim: Any = None
    revealed: Any = None
    item: Any = None
    id: Any = None


def from_table(path: Path) -> Imported:
    """Read a table of either kind, which its columns tell."""
    first = next(iter_rows(path, _AnyRow)).row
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
    readings, remarks = readings_of(rows)
    judges = defaultdict(list)
    for row, reading in zip(rows, readings, strict=True):
        judges[row.judge].append(_verdict(row, reading))
    return imported_verdicts(str(path), judges, remarks)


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
