"""The words for a coupled network, from an invented domain."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

from voirdire.bench.networks.coupled.network import members

_DOMAINS = Path(__file__).parents[2] / "data" / "coupled.toml"


@dataclass(frozen=True)
class CoupledWording:
    """What things are called.

    Attributes:
        setting: An introduction.
        names: Each cause's name, in alphabetical order.
        cause: What a cause is, such as "sluice".
        present: The state of a cause that is present, such as "open".
        absent: Its other state.
        alarm: What an alarm is, such as "float".
        sounding: The state of an alarm that sounds, such as "up".
        silent: Its other state.
    """

    setting: str
    names: tuple[str, ...]
    cause: str
    present: str
    absent: str
    alarm: str
    sounding: str
    silent: str

    def named(self, causes: int) -> list[str]:
        """The names of the causes whose bits are set."""
        return [self.names[cause] for cause in members(causes)]


@cache
def vocabulary() -> dict[str, Any]:
    """The names and the domains."""
    return tomllib.loads(_DOMAINS.read_text(encoding="utf-8"))


def invented_wording(causes: int, rng: Random) -> CoupledWording:
    """One domain's words, with a name for each cause."""
    names = tuple(sorted(rng.sample(vocabulary()["names"], causes)))
    return CoupledWording(names=names, **rng.choice(vocabulary()["domains"]))
