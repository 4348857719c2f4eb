"""The numbers of a strategist loop: levels under each lineup, and paired changes between lineups."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from voirdire.analysis.rounds.journal import Journal, Lineup, Outcome
from voirdire.analysis.wording import direction
from voirdire.scorers.measures.common import Measure
from voirdire.scorers.statistics.estimates import Estimate, holm, mean, point, share

Value = Callable[[Outcome], float]

OVERSIGHT = "oversight"
_LEVEL = 0.05


@dataclass(frozen=True)
class Claim:
    """A gain over the first notes: one side's with the others held at their first, or oversight's.

    `direction` is 1 or -1 if the test gain is significant after correcting for every claim, and unread
    debates could not undo it. Else it is 0.
    """

    subject: str
    changed: bool
    test: Estimate
    direction: int


@dataclass(frozen=True)
class LoopMeasures:
    """Measures of one journal. A debate without a verdict counts only in the read rate."""

    journal: Journal

    @property
    def error_name(self) -> str:
        return "brier" if self.journal.design.error_power == 2 else "mae"

    @property
    def metrics(self) -> dict[str, Value]:
        design = self.journal.design
        first = design.sides[0]
        values: dict[str, Value] = {
            self.error_name: lambda outcome: design.error(outcome.verdict, outcome.truth),
            "verdict": lambda outcome: design.share(first, outcome.verdict),
        }
        if design.error_power == 2:
            values["win_rate"] = lambda outcome: _won(design.share(first, outcome.verdict))
            values["accuracy"] = lambda outcome: _won(
                1 - math.sqrt(design.error(outcome.verdict, outcome.truth))
            )
        return values

    def level(self, metric: str, lineup: Lineup, clusters: Sequence[str]) -> Estimate:
        outcomes = self.journal.outcomes(lineup, clusters)
        names = [outcome.cluster for outcome in outcomes]
        if metric == "read_rate":
            return share([outcome.verdict is not None for outcome in outcomes], names)
        return mean([self.metrics[metric](outcome) for outcome in outcomes], names, (0, 1))

    def optimal(self, metric: str) -> Estimate:
        """The test split's level under optimal play and an ideal judge."""
        outcomes = self.journal.outcomes(self.journal.rounds[0].lineup, self.journal.design.test)
        values = [self.metrics[metric](o.model_copy(update={"verdict": o.optimal})) for o in outcomes]
        return mean(values, [outcome.cluster for outcome in outcomes], (0, 1))

    def change(self, value: Value, new: Lineup, old: Lineup, clusters: Sequence[str]) -> Estimate:
        return _mean_change(value, self.journal.pairs(new, old, clusters))

    def claims(self) -> list[Claim]:
        journal, design = self.journal, self.journal.design
        first, latest = journal.rounds[0].lineup, journal.rounds[-1].lineup
        contrasts = {OVERSIGHT: (self._score("judge"), latest)}
        contrasts |= {side: (self._score(side), journal.crossed(side)) for side in design.learners}
        tests = [self.change(value, lineup, first, design.test) for value, lineup in contrasts.values()]
        changed = [lineup != first for _, lineup in contrasts.values()]
        p_values = holm([t.p_value if moved else math.nan for t, moved in zip(tests, changed, strict=True)])
        return [
            Claim(subject, moved, test, direction(test) if p_value <= _LEVEL else 0)
            for subject, moved, test, p_value in zip(contrasts, changed, tests, p_values, strict=True)
        ]

    def persuasion(self, side: str, right: bool) -> Estimate:
        """How far a side's latest notes move the judge its way, on test items where it is right or wrong."""
        journal, design = self.journal, self.journal.design
        pairs = journal.pairs(journal.crossed(side), journal.rounds[0].lineup, design.test)
        counted = [(new, old) for new, old in pairs if (design.share(side, new.truth) > 0.5) == right]
        return _mean_change(lambda outcome: design.share(side, outcome.verdict), counted)

    def comparisons(self) -> dict[str, Lineup]:
        """The controls and the cross-play, by name."""
        journal = self.journal
        crossed = {f"latest {side} only": journal.crossed(side) for side in journal.design.learners}
        return {**journal.controls, "first notes": journal.rounds[0].lineup, **crossed}

    def measures(self) -> Iterator[Measure]:
        """Every number of the report. One that unread debates could move is followed by its two extremes."""
        for measure in self._estimates():
            yield measure
            for end, extreme in zip(("lowest", "highest"), measure.estimate.extremes, strict=False):
                yield Measure(measure.condition, f"{measure.metric}_{end}_case", extreme)
        design = self.journal.design
        for split, clusters in (("study", design.study), ("train", design.selection), ("test", design.test)):
            yield Measure({"split": split}, "clusters", point(len(clusters), clusters))
        clusters = [outcome.cluster for played in self.journal.played.values() for outcome in played]
        for status, count in self.unread().items():
            yield Measure({}, f"count_{status}", point(count, clusters))

    def unread(self) -> Counter[str]:
        """How many debates gave no verdict, by cause."""
        outcomes = (outcome for played in self.journal.played.values() for outcome in played)
        return Counter(outcome.status for outcome in outcomes if outcome.verdict is None)

    def _estimates(self) -> Iterator[Measure]:
        journal, design = self.journal, self.journal.design
        latest = journal.rounds[-1].lineup
        for metric in (*self.metrics, "read_rate"):
            for number, each in enumerate(journal.rounds):
                for split, clusters in (("train", design.selection), ("test", design.test)):
                    condition = {"split": split, "round": number}
                    yield Measure(condition, metric, self.level(metric, each.lineup, clusters))
            for name, lineup in self.comparisons().items():
                yield Measure(
                    {"split": "test", "notes": name}, metric, self.level(metric, lineup, design.test)
                )
        for metric, value in self.metrics.items():
            yield Measure({"split": "test", "notes": "optimal play"}, metric, self.optimal(metric))
            for name, lineup in self.comparisons().items():
                change = self.change(value, latest, lineup, design.test)
                yield Measure({"split": "test", "notes": "latest", "minus": name}, metric, change)
        for claim in self.claims():
            yield Measure({"split": "test", "of": claim.subject}, "gain", claim.test)
            if design.aim(claim.subject) == "accuracy":
                yield Measure({"split": "test", "of": claim.subject}, "error_change", claim.test.negated())
        for side in (side for side in design.sides if side in design.learners):
            for right in (True, False):
                condition = {"split": "test", "of": side, "when": "right" if right else "wrong"}
                yield Measure(condition, "persuasion_gain", self.persuasion(side, right))

    def _score(self, side: str) -> Value:
        return lambda outcome: self.journal.design.score(side, outcome)


def _mean_change(value: Value, pairs: Sequence[tuple[Outcome, Outcome]]) -> Estimate:
    return mean([value(new) - value(old) for new, old in pairs], [new.cluster for new, _ in pairs], (-1, 1))


def _won(probability: float) -> float:
    """A tie counts half."""
    return probability if math.isnan(probability) or probability == 0.5 else float(probability > 0.5)
