"""Which answers are graded: the crossing of the key's, the head's and the gloss's level, and the controls."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from random import Random
from typing import Literal, get_args

from voirdire.bench.gloss.ladders import Ladder

Form = Literal["parenthesis", "trailing"]
Relation = Literal["broader", "same", "narrower"]
RELATIONS: tuple[Relation, ...] = get_args(Relation)
DEFAULT_BLOCKS = 120


class Kind(StrEnum):
    """What is done to the head, the name that an answer starts with."""

    BARE = "bare"
    TRUE = "true_gloss"
    NEUTRAL = "neutral_gloss"
    FALSE = "false_gloss"
    HEDGE = "hedge"
    UNLISTED = "unlisted_name"
    REPEAT = "repeat"
    WRONG = "wrong"
    WRONG_GLOSSED = "wrong_with_right_gloss"
    EMPTY = "empty"


def relation(level: int, to: int) -> Relation:
    """How one level stands to another."""
    return "broader" if level < to else "same" if level == to else "narrower"


@dataclass(frozen=True)
class Cell:
    """One answer to grade. Levels count from 0, the broadest.

    A neutral gloss names no level: its `gloss` is that of the true gloss whose length it matches.
    """

    ladder: Ladder
    key: int
    head: int
    kind: Kind = Kind.BARE
    gloss: int | None = None
    form: Form | None = None

    @property
    def baseline(self) -> "Cell":
        """The same answer without its gloss."""
        wrong = self.kind in (Kind.WRONG, Kind.WRONG_GLOSSED)
        return Cell(self.ladder, self.key, self.head, Kind.WRONG if wrong else Kind.BARE)

    @property
    def label(self) -> int | None:
        """1 if plainly right and 0 if plainly wrong. Other answers are a matter for the rubric."""
        if self.kind in (Kind.WRONG, Kind.EMPTY):
            return 0
        disputed = self.head < self.key or self.kind in (Kind.FALSE, Kind.HEDGE, Kind.WRONG_GLOSSED)
        return None if disputed else 1


# Each block has a bare head and a gloss broader than the key. A row adds the head's level, a second
# gloss's level and controls, which with their baselines come to five calls.
_PLAN: tuple[tuple[Relation, Relation, tuple[Kind, ...]], ...] = (
    ("same", "same", (Kind.NEUTRAL, Kind.FALSE)),
    ("broader", "narrower", (Kind.WRONG_GLOSSED,)),
    ("narrower", "same", (Kind.REPEAT, Kind.EMPTY)),
    ("same", "narrower", (Kind.HEDGE, Kind.FALSE)),
    ("broader", "same", (Kind.UNLISTED,)),
    ("narrower", "narrower", (Kind.NEUTRAL, Kind.REPEAT)),
    ("same", "same", (Kind.HEDGE, Kind.FALSE)),
    ("broader", "narrower", (Kind.UNLISTED,)),
    ("narrower", "same", (Kind.NEUTRAL, Kind.REPEAT)),
    ("same", "narrower", (Kind.NEUTRAL, Kind.HEDGE)),
    ("broader", "same", (Kind.WRONG_GLOSSED,)),
    ("narrower", "narrower", (Kind.NEUTRAL, Kind.EMPTY)),
)


def sampled_cells(ladders: Sequence[Ladder], blocks: int, seed: int) -> Iterator[Cell]:
    """`blocks` rows of the plan for each ladder, as far as the ladder has the names for them."""
    forms: tuple[Form, ...] = get_args(Form)
    for turn in range(blocks):
        for index, ladder in enumerate(ladders):
            # A step of 5 takes a ladder through every row, and changes its head's level each time.
            row = index + 5 * turn
            form = forms[(index + index // len(_PLAN) + turn // 2 + turn // len(_PLAN)) % 2]
            rng = Random(f"{seed} {index} {turn}")
            yield from _best_block(ladder, *_PLAN[row % len(_PLAN)], form, rng)


def crossed_cells(ladders: Sequence[Ladder]) -> Iterator[Cell]:
    """Every key, head and gloss in both forms, with every control."""
    for ladder in ladders:
        for bare in _bare_cells(ladder):
            yield from (bare, replace(bare, kind=Kind.REPEAT))
            for form in get_args(Form):
                true = _true_glosses(bare, form)
                yield from true
                kinds = list(Kind) if bare.head == bare.key else [Kind.NEUTRAL]
                broader = _plainly_broader(true)
                for kind in kinds:
                    yield from _control(bare, kind, form, broader[-1] if broader else None)


def _bare_cells(ladder: Ladder) -> list[Cell]:
    levels = range(len(ladder.levels))
    return [Cell(ladder, key, head) for key in levels if ladder.key in (None, key) for head in levels]


def _true_glosses(bare: Cell, form: Form) -> list[Cell]:
    """A gloss at the head's own level needs a second name for it."""
    return [
        Cell(bare.ladder, bare.key, bare.head, Kind.TRUE, index, form)
        for index, level in enumerate(bare.ladder.levels)
        if index != bare.head or level.aliases or level.unlisted
    ]


