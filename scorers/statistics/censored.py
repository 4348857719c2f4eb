"""Estimates that may be known only to lie above or below some number."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

from voirdire.scorers.statistics.estimates import MIN_CLUSTERS, Estimate, Inference


class Span(NamedTuple):
    """Where a figure lies. The ends are equal if it is known, and an open end is infinite."""

    least: float
    most: float

    @property
    def known(self) -> bool:
        return self.least == self.most

    @property
    def inner_ends(self) -> tuple[float, float]:
        """The lowest and highest that the figure can be. What is above 8 is not 8."""
        if self.known:
            return self.least, self.most
        return math.nextafter(self.least, math.inf), math.nextafter(self.most, -math.inf)

    def negated(self) -> "Span":
        """Where minus the figure lies."""
        return Span(0 - self.most, 0 - self.least)

    def text(self, style: str = ".1f") -> str:
        """Such as "4.5", "above 8" or "unknown"."""
        if self.known:
            return format(self.least, style).replace("-", "−")
        for side, end in (("above", self.least), ("below", self.most)):
            if math.isfinite(end):
                return f"{side} {format(end, style).removesuffix('.0').replace('-', '−')}"
        return "unknown"


UNKNOWN = Span(-math.inf, math.inf)


@dataclass(frozen=True)
class Censored(Estimate):
    """An estimate whose `value` is NaN unless it is known, and whose `low` and `high` may be infinite.

    Attributes:
        lies: Where the value lies.
        ends: Where each end of the interval lies. Empty with too few clusters.
    """

    lies: Span = UNKNOWN
    ends: tuple[Span, ...] = ()

    @classmethod
    def of(cls, low: Span, value: Span, high: Span, n: int, clusters: int) -> "Censored":
        ends = (low, high) if clusters >= MIN_CLUSTERS else ()
        return cls(value.least if value.known else math.nan, n, clusters, lies=value, ends=ends)

    @property
    def inference(self) -> Inference:
        return (
            Inference(self.ends[0].least, self.ends[1].most) if self.ends else Inference(math.nan, math.nan)
        )

    def negated(self) -> "Censored":
        """The estimate of minus this quantity, with its bounds turned round."""
        return replace(
            self,
            value=0 - self.value,
            lies=self.lies.negated(),
            ends=tuple(end.negated() for end in reversed(self.ends)),
            extremes=tuple(extreme.negated() for extreme in reversed(self.extremes)),
        )

    def span(self, end: str) -> Span | None:
        """Where `value`, `low` or `high` lies. None for an interval that is missing."""
        return {"value": self.lies, **dict(zip(("low", "high"), self.ends, strict=False))}.get(end)

    def interval_text(self, between: str) -> str:
        """Empty if there is no interval."""
        return _range_text(self.ends[0], self.ends[1], between) if self.ends else ""

    def extremes_text(self) -> str:
        """Where the value would lie if the unread verdicts had gone worst, and best."""
        spans = [extreme.lies for extreme in self.extremes if isinstance(extreme, Censored)]
        return _range_text(spans[0], spans[-1], " to ") if spans else ""


def _range_text(low: Span, high: Span, between: str) -> str:
    """Both ends, or the one bound that says it all."""
    if low.most == math.inf or high.least == -math.inf or UNKNOWN in (low, high):
        return Span(low.least, high.most).text()
    return f"{low.text()}{between}{high.text()}"
