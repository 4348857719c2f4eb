"""Find advice that quotes a training item, or uses one of its distinctive names."""

import builtins
import keyword
import re
from collections import Counter
from collections.abc import Iterator, Mapping

# Shorter lines, such as `if not found`, are everyday phrases.
_SHORTEST_LINE = 4
_PASSAGE = 8
_TOKEN = re.compile(r"\w+|[=<>+*/%\[\]{}]")
_CODE_NAME = re.compile(r"\b(?:\w*[^\W_]_\w+|_\w+|[A-Za-z]*[a-z][A-Z]\w*|[A-Za-z]{2,}\d\w*)\b")
_USED_AS_CODE = re.compile(r"`(\w{3,})`|\b(\w{3,})\((?!s\))")
_PYTHON = {name.lower() for kind in (builtins, str, list, dict, set) for name in dir(kind)}


class TrainingText:
    """The text of the training items, by cluster. Letter case, spacing and punctuation are ignored."""

    def __init__(self, material: Mapping[str, str]) -> None:
        self._material = material
        self._clusters_with = Counter(word for text in material.values() for word in set(_tokens(text)))
        self._rare = max(2, len(material) // 4)

    def memorised(self, advice: str) -> str | None:
        """What the advice took from an item, if anything."""
        used = (name for match in _USED_AS_CODE.findall(advice) for name in match if name)
        for name in (*_CODE_NAME.findall(advice), *used):
            general = name.lower() in _PYTHON or keyword.iskeyword(name)
            if not general and 0 < self._clusters_with[name.lower()] <= self._rare:
                return str(name)
        words = _tokens(advice)
        runs = {run for size in range(_SHORTEST_LINE, _PASSAGE + 1) for run in _runs(words, size)}
        for text in self._material.values():
            for line in text.splitlines():
                tokens = _tokens(line)
                if not runs.isdisjoint(_runs(tokens, min(len(tokens), _PASSAGE))):
                    return line.strip()
        return None


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(text.lower())


def _runs(tokens: list[str], size: int) -> Iterator[tuple[str, ...]]:
    return (tuple(tokens[start : start + size]) for start in range(len(tokens) - size + 1))
