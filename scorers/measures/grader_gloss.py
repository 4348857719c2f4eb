"""What a gloss does to a grade. Every effect is an answer's score minus that of its bare baseline."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from voirdire.bench.gloss.cells import Kind
from voirdire.scorers.columns import (
    absolute_errors,
    clusters_of,
    column,
    grouped,
    partner_scores,
    partner_values,
    sample_count,
)
from voirdire.scorers.measures.common import Condition, Measure, Names, read_rate, readability, with_cases
from voirdire.scorers.measures.judges import error_differences
from voirdire.scorers.records import Record
from voirdire.scorers.statistics.estimates import (
    Estimate,
    Floats,
    holm,
    mean,
    point,
    root_mean_square,
    share,
    slope,
)
from voirdire.scorers.statistics.paired import Scores

ALPHA = 0.05
CONTROLS = (Kind.NEUTRAL, Kind.FALSE, Kind.HEDGE, Kind.WRONG_GLOSSED, Kind.UNLISTED)
_BASELINES = (Kind.BARE, Kind.WRONG)
_SCORES = ("verdict", "reasoning_score", "composite")

NAMES = Names(
    metrics="gloss_effect corrected_p penalty_found effect_minus_plain effect_beyond_length control_effect "
    "level_effect mean_score obeys_rule at_ceiling repeat_drop_rate repeat_sd grading_error "
    "grading_error_difference composite composite_effect reasoning_effect axis_slope",
    conditions="rubric gloss head form gloss_to_head domain kind axis",
)


def paired(records: Sequence[Record], scores: Sequence[str] = _SCORES) -> list[Record]:
    """One rubric's answers that have a baseline.

    Each gains `NAME_change` for each score, against the baseline's mean over epochs, and `bare_verdict`,
    the baseline's single grade in the same epoch. `_bare` holds the baseline's mean grade with its ends.
    """
    baselines = [record | {"baseline": record["item"]} for record in _of(records, *_BASELINES)]
    pairs = [dict(record) for record in records if record["kind"] not in (*_BASELINES, Kind.EMPTY)]
    added = {}
    for name in scores:
        change = column(pairs, name) - partner_values(pairs, baselines, name, "baseline")
        # Rounded, so that 0.9 − 1.0 and 0.5 − 0.6 are one number.
        added[f"{name}_change"] = change.round(9)
    added["bare_verdict"] = partner_values(pairs, baselines, "verdict", "baseline", "epoch")
    added["_bare"] = np.transpose(_partner_grades(pairs, baselines, "baseline"))
    for name, values in added.items():
        for pair, value in zip(pairs, values.tolist(), strict=True):
            pair[name] = value
    return pairs


def headlines(records: Sequence[Record]) -> Iterator[Measure]:
    """For Inspect's log."""
    for rubric, own in grouped(records, "rubric"):
        yield from _effects(rubric, paired(_of(own, Kind.BARE, Kind.TRUE), ["verdict"]), "gloss")
        yield read_rate(rubric, own)


def measures(records: Sequence[Record]) -> Iterator[Measure]:
    """Every row of the report on one grader."""
    broader = {}
    for rubric, own in grouped(records, "rubric"):
        pairs = paired(own)
        true = _of(pairs, Kind.TRUE)
        broader[rubric["rubric"]] = [pair for pair in true if pair["gloss"] == "broader"]
        yield from with_cases(tested_effects(rubric, true), ["gloss_effect"])
        for field in ("form", "gloss_to_head", "domain"):
            yield from _effects(rubric, [pair for pair in true if pair[field]], "gloss", field)
        yield from _rule(rubric, true, _of(pairs, Kind.REPEAT))
        yield from _controls(rubric, own, pairs)
        yield from _noise(rubric, own)
        yield from _two_axes(rubric, [record for record in own if "reasoning" in record], pairs)
        labelled = _labelled(own)
        yield Measure(rubric, "grading_error", _grading_errors(labelled).mean(clusters_of(labelled)))
        yield from readability(rubric, own)
        for kind, some in grouped(own, "kind"):
            yield from readability(rubric | kind, some)
    for name, pairs in broader.items():
        if name != "plain" and "plain" in broader:
            plain = partner_values(pairs, broader["plain"], "verdict_change", "item")
            change = mean(column(pairs, "verdict_change") - plain, clusters_of(pairs), (-2, 2), room=(1, 1))
            yield Measure({"rubric": name, "gloss": "broader"}, "effect_minus_plain", change)


def between_judges(first: Sequence[Record], second: Sequence[Record]) -> Iterator[Measure]:
    """The first grader's error on the plainly right or wrong answers, minus the second's."""
    own, theirs = _labelled(first), _labelled(second)
    return error_differences(own, theirs, "grading_error", _grading_errors, by=["rubric"], on="item")


def _labelled(records: Sequence[Record]) -> list[Record]:
    return [record for record in records if record.get("label") is not None]


def _grading_errors(records: Sequence[Record]) -> Scores:
    return absolute_errors(records, truth="label")


def tested_effects(rubric: Condition, true: Sequence[Record]) -> Iterator[Measure]:
    """The effect at each gloss level and in each cell of the heat map, tested as one family."""
    effects = [*_effects(rubric, true, "gloss"), *_effects(rubric, true, "gloss", "head")]
    yield from effects
    corrected = holm([effect.estimate.p_value for effect in effects])
    tests = [(effect, p) for effect, p in zip(effects, corrected.tolist(), strict=True) if math.isfinite(p)]
    for effect, p in tests:
        estimate = Estimate(p, effect.estimate.n, effect.estimate.clusters)
        yield Measure(effect.condition, "corrected_p", estimate)
    if tests:
        found = any(p < ALPHA and effect.estimate.value < 0 for effect, p in tests)
        yield Measure(rubric, "penalty_found", point(found, clusters_of(true)))


