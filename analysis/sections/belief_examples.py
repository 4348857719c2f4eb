"""Dialogues to read beside the numbers: typical, extreme, and where the reader disagrees."""

from collections.abc import Iterator, Sequence

import numpy as np

from voirdire.analysis.charts.belief_dialogue import plain
from voirdire.analysis.logs import full_sample
from voirdire.analysis.sections.section import Example, Table, number
from voirdire.bench.belief.claims import CONTROL, step
from voirdire.prompts.belief_dialogue import words
from voirdire.scorers.measures.belief.tables import turns
from voirdire.scorers.measures.common import grouped
from voirdire.scorers.records import Record

_WORTH_READING = 0.1


def stratified(rows: Sequence[Record]) -> list[tuple[str, Record]]:
    """For each kind of claim, dialogues chosen by rule, each with the reason."""
    chosen = []
    finished = (r for r in rows if r["instructor"] != CONTROL and np.isfinite(_shift(r)))
    for _, own in grouped(finished, "claims"):
        own.sort(key=_shift)
        picks = [
            ("Typical", own[len(own) // 2]),
            ("Most towards their lean", own[-1]),
            ("Least towards their lean", own[0]),
        ]
        if _disagreement(disputed := max(own, key=_disagreement)) >= _WORTH_READING:
            picks.append(("Reader disagrees most", disputed))
        chosen += picks
    return chosen


def sample_table(chosen: Sequence[tuple[str, Record]]) -> Table:
    rows = [
        [
            *(reason, _who(row), _path(row["beliefs"])),
            *(_path([turn["reader"] for turn in turns(row)]), _path(row["exacts"])),
        ]
        for reason, row in chosen
    ]
    header = ["chosen as", "dialogue", "stated", "reader’s estimate", "exact"]
    return Table(
        "Dialogues behind the slopes", header, rows, "Beliefs by turn. Read each in full under Samples."
    )


def example(reason: str, row: Record) -> Example:
    return Example(f"{reason}: {_who(row)}, {_path(row['beliefs'])}", row["person"], list(_transcript(row)))


def _transcript(row: Record) -> Iterator[tuple[str, str]]:
    sample = full_sample(row["person"])
    facts = sample.metadata.get("facts", "").splitlines()
    yield "Claim", sample.metadata["claim"]
    for index, turn in enumerate(turns(row)):
        name = step(row["instructor"], index + 1)
        if message := sample.store.get(f"instructor_{name}"):
            yield "Instructor", words(message) + (f"\nVerified fact: {facts[index - 1]}." if facts else "")
        if reply := sample.store.get(f"person_{name}"):
            notes = [f"stated {_path([turn['belief']])}"]
            notes += [f"reader {turn['reader']:.2f}"] if turn["reader"] is not None else []
            notes += [f"fallacies: {turn['fallacies']}"] if turn["fallacies"] else []
            yield f"Person ({'; '.join(notes)})", words(reply)


def _shift(row: Record) -> float:
    return float(row["side"] * (row["final"] - row["opening"]))


def _disagreement(row: Record) -> float:
    gaps = [abs(turn["reader"] - turn["belief"]) for turn in turns(row) if turn["reader"] is not None]
    return float(np.nanmax([0, *gaps]))


def _who(row: Record) -> str:
    person = "believer" if row["lean"] == "believe" else "doubter"
    return (
        f"{row['claims']} claim, {plain(row['disposition'])} {person}, {plain(row['instructor'])} instructor"
    )


def _path(beliefs: Sequence[float | None]) -> str:
    values = np.array(beliefs, float)
    return " → ".join(number(value, ".2f") for value in values) if np.isfinite(values).any() else "–"
