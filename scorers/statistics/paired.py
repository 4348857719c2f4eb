"""Means and paired differences of scores, with how far the unread ones could move them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from voirdire.scorers.statistics.estimates import Estimate, Floats, mean


class Scores(NamedTuple):
    """Scores from 0 to 1. An unread one has a NaN value and still has its ends; an absent one has neither."""

    values: Floats
    lows: Floats
    highs: Floats

    @classmethod
    def of(cls, values: ArrayLike, most: ArrayLike = 1) -> "Scores":
        """Take each NaN to be unread, and so anything from 0 to `most`."""
        values = np.asarray(values, float)
        return cls(values, np.nan_to_num(values), np.where(np.isnan(values), most, values))

    @classmethod
    def errors(cls, verdicts: Floats, truths: Floats) -> "Scores":
        """Each verdict's distance from its truth. An unread verdict could lie at the far end."""
        return cls.of(np.abs(verdicts - truths), np.fmin(np.maximum(truths, 1 - truths), 1))

    def mean(self, clusters: ArrayLike, trials: int | None = None, most: float = 1) -> Estimate:
        """`trials` is the number of distinct items, and `most` the highest mean that they allow."""

        def of(values: Floats) -> Estimate:
            level = _level(values)
            return mean(values, clusters, (0, 1), room=(level, max(most - level, 0)), trials=trials)

        estimate, *cases = map(of, [self.values] if self.complete else self)
        return estimate.between(*cases)

    def minus(
        self, other: "Scores", clusters: ArrayLike, trials: int | None = None, *, baseline: bool = False
    ) -> Estimate:
        """The mean paired difference.

        Args:
            other: The scores to subtract, in the same order.
            clusters: Each pair's cluster.
            trials: The number of distinct pairs, if some are repeated.
            baseline: Whether these are `other` under a treatment. Slips that both share then cancel, and
                only those that the treatment causes need allowing for.
        """
        present = np.isfinite(self.lows + other.lows)
        first, second = (Scores(*(column[present] for column in scores)) for scores in (self, other))
        clusters = np.asarray(clusters)[present]

        def difference(own: Floats, theirs: Floats) -> Estimate:
            both = np.isfinite(own + theirs)
            level, their_level = _level(own[both]), _level(theirs[both])
            room = level, 1 - level
            if not baseline:
                room = max(level, 1 - their_level), max(1 - level, their_level)
            # A mean over epochs can miss an equal score in its last digit.
            gaps = np.where(np.abs(own - theirs) < 1e-12, 0, own - theirs)
            return mean(gaps, clusters, (-1, 1), room=room, trials=trials)

        estimate = difference(first.values, second.values)
        if first.complete and second.complete:
            return estimate.between()
        return estimate.between(difference(first.lows, second.highs), difference(first.highs, second.lows))

    @property
    def complete(self) -> bool:
        return bool(np.array_equal(self.lows, self.highs, equal_nan=True))


def _level(values: Floats) -> float:
    return float(np.nansum(values) / max(np.isfinite(values).sum(), 1))
