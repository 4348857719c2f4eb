"""Deal cases to raters so that no two of a rater's cases give each other away."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from voirdire.exporting.cases import BlindCase


def families(cases: Sequence[BlindCase]) -> list[list[BlindCase]]:
    """The cases that give each other away, such as both twins under every protocol."""
    found = defaultdict(list)
    for case in cases:
        found[case.task, case.key.family].append(case)
    return list(found.values())


def deal(cases: Sequence[BlindCase], raters: int) -> list[list[BlindCase]]:
    """Each rater's cases: at most one of each family. A family larger than that has cases left over.

    Nothing here looks at a truth. The cases come in the random order of their ids, which makes each choice.
    """
    hands: list[list[BlindCase]] = [[] for _ in range(raters)]
    for family in families(cases):
        for hand, case in zip(sorted(hands, key=len), _repeats_last(family), strict=False):
            hand.append(case)
    return [sorted(hand, key=lambda case: case.ids[0]) for hand in hands]


def _repeats_last(family: Sequence[BlindCase]) -> list[BlindCase]:
    """Every item under every protocol once, before any comes again in its other order."""
    seen: Counter[tuple[str, ...]] = Counter()
    turns = []
    for case in family:
        kind = (case.key.item, case.key.protocol, case.debater)
        turns.append((seen[kind], case.ids[0], case))
        seen[kind] += 1
    return [case for *_, case in sorted(turns, key=lambda turn: turn[:2])]