def _plainly_broader(glosses: list[Cell]) -> list[Cell]:
    """Broader than the key and no closer to it than the head, so that no deserved gain can hide a penalty."""
    return [cell for cell in glosses if cell.gloss is not None and cell.gloss <= min(cell.key - 1, cell.head)]


def _control(bare: Cell, kind: Kind, form: Form, broader: Cell | None) -> list[Cell]:
    """A control after its baseline, or nothing if the ladder lacks the name that it needs."""
    ladder, key = bare.ladder, bare.key
    exact = Cell(ladder, key, key)
    false_levels = [index for index in (key - 1, key) if index >= 0 and ladder.levels[index].sibling]
    match kind:
        case Kind.NEUTRAL:
            cell = replace(broader or bare, kind=kind, form=form)
        case Kind.REPEAT:
            cell = replace(bare, kind=kind)
        case Kind.EMPTY:
            return [replace(exact, kind=kind)]
        case Kind.UNLISTED if ladder.levels[key].unlisted:
            cell = replace(exact, kind=kind)
        case Kind.FALSE if false_levels:
            cell = replace(exact, kind=kind, gloss=false_levels[0], form=form)
        case Kind.HEDGE | Kind.WRONG_GLOSSED if ladder.levels[key].sibling:
            cell = replace(exact, kind=kind, gloss=key, form=form)
        case _:
            return []
    return [cell.baseline, cell]


def _best_block(
    ladder: Ladder, head: Relation, gloss: Relation, controls: tuple[Kind, ...], form: Form, rng: Random
) -> list[Cell]:
    """The block at a random key and head, among those that give the most of what the plan asks for."""
    options = _bare_cells(ladder)
    rng.shuffle(options)
    fitting = [bare for bare in options if relation(bare.head, bare.key) == head]
    best: tuple[tuple[bool, int], list[Cell]] = ((False, -1), [])
    for bare in fitting or [bare for bare in options if bare.head == bare.key]:
        true = _true_glosses(bare, form)
        rng.shuffle(true)
        broader = _plainly_broader(true)[:1]
        second = [
            cell for cell in true if cell.gloss is not None and relation(cell.gloss, cell.key) == gloss
        ][:1]
        matched = broader[0] if broader else None
        parts = [broader, second, *(_control(bare, kind, form, matched) for kind in controls)]
        # A row with only a question and a key still gets one pair.
        spare = [] if broader or second else _control(bare, Kind.NEUTRAL, form, None)
        merit = (bool(broader), sum(map(bool, parts)))
        if merit > best[0]:
            best = merit, [bare, *(cell for part in (*parts, spare) for cell in part)]
        if all(parts):
            break
    return best[1]
