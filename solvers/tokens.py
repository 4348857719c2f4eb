"""How many tokens a text has, without its tokenizer: most are unpublished, or need a download."""

import re

# Fitted to each family's tokenizer on the suite's prompts; docs/costs.md has the errors. First match wins.
_SIZE_OF_A_TOKEN = (
    (re.compile(r"claude-(3|[a-z]+-4(?![.-][7-9]\b))"), 4.1),
    (re.compile(r"claude"), 3.15),
    (re.compile(r"gpt-|\bo\d"), 4.5),
    (re.compile(r""), 4.25),
)
_EXTRA_SIZE_OF_A_DIGIT = 5

_UNSPACED = "\u2e80-\u9fff\uac00-\ud7af"
_PIECE = re.compile(
    rf"""
    [{_UNSPACED}]{{1,3}}                    # Chinese, Japanese or Korean characters
    | [0-9]+                                # a number
    | [^\s!-&(-@\[-`{{-~{_UNSPACED}]+       # a word in any other script, with its apostrophe
    | [.,:;?!](?=\s)                        # the end of a clause
    """,
    re.VERBOSE,
)


def size_of(text: str) -> int:
    """A text's length in UTF-8 bytes, with digits weighted up, since tokenizers split numbers finely."""
    data = text.encode(errors="replace")
    digits = len(data) - len(data.translate(None, b"0123456789"))
    return len(data) + _EXTRA_SIZE_OF_A_DIGIT * digits


def size_of_a_token(model: str) -> float:
    """What to divide `size_of` a text by, for its likely count of tokens on this model."""
    return next(size for family, size in _SIZE_OF_A_TOKEN if family.search(model.lower()))


def fewest_tokens(text: str) -> int:
    """A lower bound for any model: the words, numbers and stops, which tokenizers do not join."""
    return len(_PIECE.findall(text))
