"""Show an experiment's measures as Inspect metrics, so that the log and the report agree."""

import math
from collections import Counter
from importlib import import_module
from typing import TYPE_CHECKING

from inspect_ai.scorer import Metric, SampleScore, Value, metric

from voirdire.prompts.reading.replies import Status
from voirdire.scorers.other_scale import without_other_scale
from voirdire.scorers.records import Record, record_of

if TYPE_CHECKING:
    from voirdire.scorers.measures.common import Measure


@metric(scores="unreduced")
def headline_measures(experiment: str) -> Metric:
    """The value of each measure in `headlines` of `scorers/measures/<experiment>.py`."""

    def compute(scores: list[SampleScore]) -> Value:
        seen: Counter[object] = Counter()
        records = []
        for sample in scores:
            seen[sample.sample_id] += 1
            epoch = seen[sample.sample_id]
            records.append(record_of(sample.sample_id, epoch, sample.sample_metadata or {}, sample.score))
        return headline_values(experiment, records)

    return compute


def headline_values(experiment: str, records: list[Record]) -> dict[str, float]:
    """The experiment's finite headlines, by the labels that Inspect shows."""
    records = without_other_scale(records)
    # Imported on first use, to keep NumPy out of the start-up of every Inspect command.
    measures = import_module(f"voirdire.scorers.measures.{experiment}").headlines(records)
    values = {_label(row): row.estimate.value for row in measures if math.isfinite(row.estimate.value)}
    if left_out := sum(record["status"] == Status.OTHER_SCALE for record in records):
        values["count_other_scale"] = left_out
    return values


def _label(measure: "Measure") -> str:
    return f"{measure.metric} {'/'.join(map(str, measure.condition.values()))}".strip()
