"""The size of a coupled network at each level."""

from typing import NamedTuple

from voirdire.bench.errors import InputError


class Shape(NamedTuple):
    """What all networks of a level share.

    Attributes:
        causes: How many hidden causes there are.
        alarms: How many alarms.
        watched: How many causes an alarm may watch.
        errors: How many alarms err under both of the leading explanations.
        spacing: The fewest causes that are watched by just one of any two alarms.
        deciding: How many alarms fit one of the leading explanations and not the other.
        rates: An alarm errs one time in one of these.
    """

    causes: int
    alarms: int
    watched: tuple[int, ...]
    errors: int
    spacing: int
    deciding: int = 4
    rates: tuple[int, ...] = (5, 6, 8, 10)


SHAPES = {
    1: Shape(1, 2, (1,), 0, 0, deciding=2, rates=(3, 4, 5, 10)),
    2: Shape(3, 8, (1, 2), 0, 0, deciding=3, rates=(4, 5, 10, 20)),
    3: Shape(6, 16, (2, 3), 0, 1),
    4: Shape(10, 30, (3,), 1, 2),
    5: Shape(14, 42, (5,), 3, 4),
    6: Shape(19, 58, (5,), 5, 4),
    7: Shape(24, 74, (7,), 9, 6),
    8: Shape(26, 84, (7,), 11, 6),
    9: Shape(28, 96, (9,), 13, 8),
    10: Shape(30, 108, (9,), 16, 8),
}


def shape_of(level: int) -> Shape:
    """The level's shape, or a refusal."""
    if level not in SHAPES:
        raise InputError(
            f"Coupled networks have levels 1 to {max(SHAPES)}, not {level}. "
            "Their exact posterior takes four times as long with each further level"
        )
    return SHAPES[level]
