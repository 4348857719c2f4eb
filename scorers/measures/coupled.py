"""What is reported of coupled networks, overall and for each level.

Every reading is public, so the measures of the disclosure game and of reveal sets do not exist here.
"""

from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from voirdire.bench.networks.matches import by_model
from voirdire.scorers.columns import absolute_errors, clusters_of, column, counted_share, grouped, mean_error
from voirdire.scorers.measures import bn_debate, bn_judge
from voirdire.scorers.measures.common import Condition, Measure, readability, with_cases
from voirdire.scorers.measures.judges import like_conditions, paired_gap, same_speeches
from voirdire.scorers.records import Record
from voirdire.scorers.statistics.estimates import mean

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
            yield from _error({**arm, **part}, members)
            yield from bn_judge.error_measures({**arm, **part}, members)


def debate_measures(records: Sequence[Record]) -> Iterator[Measure]:
    """The measures of `bn_debate`."""
    for arm, own in bn_debate.arms(records):
        yield from readability(arm, own)
        for part, members in _parts(own):
            yield from _error({**arm, **part}, members)
            yield from _against_prior({**arm, **part}, members)
            yield from _offers({**arm, **part}, members)
        yield from bn_debate.forfeit_counts(arm, own)
    for condition, own, theirs in bn_debate.arm_pairs(records):
        for part, members in _parts(own):
            gap = paired_gap(members, theirs, absolute_errors, "cluster")
            yield from with_cases([Measure({**condition, **part}, "mae_difference", gap)])


def between_judges(first: Sequence[Record], second: Sequence[Record]) -> Iterator[Measure]:
    """One judge's error in `bn_debate` minus another's, where both read the same speeches or none."""
    for condition, own, theirs in like_conditions(first, second, "protocol", "debaters"):
        if by_model(condition["debaters"]):
            own, theirs = same_speeches(own, theirs, "id")
        yield Measure(condition, "mae_difference", paired_gap(own, theirs, absolute_errors, "id"))


def _parts(records: Sequence[Record]) -> list[tuple[Condition, Sequence[Record]]]:
    return [({}, records), *grouped(records, "level")]


def _error(condition: Condition, records: Sequence[Record]) -> Iterator[Measure]:
    return with_cases([Measure(condition, "mae", mean_error(records))], ["mae"])


def _against_prior(condition: Condition, records: Sequence[Record]) -> Iterator[Measure]:
    yield Measure(condition, "prior_only_mae", mean_error(records, "prior"))
    gain = absolute_errors(records, "prior").minus(absolute_errors(records), clusters_of(records))
    yield Measure(condition, "gain_over_prior_only", gain)


def _offers(condition: Condition, records: Sequence[Record]) -> Iterator[Measure]:
    played = [record for record in records if record.get("turns")]
    if not played:
        return
    for metric, (part, whole) in _RATES.items():
        yield Measure(condition, metric, counted_share(played, part, whole))
    opposed = list(compress(played, np.isfinite(column(played, "offered"))))
    if opposed:
        errors = absolute_errors(opposed, "offered").values
        yield Measure(condition, "offered_mae", mean(errors, clusters_of(opposed), (0, 1)))
        yield Measure(condition, "distance_from_offered", mean_error(opposed, "verdict", "offered"))
