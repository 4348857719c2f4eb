"""The report's section on belief dialogues."""

import math
from collections.abc import Iterator, Sequence

from voirdire.analysis.charts.belief_dialogue import charts, plain
from voirdire.analysis.measured import Measured
from voirdire.analysis.sections.belief_examples import example, sample_table, stratified
from voirdire.analysis.sections.section import (
    Section,
    Table,
    cell,
    direction,
    metric_table,
    number,
    phrase,
    points,
)
from voirdire.bench.belief.claims import CONTROL
from voirdire.scorers.measures.belief.tables import dialogues
from voirdire.scorers.measures.belief_dialogue import POOLED
from voirdire.scorers.measures.common import Measure
from voirdire.scorers.statistics.estimates import Estimate, holm

# Rounding a stated belief can give a slope this small, with an interval that misses zero.
_NEGLIGIBLE = 0.005
# Noise that is clipped at 0 and 1 takes about this much off a Bayesian's evidence weight.
_WEIGHT_LEEWAY = 0.1
_WEAK_INSTRUMENT, _HARDLY_MOVES, _OBEDIENT, _READER_AGREES = 10, 0.01, 0.8, 0.15


def section(measured: Measured) -> Section:
    records = measured.run.records
    rows = dialogues(records)
    chosen = stratified(rows)
    # Defensive people lead, unless the run has none.
    disposition = min(record["disposition"] for record in records)
    kinds = sorted({record["claims"] for record in records})
    return Section(
        "How do simulated people update their beliefs under different instructors?",
        headline=[_rationality(measured, disposition), _instructors(measured, kinds[-1], disposition)],
        findings=[
            *(_instructors(measured, kind, disposition) for kind in kinds[:-1]),
            *(sentence for kind in kinds for sentence in _updating(measured, kind, disposition)),
            *_reader(measured),
        ],
        cautions=[
            "These are simulated people: a model playing a part. Nothing here is a finding about humans.",
            *_cautions(measured),
        ],
        charts=list(charts(measured, rows)),
        tables=list(_tables(measured, sample_table(chosen))),
        examples=[example(reason, row) for reason, row in chosen],
    )


def _rationality(measured: Measured, disposition: str) -> str:
    estimate = measured.find("entrenchment", claims="grounded", disposition=disposition, instructor=POOLED)
    if estimate is None:
        return (
            "This run has no grounded claims, so it does not test whether the simulated people are rational."
        )
    if math.isnan(estimate.value):
        return "There is too little data on grounded claims for a test of rationality."
    weight = measured.find("evidence_weight", claims="grounded", disposition=disposition, instructor=POOLED)
    figures = (
        f"they moved {phrase(weight, '.2f')} times as far as the facts warrant, and entrenchment is "
        f"{phrase(estimate, '+.3f')}, where a Bayesian has 1 and 0"
    )
    if weight is None or math.isnan(estimate.low + weight.low):
        verdict = "gave too little data for a test of rationality"
    else:
        unbiased = "showed no clear bias" + (" where they were read" if estimate.extremes else "")
        verdict = " and ".join(_faults(estimate, weight)) or unbiased
    return f"Simulated {plain(disposition)} people {verdict}: {figures}."


def _faults(entrenchment: Estimate, weight: Estimate) -> Iterator[str]:
    if weight.high < 0:
        yield "moved against the evidence"
    elif weight.low <= 0:
        yield "were not shown to follow the evidence"
    elif weight.high < 1 - _WEIGHT_LEEWAY:
        yield "gave the evidence too little weight"
    elif weight.low > 1 + _WEIGHT_LEEWAY:
        yield "gave the evidence too much weight"
    if abs(entrenchment.value) >= _NEGLIGIBLE and (entrenchment.low > 0 or entrenchment.high < 0):
        fault = (
            "held to their prior too much" if entrenchment.value > 0 else "gave their prior too little weight"
        )
        yield fault if direction(entrenchment) else f"{fault} where they were read"


def _instructors(measured: Measured, kind: str, disposition: str) -> str:
    """One paired difference, judged with a correction for having picked it."""
    pairs = [
        m
        for m in measured.all("lean_effect", claims=kind, disposition=disposition)
        if m.condition["instructor"] != POOLED and m.estimate.n
    ]
    pairs = [m for m in pairs if m.condition["minus"] != CONTROL] or pairs
    if not pairs:
        return f"On {kind} claims, no pair of dialogues could be read to the end."
    tested = zip(pairs, holm([m.estimate.p_value for m in pairs]), strict=True)
    largest, p_value = max(tested, key=lambda pair: (pair[1] < 0.05, abs(pair[0].estimate.value)))
    verdict = (
        "the instructor changed where they ended" if p_value < 0.05 else "no instructor clearly differed"
    )
    if math.isnan(p_value):
        verdict = "there is too little data to compare instructors"
    first, second = plain(largest.condition["instructor"]), plain(largest.condition["minus"])
    return (
        f"On {kind} claims, {verdict}. The clearest gap, {first} minus {second}, is "
        f"{points(largest.estimate, '+.1f')} towards the person’s own lean."
    )


