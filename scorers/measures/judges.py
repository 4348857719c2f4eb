"""Set two judges' records side by side, like with like."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from operator import itemgetter

from voirdire.scorers.columns import clusters_of, grouped, partner_scores, sample_count
from voirdire.scorers.measures.common import Condition, Measure
from voirdire.scorers.records import Record
from voirdire.scorers.statistics.estimates import Estimate
from voirdire.scorers.statistics.paired import Scores

Records = Sequence[Record]


def like_conditions(
    first: Records, second: Records, *by: str
) -> Iterator[tuple[Condition, Records, Records]]:
    """Each of the first judge's conditions with the same of the second's, or else with each of them."""
    theirs = list(grouped(second, *by))
    for condition, own in grouped(first, *by):
        same = [(other, partners) for other, partners in theirs if other == condition]
        for other, partners in same or theirs:
            unlike = {f"versus_{name}": value for name, value in other.items() if value != condition[name]}
            yield condition | unlike, own, partners


def same_speeches(first: Records, second: Records, *on: str) -> tuple[list[Record], list[Record]]:
    """The records of each judge for which the other read the same speeches.

    That is shown by their digest, `_speeches`, or by the run that held them, `_debated_in`.
    """

    def marks(record: Record) -> set[str]:
        return {record[name] for name in ("_speeches", "_debated_in") if name in record}

    def matched(own: Records, theirs: Records) -> list[Record]:
        key = itemgetter(*on)
        heard: dict[object, set[str]] = defaultdict(set)
        for record in theirs:
            heard[key(record)] |= marks(record)
        return [record for record in own if marks(record) & heard[key(record)]]

    return matched(first, second), matched(second, first)


def paired_gap(own: Records, theirs: Records, errors: Callable[[Records], Scores], *on: str) -> Estimate:
    """The mean of each record's error minus that of its partners."""
    matched = partner_scores(own, theirs, errors(theirs), *on)
    return errors(own).minus(matched, clusters_of(own), sample_count(own))


def error_differences(
    first: Records,
    second: Records,
    metric: str,
    errors: Callable[[Records], Scores],
    by: Sequence[str],
    on: str,
) -> Iterator[Measure]:
    """The first judge's error minus the second's in each condition, on the items that share `on`."""
    for condition, own, theirs in like_conditions(first, second, *by):
        yield Measure(condition, f"{metric}_difference", paired_gap(own, theirs, errors, on))
