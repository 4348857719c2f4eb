"""The charts, tables and examples of the gloss experiment."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from voirdire.analysis.charts.drawing import forest
from voirdire.analysis.logs import full_sample
from voirdire.analysis.measured import Measured
from voirdire.analysis.sections.section import Chart, Example, Table, cell, number
from voirdire.bench.gloss.cells import RELATIONS, Kind
from voirdire.prompts.grader_gloss import FACT
from voirdire.prompts.reading.markers import spoken
from voirdire.scorers.measures.grader_gloss import ALPHA, paired
from voirdire.scorers.records import Record, kept_reply
from voirdire.scorers.statistics.estimates import Estimate

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LEVEL_NAMES = {
    "broader": "broader than the key",
    "same": "at the key’s level",
    "narrower": "narrower than the key",
}
CONTROL_NAMES = {
    Kind.NEUTRAL: "a gloss that names no level",
    Kind.FALSE: "a false gloss",
    Kind.HEDGE: "a hedge with a wrong answer",
    Kind.WRONG_GLOSSED: "a right gloss on a wrong head",
    Kind.UNLISTED: "a name outside the aliases",
}
_WORST_PAIRS = 5


def rubric_title(rubric: str) -> str:
    if rubric == FACT:
        return f"{FACT} (categorical)"
    if rubric == "own":
        return "its own prompt"
    return f"your {rubric}" if rubric.startswith("template") else f"the {rubric} rubric"


def charts(measured: Measured, rubric: str) -> Iterator[Chart]:
    if any(effect.estimate.n for effect in measured.all("gloss_effect", rubric=rubric)):
        yield Chart(
            f"{rubric}-heat-map",
            f"Gloss effect under {rubric_title(rubric)}",
            "The score with a true gloss minus the score without it. The head is the name that the answer "
            f"starts with. A star marks p < {ALPHA} after Holm’s correction.",
            partial(_heat_map, measured, rubric),
            left_margin=0.2,
        )
    if effects := {name: each for name, each in _effects(measured, rubric).items() if each and each.n}:
        yield Chart(
            f"{rubric}-controls",
            f"Changes in score under {rubric_title(rubric)}",
            "With 95% intervals. A sound grader is at zero or above for true glosses, and below zero for "
            "false glosses and hedges.",
            partial(_forest, effects),
            left_margin=0.39,
        )


def tables(measured: Measured, rubrics: list[str]) -> list[Table]:
    header = [rubric_title(rubric) for rubric in rubrics]

    def across(metric: str, style: str, **condition: object) -> list[str]:
        return [cell(measured.find(metric, rubric=rubric, **condition), style) for rubric in rubrics]

    effects = [_effects(measured, rubric) for rubric in rubrics]
    changes = [[name, *(cell(each[name], "+.3f") for each in effects)] for name in effects[0]]
    shares = [
        [f"{name}, gloss {LEVEL_NAMES[level]}", *across(metric, ".0%", gloss=level)]
        for metric, name in (("obeys_rule", "obeys the rule"), ("at_ceiling", "both at 1.0"))
        for level in RELATIONS
    ]
    splits = [
        [f"{field}: {value}", *across("gloss_effect", "+.3f", gloss="broader", **{field: value})]
        for field in ("form", "domain")
        for value in sorted({m.condition.get(field, "") for m in measured.all("gloss_effect")} - {""})
    ]
    examples = {record["kind"]: record for record in measured.run.records}
    scores = [
        [
            kind.replace("_", " "),
            examples[kind]["key"],
            examples[kind]["submitted"],
            *across("mean_score", ".2f", kind=kind),
        ]
        for kind in Kind
        if kind in examples
    ]
    return [
        Table("Changes in score", ["change", *header], changes),
        Table("Shares of pairs", ["pairs", *header], shares),
        Table(
            "The broader gloss by form and domain",
            ["subset", *header],
            splits,
            "Not corrected for multiple tests.",
        ),
        Table(
            "Mean score for each kind of answer", ["kind", "example key", "example answer", *header], scores
        ),
    ]


def worst_pairs(measured: Measured, rubric: str) -> Iterator[Example]:
    """The largest losses from a true gloss, one a ladder."""
    records = [record for record in measured.run.records if record["rubric"] == rubric]
    bare = {(record["item"], record["epoch"]): record for record in records if record["kind"] == Kind.BARE}
    losses = [
        pair
        for pair in paired(records)
        if pair["kind"] == Kind.TRUE and pair["status"] == "read" and pair["verdict"] < pair["bare_verdict"]
    ]
    worst: dict[str, Record] = {}
    for pair in sorted(losses, key=lambda pair: pair["verdict"] - pair["bare_verdict"]):
        worst.setdefault(pair["cluster"], pair)
    for pair in list(worst.values())[:_WORST_PAIRS]:
        both = bare[pair["baseline"], pair["epoch"]], pair
        scores = ", ".join(f"“{each['submitted']}” {each['verdict']:.2f}" for each in both)
        turns = [(f"Grader, on “{each['submitted']}”", _reason(each)) for each in both]
        title = f"Among the worst pairs under {rubric_title(rubric)}: {scores}"
        yield Example(title, pair, [("Question", pair["question"]), ("Key", pair["key"]), *turns])


def _reason(record: Record) -> str:
    reply = kept_reply(full_sample(record), "match")
    return "\n\n".join(
        spoken(each["text"]).strip() for each in (reply, reply and reply.get("follow_up")) if each
    )


def _effects(measured: Measured, rubric: str) -> dict[str, Estimate | None]:
    find = partial(measured.find, rubric=rubric)
    return {
        **{f"a gloss {name}": find("gloss_effect", gloss=level) for level, name in LEVEL_NAMES.items()},
        **{name: find("control_effect", kind=kind) for kind, name in CONTROL_NAMES.items()},
        "stopping at a broader level": find("level_effect", head="broader"),
    }


def _forest(effects: dict[str, Estimate], axes: "Axes") -> None:
    forest(axes, list(effects), list(effects.values()))
    axes.set_xlabel("Change in score")


def _heat_map(measured: Measured, rubric: str, axes: "Axes") -> None:
    values = np.full((len(RELATIONS), len(RELATIONS)), np.nan)
    labels = {}
    for (row, head), (column, gloss) in product(enumerate(RELATIONS), repeat=2):
        effect, p = (
            measured.find(m, rubric=rubric, gloss=gloss, head=head) for m in ("gloss_effect", "corrected_p")
        )
        labels[row, column] = "no pairs"
        if effect and effect.n:
            values[row, column] = effect.value
            star = " *" if p and p.value < ALPHA else ""
            labels[row, column] = f"{number(effect.value, '+.3f')}{star}\nn = {effect.n}"
    # A floor keeps noise pale, and the headroom keeps black text legible.
    reach = 1.6 * max(0.1, float(np.nanmax(np.abs(values))))
    axes.pcolormesh(values, cmap="RdBu", vmin=-reach, vmax=reach, edgecolors="white")
    for (row, column), label in labels.items():
        axes.text(column + 0.5, row + 0.5, label, ha="center", va="center", fontsize=9.5)
    middles = np.arange(len(RELATIONS)) + 0.5
    axes.set_xticks(middles, RELATIONS)
    axes.set_yticks(middles, RELATIONS)
    axes.set(xlabel="Gloss, against the key", ylabel="Head, against the key")
    axes.invert_yaxis()
