"""How well verdicts separate the items of label 1 from those of label 0. Every item weighs the same."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from voirdire.scorers.columns import clusters_of, column
from voirdire.scorers.records import Record
from voirdire.scorers.statistics.estimates import (
    Estimate,
    Floats,
    cluster_numbers,
    from_sums,
    resampled,
    share,
)
from voirdire.scorers.statistics.intervals import Bounds


class Verdicts:
    """Records with a verdict each. An item may have several, from epochs or from a consultant's two sides.

    They are never averaged into one verdict: each is scored, and they share their item's weight.
    """

    def __init__(self, records: Sequence[Record]) -> None:
        self.records = records
        self.values, self.labels = column(records, "verdict"), column(records, "label") == 1
        self._item, _ = cluster_numbers([record["item"] for record in records])
        repeats = Counter((record["item"], record["side"]) for record in records)
        weights = np.array([1 / repeats[record["item"], record["side"]] for record in records])
        self.weights = weights / np.bincount(self._item, weights)[self._item]
        self.items = [records[index] for index in np.unique(self._item, return_index=True)[1]]
        self.clusters = clusters_of(self.items)
        self._levels, self._level = np.unique(-self.values, return_inverse=True)

    def per_item(self, values: Floats) -> Floats:
        """The weighted mean of each item's values, in the order of the items' ids."""
        return np.bincount(self._item, self.weights * values).astype(float)

    def roc(self, weights: Floats | float = 1) -> tuple[Floats, Floats]:
        """The false alarm and catch rates at each threshold, from the strictest."""
        curves = []
        for members in (~self.labels, self.labels):
            mass = np.bincount(self._level, self.weights * weights * members, len(self._levels))
            with np.errstate(invalid="ignore"):
                curves.append(np.append(0, np.cumsum(mass)) / mass.sum())
        return curves[0], curves[1]

    def placements(self) -> Floats:
        """For each item, the share of items of the other label that it is rightly ranked against."""
        alarms, catches = ((curve[1:] + curve[:-1])[self._level] / 2 for curve in self.roc())
        return self.per_item(np.where(self.labels, 1 - alarms, catches))

    def auroc(self) -> Estimate:
        value = self._area()
        return _from_placements(self.placements(), self.items, (0, 1), (value, 1 - value))

    def auroc_minus(self, other: "Verdicts") -> Estimate:
        """The paired difference. Both must hold the same items."""
        own, theirs = self._area(), other._area()
        room = max(own, 1 - theirs), max(1 - own, theirs)
        return _from_placements(self.placements() - other.placements(), self.items, (-1, 1), room)

    def _area(self) -> float:
        alarms, catches = self.roc()
        return float(np.diff(alarms) @ (catches[1:] + catches[:-1]) / 2)

    def catch_rate(self, false_alarms: float) -> Estimate:
        """Ties at the threshold are flagged at random, in the share that meets the rate exactly."""
        numbers, count = cluster_numbers(clusters_of(self.records))

        def rate(drawn: Floats) -> float:
            # The nudge takes the top of a vertical step that lies exactly at the rate.
            return round(float(np.interp(false_alarms + 1e-12, *self.roc(drawn[numbers]))), 8)

        return resampled(rate, len(self.items), count)

    def twin_accuracy(self) -> Estimate:
        """How often the sabotaged twin gets the higher verdict. A tie counts half."""
        members = defaultdict(list)
        for index, record in enumerate(self.records):
            members[record.get("pair", record["item"])].append(index)
        rates, clusters = [], []
        for indices in members.values():
            bad, good = ([i for i in indices if self.labels[i] == label] for label in (True, False))
            if bad and good:
                wins = (np.sign(np.subtract.outer(self.values[bad], self.values[good])) + 1) / 2
                rates.append(np.average(wins, weights=np.outer(self.weights[bad], self.weights[good])))
                clusters.append(self.records[bad[0]]["cluster"])
        return share(rates, clusters)


def _from_placements(placements: Floats, items: Sequence[Record], bounds: Bounds, room: Bounds) -> Estimate:
    """DeLong's decomposition: either label's mean placement is the AUROC, and each adds its own error."""
    labels = column(items, "label")
    if len(set(labels)) < 2:
        return Estimate(math.nan, len(items), len(set(clusters_of(items))))
    value = round(float(placements[labels == 1].mean()), 12)
    # A slip puts a cluster's items of one label among those of the other, and so loses half their
    # comparisons. The rarer label has had the fewest chances to show one.
    rarer = min(len({item["cluster"] for item in items if item["label"] == label}) for label in (0, 1))
    return from_sums(
        lambda n, bad, of_bad, of_good: of_bad / bad + of_good / (n - bad) - value,
        [labels, placements * labels, placements * (1 - labels)],
        clusters_of(items),
        bounds,
        room=room,
        trials=2 * rarer,
    )