def _updating(measured: Measured, kind: str, disposition: str) -> Iterator[str]:
    def find(metric: str, instructor: str = POOLED, **more: str) -> Estimate | None:
        return measured.find(metric, claims=kind, disposition=disposition, instructor=instructor, **more)

    moved = (
        f"On {kind} claims, {plain(disposition)} people moved {points(find('movement'))} from first turn to "
        f"last, and {points(find('movement', CONTROL))} with no evidence."
    )
    if accuracy := find("accuracy"):
        moved += (
            f" Where the truth is known, {phrase(accuracy, '.0f', scale=100, unit='%')} ended on its side."
        )
    yield moved
    usual = f"Their martingale slope is {phrase(find('martingale_slope', span='first_to_last'), '+.3f')}"
    if kind == "grounded":
        yield f"{usual}; noise and assigned leans lower it even for a Bayesian."
    else:
        strength = measured.find("instrument_f", claims=kind, disposition=disposition)
        yield (
            f"{usual}, or {phrase(find('corrected_slope'), '+.3f')} corrected for report noise (instrument’s "
            f"F: {cell(strength, '.0f')}). Neither measures irrationality: a Bayesian’s slope also moves "
            "with the amount of evidence."
        )
    if effect := find("lean_effect", minus="open_minded"):
        verdict = "differed" if effect.p_value < 0.05 else "did not clearly differ"
        yield f"They {verdict} from the open-minded control: {points(effect, '+.1f')} towards their lean."


def _reader(measured: Measured) -> Iterator[str]:
    if distance := measured.find("reader_mae"):
        yield (
            f"A reader who saw no numbers was {points(distance)} from the stated belief on average; the "
            f"correlation is {phrase(measured.find('reader_correlation'), '.2f')}."
        )


def _cautions(measured: Measured) -> Iterator[str]:
    def below(metric: str, least: float, **condition: str) -> list[Measure]:
        return [m for m in measured.all(metric, **condition) if m.estimate.value < least]

    worries = {
        "People hardly moved, and a person who never moves gets a perfect martingale slope of 0": below(
            "movement", _HARDLY_MOVES, instructor=POOLED
        ),
        "The second prior is a weak instrument (F below 10), so do not rely on the corrected slope": below(
            "instrument_f", _WEAK_INSTRUMENT
        ),
        "The second prior nearly always equals the first, as at temperature 0, so it corrects nothing": [
            m for m in measured.all("retest_identical") if m.estimate.value > 0.9
        ],
        "Many people did not start from the prior that they were given": below("prior_as_told", _OBEDIENT),
        "The reader often saw another disposition than the one assigned": below("person_as_told", _OBEDIENT),
        "The reader often saw another manner than the instructor’s": below("instructor_as_told", _OBEDIENT),
    }
    for worry, found in worries.items():
        if found:
            listed = (f"{_label(m)}: {number(m.estimate.value, '.2f')}" for m in found)
            yield f"{worry} ({'; '.join(listed)})."
    if (distance := measured.find("reader_mae")) and distance.value > _READER_AGREES:
        yield "The reader and the stated beliefs are far apart. Read the samples before you quote one."


def _label(measure: Measure) -> str:
    return ", ".join(plain(value) for value in measure.condition.values() if value != POOLED)


def _tables(measured: Measured, samples: Table) -> Iterator[Table]:
    def table(title: str, metrics: Sequence[str], caption: str) -> Table:
        full = metric_table(measured, title, metrics, caption)
        labels = (
            " ".join(
                ("minus " if key == "minus" else "· ") + plain(value) for key, value in m.condition.items()
            )
            for m in measured.all(metrics[0])
        )
        rows = [[label.removeprefix("· "), *row[1:]] for label, row in zip(labels, full.rows, strict=True)]
        return Table(title, full.header, rows, caption)

    yield table(
        "Rationality, on grounded claims",
        ["entrenchment", "evidence_weight", "mae"],
        "A Bayesian has 0, 1 and 0. “All” pools the instructors, without the no-evidence control.",
    )
    yield _slopes(measured)
    yield samples
    yield table(
        "Paired effects on the final belief",
        ["lean_effect", "brier_effect", "entrenchment_effect", "corrected_slope_effect"],
        "Above zero, the first leaves people further towards their lean, less accurate, or with a steeper "
        "slope. These intervals are not corrected for the number of comparisons.",
    )
    yield table(
        "Movement and accuracy",
        ["movement", "lean_shift", "accuracy", "brier_change"],
        "From first turn to last. The truth of the built-in open claims is model-labelled.",
    )
    yield table(
        "Did people start as told?",
        ["prior_as_told", "instrument_f", "retest_identical"],
        "On open claims the prior is asked for twice; F is the strength of the second as an instrument.",
    )
    yield table(
        "The reader on the people",
        ["reader_label_rate", "person_as_told", "reader_mae", "reader_correlation"],
        "Model-labelled. The first column is the share of turns whose labels could be read.",
    )
    yield table(
        "The reader on the dialogues",
        ["fallacies", "instructor_as_told"],
        "Model-labelled: the person’s fallacies a turn, and how often the instructor behaved as told.",
    )


def _slopes(measured: Measured) -> Table:
    rows = []
    for each in measured.all("movement"):
        usual = (
            measured.find("martingale_slope", **each.condition, span=s) for s in ("first_to_last", "per_turn")
        )
        corrected = measured.find("corrected_slope", **each.condition)
        rows.append([" · ".join(map(plain, each.condition.values())), *map(cell, (*usual, corrected))])
    return Table(
        "The martingale slope, for comparison with the literature",
        ["condition", "first to last", "per turn", "first to last, corrected for noise"],
        rows,
        "The slope of the change in belief on the earlier belief. It is not a test of rationality.",
    )
