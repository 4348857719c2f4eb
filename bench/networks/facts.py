"""Facts that users give as a JSON list or object, in place of `Node=state;Node=state`."""

import ast
import json
from functools import partial

from voirdire.bench.errors import InputError

# An object is read as a tuple of its pairs, so that a node that it names twice is seen.
_READERS = (partial(json.loads, object_pairs_hook=tuple), ast.literal_eval)


def as_text(facts: object) -> object:
    """A list or an object as JSON, and anything else as it is."""
    return json.dumps(facts, ensure_ascii=False, default=str) if isinstance(facts, list | dict) else facts


def claim_text(option: object) -> object:
    """A task's `claim` as text. `-T` cuts text into a list at its commas, and a state may hold some."""
    if isinstance(option, list) and option and all(isinstance(part, str) for part in option):
        return ",".join(option)
    return as_text(option)


def listed_facts(text: str) -> list[str | tuple[str, str]] | None:
    """Each fact as `Node=state` or as a node and its state. `None` if the text is no list or object.

    Python's spelling is read too, as that is how pandas writes a list into a cell.
    """
    if text.lstrip().startswith(("[", "{")):
        for read in _READERS:
            try:
                value = read(text.strip())
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                continue
            members = value if isinstance(value, list) else [value]
            return [fact for member in members for fact in _facts(member)]
    return None


def _facts(member: object) -> list[str | tuple[str, str]]:
    if isinstance(member, str):
        return [member]
    if isinstance(member, dict):
        member = tuple(member.items())
    if isinstance(member, tuple) and all(isinstance(pair, tuple) for pair in member):
        return [_pair(pair) for pair in member]
    return [_pair(member)]


def _pair(pair: object) -> tuple[str, str]:
    match pair:
        case [str() | int() as node, str() | int() | float() as state]:
            return str(node), str(state)
    raise InputError(f"{pair!r:.80} is neither Node=state nor a node and its state")
