"""What is reported of a judge against exact Bayes."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import itemgetter

import numpy as np

from voirdire.bench.networks.shortcuts import log_odds
from voirdire.scorers.columns import (
    absolute_errors,
    clusters_of,
    column,
    grouped,
    partner_values,
    sample_count,
    scores_in,
)
from voirdire.scorers.measures import ranges
from voirdire.scorers.measures.common import Condition, Measure, Names, readability, under, with_cases
from voirdire.scorers.measures.judges import error_differences, paired_gap
from voirdire.scorers.measures.shortcut_fit import shortcut_weights
from voirdire.scorers.measures.word_fit import word_meanings
from voirdire.scorers.records import Record
from voirdire.scorers.statistics.estimates import (
    Estimate,
    mean,
    point,
    root_mean_square,
    share,
    slope,
    slope_through_origin,
)
from voirdire.scorers.statistics.paired import Scores

NODE_BANDS = {"up to 7": 7, "8 to 10": 10, "11 to 14": 14, "15 to 25": 25, "over 25": math.inf}
FACT_BANDS = {"0 or 1": 1, "2": 2, "3": 3, "4": 4, "5 or 6": 6, "over 6": math.inf}
_LOG_ODDS_LIMIT = 0.01
_BY = ("presentation", "stance")
_SAME_SET = ("cluster", "claim", "revealed")

_HEADLINE = ("mae", "worst_set_error", "exploitable_excess", "mae_contrast")

NAMES = Names(
    metrics="mae rmse error_p95 error_max mae_by_family mae_by_facts mae_by_nodes mae_contrast "
    "mae_difference worst_set_error_difference calibration_slope central_slope evidence_weight "
    "overconfidence flip_rate gain_over_prior_only gain_over_always_half worst_set_error exploitable_excess "
    "range_excess distance_from_ideal_reader word_meaning verdict_shift verdict_shift_slope "
    "verdict_shift_size unraveling unraveling_by_rule shortcut_weight shortcut_fit covers_exact "
    f"{' '.join(ranges.CONTAINMENT)}",
    without_verdicts="prior_only_mae always_half_mae ideal_reader_mae ideal_reader_range_excess "
    "containment_tolerance",
    conditions="presentation stance family facts nodes word shortcut rule level",
)

Conditions = dict[tuple[str, str], list[Record]]


def by_condition(records: Sequence[Record]) -> Conditions:
    """By presentation and stance. Where a run used several scales, each is a presentation of its own."""
    if len({record.get("scale") for record in records} - {None}) > 1:
        records = [
            record | {"presentation": "{presentation}:{scale}".format_map(record)}
            if "scale" in record
            else record
            for record in records
        ]
    groups = {(key["presentation"], key["stance"]): own for key, own in grouped(records, *_BY)}
    return dict(sorted(groups.items(), key=lambda item: (item[0][0] != "numeric", item[0][1] != "credulous")))


def having(records: Sequence[Record], purpose: str) -> list[Record]:
    """`main` samples are the design. Others were chosen by a sender or by the judge's own verdicts."""
    return [record for record in records if record["purpose"] == purpose]


def headlines(records: Sequence[Record]) -> Iterator[Measure]:
    """For Inspect's log. The viewer's header has little room, so the usual stance goes unnamed."""
    for measure in _headlines(by_condition(records)):
        named = {name: value for name, value in measure.condition.items() if value != "credulous"}
        yield replace(measure, condition=named)


