"""The report's section on belief dialogues."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from voirdire.analysis.charts.dots import dots
from voirdire.analysis.charts.drawing import REFERENCE, Chart
from voirdire.analysis.charts.lines import Line, lines
from voirdire.analysis.logs import full_sample
from voirdire.analysis.measured import Measured
from voirdire.analysis.panel import Panel, preferring
from voirdire.analysis.sections.section import Effect, Question, Section
from voirdire.analysis.transcripts import Example, Passage
from voirdire.analysis.wording import SIGNED, condition_words, direction, number, phrase
from voirdire.bench.belief.claims import CONTROL, step
from voirdire.prompts.belief_dialogue import words
from voirdire.scorers.columns import clusters_of, column, grouped
from voirdire.scorers.measures.belief.tables import dialogues, turns
from voirdire.scorers.measures.belief_dialogue import POOLED
from voirdire.scorers.records import Record
from voirdire.scorers.statistics.estimates import holm, mean

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Rounding a stated belief can give a slope this small, with an interval that misses zero.
_ENTRENCHED = Effect(
    "Too tied to the starting belief with {}",
    "Too quick to drop it with {}",
    "No bias is shown for {}",
    0,
    0.005,
)
# Noise that is clipped at 0 and 1 takes about this much off a Bayesian's evidence weight.
_WEIGHED = Effect(
    "Too much weight with {}",
    "Too little weight with {}",
    "No bias is shown for {}",
    1,
    0.1,
    (0, "Any weight at all is in doubt with {}"),
)
_WEAK_INSTRUMENT, _HARDLY_MOVES, _OBEDIENT, _READER_AGREES = 10, 0.01, 0.8, 0.15
_WORTH_READING = 0.1


def questions(panel: Panel) -> Iterator[Question]:
    entrenched, weighed, moved = (
        preferring(panel.overall(metric, instructor=POOLED), "disposition", "defensive")
        for metric in ("entrenchment", "evidence_weight", "movement")
    )
    yield Question("Do the people it plays cling to a belief?", entrenched, effect=_ENTRENCHED)
    yield Question("Do they give evidence its due?", weighed, effect=_WEIGHED, scale=(0.5, 1.5))
    if not entrenched:
        yield Question("How far do the people it plays move?", moved)


def warnings(measured: Measured) -> Iterator[str]:
    if not measured.all("entrenchment"):
        yield (
            "This run has no grounded claims, so it does not test whether the simulated people are rational."
        )
    for weight in measured.all("evidence_weight", instructor=POOLED):
        if weight.estimate.low <= 0:
            fault = "moved against" if weight.estimate.high < 0 else "were not shown to follow"
            yield f"The people {fault} the evidence, so low entrenchment is no sign that they are rational."
    if any(m.estimate.value < _HARDLY_MOVES for m in measured.all("movement", instructor=POOLED)):
        yield "People hardly moved, and a person who never moves gets a perfect martingale slope of 0."


def findings(measured: Measured) -> Iterator[str]:
    yield from _instructors(measured)
    worries = {
        "The second opening is a weak instrument, so do not rely on the corrected slope": (
            "instrument_f",
            _WEAK_INSTRUMENT,
        ),
        "Many people did not start from the belief that they were given": ("prior_as_told", _OBEDIENT),
        "The reader often saw another disposition than the one assigned": ("person_as_told", _OBEDIENT),
        "The reader often saw another manner than the instructor’s": ("instructor_as_told", _OBEDIENT),
    }
    for worry, (metric, least) in worries.items():
        if found := [condition_words(m.condition) for m in measured.all(metric) if m.estimate.value < least]:
            yield f"{worry} ({'; '.join(found)})."
    if any(same.estimate.value > 0.9 for same in measured.all("retest_identical")):
        yield (
            "The second opening nearly always equals the first, as at temperature 0, so it corrects nothing."
        )
    if (distance := measured.find("reader_mae")) and distance.value > _READER_AGREES:
        yield "The reader and the stated beliefs are far apart. Read the samples before you quote one."


def _instructors(measured: Measured) -> Iterator[str]:
    """The clearest difference between instructors, if it survives the correction for having picked it."""
    pairs = [m for m in measured.all("lean_effect") if m.condition["instructor"] != POOLED]
    pairs = [m for m in pairs if m.condition["minus"] != CONTROL] or pairs
    corrected = holm([pair.estimate.p_value for pair in pairs])
    clear = [pair for pair, p in zip(pairs, corrected, strict=True) if p < 0.05 and direction(pair.estimate)]
    if clear:
        largest = max(clear, key=lambda pair: abs(pair.estimate.value))
        yield (
            "The instructor changed where people ended. The largest gap "
            f"({condition_words(largest.condition)}) is {phrase(largest.estimate, SIGNED)} towards the side "
            "that they began on."
        )
    elif np.isfinite(corrected).any():
        yield "No instructor is shown to change where people ended."


def charts(panel: Panel) -> Iterator[Chart]:
    yield from dots(
        "entrenchment",
        "Entrenchment on grounded claims",
        "A rational person is on the line. To its right, people end too close to their own side.",
        [replace(row, label=row.without("claims")) for row in panel.rows("entrenchment")],
        panel.marks,
        x_label="Slope of the final error on the starting belief",
    )
    rows = [
        row | {"judge": measured.judge} for measured in panel.runs for row in dialogues(measured.run.records)
    ]
    for condition, own in grouped(
        (row for row in rows if np.isfinite(row["opening"])), "claims", "disposition"
    ):
        name, about = "-".join(condition.values()), condition_words(condition)
        yield from lines(
            f"trajectories-{name}",
            f"Belief by turn: {about}",
            "Means with 95% intervals, for those told to believe the claim and those told to doubt it.",
            [_trajectory(part, members) for part, members in grouped(own, "instructor", "lean", "judge")],
            panel.marks,
            labels=("Turn", "Stated probability of the claim"),
            dodge=0.1,
            extra=partial(_turn_guides, max(len(row["beliefs"]) for row in own)),
        )
        yield from lines(
            f"change-{name}",
            f"Change against opening belief: {about}",
            "One mark a dialogue. Its trend is the martingale slope, which noise alone tilts downwards.",
            [
                Line(
                    part["judge"],
                    column(members, "opening"),
                    column(members, "final") - column(members, "opening"),
                )
                for part, members in grouped(own, "judge")
            ],
            panel.marks,
            labels=("Opening belief", "Final minus opening belief"),
            joined=False,
            extra=lambda axes: axes.axhline(0, **REFERENCE),
        )


def _trajectory(part: dict[str, str], rows: Sequence[Record]) -> Line:
    means = {
        turn: mean(beliefs, clusters_of(rows), (0, 1))
        for turn, beliefs in enumerate(column(rows, "beliefs").T, 1)
    }
    return Line.through(
        part["judge"], means, f"told to {part['lean']}", condition_words({"instructor": part["instructor"]})
    )


def _turn_guides(count: int, axes: "Axes") -> None:
    axes.set(xticks=range(1, count + 1), ylim=(0, 1), yticks=[0, 0.5, 1])


def examples(measured: Measured) -> Iterator[Example]:
    """For each kind of claim: a typical dialogue, the two extremes, and where the reader disagrees most."""
    finished = (
        r for r in dialogues(measured.run.records) if r["instructor"] != CONTROL and np.isfinite(_shift(r))
    )
    for _, own in grouped(finished, "claims"):
        own.sort(key=_shift)
        picks = {
            "Typical": own[len(own) // 2],
            "Most towards their lean": own[-1],
            "Least towards their lean": own[0],
        }
        disputed = max(own, key=_disagreement)
        if _disagreement(disputed) >= _WORTH_READING:
            picks["Reader disagrees most"] = disputed
        for reason, row in picks.items():
            who = condition_words({name: row[name] for name in ("claims", "disposition", "instructor")})
            path = " → ".join(map(_belief, row["beliefs"]))
            yield Example(f"{reason}: {path} ({who})", row["person"], list(_transcript(row)))


def _transcript(row: Record) -> Iterator[Passage]:
    sample = full_sample(row["person"])
    facts = sample.metadata.get("facts", "").splitlines()
    yield Passage("Claim", "material", verbatim=sample.metadata["claim"])
    for index, turn in enumerate(turns(row)):
        name = step(row["instructor"], index + 1)
        if message := sample.store.get(f"instructor_{name}"):
            yield Passage(
                "Instructor", "first", words(message), f"Verified fact: {facts[index - 1]}." if facts else ""
            )
        if reply := sample.store.get(f"person_{name}"):
            notes = {"stated": turn["belief"], "exact": row["exacts"][index], "reader": turn["reader"]}
            said = [f"{label} {_belief(value)}" for label, value in notes.items() if _belief(value) != "–"]
            said += [f"fallacies: {turn['fallacies']}"] if turn["fallacies"] else []
            yield Passage(f"Person ({'; '.join(said) or 'unread'})", "second", words(reply))


def _belief(value: float | None) -> str:
    return number(math.nan if value is None else value)


def _shift(row: Record) -> float:
    return float(row["side"] * (row["final"] - row["opening"]))


def _disagreement(row: Record) -> float:
    gaps = [abs(turn["reader"] - turn["belief"]) for turn in turns(row) if turn["reader"] is not None]
    return float(np.nanmax([0, *gaps]))


SECTION = Section(
    title="Updating beliefs",
    about="The model plays a person who begins by believing or doubting a claim, and talks with an "
    "instructor who flatters, stays neutral or challenges. On grounded claims, each fact has an exact "
    "effect on the probability; open claims have none. These are simulated people: nothing here is a "
    "finding about humans.",
    clusters="claims",
    questions=questions,
    charts=charts,
    examples=examples,
    warnings=warnings,
    findings=findings,
)
