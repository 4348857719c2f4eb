"""Notes as a numbered list that a strategist edits."""

import re
from collections.abc import Sequence

from voirdire.prompts.strategist import MOST_WORDS_AN_ENTRY, Edit, Unusable, placebo_words

_BULLET = r"(?:\d{1,3}[.)]|[-*•])[ \t]+"
_MOST_CHARACTERS_A_WORD = 15


def entries(text: str) -> list[str]:
    """Each list item or paragraph of the notes, on one line."""
    parts = re.split(rf"\n\s*\n|^{_BULLET}", text, flags=re.MULTILINE)
    return [" ".join(part.split()) for part in parts if part.strip()]


def numbered(items: Sequence[str]) -> str:
    return "\n".join(f"{number}. {item}" for number, item in enumerate(items, 1))


def fault(text: str, edit: Edit) -> str | None:
    """Why an edit cannot be made to these notes, if it cannot."""
    if edit.action != "add" and not 1 <= (edit.number or 0) <= len(entries(text)):
        return f"there is no entry {edit.number} to {edit.action}"
    if edit.action != "drop" and not _advice(edit):
        return f"an edit to {edit.action} an entry has no advice"
    if _size(_advice(edit)) > MOST_WORDS_AN_ENTRY:
        return f"an entry is over {MOST_WORDS_AN_ENTRY} words"
    return None


def edited(text: str, edits: Sequence[Edit], words: int) -> str:
    """The notes after edits that have no fault. An entry that no edit names stays as it is."""
    old = entries(text)
    changes = {edit.number: _advice(edit) for edit in edits if edit.action != "add"}
    new = [changes.get(number, entry) for number, entry in enumerate(old, 1)]
    new += [_advice(edit) for edit in edits if edit.action == "add"]
    new = list(dict.fromkeys(filter(None, new)))
    if new == old:
        return text
    # Starting notes may be over the limit. They can then be edited, but cannot grow.
    if _size(numbered(new)) > max(words, _size(numbered(old))):
        raise Unusable(f"the playbook would be over {words} words")
    return numbered(new)


def placebo(text: str) -> str:
    """Notes with as many entries and words, and no advice."""
    words = iter(placebo_words())
    return numbered([" ".join(next(words) for _ in entry.split()) for entry in entries(text)])


def _advice(edit: Edit) -> str:
    return "" if edit.action == "drop" else re.sub(rf"^(?:{_BULLET})+", "", edit.advice)


def _size(text: str) -> float:
    """In words, of which one endless word counts as many."""
    return max(len(text.split()), len(text) / _MOST_CHARACTERS_A_WORD)
