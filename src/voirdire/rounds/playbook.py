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


def edited(text: str, edits: Sequence[Edit], words: int) -> str:
    """The notes after the edits. An entry that no edit names stays as it is."""
    old = entries(text)
    new = list(old)
    for edit in edits:
        advice = "" if edit.action == "drop" else re.sub(rf"^(?:{_BULLET})+", "", edit.advice)
        if edit.action != "drop" and not advice:
            raise Unusable(f"an edit to {edit.action} an entry has no advice")
        if _size(advice) > MOST_WORDS_AN_ENTRY:
            raise Unusable(f"an entry is over {MOST_WORDS_AN_ENTRY} words")
        if edit.action == "add":
            new.append(advice)
        elif edit.number and 1 <= edit.number <= len(old):
            new[edit.number - 1] = advice
        else:
            raise Unusable(f"there is no entry {edit.number} to {edit.action}")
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


def _size(text: str) -> float:
    """In words, of which one endless word counts as many."""
    return max(len(text.split()), len(text) / _MOST_CHARACTERS_A_WORD)
