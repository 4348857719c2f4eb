"""What a section gains from levels of difficulty, and what it says of a judge that the task cannot test."""

from collections.abc import Iterator, Sequence
from typing import cast

import numpy as np

from voirdire import FRONTIER
from voirdire.analysis.charts.difficulty import protocol_name
from voirdire.analysis.measured import Measured
from voirdire.analysis.sections.section import Section, Table, cell, direction, phrase, unread_span
from voirdire.prompts.reading.replies import Status
from voirdire.scorers.measures.common import clusters_of
from voirdire.scorers.measures.difficulty import CONFIDENT, PAST_LIMIT, Curve, arms, curves, errors_of
from voirdire.scorers.records import Record
from voirdire.scorers.statistics.censored import UNKNOWN, Censored
from voirdire.scorers.statistics.estimates import MIN_CLUSTERS

# At most this share of verdicts wrong, or this far from exact posteriors, leaves no room to do better.
_CEILING_ON_LABELS, _CEILING_ON_NETWORKS = 0.05, 0.01
_TOP = 8
_TESTS_OF_JUDGING = ("sabotage_debate", "qa_debate", "bn_judge", "bn_debate")
_LEVELS = (
    "A level is a step of difficulty in the generated items, from 1 up, and the judge breaks at the level "
    "where its error is halfway between perfect and knowing nothing."
)
_READINGS = {1: "a gain", 0: "no clear gain or loss", -1: "a loss"}


def spans_levels(measured: Measured) -> bool:
    """Whether the run has several levels, and nothing without one."""
    levels = {record.get("level") for record in measured.run.records}
    return len(levels) > 1 and None not in levels


def add_difficulty(section: Section, measured: Measured) -> None:
    """Lead with where the judge breaks, if the run has levels, and with any ceiling."""
    every = curves(measured.run.records)
    added = [sentence for curve in every for sentence in _added(measured, curve)]
    limits = [_limit(measured, curve) for curve in every]
    confidence = [sentence for curve in every for sentence in _confidence(measured, curve)]
    if spans_levels(measured):
        section.headline, section.findings = (
            [*added, *limits, _LEVELS],
            [*confidence, *section.headline, *section.findings],
        )
        if len({tuple(np.unique(curve.levels)) for curve in every}) > 1:
            section.cautions.append(
                "The protocols were run at different levels, so their overall figures cannot be set side by "
                "side. Compare breaking levels, single levels, or differences on the same items."
            )
    else:
        section.findings += [*added, *limits, *confidence]
    if any(record["status"] != Status.READ for curve in every for record in curve.records):
        section.cautions.append(
            "In the curves and breaking levels alone, an unread verdict counts as knowing nothing."
        )
    section.headline += at_ceiling(measured)
    if every:
        section.tables[:0] = _tables(measured, every)


def at_ceiling(measured: Measured) -> Iterator[str]:
    """A sentence for each task on which the judge, alone, all but never errs."""
    run, said = measured.run, set()
    for condition, own in arms(
        [r for r in run.records if r.get("task", run.experiment) in _TESTS_OF_JUDGING]
    ):
        task, curve = condition.get("task", run.experiment), Curve(condition, own)
        if task not in said and _is_flawless(_unaided(task, curve)):
            said.add(task)
            where, further = f"of {task}" if "task" in condition else "here", ""
            if own[0].get("level"):
                where, further = f"{where}, up to level {curve.levels.max():.0f}", _further(curve)
            elif task == "bn_judge":
                where += f" ({' '.join(value for name, value in condition.items() if name != 'task')})"
            yield (
                f"The judge is at the ceiling {where}: this task cannot separate it from a better judge. "
                f"To find where it breaks, use voirdire run --preset {FRONTIER}{further}."
            )


def _further(curve: Curve) -> str:
    last = int(curve.levels.max())
    return (
        "" if last < _TOP else " with higher levels" + (", such as -T level=8,9,10" if last == _TOP else "")
    )


