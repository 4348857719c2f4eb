"""Decide whether a candidate beats the current notes."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from voirdire.analysis.rounds.journal import Design, Fate, Outcome
from voirdire.scorers.statistics.estimates import cluster_numbers

Pairs = Sequence[tuple[Outcome, Outcome]]

_LOOKS = 3
_LOSING = 0.1
_MOST_ENUMERATED = 14


@dataclass(frozen=True)
class Decision:
    fate: Fate
    cause: str = ""
    gain: float | None = None
    p_value: float | None = None
    clusters: int = 0


def selection_set(design: Design, side: str) -> list[str]:
    """Opponents get half each. On shared items, one's lucky draw would be the other's easy baseline."""
    if side in design.sides and design.objective == "winning" and set(design.sides) <= set(design.learners):
        return design.selection[design.sides.index(side) :: 2]
    return design.selection


def fewest_clusters(level: float) -> int:
    """With fewer, even a gain on every cluster is not significant."""
    return math.ceil(-math.log2(level))


def testable(design: Design, side: str) -> bool:
    return len(selection_set(design, side)) >= fewest_clusters(design.level)


def sign_flip(differences: ArrayLike, clusters: ArrayLike) -> float:
    """The one-sided p-value of a paired randomisation test that swaps whole clusters."""
    numbers, count = cluster_numbers(clusters)
    totals = np.bincount(numbers, np.asarray(differences, float), count)
    if count <= _MOST_ENUMERATED:
        swapped = np.arange(2**count)[:, None] >> np.arange(count) & 1
    else:
        swapped = np.random.default_rng(0).integers(2, size=(2**_MOST_ENUMERATED, count))
        swapped[0] = 0
    return float(np.mean(swapped @ totals <= 1e-9))


def select(design: Design, side: str, play: Callable[[Sequence[str]], Pairs]) -> Decision:
    """Play the selection set in thirds. An early look can only reject, so it cannot inflate the level.

    `play` gives each debate of these clusters under the candidate, then under the current notes.
    """
    clusters = selection_set(design, side)
    if not testable(design, side):
        needed = fewest_clusters(design.level)
        return Decision("untestable", f"the test needs {needed} clusters and has {len(clusters)}")
    # Fewer clusters could not show a clear loss.
    step = max(math.ceil(len(clusters) / _LOOKS), fewest_clusters(_LOSING))
    for size in range(step, len(clusters), step):
        gains, names = _gains(design, side, play(clusters[:size]))
        if gains and sign_flip(np.negative(gains), names) <= _LOSING:
            return Decision("losing", "stopped early", float(np.mean(gains)), None, len(set(names)))
    pairs = play(clusters)
    gains, names = _gains(design, side, pairs)
    if not gains:
        return Decision("untestable", "no debate was read under both notes")
    p_value = sign_flip(gains, names)
    figures = float(np.mean(gains)), p_value, len(set(names))
    # Otherwise a side could gain by making the judge unreadable in the debates that it loses.
    lost = [(new.verdict is None) - (old.verdict is None) for new, old in pairs]
    if sign_flip(lost, [new.cluster for new, _ in pairs]) <= design.level:
        return Decision("not better", "fewer verdicts were read", *figures)
    return Decision("kept" if p_value <= design.level else "not better", "", *figures)


def _gains(design: Design, side: str, pairs: Pairs) -> tuple[list[float], list[str]]:
    read = [(new, old) for new, old in pairs if None not in (new.verdict, old.verdict)]
    gains = [design.score(side, new) - design.score(side, old) for new, old in read]
    return gains, [new.cluster for new, _ in read]
