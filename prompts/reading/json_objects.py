"""Find the JSON object that holds a reply's answer, among any prose and fences."""

import json
import re
from dataclasses import dataclass

_OBJECT_START = re.compile(r'\{\s*"')
# The decoder counts lines from the start of the text at each failure, which would add up to quadratic time.
_MOST_FAILURES = 20


@dataclass(frozen=True)
class JsonObject:
    """An object and its place in the text. `pairs` keeps a repeated key, and has every key in lower case."""

    pairs: list[tuple[str, object]]
    start: int
    end: int


def last_object(text: str, field: str) -> JsonObject | None:
    """The last outermost object with this field, in any letter case."""
    decoder = json.JSONDecoder(strict=False, object_pairs_hook=list)
    found, position, failures = None, 0, 0
    while failures < _MOST_FAILURES and (start := _OBJECT_START.search(text, position)):
        try:
            pairs, position = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            position, failures = max(start.end(), getattr(error, "pos", 0)), failures + 1
            continue
        pairs = [(key.lower(), value) for key, value in pairs]
        if any(key == field.lower() for key, _ in pairs):
            found = JsonObject(pairs, start.start(), position)
    return found
