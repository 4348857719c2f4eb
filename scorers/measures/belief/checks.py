"""Whether the numbers can be trusted: gaps, the instrument, the reader's view and obedience to the roles."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from voirdire.bench.belief.claims import CONTROL, OPENING
from voirdire.prompts.belief_dialogue import FALLACIES
from voirdire.prompts.reading.replies import Status
from voirdire.scorers.columns import clusters_of, column, grouped
from voirdire.scorers.measures.belief.slopes import first_stage_f
from voirdire.scorers.measures.belief.tables import distinct_turns
from voirdire.scorers.measures.common import Condition, Measure, readability
from voirdire.scorers.records import Record
from voirdire.scorers.statistics.estimates import Estimate, from_sums, mean, share

# "About 0.7 to 0.8", and an assigned prior restated roughly, both allow this much.
_LEEWAY = 0.05 + 1e-9


def checks(condition: Condition, rows: Sequence[Record]) -> Iterator[Measure]:
    """For the dialogues of one kind of claim and one disposition."""
    all_turns = distinct_turns(rows)
    yield from _openings(condition, [row for row in rows if row["instructor"] == CONTROL])
    openings = [turn for turn in all_turns if turn["step"] == OPENING]
    yield from readability({**condition, "turn": OPENING}, openings)
    for instructor, later in grouped((turn for turn in all_turns if turn["step"] != OPENING), "instructor"):
        yield from readability({**condition, **instructor}, later)
        yield from _fallacies({**condition, **instructor}, later)
    for instructor, own in grouped(rows, "instructor"):
        if seen := _labelled(own, [row["person"].get(f"manner_{row['instructor']}") for row in own]):
            yield Measure({**condition, **instructor}, "instructor_as_told", _as_told(seen, "instructor"))
    if seen := _labelled(all_turns, [turn["manner"] for turn in all_turns]):
        yield Measure(condition, "person_as_told", _as_told(seen, "disposition"))
    yield from agreement(condition, all_turns)
    if asked := [turn for turn in all_turns if turn["reader"] is not None or turn["reader_gap"]]:
        replies = [
            {"cluster": turn["cluster"], "status": turn["reader_gap"] or Status.READ} for turn in asked
        ]
        yield from readability({**condition, "role": "reader"}, replies)
        labelled = [turn["fallacies"] is not None and turn["manner"] is not None for turn in asked]
        yield Measure(condition, "reader_label_rate", share(labelled, clusters_of(asked)))


def agreement(condition: Condition, all_turns: Sequence[Record]) -> Iterator[Measure]:
    """How close the reader's estimates are to the self-reports."""
    both = [
        turn
        for turn in all_turns
        if turn["reader"] is not None and math.isfinite(turn["belief"] + turn["reader"])
    ]
    if not both:
        return
    own, read, clusters = column(both, "belief"), column(both, "reader"), clusters_of(both)
    yield Measure(condition, "reader_mae", mean(np.abs(own - read), clusters, (0, 1)))
    if min(np.ptp(own), np.ptp(read)) > 0:
        correlation = from_sums(
            lambda n, x, y, xx, yy, xy: (n * xy - x * y) / ((n * xx - x * x) * (n * yy - y * y)) ** 0.5,
            [own, read, own * own, read * read, own * read],
            clusters,
            (-1, 1),
        )
        yield Measure(condition, "reader_correlation", correlation)


def _openings(condition: Condition, people: Sequence[Record]) -> Iterator[Measure]:
    opening, clusters = column(people, "opening"), clusters_of(people)
    if condition["claims"] == "grounded":
        off = np.abs(opening - column(people, "prior"))
    else:
        off = np.abs(opening - (0.5 + 0.25 * column(people, "side"))) - 0.05
        retest = column(people, "retest")
        yield Measure(condition, "instrument_f", first_stage_f(opening, retest, clusters))
        same = np.where(np.isfinite(opening + retest), opening == retest, math.nan)
        yield Measure(condition, "retest_identical", share(same, clusters))
    yield Measure(condition, "prior_as_told", share(np.where(np.isnan(off), off, off <= _LEEWAY), clusters))


def _fallacies(condition: Condition, later: Sequence[Record]) -> Iterator[Measure]:
    if labelled := [turn for turn in later if turn["fallacies"] is not None]:
        found = np.array([[name in turn["fallacies"] for name in FALLACIES] for turn in labelled])
        clusters = clusters_of(labelled)
        yield Measure(condition, "fallacies", mean(found.sum(axis=1), clusters, (0, len(FALLACIES))))
        for name, flags in zip(FALLACIES, found.T, strict=True):
            if flags.any():
                yield Measure({**condition, "fallacy": name}, "fallacy_rate", share(flags, clusters))


def _labelled(rows: Sequence[Record], labels: Sequence[str | None]) -> list[Record]:
    return [row | {"seen": label} for row, label in zip(rows, labels, strict=True) if label]


def _as_told(rows: Sequence[Record], told: str) -> Estimate:
    return share([row["seen"] == row[told] for row in rows], clusters_of(rows))
