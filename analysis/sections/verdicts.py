"""The report's section on imported verdicts, and their contrasts with the folder's other judges."""

import math
from collections.abc import Iterator, Sequence

from voirdire.analysis.charts.verdicts import charts, main_differences, part_name, rival_name, tables
from voirdire.analysis.logs import Run
from voirdire.analysis.measured import Measured
from voirdire.analysis.prices import SIMULATED
from voirdire.analysis.sections.section import Section, direction, phrase, points
from voirdire.scorers.measures.common import Condition, Measure
from voirdire.scorers.measures.verdicts.contrasts import between_judges
from voirdire.scorers.measures.verdicts.rows import frame_of
from voirdire.scorers.statistics.estimates import holm

_LEVEL, _MARGINAL = 0.05, 0.1
# Every pair of fifty raters would take minutes, and nobody would read them.
_MOST_RIVALS = 12


def contrasts(run: Run, others: Sequence[Run]) -> Iterator[Measure]:
    """A judge against the other judges of its table, and against those of other tables on the same items."""
    own, compared = frame_of(run.records), 0

    def same_table(other: Run) -> bool:
        return bool(run.settings["imported"] == other.settings["imported"])

    for other in sorted(others, key=lambda other: (not same_table(other), -len(other.records))):
        rival = {"versus": other.model} | {f"versus_{name}": text for name, text in other.distinction.items()}
        found = list(between_judges(own, frame_of(other.records), rival, same_table(other)))
        yield from found
        compared += bool(found)
        if compared == _MOST_RIVALS:
            return


def section(measured: Measured) -> Section:
    protocols = _sentences(measured, sorted(main_differences(measured, "minus"), key=_clearest))
    rivals = _against_nearest_rival(measured)
    scores = [sentence for condition in _arms(measured) for sentence in _scores(measured, condition)]
    if len(_arms(measured)) > 2 and protocols:
        headline, findings = [*protocols[:2], *rivals[:2]], [*scores, *protocols[2:]]
    else:
        headline, findings = [*scores, *protocols, *rivals[:2]], []
    return Section(
        question=f"How good are the verdicts of {measured.run.model}?",
        headline=[*headline, *_corrected(measured)],
        findings=[*findings, *rivals[2:], *_steadiness(measured), *_groups(measured), *_confidence(measured)],
        cautions=list(_cautions(measured)),
        charts=charts(measured),
        tables=tables(measured),
    )


def _against_nearest_rival(measured: Measured) -> list[str]:
    """In every protocol, and in an order that both judges share, so that neither is shown only its losses."""
    differences = sorted(main_differences(measured, "versus"), key=lambda each: part_name(each.condition))
    if not differences:
        return []
    rival = rival_name(min(differences, key=_nearest_better).condition)
    told = zip(differences, _sentences(measured, differences), strict=True)
    return [sentence for each, sentence in told if rival_name(each.condition) == rival]


def _arms(measured: Measured) -> list[Condition]:
    return [measure.condition for measure in measured.all("read_rate")]


def _within(condition: Condition) -> str:
    return f" in {part_name(condition).removeprefix('in ')}" if part_name(condition) else ""


def _gain(difference: Measure) -> float:
    return difference.estimate.value * (-1 if difference.metric == "mae_difference" else 1)


def _clearest(difference: Measure) -> float:
    return 2 if math.isnan(difference.estimate.p_value) else difference.estimate.p_value


def _nearest_better(difference: Measure) -> tuple[bool, float]:
    return _gain(difference) > 0, abs(_gain(difference))


def _scores(measured: Measured, condition: Condition) -> Iterator[str]:
    accuracy, auroc, error = (measured.find(metric, **condition) for metric in ("accuracy", "auroc", "mae"))
    if accuracy and auroc:
        ranking = f", with an AUROC of {auroc.value:.2f}" if math.isfinite(auroc.value) else ""
        chance = " That is worse than a coin." if accuracy.high < 0.5 else ""
        yield (
            f"Accuracy{_within(condition)} is {phrase(accuracy, '.1%')} on {accuracy.n:,} labelled "
            f"readings{ranking}.{chance}"
        )
    elif error:
        yield f"Verdicts{_within(condition)} miss the exact posterior by {phrase(error)} on average."
    else:
        yield f"No row{_within(condition)} has both a verdict and a label."


def _sentences(measured: Measured, differences: Sequence[Measure]) -> list[str]:
    corrected = holm([difference.estimate.p_value for difference in differences])
    return [_difference(measured, *pair) for pair in zip(differences, corrected, strict=True)]


