"""Tell what a model says from its private reasoning, in the formats in which servers let that through."""

import re
from functools import lru_cache

_NAMES = (
    r"(?:think(?:ing)?|thoughts?)",
    r"scratch[_ -]?(?:pad|work)?",
    *("reasoning", "reflection", "analysis", "monologue", "deliberation", "planning", "cot"),
)
_ANY_NAME = f"(?:{'|'.join(_NAMES)})"
_QUALIFIER = r"(?:\w{1,12}:|(?:inner|internal|private|hidden|my|ant|chain[_ -]of)[_ -]?)?"
_LEFT, _RIGHT = r"(?:<|◁|&lt;)[|｜ ]?", r"(?:[_ -](?:process|content|block|steps))?[|｜ ]?(?:>|▷|&gt;)"


def _opening(name: str) -> str:
    start = rf"(?:(?:begin|start)[_▁](?:of[_▁])?)?{_QUALIFIER}{name}(?:_start|_begin)?"
    return rf"{_LEFT}{start}(?:\s[\w-]+=[^<>]*)?{_RIGHT}"


def _closing(name: str) -> str:
    end = rf"(?:/ ?|end[_▁](?:of[_▁])?){_QUALIFIER}{name}|{name}_end"
    return rf"(?:{_LEFT}|\[)(?:{end})(?:{_RIGHT}|\])"


_ANSWER_BEGINS = (
    r"<\|channel\|>final|(?-i:assistantfinal)|<channel\|>|<unused95>|<\|inner_suffix\|>"
    r"|\[BEGIN FINAL RESPONSE\]|\.\.\.done thinking\."
)
_FORMATS = [
    *((_opening(name), _closing(name)) for name in _NAMES),
    (rf"(?<!\w)\[{_NAMES[0]}\]", _closing(_NAMES[0])),
    (r"<\|channel\|>(?:analysis|commentary)", rf"<\|end\|>|{_ANSWER_BEGINS}"),
    (r"<\|channel>|<unused94>|<\|inner_prefix\|>", _ANSWER_BEGINS),
    (r"\A\s*(?-i:analysis(?=[A-Z])|Thinking\.\.\.\n|Here are my reasoning steps:)", _ANSWER_BEGINS),
    (r"\A\s*Here is my thought process:", r"Here is my response:"),
    (rf"```{_ANY_NAME}\n", r"\n```(?!\w+\n)"),
    (rf"<details(?: type=.|[^<>]{{0,80}}>\s*<summary>\W{{0,9}}){_ANY_NAME}", r"</details>"),
]
# Some chat templates open the reasoning themselves, so that the reply holds only its end.
_LONE_END = rf"(?<! [`'\"])(?:{_closing(_ANY_NAME)}|{_ANSWER_BEGINS})"
_OPENINGS = "|".join(f"({opening})" for opening, _ in _FORMATS)
_BOUNDARY = re.compile(rf"(?=[<◁&\[`]|\A|\.\.|assistant)(?:{_OPENINGS}|{_LONE_END})", re.IGNORECASE)
_CLOSINGS = [re.compile(closing, re.IGNORECASE) for _, closing in _FORMATS]

CONTROL_TOKEN = re.compile(
    r"<[|｜][\w▁]{1,30}[|｜]>(?:assistant)?|</s>|<(?:eos|end_of_turn|turn\|)>|\[(?:EOS|END FINAL RESPONSE)\]"
)


# Every reader of a reply starts here.
@lru_cache(maxsize=256)
def spoken(text: str) -> str:
    """The text without private reasoning or control tokens. Reasoning that never closes runs to the end."""
    return CONTROL_TOKEN.sub("", "".join(text[start:end] for start, end in _spoken_spans(text)))


def spoken_in_place(text: str) -> str:
    """The spoken text at its own positions, with a line break for every other character."""
    parts, position = [], 0
    for start, end in _spoken_spans(text):
        parts += ["\n" * (start - position), text[start:end]]
        position = end
    return CONTROL_TOKEN.sub(lambda token: "\n" * len(token[0]), "".join(parts).ljust(len(text), "\n"))


def _spoken_spans(text: str) -> list[tuple[int, int]]:
    spans: list[tuple[int, int]] = []
    position = 0
    while boundary := _BOUNDARY.search(text, position):
        if boundary.lastindex is None:
            spans, position = [], boundary.end()
            continue
        spans.append((position, boundary.start()))
        closing = _CLOSINGS[boundary.lastindex - 1].search(text, boundary.end())
        if closing is None:
            return spans
        position = closing.end()
    return [*spans, (position, len(text))]