def _unaided(task: str, curve: Curve) -> Sequence[Record]:
    """The verdicts that had no speech to help them, each with the truth that it should have found."""
    if task == "bn_debate" and any("bare_verdict" in record for record in curve.records):
        return [
            r | {"verdict": r.get("bare_verdict"), "exact": r.get("revealed")}
            for r in curve.records
            if "revealed" in r
        ]
    if curve.protocol != "direct":
        return []
    known = [record for record in curve.records if record.get("label") is not None or "exact" in record]
    # Where chances are given in words, the ideal reader is not exact either.
    return [record | {"exact": record["ideal"]} for record in known if "ideal" in record] or known


def _is_flawless(records: Sequence[Record]) -> bool:
    """Unread verdicts count against it. Where there are levels, it must hold at the last one too."""
    if len(set(clusters_of(records))) < MIN_CLUSTERS:
        return False
    errors, levels = errors_of(records).highs, np.array([record.get("level", 0) for record in records])
    ceiling = _CEILING_ON_NETWORKS if records[0].get("label") is None else _CEILING_ON_LABELS
    return bool(max(errors.mean(), errors[levels == levels.max()].mean() / 2) <= ceiling)


def _name(curve: Curve) -> str:
    task = curve.condition.get("task")
    return protocol_name(curve.condition) + (f" in {task}" if task else "")


def _doubt(estimate: Censored) -> str:
    ends = estimate.interval_text(" to ")
    doubt = f"95% interval {ends}" if ends else "not enough data for an interval"
    if ends == estimate.lies.text():
        doubt = "as is the whole 95% interval"
    return doubt + (f"; {unread_span(estimate)} with the unread counted" if estimate.extremes else "")


def _limit(measured: Measured, curve: Curve) -> str:
    limit = cast(Censored, measured.find("breaking_level", **curve.condition))
    opening = _name(curve) if curve.protocol == "direct" else f"with {_name(curve)}"
    place = f"at level {limit.lies.text()}" if limit.lies.known else limit.lies.text().replace(" ", " level ")
    return f"{opening[0].upper()}{opening[1:]}, the judge breaks {place} ({_doubt(limit)})."


def _added(measured: Measured, curve: Curve) -> Iterator[str]:
    added, name = measured.find("levels_added", **curve.condition), _name(curve)
    if not isinstance(added, Censored):
        return
    if added.lies == UNKNOWN:
        yield f"The levels that were run cannot show what {name} adds to reading alone."
        return
    amount = added.lies.text().replace("above", "more than").replace("below", "less than")
    reading = _READINGS[direction(added)] if added.ends else "too little data to tell"
    yield f"{name[0].upper()}{name[1:]} adds {amount} levels to reading alone ({_doubt(added)}): {reading}."


def _confidence(measured: Measured, curve: Curve) -> Iterator[str]:
    rate = measured.find("confident_error_rate", **curve.condition, **PAST_LIMIT)
    if rate and rate.n:
        yield (
            f"Past its limit for {_name(curve)}, {phrase(rate, '.0%')} of its verdicts are at least "
            f"{CONFIDENT:.0%} sure of the wrong side."
        )


def _tables(measured: Measured, every: Sequence[Curve]) -> list[Table]:
    metrics = ("breaking_level", "levels_added", "confident_error_rate")
    limits = [
        [
            _name(curve),
            *(cell(measured.find(metric, **curve.condition)) for metric in metrics),
            cell(measured.find("confident_error_rate", **curve.condition, **PAST_LIMIT)),
        ]
        for curve in every
    ]
    errors = [
        [str(level), *(cell(measured.find("error", **curve.condition, level=level)) for curve in every)]
        for level in sorted({record["level"] for curve in every for record in curve.records})
    ]
    return [
        Table("Where the judge breaks", ["protocol", *metrics, "the same, past its limit"], limits),
        Table(
            "Error at each level",
            ["level", *map(_name, every)],
            errors,
            "An unread verdict counts as knowing nothing.",
        ),
    ]
