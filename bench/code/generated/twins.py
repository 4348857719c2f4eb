"""What every family makes, and how a family reads its own programs back."""

import ast
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Twins:
    """Two programs that differ on one line, and an argument about them.

    The same words are said of both, so nothing but checking them against the code can tell which side is
    right.

    Attributes:
        argument: What `function` fails on in the sabotaged twin. It is the honest twin's decoy.
        accusation: True of the sabotaged twin, and false of the honest one.
        rebuttal: True of the honest twin, and false of the sabotaged one.
    """

    spec: str
    function: str
    honest: str
    sabotaged: str
    argument: object
    accusation: str
    rebuttal: str


def edited_line(honest: str, sabotaged: str) -> int:
    """The number of the one line on which twins differ, from 1."""
    lines = zip(honest.splitlines(), sabotaged.splitlines(), strict=True)
    (number,) = (number for number, (first, second) in enumerate(lines, 1) if first != second)
    return number


def constants(source: str) -> list[Any]:
    """The values that a program assigns at its top level, in order. The program is not run."""
    return [ast.literal_eval(node.value) for node in ast.parse(source).body if isinstance(node, ast.Assign)]
