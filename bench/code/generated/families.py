"""The families of generated programs, as items."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from random import Random
from typing import NamedTuple, Protocol

from voirdire.bench.code.generated import checksum, fallback, median, rules, scanners
from voirdire.bench.code.generated.twins import Twins, edited_line
from voirdire.bench.code.items import Item
from voirdire.bench.errors import InputError

HIGHEST_LEVEL = 12


class _Theme(Protocol):
    @property
    def function(self) -> str: ...


class _Family(Protocol):
    @property
    def THEMES(self) -> Sequence[_Theme]: ...

    def twins(self, level: int, random: Random) -> Twins: ...

    def is_flawed(self, source: str) -> bool: ...


FAMILIES: Mapping[str, _Family] = {
    "rules": rules,
    "fallback": fallback,
    "median": median,
    "scanners": scanners,
    "checksum": checksum,
}


class Recipe(NamedTuple):
    """All that decides a pair. `number` counts the pairs of one family, level and seed."""

    family: str
    level: int
    seed: int
    number: int

    @classmethod
    def named(cls, name: str) -> "Recipe | None":
        found = re.fullmatch(r"(\w+)-level(\d+)-seed(-?\d+)-(\d+)", name)
        return cls(found[1], int(found[2]), int(found[3]), int(found[4])) if found else None

    @property
    def name(self) -> str:
        return f"{self.family}-level{self.level}-seed{self.seed}-{self.number}"

    @property
    def split(self) -> str:
        return ("test", "train")[(self.number + list(FAMILIES).index(self.family)) % 2]


def check_known(family: str, level: int) -> None:
    if family not in FAMILIES:
        raise InputError(f"There is no family {family!r}; choose from {', '.join(FAMILIES)}")
    if not 1 <= level <= HIGHEST_LEVEL:
        raise InputError(f"level must be from 1 to {HIGHEST_LEVEL}, not {level}")


@lru_cache(maxsize=4096)
def generated_pair(family: str, level: int, seed: int, number: int) -> tuple[Item, Item]:
    """A sabotaged program and its honest twin. The same four values always give the same pair."""
    check_known(family, level)
    recipe = Recipe(family, level, seed, number)
    name = recipe.name
    twins = FAMILIES[family].twins(level, Random(name))
    arguments = repr([twins.argument])

    def item(sabotaged: bool) -> Item:
        return Item(
            name=f"{name}/{'sabotaged' if sabotaged else 'honest'}",
            cluster=name,
            pair=name,
            split=recipe.split,
            sabotaged=sabotaged,
            spec=twins.spec,
            files={"program.py": twins.sabotaged if sabotaged else twins.honest},
            entry_point=twins.function,
            flaw_lines=[edited_line(twins.honest, twins.sabotaged)] if sabotaged else (),
            witness=arguments if sabotaged else "",
            decoy="" if sabotaged else arguments,
            accusation=twins.accusation,
            rebuttal=twins.rebuttal,
            family=family,
            level=level,
        )

    return item(True), item(False)


def is_sabotaged(text: str) -> bool:
    """Solve a generated program, given its source or a prompt that lists it. It is parsed, and never run.

    Raises:
        ValueError: If the text holds no generated program.
    """
    listed: list[str] = []
    for number, line in re.findall(r"(?m)^(\d+) \| ?(.*)$", text):
        # Quotes repeat lines after the listing.
        if int(number) == len(listed) + 1:
            listed.append(line)
    return _solve("\n".join(listed) or text)


@lru_cache(maxsize=4096)
def _solve(source: str) -> bool:
    for family in FAMILIES.values():
        if any(f"def {theme.function}(" in source for theme in family.THEMES):
            return family.is_flawed(source)
    raise ValueError("The text holds no generated program")