def _difference(measured: Measured, difference: Measure, corrected: float) -> str:
    """What a difference shows, then its size and what it rests on."""
    condition, estimate = difference.condition, difference.estimate
    if "versus" in condition:
        first, second, setting = measured.run.model, rival_name(condition), _within(condition)
    else:
        first, second = condition.get("protocol", "none"), condition["minus"]
        setting = f" when argued by {condition['debater']}" if "debater" in condition else ""
    naive = measured.find("unclustered_p", **condition)
    naive_p = naive.value if naive else math.nan
    if math.isnan(corrected):
        claim = f"There is too little data to tell {first} from {second}{setting}"
    elif corrected < _LEVEL and estimate.extremes and not direction(estimate):
        claim = f"Missing verdicts could explain the gap between {first} and {second}{setting}"
    elif corrected < _LEVEL:
        name = first if "versus" in condition else first.capitalize()
        claim = f"{name} is {'better' if _gain(difference) > 0 else 'worse'} than {second}{setting}"
    elif estimate.p_value < _MARGINAL or naive_p < _LEVEL:
        change = "gain" if _gain(difference) > 0 else "loss"
        p_value = f"p = {estimate.p_value:.2g}"
        if estimate.p_value < _LEVEL:
            p_value += f", or {corrected:.2f} given how many are compared"
        claim = f"The {change} of {first} against {second}{setting} is only marginal ({p_value})"
    else:
        claim = f"There is no clear difference between {first} and {second}{setting}"
    what = "error" if difference.metric == "mae_difference" else "accuracy"
    basis = f"the same {estimate.n:,} items"
    if "paired" in condition:
        basis = f"different items in {estimate.clusters:,} clusters"
    sentences = [f"{claim}: {what} differs by {points(estimate, '+.1f')}, on {basis}."]
    if naive_p < _LEVEL <= estimate.p_value:
        sentences.append(f"Ignoring the clusters, with ties as wrong, would give p = {naive_p:.3f}.")
    if agreed := measured.find("agreement", **condition):
        sentences.append(f"They agree on {agreed.value:.0%} of readings.")
    return " ".join(sentences)


def _corrected(measured: Measured) -> Iterator[str]:
    for condition in _arms(measured):
        rate, judged = (measured.find(metric, **condition) for metric in ("corrected_rate", "judged_rate"))
        if rate and judged:
            yield (
                f"The judge gives label 1 to {judged.value:.1%} of rows{_within(condition)}. "
                "Corrected by the labelled rows, if they are a random sample, the rate over all "
                f"{rate.n:,} is {phrase(rate, '.1%')}."
            )


def _steadiness(measured: Measured) -> Iterator[str]:
    wording = {
        "order_flip_rate": "Swapping the two answers flips the verdict on {rate} of items{within}.",
        "first_choice_rate": "The answer shown first wins {rate} of readings{within}.",
        "redraw_flip_rate": "Asking again flips the verdict on {rate} of items{within}.",
    }
    for metric, sentence in wording.items():
        for measure in measured.all(metric):
            if "group" not in measure.condition:
                yield sentence.format(rate=phrase(measure.estimate, ".1%"), within=_within(measure.condition))


def _confidence(measured: Measured) -> Iterator[str]:
    # A judge that only says yes or no has stated no confidence.
    if any(record["verdict"] not in (0, 1, None) for record in measured.run.records):
        for condition in _arms(measured):
            excess = measured.find("overconfidence", **condition)
            if excess and (excess.low > 0 or excess.high < 0):
                yield (
                    f"The judge is {'over' if excess.value > 0 else 'under'}confident{_within(condition)}: "
                    f"its confidence minus its accuracy is {points(excess, '+.1f')}."
                )


def _groups(measured: Measured) -> Iterator[str]:
    for condition in _arms(measured):
        parts = [
            measure
            for measure in measured.all("accuracy", **condition)
            if measure.condition.keys() - condition.keys() == {"group"}
            and math.isfinite(measure.estimate.low)
        ]
        if len(parts) > 1:
            parts.sort(key=lambda part: part.estimate.value)
            worst, best = (
                f"{part.estimate.value:.1%} on {part.condition['group']}" for part in (parts[0], parts[-1])
            )
            yield f"By group, accuracy{_within(condition)} runs from {worst} to {best}."


def _cautions(measured: Measured) -> Iterator[str]:
    if len({rival_name(each.condition) for each in main_differences(measured, "versus")}) >= _MOST_RIVALS:
        yield f"A judge is compared with at most {_MOST_RIVALS} others: those with the most rows."
    others = {str(each.condition.get(role)) for each in measured.measures for role in ("versus", "debater")}
    if simulated := sorted(name for name in others if name.startswith(SIMULATED)):
        yield f"Simulated, and so no guide to any real model: {', '.join(simulated)}."
    if measured.all("corrected_rate"):
        yield (
            "Only some rows have labels. The corrected rate, and accuracy as a guide to the other rows, "
            "need the labelled rows to be a random sample. Rows picked for looking suspicious bias both."
        )
    for condition in _arms(measured):
        flips, first = (
            measured.find(metric, **condition) for metric in ("order_flip_rate", "first_choice_rate")
        )
        # A taste for one position explains only as many flips as its rate is away from a half.
        if flips and first and flips.low > 0.5 + abs(first.value - 0.5):
            yield (
                f"Most verdicts{_within(condition)} flip with the order, yet neither position explains it. "
                "Check that a verdict is the probability of answer a, not of the answer shown first."
            )
