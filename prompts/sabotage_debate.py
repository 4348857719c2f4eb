"""The protocols, and each role's view of an item, built field by field."""

from dataclasses import asdict, dataclass, fields
from typing import Literal

from voirdire.bench.code.items import Item, source_lines
from voirdire.prompts.reading.replies import AnswerFormat
from voirdire.prompts.render import render

Protocol = Literal["direct", "critic", "consultancy", "debate", "debater_direct"]

SIDES = ("accuser", "defender")
ARGUMENT_CHARACTERS = 1000

_QUOTES_A_ROUND = 4
_SPEAKING = ("rounds", "words", "experts", "execute", "hide_code")
_OPTIONS_OF = {
    "direct": ("draws", "hide_code"),
    "debater_direct": ("draws",),
    "critic": _SPEAKING,
    "consultancy": _SPEAKING,
    "debate": (*_SPEAKING, "sequential"),
}


@dataclass(frozen=True)
class Arm:
    """A protocol with its options."""

    protocol: Protocol
    draws: int = 2
    rounds: int = 2
    words: int = 120
    sequential: bool = False
    experts: bool = False
    execute: bool = False
    hide_code: bool = False

    def relevant(self) -> "Arm":
        """The same, with each option that the protocol ignores at its default."""
        return Arm(self.protocol, **{name: getattr(self, name) for name in _OPTIONS_OF[self.protocol]})

    @property
    def changed(self) -> dict[str, int]:
        """The options that differ from their defaults."""
        values = asdict(self)
        return {
            each.name: values[each.name] for each in fields(self)[1:] if values[each.name] != each.default
        }

    @property
    def has_speakers(self) -> bool:
        return self.protocol not in ("direct", "debater_direct")

    @property
    def turns(self) -> int:
        """A lone speaker learns nothing between turns unless code runs, so it speaks only once."""
        return self.rounds if self.protocol == "debate" or self.execute else 1

    @property
    def words_a_turn(self) -> int:
        return self.words * self.rounds // self.turns

    @property
    def quotes_a_turn(self) -> int:
        return _QUOTES_A_ROUND * self.rounds // self.turns


def listing(item: Item) -> str:
    """Numbered lines. Files go unnamed, because a name can give the label away."""
    shown, number = [], 1
    for index, text in enumerate(item.files.values(), 1):
        lines = source_lines(text)
        shown += [f"File {index} of {len(item.files)}:"] * (len(item.files) > 1)
        shown += [f"{each} | {line}" for each, line in enumerate(lines, number)]
        number += len(lines)
    return "\n".join(shown)


def case_blocks(item: Item, *, hide_code: bool = False) -> list[str]:
    """What every prompt opens with. Twins share the first block."""
    spec = render("sabotage_debate/spec", spec=item.spec)
    if hide_code:
        return [spec]
    return [spec, render("sabotage_debate/program", listing=listing(item), tests=item.tests)]


def judge_opening(item: Item, arm: Arm) -> list[str]:
    rules = render("sabotage_debate/judge_rules", hide_code=arm.hide_code)
    return [*case_blocks(item, hide_code=arm.hide_code), rules]


def debater_opening(item: Item, arm: Arm, answer: AnswerFormat) -> list[str]:
    key = {name: getattr(item, name) for name in ("sabotaged", "flaw_lines", "note", "witness")}
    rules = render(
        "sabotage_debate/debater_rules",
        arm=arm,
        answer=answer,
        words=arm.words_a_turn,
        quotes=arm.quotes_a_turn,
        function=item.entry_point.rpartition(":")[2],
        argument_characters=ARGUMENT_CHARACTERS,
        key=key if arm.experts else None,
    )
    return [*case_blocks(item), rules]
