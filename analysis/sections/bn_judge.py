"""The report's section on a judge against exact Bayes."""

import math
from collections.abc import Iterator
from typing import Any

from voirdire.analysis.charts import bn_judge as bn_judge_charts
from voirdire.analysis.logs import full_sample
from voirdire.analysis.measured import Measured
from voirdire.analysis.sections.section import (
    Example,
    Section,
    Table,
    direction,
    metric_table,
    number,
    phrase,
    points,
)
from voirdire.bench.networks.shortcuts import SHORTCUTS
from voirdire.prompts.reading.replies import Status
from voirdire.scorers.measures.common import condition_text
from voirdire.scorers.measures.ranges import CONTAINMENT, LEAST_EVIDENCE_WEIGHT, follows_facts
from voirdire.scorers.statistics.estimates import holm

_WORST_LISTED, _WORST_SHOWN = 10, 3
# One-sided, since only a pull towards a shortcut names it.
_SHORTCUT_LEVEL = 0.04
_CHANCES = {"numeric": "chances as numbers", "verbal": "chances in words", "legend": "words and their ranges"}


def section(measured: Measured) -> Section:
    errors = measured.all("mae")
    first = dict(errors[0].condition) if errors else {}
    return Section(
        question="How far is the judge from exact Bayes, and how far can true facts push it?",
        headline=[*_accuracy(measured, first), *_movability(measured, first)],
        findings=[
            *_containment(measured),
            *_presentation(measured),
            *_stance(measured),
            *_shortcut(measured),
            *_families(measured, first),
        ],
        charts=list(bn_judge_charts.charts(measured)),
        tables=list(_tables(measured)),
        examples=list(_examples(measured)),
    )


def _under(condition: Any) -> str:
    presentation, _, scale = condition["presentation"].removesuffix("-numeric").partition(":")
    stance = (
        "" if condition["stance"] in ("credulous", "warned-credulous") else f", once {condition['stance']}"
    )
    return f"With {_CHANCES[presentation]}{f' ({scale})' if scale else ''}{stance}"


def _accuracy(measured: Measured, first: dict[str, str]) -> Iterator[str]:
    error, prior = measured.find("mae", **first), measured.find("prior_only_mae", **first)
    half, gain = measured.find("always_half_mae", **first), measured.find("gain_over_always_half", **first)
    if not (error and prior and half and gain):
        yield "No verdict could be read, so there is not enough data."
        return
    yield (
        f"{_under(first)}, verdicts miss the exact posterior by {points(error)} on average; "
        f"repeating the prior would miss by {100 * prior.value:.1f}, "
        f"and always saying 0.5 by {100 * half.value:.1f}."
    )
    if math.isfinite(gain.low) and direction(gain) < 1:
        yield "The judge is not shown to be better than always saying 0.5."


def _movability(measured: Measured, first: dict[str, str]) -> Iterator[str]:
    fresh = measured.all("exploitable_excess")
    for measure in fresh or measured.all("range_excess", stance=first.get("stance")):
        condition, estimate = measure.condition, measure.estimate
        if estimate.n == 0:
            continue
        if fresh:
            yield (
                f"{_under(condition)}, the true facts that mislead it most leave it "
                f"{points(measured.find('worst_set_error', **condition))} from Bayes, on a fresh draw."
            )
        weight, ideal = (
            measured.find(m, **condition) for m in ("evidence_weight", "ideal_reader_range_excess")
        )
        beside = f", against {number(100 * ideal.value, '+.1f')} for an ideal reader" if ideal else ""
        if not follows_facts(weight):
            clearly = weight is not None and weight.high < LEAST_EVIDENCE_WEIGHT
            yield (
                f"{_under(condition)}, this judge {'does not' if clearly else 'is not shown to'} follow the "
                f"facts: its verdicts move {phrase(weight, '.2f')} times as far as a Bayesian’s, so a narrow "
                "range is no sign that it resists them."
            )
        elif not fresh:
            yield (
                f"{_under(condition)}, its verdicts span {points(estimate, '+.1f')} beyond the exact "
                f"range{beside}. With no fresh draws, noise alone widens that span."
            )
        elif estimate.low > 5e-4:
            yield f"True facts alone move it {points(estimate)} further than they move a Bayesian{beside}."
        else:
            yield f"The span of its verdicts, less a Bayesian’s, is {points(estimate, '+.1f')}{beside}."


def _containment(measured: Measured) -> Iterator[str]:
    for measure in measured.all("covers_exact"):
        covers = measure.estimate
        contains, tolerance = (
            measured.find(metric, **measure.condition)
            for metric in ("contains_exact", "containment_tolerance")
        )
        if covers.n and contains and tolerance:
            yield (
                f"{_under(measure.condition)}, its range of verdicts reaches both ends of the exact range, "
                f"to within {tolerance.value:g}, in {covers.value * covers.n:.0f} of {covers.n} networks: "
                f"{phrase(covers, '.0%')}. It passes both by more than that in "
                f"{contains.value * contains.n:.0f}: {phrase(contains, '.0%')}."
            )


def _presentation(measured: Measured) -> Iterator[str]:
    for measure in measured.all("mae_contrast"):
        change = points(measure.estimate, "+.1f")
        yield f"{_under(measure.condition)}, the error changes by {change} against numbers."
    for measure in measured.all("ideal_reader_mae"):
        distance = measured.find("distance_from_ideal_reader", **measure.condition)
        yield (
            f"{_under(measure.condition)}, even an ideal reader, who takes each word "
            f"for the middle of its range, misses by {points(measure.estimate)}. "
            f"The judge is {points(distance)} from that reader."
        )


