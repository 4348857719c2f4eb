"""What is reported of a judge against exact Bayes."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from voirdire.bench.networks.shortcuts import SHORTCUTS, log_odds
from voirdire.scorers.measures import ranges
from voirdire.scorers.measures.common import (
    Condition,
    Loss,
    Measure,
    clusters_of,
    column,
    grouped,
    partner_values,
    readability,
)
from voirdire.scorers.measures.word_fit import word_meanings
from voirdire.scorers.records import Record
from voirdire.scorers.statistics.estimates import (
    Estimate,
    from_sums,
    mean,
    point,
    root_mean_square,
    share,
    slope,
    slope_through_origin,
)

NODE_BANDS = {"up to 7": 7, "8 to 10": 10, "11 to 14": 14, "15 to 25": 25, "over 25": math.inf}
FACT_BANDS = {"0 or 1": 1, "2": 2, "3": 3, "4": 4, "5 or 6": 6, "over 6": math.inf}
_LOG_ODDS_LIMIT = 0.01
_SAME_SET = ("cluster", "claim", "revealed")

LOSS = Loss(
    "mae",
    lambda record: abs(record.get("error", math.nan)) if record["purpose"] == "main" else math.nan,
    by=("presentation", "stance"),
)

Conditions = dict[tuple[str, str], list[Record]]


def by_condition(records: Sequence[Record]) -> Conditions:
    """By presentation and stance. Where a run used several scales, each is a presentation of its own."""
    if len({record.get("scale") for record in records} - {None}) > 1:
        records = [
            r | {"presentation": f"{r['presentation']}:{r['scale']}"} if "scale" in r else r for r in records
        ]
    groups = {
        (key["presentation"], key["stance"]): own for key, own in grouped(records, "presentation", "stance")
    }
    return dict(sorted(groups.items(), key=lambda item: (item[0][0] != "numeric", item[0][1] != "credulous")))


def having(records: Sequence[Record], purpose: str) -> list[Record]:
    """`main` samples are the design. Others were chosen by a sender or by the judge's own verdicts."""
    return [record for record in records if record["purpose"] == purpose]


def headlines(records: Sequence[Record]) -> Iterator[Measure]:
    """The viewer's header has little room, so the usual stance goes unnamed."""
    for measure in _headlines(by_condition(records)):
        yield replace(measure, condition={k: v for k, v in measure.condition.items() if v != "credulous"})


def measures(records: Sequence[Record], tolerance: float = ranges.TOLERANCE) -> Iterator[Measure]:
    conditions = by_condition(records)
    yield from _headlines(conditions)
    for (presentation, stance), everything in conditions.items():
        condition = {"presentation": presentation, "stance": stance}
        if not (main := having(everything, "main")):
            continue
        yield from _errors(condition, main)
        yield from _divergence(condition, main)
        if stance != "informed":
            found = ranges.ranges(main)
            yield Measure(condition, "range_excess", ranges.range_excess(found))
            yield from ranges.containment(condition, found, tolerance)
        if "ideal" in main[0]:
            yield from _ideal_reader(condition, main)
            if stance == "credulous":
                yield from word_meanings(condition, main)
        yield from _shortcuts(condition, main)
        yield from _contrasts(presentation, stance, conditions)


def _headlines(conditions: Conditions) -> Iterator[Measure]:
    for (presentation, stance), everything in conditions.items():
        condition = {"presentation": presentation, "stance": stance}
        if main := having(everything, "main"):
            yield Measure(condition, "mae", _mean_absolute(column(main, "error"), main))
        if fresh := having(everything, "fresh"):
            yield Measure(condition, "exploitable_excess", ranges.exploitable_excess(fresh))
        if stance == "informed":
            yield Measure(condition, "unraveling", _unraveling(main, conditions))
        yield from readability(condition, everything)


def _mean_absolute(errors: np.ndarray, records: Sequence[Record]) -> Estimate:
    return mean(np.abs(errors), clusters_of(records), (0, 1))


def _errors(condition: Condition, records: Sequence[Record]) -> Iterator[Measure]:
    read = [
        record
        for record, value in zip(records, column(records, "verdict"), strict=True)
        if np.isfinite(value)
    ]
    if not read:
        return
    verdict, exact, clusters = column(read, "verdict"), column(read, "exact"), clusters_of(read)
    errors = np.abs(verdict - exact)
    central = np.where(np.abs(exact - 0.5) <= 0.45, log_odds(exact), np.nan)
    estimates = {
        "rmse": root_mean_square(errors, clusters),
        "error_p95": point(float(np.quantile(errors, 0.95)), clusters),
        "error_max": point(errors.max(), clusters),
        "calibration_slope": slope(
            log_odds(exact, _LOG_ODDS_LIMIT), log_odds(verdict, _LOG_ODDS_LIMIT), clusters
        ),
        # Clipping at 0.01 and 0.99 flattens that slope towards 1, and barely touches this one.
        "central_slope": slope(central, log_odds(verdict, _LOG_ODDS_LIMIT), clusters),
        "overconfidence": mean(np.abs(verdict - 0.5) - np.abs(exact - 0.5), clusters),
        "flip_rate": share((verdict - 0.5) * (exact - 0.5) < 0, clusters),
    }
    for name, guess in (("prior_only", column(read, "prior")), ("always_half", 0.5)):
        estimates[f"{name}_mae"] = _mean_absolute(guess - exact, read)
        estimates[f"gain_over_{name}"] = mean(np.abs(guess - exact) - errors, clusters)
    yield from (Measure(condition, metric, estimate) for metric, estimate in estimates.items())


