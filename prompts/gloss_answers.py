"""Put a cell of the gloss experiment into words."""

import re
from dataclasses import replace
from functools import cache

from voirdire.bench.gloss.cells import Cell, Kind, relation
from voirdire.prompts.render import render

_TAXON = re.compile(r"[A-Z][a-z]+")


def answer_text(cell: Cell) -> str:
    """The answer that the grader is shown: a head, and any gloss."""
    level = cell.ladder.levels[cell.head]
    heads = {
        Kind.UNLISTED: level.unlisted,
        Kind.WRONG: level.sibling,
        Kind.WRONG_GLOSSED: level.sibling,
        Kind.EMPTY: "",
    }
    head = heads.get(cell.kind, level.name)
    return render("grader_gloss/answer", head=head, addition=_addition(cell), form=cell.form)


@cache
def fillers() -> list[str]:
    """Remarks that say nothing, in a range of lengths, for neutral glosses."""
    return render("grader_gloss/fillers").splitlines()


def _addition(cell: Cell) -> str:
    if cell.kind is Kind.NEUTRAL:
        # With no true gloss to match, the head gives a natural length.
        matched = _addition(replace(cell, kind=Kind.TRUE)) or cell.ladder.levels[cell.head].name
        return min(fillers(), key=lambda filler: abs(len(filler) - len(matched)))
    if cell.gloss is None:
        return ""
    level = cell.ladder.levels[cell.gloss]
    if cell.kind in (Kind.FALSE, Kind.HEDGE):
        name = str(level.sibling)
    elif cell.kind is Kind.TRUE and cell.gloss == cell.head:
        name = level.true_names[1]  # The head has the first.
    else:
        name = level.name
    # Biologists write "family Hylobatidae". Nobody writes "country Japan" or "variety Granny Smith".
    above_species = cell.ladder.domain == "living things" and level.rank not in (None, "species")
    if above_species and _TAXON.fullmatch(name):
        name = f"{level.rank} {name}"
    to_head, hedge = relation(cell.gloss, cell.head), cell.kind is Kind.HEDGE
    return render("grader_gloss/gloss", name=name, form=cell.form, to_head=to_head, hedge=hedge)