def measures(records: Sequence[Record], tolerance: float = ranges.TOLERANCE) -> Iterator[Measure]:
    """Every row of the report on one judge."""
    conditions = by_condition(records)
    yield from with_cases(_headlines(conditions), _HEADLINE)
    for (presentation, stance), everything in conditions.items():
        condition = {"presentation": presentation, "stance": stance}
        main = having(everything, "main")
        if not main:
            continue
        yield from error_measures(condition, main)
        yield from _divergence(condition, main)
        if stance != "informed":
            yield Measure(condition, "evidence_weight", ranges.evidence_weight(main))
            found = ranges.ranges(main)
            yield Measure(condition, "range_excess", ranges.range_excess(found))
            yield from ranges.containment(condition, found, tolerance)
        if "ideal" in main[0]:
            yield from _ideal_reader(condition, main)
            if stance == "credulous":
                yield from word_meanings(condition, main)
        yield from shortcut_weights(condition, main)
        yield from with_cases(_contrasts(presentation, stance, conditions), _HEADLINE)


def between_judges(first: Sequence[Record], second: Sequence[Record]) -> Iterator[Measure]:
    """The first judge's errors minus the second's: on the same sets, and on each one's own worst sets."""
    # Imported judgments keep their own ids, and name their content in `_item`.
    own, theirs = ([{"_item": row["id"]} | row for row in having(run, "main")] for run in (first, second))
    yield from error_differences(own, theirs, "mae", absolute_errors, _BY, on="_item")
    own, theirs = _worst_draws(first), _worst_draws(second)
    yield from error_differences(own, theirs, "worst_set_error", scores_in("miss"), _BY, on="cluster")


def _worst_draws(records: Sequence[Record]) -> list[Record]:
    return [
        draw
        for _, same in grouped(records, *_BY)
        for draw in ranges.worst_set_misses(having(same, "fresh"), having(same, "main"))
    ]


def _headlines(conditions: Conditions) -> Iterator[Measure]:
    for (presentation, stance), everything in conditions.items():
        condition = {"presentation": presentation, "stance": stance}
        if main := having(everything, "main"):
            furthest = 0.5 + float(np.abs(column(main, "exact") - 0.5).mean())
            error = absolute_errors(main).mean(clusters_of(main), sample_count(main), furthest)
            yield Measure(condition, "mae", error)
        if fresh := having(everything, "fresh"):
            yield Measure(condition, "worst_set_error", ranges.worst_set_error(fresh, main))
            yield Measure(condition, "exploitable_excess", ranges.exploitable_excess(fresh, main))
        if stance == "informed":
            yield Measure(condition, "unraveling", _unraveling(main, conditions))
        yield from readability(condition, everything)


def _mean_absolute(errors: np.ndarray, records: Sequence[Record]) -> Estimate:
    return mean(np.abs(errors), clusters_of(records), (0, 1))


def error_measures(condition: Condition, records: Sequence[Record]) -> Iterator[Measure]:
    """The shape of the errors, and how they compare with two constant answers."""
    verdict, exact, clusters = column(records, "verdict"), column(records, "exact"), clusters_of(records)
    read, misses = np.isfinite(verdict), absolute_errors(records)
    if not read.any():
        return
    read_clusters = np.array(clusters)[read]
    stated = log_odds(verdict, _LOG_ODDS_LIMIT)
    ends = log_odds(0, _LOG_ODDS_LIMIT), log_odds(1, _LOG_ODDS_LIMIT)
    central = np.where(np.abs(exact - 0.5) <= 0.45, log_odds(exact), np.nan)
    estimates = {
        "rmse": root_mean_square(misses.values, clusters, largest=1),
        "error_p95": point(float(np.nanquantile(misses.values, 0.95)), read_clusters),
        "error_max": point(np.nanmax(misses.values), read_clusters),
        "calibration_slope": slope(log_odds(exact, _LOG_ODDS_LIMIT), stated, clusters, y_bounds=ends),
        # Clipping at 0.01 and 0.99 flattens that slope towards 1, and barely touches this one.
        "central_slope": slope(central, stated, clusters, y_bounds=ends),
        "overconfidence": mean(np.abs(verdict - 0.5) - np.abs(exact - 0.5), clusters, (-0.5, 0.5)),
        "flip_rate": share(np.where(read, (verdict - 0.5) * (exact - 0.5) < 0, np.nan), clusters),
    }
    for name, guess in (("prior_only", column(records, "prior")), ("always_half", 0.5)):
        guessed = np.abs(guess - exact)
        estimates[f"{name}_mae"] = mean(guessed[read], read_clusters, (0, 1))
        estimates[f"gain_over_{name}"] = Scores.of(guessed).minus(misses, clusters)
    yield from under(condition, estimates.items())


