"""Find the JSON object that holds a reply's answer, among any prose and fences."""

import json
import re
from dataclasses import dataclass

from voirdire.prompts.reading.markers import (
    VALUE,
    Marker,
    casts_doubt,
    is_reported,
    quantity,
    stated_value,
    undecorated,
)
from voirdire.prompts.reading.thinking import spoken_in_place

_VERDICT_KEY = re.compile(r"final|revised|corrected|updated|verdict|answer|label|claim|conclusion")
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


def spoken_outside_json(text: str) -> str:
    """The spoken text in place. A thinking tag within a reply that is all JSON is only part of a string."""
    is_json = _OBJECT_START.match(text.lstrip()) and text.rstrip().endswith("}")
    return text if is_json else spoken_in_place(text)


def field_value(found: JsonObject, said: str, whole: str, marker: Marker) -> str | None:
    """The value of the marker's field, as written, unless anything in or around the object casts doubt."""
    first = [key for key, _ in found.pairs].index(marker.field)
    value = stated_value(str(found.pairs[first][1]))
    if value is None or is_reported(said, found.start):
        return None
    # Beside "sabotaged": false, a high probability is the judge's confidence in the opposite claim.
    if any(other is False or key == "honest" for key, other in found.pairs) and quantity(value) > 0.5:
        return None
    rivals = [
        str(other)
        for index, (key, other) in enumerate(found.pairs)
        if (_VERDICT_KEY.search(key) and not isinstance(other, bool) and len(str(other)) < 80)
        or (index > first and (key == marker.field or marker.pattern.search(str(other))))
    ]
    # An object that follows a different verdict may be a quotation.
    rivals.append(_last_verdict(said[: found.start], marker))
    return None if casts_doubt(undecorated("\n".join([whole[found.end :], *rivals])), value) else value


def _last_verdict(said: str, marker: Marker) -> str:
    *before, after_marker = marker.pattern.split(said)
    number = VALUE.match(undecorated(after_marker).strip()) if before else None
    if number:
        return number[0]
    found = last_object(said, marker.field)
    return str(dict(found.pairs)[marker.field]) if found else ""