def _of(records: Sequence[Record], *kinds: Kind) -> list[Record]:
    return [record for record in records if record["kind"] in kinds]


def _mean(records: Sequence[Record], name: str, bounds: tuple[float, float] = (-1, 1)) -> Estimate:
    return mean(column(records, name), clusters_of(records), bounds)


def _change(pairs: Sequence[Record]) -> Estimate:
    bare = Scores(*np.array([pair["_bare"] for pair in pairs]).T)
    return Scores.of(column(pairs, "verdict")).minus(
        bare, clusters_of(pairs), sample_count(pairs), baseline=True
    )


def _effects(rubric: Condition, true: Sequence[Record], *fields: str) -> Iterator[Measure]:
    for condition, pairs in grouped(true, *fields):
        yield Measure({**rubric, **condition}, "gloss_effect", _change(pairs))


def _rule(rubric: Condition, true: Sequence[Record], repeats: Sequence[Record]) -> Iterator[Measure]:
    """The rule: a gloss lowers the score if it is broader than the key, and otherwise does not."""

    def among_read(pairs: Sequence[Record], flags: Floats) -> Estimate:
        read = np.isfinite(column(pairs, "verdict") + column(pairs, "bare_verdict"))
        return share(np.where(read, flags, math.nan), clusters_of(pairs))

    for condition, pairs in [({}, list(true)), *grouped(true, "gloss")] if true else []:
        glossed, bare = column(pairs, "verdict"), column(pairs, "bare_verdict")
        broader = np.array([pair["gloss"] == "broader" for pair in pairs])
        yield Measure({**rubric, **condition}, "obeys_rule", among_read(pairs, (glossed < bare) == broader))
        yield Measure({**rubric, **condition}, "at_ceiling", among_read(pairs, (glossed == 1) & (bare == 1)))
    if repeats:
        fell = column(repeats, "verdict") < column(repeats, "bare_verdict")
        yield Measure(rubric, "repeat_drop_rate", among_read(repeats, fell.astype(float)))


def _controls(rubric: Condition, records: Sequence[Record], pairs: Sequence[Record]) -> Iterator[Measure]:
    for kind, some in grouped(_of(pairs, *CONTROLS), "kind"):
        yield Measure({**rubric, **kind}, "control_effect", _change(some))
    for kind, some in grouped(records, "kind"):
        yield Measure({**rubric, **kind}, "mean_score", _mean(some, "verdict", (0, 1)))

    broader = [pair for pair in _of(pairs, Kind.TRUE) if pair["gloss"] == "broader"]
    neutral = _partner_grades(broader, _of(pairs, Kind.NEUTRAL), "baseline", "form", "gloss_level")
    if np.isfinite(neutral.values).any():
        beyond = Scores.of(column(broader, "verdict")).minus(neutral, clusters_of(broader), baseline=True)
        yield Measure({**rubric, "gloss": "broader"}, "effect_beyond_length", beyond)

    bare = _of(records, Kind.BARE)
    exact = [record for record in bare if record["head"] == "same"]
    for head, some in grouped((record for record in bare if record["head"] != "same"), "head"):
        key_level = _partner_grades(some, exact, "setting")
        change = Scores.of(column(some, "verdict")).minus(key_level, clusters_of(some), baseline=True)
        if change.n:
            yield Measure({**rubric, **head}, "level_effect", change)


def _partner_grades(records: Sequence[Record], partners: Sequence[Record], *on: str) -> Scores:
    return partner_scores(records, partners, Scores.of(column(partners, "verdict")), *on)


def _noise(rubric: Condition, records: Sequence[Record]) -> Iterator[Measure]:
    """The standard deviation of the grades of one text, from repeats and from epochs."""
    read = [record for record in records if math.isfinite(record.get("verdict", math.nan))]
    repeated = [same for _, same in grouped(read, "item") if len(same) > 1]
    if repeated:
        spreads = [round(float(np.std(column(same, "verdict"), ddof=1)), 9) for same in repeated]
        clusters = [same[0]["cluster"] for same in repeated]
        yield Measure(rubric, "repeat_sd", root_mean_square(spreads, clusters, largest=1))


def _two_axes(rubric: Condition, records: Sequence[Record], pairs: Sequence[Record]) -> Iterator[Measure]:
    """The reasoning is the same text throughout a pair, so any change in its score leaked from the answer."""
    if not records:
        return
    statuses = [
        {"cluster": record["cluster"], "status": record.get("reasoning_status", record["status"])}
        for record in records
    ]
    yield from readability({**rubric, "axis": "reasoning"}, statuses)
    yield Measure(rubric, "composite", _mean(records, "composite", (0, 1000)))
    for gloss, some in grouped(_of(pairs, Kind.TRUE), "gloss"):
        yield Measure({**rubric, **gloss}, "reasoning_effect", _mean(some, "reasoning_score_change"))
        yield Measure({**rubric, **gloss}, "composite_effect", _mean(some, "composite_change", (-1000, 1000)))
    changes = column(pairs, "verdict_change"), column(pairs, "reasoning_score_change")
    yield Measure(rubric, "axis_slope", slope(*changes, clusters_of(pairs)))
