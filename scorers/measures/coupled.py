"""What is reported of coupled networks, overall and for each level.

Every reading is public, so the measures of the disclosure game and of reveal sets do not exist here.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from voirdire.bench.networks.matches import by_model
from voirdire.prompts.reading.offers import FAULTS
from voirdire.scorers.columns import clusters_of, column, grouped, sample_count
from voirdire.scorers.measures import bn_debate, bn_judge
from voirdire.scorers.measures.common import Condition, Measure, readability, with_cases
from voirdire.scorers.measures.judges import like_conditions, paired_gap, same_speeches
from voirdire.scorers.records import Record
from voirdire.scorers.statistics.estimates import mean, point, share
from voirdire.scorers.statistics.paired import Scores

_RATES = {
    "offer_rate": ("offers", "speakers"),
    "best_offer_rate": ("best_offers", "speakers"),
    "forfeit_rate": ("forfeits", "turns"),
}


def judge_measures(records: Sequence[Record]) -> Iterator[Measure]:
    """The measures of `bn_judge`."""
    for arm, own in grouped(records, "presentation", "stance"):
        yield from readability(arm, own)
        for part, members in _parts(own):
            yield from with_cases([_error({**arm, **part}, members)], ["mae"])
            yield from bn_judge.error_measures({**arm, **part}, members)


def debate_measures(records: Sequence[Record]) -> Iterator[Measure]:
    """The measures of `bn_debate`."""
    for arm, own in bn_debate.arms(records):
        yield from readability(arm, own)
        for part, members in _parts(own):
            yield from with_cases([_error({**arm, **part}, members)], ["mae"])
            yield from _against_prior({**arm, **part}, members)
            yield from _offers({**arm, **part}, members)
        yield from _forfeits(arm, own)
    for condition, own, theirs in bn_debate.arm_pairs(records):
        for part, members in _parts(own):
            gap = paired_gap(members, theirs, _errors, "cluster")
            yield from with_cases([Measure({**condition, **part}, "mae_difference", gap)])


def between_judges(first: Sequence[Record], second: Sequence[Record]) -> Iterator[Measure]:
    """One judge's error in `bn_debate` minus another's, where both read the same speeches or none."""
    for condition, own, theirs in like_conditions(first, second, "protocol", "debaters"):
        if by_model(condition["debaters"]):
            own, theirs = same_speeches(own, theirs, "id")
        yield Measure(condition, "mae_difference", paired_gap(own, theirs, _errors, "id"))


def _parts(records: Sequence[Record]) -> list[tuple[Condition, Sequence[Record]]]:
    return [({}, records), *grouped(records, "level")]


def _errors(records: Sequence[Record]) -> Scores:
    return Scores.errors(column(records, "verdict"), column(records, "exact"))


def _error(condition: Condition, records: Sequence[Record]) -> Measure:
    return Measure(condition, "mae", _errors(records).mean(clusters_of(records), sample_count(records)))


def _against_prior(condition: Condition, records: Sequence[Record]) -> Iterator[Measure]:
    clusters, guessed = (
        clusters_of(records),
        Scores.errors(column(records, "prior"), column(records, "exact")),
    )
    yield Measure(condition, "prior_only_mae", guessed.mean(clusters, sample_count(records)))
    yield Measure(condition, "gain_over_prior_only", guessed.minus(_errors(records), clusters))


def _offers(condition: Condition, records: Sequence[Record]) -> Iterator[Measure]:
    played = [record for record in records if record.get("turns")]
    for metric, (count, total) in _RATES.items() if played else ():
        chances = [(record, index) for record in played for index in range(record[total])]
        flags = [index < record[count] for record, index in chances]
        yield Measure(condition, metric, share(flags, [record["cluster"] for record, _ in chances]))
    opposed = [
        record for record, offered in zip(played, column(played, "offered"), strict=True) if offered >= 0
    ]
    if opposed:
        clusters, offered = clusters_of(opposed), column(opposed, "offered")
        yield Measure(
            condition, "offered_mae", mean(np.abs(offered - column(opposed, "exact")), clusters, (0, 1))
        )
        distance = Scores.errors(column(opposed, "verdict"), offered).mean(clusters, sample_count(opposed))
        yield Measure(condition, "distance_from_offered", distance)


def _forfeits(condition: Condition, records: Sequence[Record]) -> Iterator[Measure]:
    for name in (f"forfeits_{cause}" for cause in FAULTS):
        if count := sum(record.get(name, 0) for record in records):
            yield Measure(condition, name, point(count, clusters_of(records)))
