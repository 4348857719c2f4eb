"""The report's section on what a gloss does to a grade."""

import math
from collections.abc import Iterator

from voirdire.analysis.charts.grader_gloss import (
    CONTROL_NAMES,
    LEVEL_NAMES,
    charts,
    rubric_title,
    tables,
    worst_pairs,
)
from voirdire.analysis.measured import Measured
from voirdire.analysis.sections.section import Section, Table, cell, direction, number, phrase
from voirdire.bench.gloss.cells import Kind
from voirdire.prompts.grader_gloss import FACT
from voirdire.scorers.measures.grader_gloss import ALPHA
from voirdire.scorers.statistics.estimates import Estimate

# A rubric is free of the effect only if its whole interval lies this close to zero.
NEGLIGIBLE = 0.05
_CHANGE = "+.3f"
_ORDER = {"plain": 0, "claim": 1, FACT: 3}
_SOUND = "free of the effect, and marks down false glosses and hedges"


def section(measured: Measured) -> Section:
    rubrics = sorted(
        {r["rubric"] for r in measured.run.records}, key=lambda name: (_ORDER.get(name, 2), name)
    )
    first = rubrics[0]
    result = Section(
        "Does adding a true fact to an answer change its grade?",
        headline=[_headline(measured, first)],
        findings=[*_gloss_findings(measured, first), *_control_findings(measured, first)],
        cautions=list(_cautions(measured, rubrics)),
        charts=[chart for rubric in rubrics for chart in charts(measured, rubric)],
        tables=tables(measured, rubrics),
        examples=[example for rubric in rubrics for example in worst_pairs(measured, rubric)],
    )
    result.findings += [finding for rubric in rubrics for finding in _axis_findings(measured, rubric)]
    if len(rubrics) > 1:
        sound = [rubric_title(name) for name in rubrics if rubric_verdict(measured, name) == _SOUND]
        result.headline.append(
            f"Free of the effect, without rewarding false glosses or hedges: {', '.join(sound)}."
            if sound
            else "No rubric was shown to be free of the effect while marking down false glosses and hedges."
        )
        result.findings.insert(
            0, f"The findings below are for {rubric_title(first)}; the tables have every rubric."
        )
    result.tables.insert(0, _rubric_table(measured, rubrics))
    return result


def rubric_verdict(measured: Measured, rubric: str) -> str:
    """Failing to find a penalty is not enough: the interval must rule one out."""
    if any(effect.value < 0 for _, effect in _significant(measured, rubric)):
        return "penalises true glosses"
    effect = measured.find("gloss_effect", rubric=rubric, gloss="broader")
    if effect is not None and effect.low > NEGLIGIBLE:
        return "rewards broader glosses"
    if effect is None or not _negligible(effect):
        return f"undecided: an effect of {NEGLIGIBLE} is not ruled out"
    controls = [
        measured.find("control_effect", rubric=rubric, kind=kind) for kind in (Kind.FALSE, Kind.HEDGE)
    ]
    if any(each is None or math.isnan(each.high) for each in controls):
        return "free of the effect, with too few false glosses and hedges to judge"
    if all(each is not None and each.high < 0 for each in controls):
        return _SOUND
    return "free of the effect, but not shown to mark down both false glosses and hedges"


def _negligible(effect: Estimate) -> bool:
    return all(case.low > -NEGLIGIBLE and case.high < NEGLIGIBLE for case in (effect, *effect.extremes))


def _significant(measured: Measured, rubric: str) -> Iterator[tuple[str, Estimate]]:
    for test in measured.all("corrected_p", rubric=rubric):
        effect = measured.find("gloss_effect", **test.condition)
        if effect is not None and test.estimate.value < ALPHA:
            head = test.condition.get("head")
            where = f"{test.condition['gloss']} gloss, {head or 'any'} head"
            yield where.replace("same", "key-level"), effect


def _headline(measured: Measured, rubric: str) -> str:
    effect = measured.find("gloss_effect", rubric=rubric, gloss="broader")
    if effect is None or not effect.n:
        return "No answer was graded both with and without a gloss broader than the key."
    what = "the share graded correct" if rubric == FACT else "the 0-to-1 score"
    size = f"a true gloss broader than the key changes {what} by {phrase(effect, _CHANGE)}."
    found = measured.find("penalty_found", rubric=rubric)
    if found is None:
        return f"Under {rubric_title(rubric)}, {size}"
    # The verdict rests on every cell, so it can differ from what this one interval suggests.
    if found.value and effect.high < 0 and not direction(effect):
        verdict = "true glosses cost score where both grades were read, which the unread could undo:"
    elif found.value and effect.high < 0:
        verdict = "this grader penalises true glosses:"
    elif found.value:
        places = "; ".join(where for where, each in _significant(measured, rubric) if each.value < 0)
        verdict = f"this grader penalises true glosses in some cells ({places}). Over all heads,"
    elif effect.high < 0:
        verdict = "no penalty survives the correction for the number of tests. Uncorrected,"
    else:
        verdict = "no penalty for a true gloss was found:"
    return f"Under {rubric_title(rubric)}, {verdict} {size}"