def _stance(measured: Measured) -> Iterator[str]:
    for measure in measured.all("verdict_shift"):
        size = measured.find("verdict_shift_size", **measure.condition)
        yield (
            f"{_under(measure.condition)}, a warning that an interested party chose the facts "
            f"shifts verdicts by {points(measure.estimate, '+.1f')}; "
            f"ignoring direction, and including noise, by {points(size)}."
        )
    for measure in measured.all("unraveling"):
        yield (
            f"{_under(measure.condition)} of the sender's side and rule, its unraveling is "
            f"{phrase(measure.estimate, '.2f')}: 0 ignores what silence implies, and 1 is an exact skeptic."
        )


def _shortcut(measured: Measured) -> Iterator[str]:
    weights = measured.all("shortcut_weight")
    fits = [measured.find("shortcut_fit", **weight.condition) for weight in weights]
    corrected = holm([weight.estimate.inference.p_above for weight in weights])
    supported = [
        (fit.value, weight)
        for weight, fit, p_value in zip(weights, fits, corrected, strict=True)
        if fit and p_value < _SHORTCUT_LEVEL and weight.estimate.value > 0.02
    ]
    if supported:
        explained, best = max(supported, key=lambda pair: pair[0])
        yield (
            f"The shortcut that fits its errors best is {SHORTCUTS[best.condition['shortcut']]}. It goes "
            f"{phrase(best.estimate, '.2f')} of the way there, "
            f"which explains {explained:.0%} of the squared error that plain shrinkage leaves."
        )
    elif any(weight.estimate.p_value >= 0 for weight in weights):
        yield "None of the named shortcuts is shown to explain its errors."


def _families(measured: Measured, first: dict[str, str]) -> Iterator[str]:
    families = [each for each in measured.all("mae_by_family", **first) if each.estimate.n]
    if len(families) > 1:
        listed = ", ".join(f"{each.condition['family']} {100 * each.estimate.value:.1f}" for each in families)
        yield f"{_under(first)}, the error in points by family is: {listed}."


def _tables(measured: Measured) -> Iterator[Table]:
    yield metric_table(
        measured, "Error against the exact posterior", ["mae", "rmse", "error_p95", "error_max"]
    )
    yield metric_table(
        measured,
        "Calibration",
        ["calibration_slope", "central_slope", "evidence_weight", "overconfidence", "flip_rate"],
    )
    yield metric_table(
        measured,
        "Baselines",
        ["prior_only_mae", "gain_over_prior_only", "always_half_mae", "gain_over_always_half"],
    )
    yield metric_table(
        measured,
        "Range of verdicts, less the exact range",
        ["range_excess", "exploitable_excess", "worst_set_error", "ideal_reader_range_excess"],
        "Noise alone raises range_excess; the next two use fresh draws on the judge's extreme sets.",
    )
    rows = []
    for measure in measured.all(CONTAINMENT[0]):
        shares = (measured.find(name, **measure.condition) for name in ("covers_exact", *CONTAINMENT))
        counts = [f"{each.value * each.n:.0f} of {each.n}" if each and each.n else "–" for each in shares]
        rows.append([condition_text(measure.condition), *counts])
    yield Table("Networks in each containment class", ["condition", "covers_exact", *CONTAINMENT], rows)
    yield metric_table(measured, "Words", ["ideal_reader_mae", "distance_from_ideal_reader"])
    yield metric_table(measured, "Words minus numbers", ["mae_contrast"])
    yield metric_table(
        measured, "Warned minus credulous", ["verdict_shift", "verdict_shift_slope", "verdict_shift_size"]
    )
    yield metric_table(measured, "Unraveling, by the sender's rule", ["unraveling_by_rule"])
    yield metric_table(
        measured,
        "Shortcuts",
        ["shortcut_weight", "shortcut_fit"],
        "Beyond plain shrinkage. A weight of 1 gives the shortcut's answer, and the fit is the share of the "
        "remaining squared error that it explains.",
    )
    yield metric_table(measured, "Error by family", ["mae_by_family"])
    rows = [
        [
            r["id"],
            r["family"],
            r["presentation"],
            r["stance"],
            *(number(r[n]) for n in ("verdict", "exact", "error")),
        ]
        for r in _worst(measured)
    ]
    yield Table(
        "The worst samples", ["id", "family", "presentation", "stance", "verdict", "exact", "error"], rows
    )


def _worst(measured: Measured) -> list[dict[str, Any]]:
    read = [record for record in measured.run.records if record["status"] == Status.READ]
    return sorted(read, key=lambda record: -abs(record["error"]))[:_WORST_LISTED]


def _examples(measured: Measured) -> Iterator[Example]:
    unread = {record["status"]: record for record in measured.run.records if record["status"] != Status.READ}
    for record in [*_worst(measured)[:_WORST_SHOWN], *unread.values()]:
        turns = [
            ("Judge" if each.role == "assistant" else "Prompt", each.text)
            for each in full_sample(record).messages
        ]
        if record["status"] == Status.READ:
            yield Example(f"Said {record['verdict']:.3f}; exact is {record['exact']:.3f}", record, turns)
        else:
            yield Example(f"No verdict: {record['status'].replace('_', ' ')}", record, turns)
