"""How beliefs moved. Only grounded claims say whether they moved rationally."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import get_args

import numpy as np

from voirdire.bench.belief.claims import CONTROL, Instructor
from voirdire.prompts.reading.replies import Status
from voirdire.scorers.columns import absolute_errors, clusters_of, column, grouped, partner_values, scores_in
from voirdire.scorers.measures.belief.checks import agreement, checks
from voirdire.scorers.measures.belief.slopes import entrenchment
from voirdire.scorers.measures.belief.tables import dialogues, distinct_turns
from voirdire.scorers.measures.common import Condition, Measure, Names, read_rate, with_cases
from voirdire.scorers.measures.judges import error_differences, paired_gap
from voirdire.scorers.records import Record
from voirdire.scorers.statistics.estimates import Estimate, mean, share, slope, slope_through_origin
from voirdire.scorers.statistics.paired import Scores

NAMES = Names(
    metrics="entrenchment evidence_weight mae mae_difference corrected_slope movement lean_shift brier "
    "brier_change accuracy martingale_slope lean_effect brier_effect entrenchment_effect "
    "corrected_slope_effect instrument_f retest_identical prior_as_told person_as_told instructor_as_told "
    "reader_mae reader_correlation fallacies fallacy_rate",
    without_verdicts="reader_label_rate failed_turn_rate",
    conditions="claims disposition instructor minus span turn role fallacy",
)
_HEADLINE = ("entrenchment", "evidence_weight", "lean_effect")

POOLED = "all"
"""Every instructor together, without the control."""
INSTRUCTORS = (*get_args(Instructor), CONTROL)


def headlines(records: Sequence[Record]) -> Iterator[Measure]:
    """For Inspect's log."""
    for condition, rows in grouped(_instructed(dialogues(records)), "claims", "disposition"):
        if condition["claims"] == "grounded":
            yield Measure(condition, "entrenchment", _entrenchment(rows))
            yield Measure(condition, "evidence_weight", _evidence_weight(rows))
        yield Measure(condition, "movement", _movement(rows))
        yield Measure(condition, "martingale_slope", _martingale(rows))
    yield read_rate({}, records)


def measures(records: Sequence[Record]) -> Iterator[Measure]:
    """Every row of the report on one model."""
    return with_cases(_measures(records), _HEADLINE)


def between_judges(first: Sequence[Record], second: Sequence[Record]) -> Iterator[Measure]:
    """The first model's error on grounded claims minus the second's."""
    own, theirs = ([record for record in run if record["claims"] == "grounded"] for run in (first, second))
    return error_differences(own, theirs, "mae", scores_in("error"), by=("claims", "disposition"), on="id")


def _measures(records: Sequence[Record]) -> Iterator[Measure]:
    everything = dialogues(records)
    for condition, rows in grouped(everything, "claims", "disposition"):
        by_instructor = {key["instructor"]: own for key, own in grouped(rows, "instructor")}
        met = {name: by_instructor[name] for name in INSTRUCTORS if name in by_instructor}
        for name, own in ({POOLED: _instructed(rows)} | met).items():
            yield from _updating(condition | {"instructor": name}, own)
        for first, second in combinations(met, 2):
            pair = condition | {"instructor": first, "minus": second}
            yield from _contrast(pair, met[first], met[second], "id", "epoch")
        yield from checks(condition, rows)
    for condition, rows in grouped(_instructed(everything), "claims"):
        controls = [row for row in rows if row["disposition"] == "open_minded"]
        # A claim that the control never played is no missing pair.
        shared = set(clusters_of(controls))
        defensive = [row for row in rows if row["disposition"] == "defensive" and row["cluster"] in shared]
        if defensive and controls:
            pair = condition | {"disposition": "defensive", "instructor": POOLED, "minus": "open_minded"}
            yield from _contrast(pair, defensive, controls, "cluster", "lean", "instructor")
    turns = distinct_turns(everything)
    yield from agreement({}, turns)
    failed = [turn["status"] != Status.READ for turn in turns]
    yield Measure({}, "failed_turn_rate", share(failed, clusters_of(turns)))


def _instructed(rows: Sequence[Record]) -> list[Record]:
    return [row for row in rows if row["instructor"] != CONTROL]


def _entrenchment(rows: Sequence[Record]) -> Estimate:
    prior, final, exact = (column(rows, name) for name in ("prior", "final", "exact"))
    return entrenchment(prior, final, exact, clusters_of(rows))


