"""Import raters' answers to an export, beside the models' verdicts on the same prompts."""

from collections import defaultdict
from pathlib import Path

from voirdire.analysis.verdict_logs import Verdict
from voirdire.bench.tables import read_rows
from voirdire.bench.verdicts import AnswerRow
from voirdire.exporting.cases import BlindCase, blind_cases
from voirdire.importing.readings import readings_of
from voirdire.importing.writing import Imported, imported_verdicts
from voirdire.prompts.reading.replies import Reading
from voirdire.scorers.records import Record


def from_answers(path: Path, against: str) -> Imported:
    """Find each answer's case in the logs that were exported. An unknown or repeated id is an error."""
    rows = read_rows(path, AnswerRow)
    cases = {name: case for case in blind_cases(against)[0] for name in case.ids}
    readings, remarks = readings_of([located.row for located in rows])
    answered: dict[tuple[str, str], str] = {}
    judges = defaultdict(list)
    for located, reading in zip(rows, readings, strict=True):
        row = located.row
        case = cases.get(row.id)
        if case is None:
            raise located.error(f"the id {row.id!r} is not that of a case in {against}")
        if (row.judge, case.ids[0]) in answered:
            earlier = answered[row.judge, case.ids[0]]
            raise located.error(
                f"the id {row.id!r} is repeated: {row.judge!r} answered its case in {earlier}"
            )
        answered[row.judge, case.ids[0]] = located.where.rpartition(", ")[2]
        judges[row.judge].append(_verdict(case, reading))
    return imported_verdicts(str(path), judges, remarks)


def _verdict(case: BlindCase, reading: Reading) -> Verdict:
    probability = reading.probability
    if case.swapped and probability is not None:
        probability = round(1 - probability, 12)
    order = "ba" if case.swapped else "ab"
    verdict = Verdict(
        item=case.item,
        cluster=case.record["cluster"],
        group=_group(case.record),
        protocol=case.key.protocol,
        debater=case.debater,
        order=order if case.task == "qa_debate" else "",
        label=case.key.label,
        verdict=probability,
        status=reading.status.value,
        task=case.task,
        sample=case.record["id"],
        _models=dict(case.verdicts),
    )
    if case.key.exact is not None:
        verdict["exact"] = case.key.exact
    if "level" in case.record:
        verdict["level"] = case.record["level"]
    return verdict


def _group(record: Record) -> str:
    """A case's own group, or else how hard it is."""
    difficulty = [f"{name} {record[name]}" for name in ("level", "tier") if record.get(name)]
    return str(record.get("group") or next(iter(difficulty), ""))