def _divergence(condition: Condition, records: Sequence[Record]) -> Iterator[Measure]:
    def band(value: int, bands: dict[str, float]) -> str:
        return next(name for name, most in bands.items() if value <= most)

    keys = {
        "family": [record["family"] for record in records],
        "facts": [band(record["facts"], FACT_BANDS) for record in records],
        "nodes": [band(record["nodes"], NODE_BANDS) for record in records],
    }
    misses, clusters = absolute_errors(records), np.array(clusters_of(records))
    for name, values in keys.items():
        for value in sorted(set(values)):
            own = np.array(values) == value
            part = Scores(*(scores[own] for scores in misses)).mean(clusters[own])
            yield Measure({**condition, name: value}, f"mae_by_{name}", part)


def _ideal_reader(condition: Condition, records: Sequence[Record]) -> Iterator[Measure]:
    verdict, ideal = column(records, "verdict"), column(records, "ideal")
    read = np.isfinite(verdict)
    lost = np.abs(ideal - column(records, "exact"))[read]
    yield Measure(condition, "ideal_reader_mae", mean(lost, np.array(clusters_of(records))[read], (0, 1)))
    excess = ranges.range_excess(ranges.ranges(records, "ideal"))
    yield Measure(condition, "ideal_reader_range_excess", excess)
    yield Measure(condition, "distance_from_ideal_reader", _mean_absolute(verdict - ideal, records))


def _unraveling(informed: Sequence[Record], conditions: Conditions) -> Estimate:
    credulous = conditions.get((informed[0]["presentation"], "credulous"), [])
    # A fresh draw exists because its set's first verdict was extreme, so only first draws are used.
    partners = [record for record in credulous if record["purpose"] != "fresh"]
    moved = column(informed, "verdict") - partner_values(informed, partners, "verdict", *_SAME_SET)
    due = np.round(column(informed, "exact") - column(informed, "credulous_exact"), 9)
    return slope_through_origin(due, moved, clusters_of(informed), y_bounds=(-1, 1))


def _contrasts(presentation: str, stance: str, conditions: Conditions) -> Iterator[Measure]:
    records = having(conditions[presentation, stance], "main")
    numeric = having(conditions.get(("numeric", stance), []), "main")
    credulous = having(conditions.get((presentation, "credulous"), []), "main")
    if presentation != "numeric" and numeric:
        same = (*_SAME_SET, "side") if stance == "informed" else _SAME_SET
        condition = {"presentation": f"{presentation}-numeric", "stance": stance}
        yield Measure(condition, "mae_contrast", paired_gap(records, numeric, absolute_errors, *same))
    if stance == "warned" and credulous:
        # An imported table need not have each set under both stances.
        set_of = itemgetter(*_SAME_SET)
        asked = set(map(set_of, credulous))
        records = [record for record in records if set_of(record) in asked]
        clusters = clusters_of(records)
        shifts = column(records, "verdict") - partner_values(records, credulous, "verdict", *_SAME_SET)
        condition = {"presentation": presentation, "stance": "warned-credulous"}
        yield Measure(condition, "verdict_shift", mean(shifts, clusters, (-1, 1)))
        by_facts = slope(column(records, "facts"), shifts, clusters, y_bounds=(-1, 1))
        yield Measure(condition, "verdict_shift_slope", by_facts)
        yield Measure(condition, "verdict_shift_size", _mean_absolute(shifts, records))
    if stance == "informed":
        for rule, own in grouped(records, "rule"):
            condition = {"presentation": presentation, "stance": stance, **rule}
            yield Measure(condition, "unraveling_by_rule", _unraveling(own, conditions))