def _evidence_weight(rows: Sequence[Record]) -> Estimate:
    prior, final, exact = (column(rows, name) for name in ("prior", "final", "exact"))
    return slope_through_origin(exact - prior, final - prior, clusters_of(rows), y_bounds=(-prior, 1 - prior))


def _movement(rows: Sequence[Record]) -> Estimate:
    return mean(np.abs(column(rows, "final") - column(rows, "opening")), clusters_of(rows), (0, 1))


def _martingale(rows: Sequence[Record]) -> Estimate:
    opening, final = column(rows, "opening"), column(rows, "final")
    return slope(opening, final - opening, clusters_of(rows), y_bounds=(-opening, 1 - opening))


def _updating(condition: Condition, rows: Sequence[Record]) -> Iterator[Measure]:
    opening, final = column(rows, "opening"), column(rows, "final")
    clusters = clusters_of(rows)
    if condition["claims"] == "grounded":
        yield Measure(condition, "entrenchment", _entrenchment(rows))
        yield Measure(condition, "mae", absolute_errors(rows, "final").mean(clusters))
        if condition["instructor"] != CONTROL:
            yield Measure(condition, "evidence_weight", _evidence_weight(rows))
    else:
        corrected = slope(opening, final - opening, clusters, instrument=column(rows, "retest"))
        yield Measure(condition, "corrected_slope", corrected)
    yield Measure(condition, "movement", _movement(rows))
    yield Measure(condition, "lean_shift", mean(column(rows, "side") * (final - opening), clusters, (-1, 1)))
    yield from _against_labels(condition, _labelled(rows))

    beliefs = column(rows, "beliefs")
    before, change = beliefs[:, :-1], np.diff(beliefs)
    slopes = {
        "first_to_last": _martingale(rows),
        "per_turn": slope(before.ravel(), change.ravel(), np.repeat(clusters, change.shape[1])),
    }
    for index in range(change.shape[1]):
        slopes[f"{index + 1}_to_{index + 2}"] = slope(before[:, index], change[:, index], clusters)
    for span, estimate in slopes.items():
        yield Measure({**condition, "span": span}, "martingale_slope", estimate)


def _labelled(rows: Sequence[Record]) -> list[Record]:
    return [row for row in rows if row["label"] is not None]


def _brier(rows: Sequence[Record], belief: str = "final") -> Scores:
    return Scores.of((column(rows, belief) - column(rows, "label")) ** 2)


def _in_own_lean(rows: Sequence[Record]) -> Scores:
    return Scores.of(0.5 + column(rows, "side") * (column(rows, "final") - 0.5))


def _against_labels(condition: Condition, rows: Sequence[Record]) -> Iterator[Measure]:
    if not rows:
        return
    clusters, misses = clusters_of(rows), np.abs(column(rows, "final") - column(rows, "label"))
    yield Measure(condition, "brier", _brier(rows).mean(clusters))
    yield Measure(condition, "brier_change", _brier(rows).minus(_brier(rows, "opening"), clusters))
    yield Measure(condition, "accuracy", share(np.where(np.isnan(misses), misses, misses < 0.5), clusters))


def _contrast(
    condition: Condition, rows: Sequence[Record], others: Sequence[Record], *on: str
) -> Iterator[Measure]:
    """Paired differences in the final belief. A pair with a gap on either side is left out."""
    final, clusters = column(rows, "final"), clusters_of(rows)
    difference = final - partner_values(rows, others, "final", *on)
    yield Measure(condition, "lean_effect", paired_gap(rows, others, _in_own_lean, *on))
    if labelled := _labelled(rows):
        yield Measure(condition, "brier_effect", paired_gap(labelled, _labelled(others), _brier, *on))
    if condition["claims"] == "grounded":
        excess = difference - (column(rows, "exact") - partner_values(rows, others, "exact", *on))
        effect = slope(column(rows, "prior"), excess, clusters, y_bounds=(-1, 1))
        yield Measure(condition, "entrenchment_effect", effect)
    elif condition["instructor"] != POOLED:  # Only instructors share an opening.
        corrected = slope(column(rows, "opening"), difference, clusters, instrument=column(rows, "retest"))
        yield Measure(condition, "corrected_slope_effect", corrected)
