"""A run with its measures."""

from dataclasses import dataclass

from voirdire.analysis.logs import Run
from voirdire.scorers.measures.common import Measure, condition_text
from voirdire.scorers.statistics.estimates import Estimate


@dataclass
class Measured:
    """A run and every measure of it."""

    run: Run
    measures: list[Measure]

    def find(self, metric: str, /, **condition: object) -> Estimate | None:
        """The measure with exactly this condition, if the run has it."""
        return next((m.estimate for m in self.all(metric) if m.condition == condition), None)

    def all(self, metric: str, /, **condition: object) -> list[Measure]:
        """The measures whose condition includes these values."""
        return [m for m in self.measures if m.metric == metric and condition.items() <= m.condition.items()]

    @property
    def title(self) -> str:
        distinction = condition_text(self.run.distinction)
        return self.run.model + (f" ({distinction})" if distinction else "")
