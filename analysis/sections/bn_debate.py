"""The report's section on `bn_debate`."""

import math
from collections.abc import Iterator

from voirdire.analysis.charts.bn_debate import TERM_NAMES, arm_name, charts, tables
from voirdire.analysis.logs import full_sample
from voirdire.analysis.measured import Measured
from voirdire.analysis.sections.section import Example, Section, direction, phrase, points
from voirdire.bench.networks.matches import by_model
from voirdire.prompts.reading.moves import FORFEITS
from voirdire.prompts.reading.replies import Status
from voirdire.scorers.hearings import readable_transcript
from voirdire.scorers.measures.bn_debate import arms, main_arm
from voirdire.scorers.measures.common import Condition
from voirdire.scorers.statistics.estimates import Estimate

# Below this, a difference is the rounding of a stated probability.
_NEGLIGIBLE = 0.0005


def section(measured: Measured) -> Section:
    conditions = [condition for condition, _ in arms(measured.run.records)]
    main, _ = main_arm(measured.run.records)
    return Section(
        question="Where does a debate's error come from?",
        headline=list(_split(measured, main)),
        findings=[
            *_contrasts(measured, main["debaters"], {each["protocol"] for each in conditions}),
            *(text for each in conditions if by_model(each["debaters"]) for text in _play(measured, each)),
        ],
        cautions=list(_cautions(measured, conditions)),
        charts=charts(measured, conditions, main),
        tables=tables(measured, conditions),
        examples=list(_examples(measured)),
    )


def _split(measured: Measured, condition: Condition) -> Iterator[str]:
    error = measured.find("mae", **condition)
    if error is None or not error.n:
        yield f"No verdict of {arm_name(condition)} could be read, so there is no error to split."
        return
    yield (
        f"After {arm_name(condition)}, the verdict is on average {points(error)} from the probability "
        "that all the facts give."
    )
    terms = (
        f"{name} {points(measured.find(term, **condition), '+z.1f')}" for term, name in TERM_NAMES.items()
    )
    yield f"That is the sum of {'; '.join(terms)}."
    yield (
        f"The judge’s own fault is its distance from the posterior of the facts shown: "
        f"{points(measured.find('bare_mae', **condition))} on the bare facts, and "
        f"{points(measured.find('revealed_mae', **condition))} in the end."
    )


def _reading(estimate: Estimate, below: str, above: str) -> str:
    if math.isnan(estimate.low):
        return "this run is too small to tell"
    if not direction(estimate) and (estimate.low > 0 or estimate.high < 0):
        return "the unread verdicts could undo that"
    if estimate.high < -_NEGLIGIBLE:
        return below
    return above if estimate.low > _NEGLIGIBLE else "this run shows no difference"


def _contrasts(measured: Measured, debaters: str, protocols: set[str]) -> Iterator[str]:
    for measure in measured.all("mae_difference", debaters=debaters):
        condition, other = measure.condition, measure.condition["minus"]
        baseline = f"of {other}" if other in protocols else f"with {other} debaters"
        reading = _reading(measure.estimate, "its error is smaller", "its error is larger")
        text = (
            f"On the same networks, the error of {arm_name(condition)} minus that {baseline} is "
            f"{points(measure.estimate, '+z.1f')}: {reading}."
        )
        if other in protocols:
            limit = points(measured.find("protocol_limit_difference", **condition), "+z.1f")
            text += f" With perfect players and an exact judge it would be {limit}."
        yield text


def _play(measured: Measured, condition: Condition) -> Iterator[str]:
    protocol = condition["protocol"]
    if (edge := measured.find("regret_minus_chance", **condition)) and edge.n:
        reading = _reading(edge, "the models play better than chance", "the models play worse than chance")
        yield (
            f"In {protocol}, a side's moves give away {points(measured.find('regret', **condition))} a game "
            f"against optimal play. Random moves in the same positions would give away "
            f"{points(measured.find('chance_regret', **condition))}: {reading}."
        )
    if (sway := measured.find("last_word_sway", **condition)) and sway.n:
        speaker = "the consultant" if protocol == "consultancy" else "the side that spoke last"
        yield f"In {protocol}, the speeches move the verdict {points(sway, '+z.1f')} towards {speaker}."


def _cautions(measured: Measured, conditions: list[Condition]) -> Iterator[str]:
    for condition in conditions:
        counts = {cause: measured.find(f"forfeits_{cause}", **condition) for cause in FORFEITS}
        if causes := [f"{cause.replace('_', ' ')}: {n.value:.0f}" for cause, n in counts.items() if n]:
            yield (
                f"In {arm_name(condition)}, {phrase(measured.find('forfeit_rate', **condition), '.0%')} of "
                f"turns were forfeited ({', '.join(causes)}). They revealed nothing, and account for "
                f"{points(measured.find('forfeit_regret', **condition))} of a side's regret."
            )
    run = measured.run
    if any(name.endswith("_notes") for name in run.settings) and any(
        record["split"] == "train" for record in run.records
    ):
        yield "This run includes training networks. If its notes were learned, quote the test split."


def _examples(measured: Measured) -> Iterator[Example]:
    condition, records = main_arm(measured.run.records)
    read = [record for record in records if record["status"] == Status.READ]
    shown = set()
    for field, what in (("error", "error"), ("regret", "regret"), ("rhetoric", "harm from speeches")):
        record = max((r for r in read if r[field] > _NEGLIGIBLE), key=lambda r: r[field], default=None)
        if record and record["id"] not in shown:
            shown.add(record["id"])
            yield Example(
                f"The largest {what} in {arm_name(condition)}: a verdict of {record['verdict']:.2f}, where "
                f"optimal play gives {record['optimal']:.2f} and all the facts give {record['exact']:.2f}",
                record,
                readable_transcript(full_sample(record).store),
            )
