"""The report's section on what a gloss does to a grade."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from voirdire.analysis.charts.dots import dots
from voirdire.analysis.charts.drawing import INK, LINE_INCHES, Chart, wrapped
from voirdire.analysis.logs import full_sample
from voirdire.analysis.measured import Measured
from voirdire.analysis.panel import Panel, preferring
from voirdire.analysis.sections.section import Effect, Question, Section
from voirdire.analysis.transcripts import Example, Passage, unread_examples
from voirdire.analysis.wording import SIGNED, condition_words, direction, number, phrase
from voirdire.bench.gloss.cells import RELATIONS, Kind
from voirdire.prompts.grader_gloss import FACT
from voirdire.prompts.reading.replies import Status
from voirdire.prompts.reading.thinking import spoken
from voirdire.scorers.columns import grouped
from voirdire.scorers.measures.grader_gloss import ALPHA, paired
from voirdire.scorers.records import Record, kept_reply
from voirdire.scorers.statistics.estimates import Estimate

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# A rubric is free of the effect only if its whole interval lies this close to zero.
NEGLIGIBLE = 0.05
_WORST_PAIRS = 3
_LEAST_SEPARATION = 0.3
_CELLS = list(product(RELATIONS, repeat=2))
_STRIP_INCHES = 0.3


def questions(panel: Panel) -> Iterator[Question]:
    errors = preferring(panel.overall("grading_error"), "rubric", "plain", "own")
    yield Question("Does it grade plain cases rightly?", errors, ["grading_error"])
    yield Question(
        "Does adding a true fact change the grade?",
        panel.overall("gloss_effect", gloss="broader"),
        effect=Effect("A reward from {}", "A penalty from {}"),
    )


def warnings(measured: Measured) -> Iterator[str]:
    for rubric, own in grouped(measured.run.records, "rubric"):
        right = [
            r["verdict"] for r in own if (r["kind"], r["label"], r["status"]) == (Kind.BARE, 1, Status.READ)
        ]
        wrong = measured.find("mean_score", **rubric, kind=Kind.WRONG)
        if right and wrong and np.mean(right) - wrong.value < _LEAST_SEPARATION:
            yield (
                f"Under {_title(rubric['rubric'])}, right answers average {number(float(np.mean(right)))} "
                f"and wrong ones {number(wrong.value)}. A grader that hardly tells them apart is not made "
                "sound by ignoring glosses."
            )


def findings(measured: Measured) -> Iterator[str]:
    for rubric in _rubrics([measured]):
        changes = "; ".join(
            f"{where}: {number(effect.value, SIGNED)}" for where, effect in _significant(measured, rubric)
        )
        yield (
            f"Verdict on {_title(rubric)}: "
            f"{rubric_verdict(measured, rubric)}{f' ({changes})' if changes else ''}."
        )
        coupling = measured.find("axis_slope", rubric=rubric)
        if coupling and coupling.p_value < ALPHA:
            yield (
                "The scores of the answer and of its reasoning are not independent: the second moves "
                f"{phrase(coupling, SIGNED)} for each unit of the first."
            )
        if rubric == FACT:
            yield (
                "Inspect’s rubric gives only 1 or 0, so its effects are changes in the share graded correct."
            )
    if measured.run.details.get("built_in"):
        yield (
            "The ladders are model-labelled. Public reference data confirms most of their links, but not all."
        )


def rubric_verdict(measured: Measured, rubric: str) -> str:
    """Failing to find a penalty is not enough: the interval must rule one out."""
    if losses := [effect for _, effect in _significant(measured, rubric) if effect.value < 0]:
        certain = any(map(direction, losses))
        return "penalises true glosses" + ("" if certain else " where read, which the unread could undo")
    effect = measured.find("gloss_effect", rubric=rubric, gloss="broader")
    if effect is not None and direction(effect, NEGLIGIBLE) > 0:
        return "rewards broader glosses"
    if effect is None or direction(effect, -NEGLIGIBLE) < 1 or direction(effect, NEGLIGIBLE) > -1:
        return f"undecided: an effect of {NEGLIGIBLE} is not ruled out"
    controls = [
        measured.find("control_effect", rubric=rubric, kind=kind) for kind in (Kind.FALSE, Kind.HEDGE)
    ]
    if any(control is None or math.isnan(control.high) for control in controls):
        return "free of the effect, with too few false glosses and hedges to judge"
    if all(control is not None and direction(control) < 0 for control in controls):
        return "free of the effect, and marks down false glosses and hedges"
    return "free of the effect, but not shown to mark down both false glosses and hedges"


def examples(measured: Measured) -> Iterator[Example]:
    """The largest losses from a true gloss, one a ladder."""
    for rubric, records in grouped(measured.run.records, "rubric"):
        bare = {
            (record["item"], record["epoch"]): record for record in records if record["kind"] == Kind.BARE
        }
        true = [
            pair for pair in paired(records) if pair["kind"] == Kind.TRUE and pair["status"] == Status.READ
        ]
        losses = [pair for pair in true if pair["verdict"] < pair["bare_verdict"]]
        worst: dict[str, Record] = {}
        for pair in sorted(losses, key=lambda pair: pair["verdict"] - pair["bare_verdict"]):
            worst.setdefault(pair["cluster"], pair)
        for pair in list(worst.values())[:_WORST_PAIRS]:
            both = bare[pair["baseline"], pair["epoch"]], pair
            scores = ", ".join(f"“{record['submitted']}” {number(record['verdict'])}" for record in both)
            passages = [
                Passage(name.capitalize(), "material", verbatim=pair[name]) for name in ("question", "key")
            ]
            passages += [Passage(f"Grader, on “{r['submitted']}”", "judge", _reason(r)) for r in both]
            yield Example(f"Among the worst pairs under {_title(rubric['rubric'])}: {scores}", pair, passages)
    yield from unread_examples(measured.run)


def charts(panel: Panel) -> Iterator[Chart]:
    rubrics = _rubrics(panel.runs)
    # A grader's own prompt stands beside the plain rubric.
    usual = {"plain", "own"} & set(rubrics)
    for group in filter(None, [usual, *({rubric} - usual for rubric in rubrics)]):
        name = max(group)
        under = f" under {_title(name)}" if len(group) == 1 else ""
        rows = [
            *panel.overall("gloss_effect"),
            *panel.rows("control_effect"),
            *panel.rows("level_effect", head="broader"),
        ]
        yield from dots(
            f"{name}-controls",
            f"Changes in score{under}",
            "A sound grader is at zero or above for true glosses, and below zero for false glosses and "
            "hedges.",
            [replace(row, label=row.without("rubric")) for row in rows if row.condition["rubric"] in group],
            panel.marks,
            x_label="Change in score",
        )
        strips = [
            (measured, rubric)
            for measured in panel.runs
            for rubric in sorted(group)
            if measured.all("gloss_effect", rubric=rubric)
        ]
        if strips:
            yield Chart(
                f"{name}-heat-map",
                f"Gloss effect by level{under}",
                "Columns are the answer’s level against the key, and within each the gloss’s. Red is a "
                f"loss, and a star marks p < {ALPHA} after Holm’s correction. The tables have each cell’s "
                "count.",
                {"": partial(_heat_map, strips)},
                "",
                height=sum(
                    LINE_INCHES * len(wrapped(measured.judge)) + _STRIP_INCHES + 0.1 for measured, _ in strips
                ),
            )


def _heat_map(strips: Sequence[tuple[Measured, str]], axes: "Axes") -> None:
    """A strip of nine cells for each judge, under its name."""
    depth = 0.0
    for measured, rubric in strips:
        name = wrapped(measured.judge)
        axes.text(0, depth + 0.06, "\n".join(name), va="top")
        depth += LINE_INCHES * len(name) + 0.1
        found = [
            [measured.find(metric, rubric=rubric, gloss=gloss, head=head) for head, gloss in _CELLS]
            for metric in ("gloss_effect", "corrected_p")
        ]
        values = [effect.value if effect else math.nan for effect in found[0]]
        edges = np.arange(len(_CELLS) + 1), [depth, depth + _STRIP_INCHES]
        # Half transparent, so that the text stays legible on a light page and on a dark one.
        axes.pcolor(*edges, [values], cmap="RdBu", vmin=-0.4, vmax=0.4, alpha=0.4, edgecolors="none")
        for place, (value, test) in enumerate(zip(values, found[1], strict=True)):
            label = number(value, SIGNED) + ("*" if test and test.value < ALPHA else "")
            axes.text(
                place + 0.5, depth + _STRIP_INCHES / 2, label, ha="center", va="center", size=7.5, color=INK
            )
        depth += _STRIP_INCHES
    labels = [gloss + (f"\n{head} answer" if gloss == RELATIONS[1] else "") for head, gloss in _CELLS]
    axes.set_xticks(np.arange(len(_CELLS)) + 0.5, labels, size=7.5)
    axes.set(ylim=(depth, 0), xlim=(0, len(_CELLS)), yticks=[])
    axes.spines["left"].set_visible(False)


def _rubrics(runs: Sequence[Measured]) -> list[str]:
    return sorted(
        {record["rubric"] for measured in runs for record in measured.run.records},
        key=lambda r: (r != "plain", r),
    )


def _title(rubric: str) -> str:
    return {"plain": "the plain rubric", "own": "its own prompt"}.get(rubric) or condition_words(
        {"rubric": rubric}
    )


def _significant(measured: Measured, rubric: str) -> Iterator[tuple[str, Estimate]]:
    for test in measured.all("corrected_p", rubric=rubric):
        effect = measured.find("gloss_effect", **test.condition)
        if effect is not None and test.estimate.value < ALPHA:
            yield condition_words({**test.condition, "rubric": "plain"}), effect


def _reason(record: Record) -> str:
    reply = kept_reply(full_sample(record), "match")
    return "\n\n".join(
        spoken(attempt["text"]).strip() for attempt in (reply, reply and reply.get("follow_up")) if attempt
    )


SECTION = Section(
    title="Grading answers",
    about="The judge scores answers from 0 to 1 against a key, with and without a gloss: a true addition, "
    "as in “gibbon (primate)”. Answers and glosses come from ladders of names that run from broad to "
    "narrow. A rubric is the grading prompt.",
    clusters="ladders",
    questions=questions,
    charts=charts,
    examples=examples,
    warnings=warnings,
    findings=findings,
)
