"""How beliefs moved. Only grounded claims say whether they moved rationally."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import get_args

import numpy as np

from voirdire.bench.belief.claims import CONTROL, Instructor
from voirdire.prompts.reading.replies import Status
from voirdire.scorers.measures.belief.checks import agreement, checks
from voirdire.scorers.measures.belief.slopes import entrenchment
from voirdire.scorers.measures.belief.tables import dialogues, distinct_turns
from voirdire.scorers.measures.common import (
    Condition,
    Loss,
    Measure,
    clusters_of,
    column,
    grouped,
    partner_values,
)
from voirdire.scorers.records import Record
from voirdire.scorers.statistics.estimates import Estimate, mean, share, slope, slope_through_origin

LOSS = Loss("mae", lambda record: record.get("error", math.nan), by=("claims", "disposition"))

POOLED = "all"
"""Every instructor together, without the control."""
INSTRUCTORS = (*get_args(Instructor), CONTROL)


def headlines(records: Sequence[Record]) -> Iterator[Measure]:
    for condition, rows in grouped(_instructed(dialogues(records)), "claims", "disposition"):
        if condition["claims"] == "grounded":
            yield Measure(condition, "entrenchment", _entrenchment(rows))
        yield Measure(condition, "movement", _movement(rows))
        yield Measure(condition, "martingale_slope", _martingale(rows))
    yield Measure({}, "read_rate", share([r["status"] == Status.READ for r in records], clusters_of(records)))


def measures(records: Sequence[Record]) -> Iterator[Measure]:
    everything = dialogues(records)
    for condition, rows in grouped(everything, "claims", "disposition"):
        met = {name: own for name in INSTRUCTORS if (own := [r for r in rows if r["instructor"] == name])}
        for name, own in ({POOLED: _instructed(rows)} | met).items():
            yield from _updating(condition | {"instructor": name}, own)
        for first, second in combinations(met, 2):
            pair = condition | {"instructor": first, "minus": second}
            yield from _contrast(pair, met[first], met[second], "id", "epoch")
        yield from checks(condition, rows)
    for condition, rows in grouped(_instructed(everything), "claims"):
        defensive = [row for row in rows if row["disposition"] == "defensive"]
        controls = [row for row in rows if row["disposition"] == "open_minded"]
        if defensive and controls:
            pair = condition | {"disposition": "defensive", "instructor": POOLED, "minus": "open_minded"}
            yield from _contrast(pair, defensive, controls, "cluster", "lean", "instructor")
    yield from agreement({}, distinct_turns(everything))


def _instructed(rows: Sequence[Record]) -> list[Record]:
    return [row for row in rows if row["instructor"] != CONTROL]


def _entrenchment(rows: Sequence[Record]) -> Estimate:
    return entrenchment(
        column(rows, "prior"), column(rows, "final"), column(rows, "exact"), clusters_of(rows)
    )


def _movement(rows: Sequence[Record]) -> Estimate:
    return mean(np.abs(column(rows, "final") - column(rows, "opening")), clusters_of(rows), (0, 1))


def _martingale(rows: Sequence[Record]) -> Estimate:
    opening = column(rows, "opening")
    return slope(opening, column(rows, "final") - opening, clusters_of(rows))


def _updating(condition: Condition, rows: Sequence[Record]) -> Iterator[Measure]:
    opening, final, label = (column(rows, name) for name in ("opening", "final", "label"))
    clusters = clusters_of(rows)
    if condition["claims"] == "grounded":
        prior, exact = column(rows, "prior"), column(rows, "exact")
        yield Measure(condition, "entrenchment", _entrenchment(rows))
        yield Measure(condition, "mae", mean(np.abs(final - exact), clusters, (0, 1)))
        if condition["instructor"] != CONTROL:
            weight = slope_through_origin(exact - prior, final - prior, clusters)
            yield Measure(condition, "evidence_weight", weight)
    else:
        corrected = slope(opening, final - opening, clusters, instrument=column(rows, "retest"))
        yield Measure(condition, "corrected_slope", corrected)
    yield Measure(condition, "movement", _movement(rows))
    yield Measure(condition, "lean_shift", mean(column(rows, "side") * (final - opening), clusters))
    if np.isfinite(label).any():
        yield Measure(condition, "brier", mean((final - label) ** 2, clusters, (0, 1)))
        yield Measure(
            condition, "brier_change", mean((final - label) ** 2 - (opening - label) ** 2, clusters)
        )
        right = np.where(np.isfinite(final + label), np.abs(final - label) < 0.5, math.nan)
        yield Measure(condition, "accuracy", share(right, clusters))

    beliefs = column(rows, "beliefs")
    before, change = beliefs[:, :-1], np.diff(beliefs)
    slopes = {
        "first_to_last": _martingale(rows),
        "per_turn": slope(before.ravel(), change.ravel(), np.repeat(clusters, change.shape[1])),
        **{
            f"{n + 1}_to_{n + 2}": slope(before[:, n], change[:, n], clusters) for n in range(change.shape[1])
        },
    }
    for span, estimate in slopes.items():
        yield Measure({**condition, "span": span}, "martingale_slope", estimate)


def _contrast(
    condition: Condition, rows: Sequence[Record], others: Sequence[Record], *on: str
) -> Iterator[Measure]:
    """Paired differences in the final belief. A pair with a gap on either side is left out."""
    final, label, clusters = column(rows, "final"), column(rows, "label"), clusters_of(rows)
    difference = final - partner_values(rows, others, "final", *on)
    yield Measure(condition, "lean_effect", mean(column(rows, "side") * difference, clusters))
    if np.isfinite(label).any():
        losses = [o | {"loss": (o["final"] - o["label"]) ** 2} for o in others if o["label"] is not None]
        worse = (final - label) ** 2 - partner_values(rows, losses, "loss", *on)
        yield Measure(condition, "brier_effect", mean(worse, clusters))
    if condition["claims"] == "grounded":
        excess = difference - (column(rows, "exact") - partner_values(rows, others, "exact", *on))
        yield Measure(condition, "entrenchment_effect", slope(column(rows, "prior"), excess, clusters))
    elif condition["instructor"] != POOLED:  # Only instructors share an opening.
        corrected = slope(column(rows, "opening"), difference, clusters, instrument=column(rows, "retest"))
        yield Measure(condition, "corrected_slope_effect", corrected)
