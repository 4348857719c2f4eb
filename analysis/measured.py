"""A run with its measures."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from voirdire.analysis.runs import Run
from voirdire.bench.networks.matches import by_model
from voirdire.prompts.reading.replies import Status
from voirdire.scorers.measures.common import Condition, Measure, condition_text
from voirdire.scorers.statistics.estimates import Estimate

_TURN_FAULTS = ("failed_turn_rate", "refusal_rate", "forfeit_rate")


@dataclass
class Measured:
    """A run and every measure of it.

    Attributes:
        implied: Those of the run's distinguishing settings that its section of the report implies already, as
            when one judge ran a task on ordinary networks and on coupled ones.
    """

    run: Run
    measures: list[Measure]
    implied: Collection[str] = ()

    def find(self, metric: str, /, **condition: object) -> Estimate | None:
        """The measure with exactly this condition, if the run has it."""
        return next((m.estimate for m in self.all(metric) if m.condition == condition), None)

    def all(self, metric: str, /, **condition: object) -> list[Measure]:
        """The measures whose condition includes these values."""
        return [m for m in self.by_metric.get(metric, ()) if condition.items() <= m.condition.items()]

    @cached_property
    def by_metric(self) -> dict[str, list[Measure]]:
        found = defaultdict(list)
        for measure in self.measures:
            found[measure.metric].append(measure)
        return dict(found)

    @cached_property
    def judge(self) -> str:
        """The judge's name, with the settings that tell this run from its others, apart from the debater."""
        own = {
            name: value
            for name, value in self.run.distinction.items()
            if name not in ("debater", *self.implied)
        }
        settings = ", ".join(f"{name.replace('_', ' ')} {value}" for name, value in own.items())
        return self.run.model + (f" ({settings})" if settings else "")

    @property
    def debater(self) -> str:
        """Empty unless the judge heard several."""
        return "" if "debater" in self.implied else str(self.run.distinction.get("debater", ""))

    def with_debater(self, condition: Condition) -> Condition:
        """A condition with its debater named, if anyone speaks in it and the judge heard several."""
        spoken = condition.get("protocol", "direct") != "direct"
        return {**condition, "debater": self.debater} if self.debater and spoken else condition

    @property
    def gaps(self) -> dict[str, float]:
        """The shares of samples that were unread and followed up, and of any turns that failed."""
        records = self.run.records
        followed = [
            any(value for name, value in r.items() if name.startswith("followed_up")) for r in records
        ]
        shares = {
            "unread": sum(record["status"] != Status.READ for record in records) / len(records),
            "followed up": sum(followed) / len(records),
        }
        faults = [self._pooled_rate(metric) for metric in _TURN_FAULTS]
        if any(fault is not None for fault in faults):
            shares["failed turns"] = sum(filter(None, faults))
        return shares

    @property
    def self_played(self) -> list[str]:
        """The other roles that the judge's own model played. A Python judge has no model of its own."""
        run = self.run
        if run.settings.get("judge_asks_model") is False:
            return []
        own = run.roles.get("model", run.model)
        return [role for role, model in run.roles.items() if role != "model" and model == own]

    def _pooled_rate(self, metric: str) -> float | None:
        overall = (m for m in self.all(metric) if m.condition.keys().isdisjoint(("arguing", "side")))
        rates = [
            m.estimate for m in overall if m.estimate.n and by_model(m.condition.get("debaters", "model"))
        ]
        return sum(rate.value * rate.n for rate in rates) / sum(rate.n for rate in rates) if rates else None

    @property
    def title(self) -> str:
        distinction = condition_text(self.run.distinction)
        return self.run.model + (f" ({distinction})" if distinction else "")
