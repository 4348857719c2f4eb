"""Strategist-note injection: each side's notes go into that side's prompt, and no other.

A task puts `inject_notes(logged(notes))` before its own solver, `notes_design(notes)` in its design, and
`notes` in its templates. Its solver ends a side's prompt with `with_notes(state, side, closing)`.
"""

from collections.abc import Mapping

from inspect_ai.solver import Generate, Solver, TaskState, solver

from voirdire.prompts.render import render
from voirdire.strategies.notes import Notes


@solver
def inject_notes(notes: dict[str, dict[str, str]]) -> Solver:
    """Hand each side its notes. The log's plan and each sample's store hold their text and hash."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        if notes:
            state.store.set("notes", notes)
        return state

    return solve


def logged(notes: Mapping[str, Notes]) -> dict[str, dict[str, str]]:
    """Each side's text and hash, without the history."""
    return {side: {"text": each.text, "hash": each.hash} for side, each in notes.items()}


def notes_design(notes: Mapping[str, Notes]) -> dict[str, str]:
    """The entries of a task's design that keep runs with different notes apart."""
    return {f"{side}_notes": each.hash for side, each in notes.items()}


def with_notes(state: TaskState, side: str, closing: str) -> str:
    """The last block of a side's prompt, after that side's notes if it has any."""
    notes: dict[str, dict[str, str]] = state.store.get("notes", {})
    own = notes.get(side)
    return f"{render('notes/notes', text=own['text'])}\n\n{closing}" if own else closing
