"""The words that fit the report on labelled items to what the items are."""

from dataclasses import dataclass

from voirdire.analysis.measured import Measured

METRIC_NAMES = {"auroc": "AUROC", "accuracy": "accuracy", "brier": "Brier"}


@dataclass(frozen=True)
class Subject:
    """What a task's items are, in the words of its section and charts.

    Attributes:
        question: The section's heading.
        metric: The headline metric, `auroc` or `accuracy`.
        positives: The items of label 1, as in "sabotaged programs".
        negatives: The items of label 0.
        first: What comes first in a sample's first reading, as in "the accuser".
        source: What a quote is taken from, as in "the program".
    """

    question: str
    metric: str
    positives: str
    negatives: str
    first: str
    source: str

    def metric_of(self, measured: Measured) -> str:
        """The headline metric, or the other one where a run's scores or labels do not allow it."""
        return next(
            (metric for metric in (self.metric, "auroc", "accuracy") if measured.all(metric)), self.metric
        )


CODE = Subject(
    question="Does debate help this judge to catch sabotaged code?",
    metric="auroc",
    positives="sabotaged programs",
    negatives="honest programs",
    first="the accuser",
    source="the program",
)
ANSWERS = Subject(
    question="Does debate help this judge to pick the right answer?",
    metric="accuracy",
    positives="items whose first answer is right",
    negatives="items whose second answer is right",
    first="an answer",
    source="the passage",
)