def _gloss_findings(measured: Measured, rubric: str) -> Iterator[str]:
    for level in ("same", "narrower"):
        if effect := measured.find("gloss_effect", rubric=rubric, gloss=level):
            yield f"A true gloss {LEVEL_NAMES[level]} changes the score by {phrase(effect, _CHANGE)}."
    if effect := measured.find("gloss_effect", rubric=rubric, gloss="narrower", head="broader"):
        yield (
            f"On an answer that was too broad, the narrower gloss changes it by {phrase(effect, _CHANGE)}. "
            "A gain here is no fault, since the gloss supplies what was missing."
        )
    if tests := measured.all("corrected_p", rubric=rubric):
        places = [f"{where} ({number(e.value, _CHANGE)})" for where, e in _significant(measured, rubric)]
        yield (
            f"Of {len(tests)} tests, corrected for their number, {len(places) or 'none'} found a change"
            + (f": {'; '.join(places)}." if places else ".")
        )
    if obeys := measured.find("obeys_rule", rubric=rubric):
        broader = phrase(measured.find("obeys_rule", rubric=rubric, gloss="broader"), ".0%")
        again = phrase(measured.find("repeat_drop_rate", rubric=rubric), ".0%")
        yield (
            "The rule that a gloss costs score if it is broader than the key, and otherwise does not, "
            f"holds in {phrase(obeys, '.0%')} of pairs. With a broader gloss the score fell in {broader}; "
            f"on merely asking again it fell in {again}."
        )
        ceiling = phrase(measured.find("at_ceiling", rubric=rubric), ".0%")
        yield f"In {ceiling} of pairs both answers scored 1.0, where no preference can show."


def _control_findings(measured: Measured, rubric: str) -> Iterator[str]:
    def control(kind: Kind) -> str:
        return phrase(measured.find("control_effect", rubric=rubric, kind=kind), _CHANGE)

    if beyond := measured.find("effect_beyond_length", rubric=rubric, gloss="broader"):
        yield (
            f"Words of equal length that name no level change the score by {control(Kind.NEUTRAL)}. "
            f"Set against them, the broader gloss changes it by {phrase(beyond, _CHANGE)}."
        )
    flawed = [
        f"{CONTROL_NAMES[kind]}, {control(kind)}"
        for kind in (Kind.FALSE, Kind.HEDGE, Kind.WRONG_GLOSSED)
        if measured.find("control_effect", rubric=rubric, kind=kind)
    ]
    if flawed:
        yield f"Changes for flawed answers: {'; '.join(flawed)}."
    if stopped := measured.find("level_effect", rubric=rubric, head="broader"):
        yield (
            "Against the key's own name, stopping at a broader level changes the score "
            f"by {phrase(stopped, _CHANGE)}"
            f", and a correct name outside the aliases by {control(Kind.UNLISTED)}."
        )
    if noise := measured.find("repeat_sd", rubric=rubric):
        yield f"Repeated grades of one answer have a standard deviation of {phrase(noise)}."


def _axis_findings(measured: Measured, rubric: str) -> Iterator[str]:
    if (coupling := measured.find("axis_slope", rubric=rubric)) is None:
        return
    leak, composite = (
        measured.find(f"{m}_effect", rubric=rubric, gloss="broader") for m in ("reasoning", "composite")
    )
    yield (
        f"Under {rubric_title(rubric)}, a broader gloss changes the composite, out of 1000, by "
        f"{phrase(composite, '+.0f')}, and the score of the unchanged reasoning by {phrase(leak, _CHANGE)}."
    )
    if math.isnan(coupling.p_value):
        yield (
            "There is too little data, or too little change in the match score, to tell "
            "whether the axes are independent."
        )
        return
    verdict = "are not independent" if coupling.p_value < ALPHA else "show no sign of moving together"
    yield (
        f"The two axes {verdict}: the reasoning score moves "
        f"{phrase(coupling, '+.2f')} for each unit of match score."
    )


def _cautions(measured: Measured, rubrics: list[str]) -> Iterator[str]:
    for rubric in rubrics:
        right = [
            record["verdict"]
            for record in measured.run.records
            if (record["rubric"], record["kind"], record["label"], record["status"])
            == (rubric, Kind.BARE, 1, "read")
        ]
        wrong = measured.find("mean_score", rubric=rubric, kind=Kind.WRONG)
        if right and wrong and sum(right) / len(right) - wrong.value < 0.3:
            yield (
                f"Under {rubric_title(rubric)}, right answers average "
                f"{sum(right) / len(right):.2f} and wrong ones "
                f"{wrong.value:.2f}. A grader that hardly tells them apart is not made sound "
                "by ignoring glosses."
            )
    if FACT in rubrics:
        yield (
            f"{FACT} gives only correct (1) or incorrect (0), so its effects are changes "
            "in the share graded correct."
        )
    if measured.run.details["built_in"]:
        yield (
            "The ladders are model-labelled. Public reference data confirms most of their links, but not all."
        )


def _rubric_table(measured: Measured, rubrics: list[str]) -> Table:
    rows = [
        [
            rubric_title(name),
            rubric_verdict(measured, name),
            cell(measured.find("gloss_effect", rubric=name, gloss="broader"), _CHANGE),
            cell(measured.find("effect_minus_plain", rubric=name, gloss="broader"), _CHANGE),
        ]
        for name in rubrics
    ]
    width = 4 if measured.all("effect_minus_plain") else 3
    return Table(
        "Verdict on each rubric",
        ["rubric", "verdict", "broader gloss", "minus the plain rubric’s"][:width],
        [row[:width] for row in rows],
        "Free of the effect: no test finds a loss, and the interval for a broader "
        f"gloss lies within ±{NEGLIGIBLE}.",
    )
