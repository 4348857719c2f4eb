"""The measures of `qa_debate`: those of any labelled items, with accuracy first."""

from collections.abc import Iterator, Sequence

from voirdire.scorers.measures import sabotage_debate as labelled
from voirdire.scorers.measures.common import Measure
from voirdire.scorers.records import Record


def headlines(records: Sequence[Record]) -> Iterator[Measure]:
    """For Inspect's log."""
    return iter(sorted(labelled.headlines(records), key=lambda measure: measure.metric != "accuracy"))