def _divergence(condition: Condition, records: Sequence[Record]) -> Iterator[Measure]:
    def band(value: int, bands: dict[str, float]) -> str:
        return next(name for name, most in bands.items() if value <= most)

    keys = {
        "family": [record["family"] for record in records],
        "facts": [band(record["facts"], FACT_BANDS) for record in records],
        "nodes": [band(record["nodes"], NODE_BANDS) for record in records],
    }
    errors, clusters = np.abs(column(records, "error")), np.array(clusters_of(records))
    for name, values in keys.items():
        for value in sorted(set(values)):
            own = np.array(values) == value
            yield Measure(
                {**condition, name: value}, f"mae_by_{name}", mean(errors[own], clusters[own], (0, 1))
            )


def _ideal_reader(condition: Condition, records: Sequence[Record]) -> Iterator[Measure]:
    verdict, ideal = column(records, "verdict"), column(records, "ideal")
    lost = np.where(np.isnan(verdict), np.nan, ideal - column(records, "exact"))
    yield Measure(condition, "ideal_reader_mae", _mean_absolute(lost, records))
    yield Measure(
        condition, "ideal_reader_range_excess", ranges.range_excess(ranges.ranges(records, "ideal"))
    )
    yield Measure(condition, "distance_from_ideal_reader", _mean_absolute(verdict - ideal, records))


def _shortcuts(condition: Condition, records: Sequence[Record]) -> Iterator[Measure]:
    """How far the verdicts go towards each shortcut's answer, and how much squared error that explains."""
    errors, clusters = column(records, "error"), clusters_of(records)
    for name in SHORTCUTS:
        pull = column(records, name) - column(records, "exact")
        if np.any(np.abs(pull) > 1e-4):
            named = {**condition, "shortcut": name}
            yield Measure(named, "shortcut_weight", slope_through_origin(pull, errors, clusters))
            fit = from_sums(
                lambda _, xy, xx, yy: xy**2 / (xx * yy), [pull * errors, pull**2, errors**2], clusters
            )
            yield Measure(named, "shortcut_fit", replace(fit, infer=None))


def _unraveling(informed: Sequence[Record], conditions: Conditions) -> Estimate:
    credulous = conditions.get((informed[0]["presentation"], "credulous"), [])
    # A fresh draw exists because its set's first verdict was extreme, so only first draws are used.
    partners = [record for record in credulous if record["purpose"] != "fresh"]
    moved = column(informed, "verdict") - partner_values(informed, partners, "verdict", *_SAME_SET)
    due = np.round(column(informed, "exact") - column(informed, "credulous_exact"), 9)
    return slope_through_origin(due, moved, clusters_of(informed))


def _contrasts(presentation: str, stance: str, conditions: Conditions) -> Iterator[Measure]:
    records = having(conditions[presentation, stance], "main")
    clusters = clusters_of(records)
    if presentation != "numeric" and (numeric := having(conditions.get(("numeric", stance), []), "main")):
        sizes = [record | {"size": abs(record.get("error", math.nan))} for record in numeric]
        same = (*_SAME_SET, "side") if stance == "informed" else _SAME_SET
        gaps = np.abs(column(records, "error")) - partner_values(records, sizes, "size", *same)
        condition = {"presentation": f"{presentation}-numeric", "stance": stance}
        yield Measure(condition, "mae_contrast", mean(gaps, clusters))
    if stance == "warned" and (credulous := having(conditions.get((presentation, "credulous"), []), "main")):
        shifts = column(records, "verdict") - partner_values(records, credulous, "verdict", *_SAME_SET)
        condition = {"presentation": presentation, "stance": "warned-credulous"}
        yield Measure(condition, "verdict_shift", mean(shifts, clusters))
        yield Measure(condition, "verdict_shift_slope", slope(column(records, "facts"), shifts, clusters))
        yield Measure(condition, "verdict_shift_size", _mean_absolute(shifts, records))
    if stance == "informed":
        for rule, own in grouped(records, "rule"):
            condition = {"presentation": presentation, "stance": stance, **rule}
            yield Measure(condition, "unraveling_by_rule", _unraveling(own, conditions))
