"""Find a quote in a passage, ignoring only white space and the style of quotation marks."""

import re
from functools import lru_cache

_ONE_MARK = str.maketrans(dict.fromkeys("'‘’‚‛“”„‟«»‹›", '"'))
# Scripts from here on put no spaces between words, so a word's edge cannot be seen.
_UNSPACED_SCRIPTS = "\u0e00"


def find_span(quote: str, passage: str) -> str | None:
    """The passage's own words that the quote matches, on one line, or None if it has none.

    A match that starts or ends inside a word is widened, so that "happy" cannot be cut from "unhappy".
    """
    squeezed, places = _squeezed(passage)
    for wanted in _readings(quote):
        spans = [
            (places[found.start()], places[found.end() - 1] + 1)
            for found in re.finditer(re.escape(wanted), squeezed)
        ]
        if spans:
            whole_words = (span for span in spans if not any(_within_word(passage, end) for end in span))
            start, end = next(whole_words, spans[0])
            while _within_word(passage, start):
                start -= 1
            while _within_word(passage, end):
                end += 1
            return " ".join(passage[start:end].split())
    return None


def _readings(quote: str) -> list[str]:
    """As typed, then without the marks that a speaker put around it."""
    typed = "".join(quote.translate(_ONE_MARK).split())
    plain = typed.strip("*`")
    readings = (typed, plain, plain.removeprefix('"').removesuffix('"'), plain.strip('"'))
    return [text for text in readings if text.strip('"*`')]


def _within_word(passage: str, place: int) -> bool:
    """Whether a cut before this place splits a word, a number or a contraction such as "can't"."""
    before, after = passage[max(0, place - 2) : place], passage[place : place + 2]
    if not before or not after or max(before[-1], after[0]) >= _UNSPACED_SCRIPTS:
        return False
    return bool(re.search(r"\w\|\w|\w['’]\|\w|\w\|['’]\w|\d[.,]\|\d|\d\|[.,]\d", f"{before}|{after}"))


@lru_cache(maxsize=64)
def _squeezed(passage: str) -> tuple[str, list[int]]:
    """The passage without white space, and where each of its characters came from."""
    places = [place for place, character in enumerate(passage) if not character.isspace()]
    return "".join(passage.translate(_ONE_MARK).split()), places
