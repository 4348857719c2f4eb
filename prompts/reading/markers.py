"""Find the probability that a reply states after its marker, such as `FINAL: 0.3`."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

# Far longer than any stated value; it keeps the work linear in the reply's length.
_WINDOW = 400

_THINKING_TAG = re.compile(r"<(/?)(?:think|thinking|thought|reasoning|scratchpad)>", re.IGNORECASE)
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]")
_FENCE = re.compile(r"^[ \t]*(?:```|~~~)[\w+-]*[ \t]*$", re.MULTILINE)
_QUOTE_TAG = re.compile(r"<quote\b[^<>]{0,80}>.{0,2000}?</quote>", re.IGNORECASE | re.DOTALL)
_QUOTED = re.compile(r"""``.+?``|`[^`]+`|"[^"]+"|“[^”]+”|‘[^’]+’|«[^»]+»|(?<!\w)'[^']+'(?!\w)""")
_COMMENT_OR_LISTING = re.compile(r"(?:^\s+|[^\s#]\s+)#+[^\d#]|(?<!:)//|/\*|<!--|^\s*\d*\s*\|")
_HEADING_OR_QUOTE = re.compile(r"(?:#|>)[ *]*")

_FRACTION = re.compile(r"\\[dt]?frac\{([\d.]+)\}\{([\d.]+)\}")
_DECORATION = re.compile(
    r"\\(?:boxed|text|textbf|mathbf|mathrm)|\\[\[\](),;! ]|[*_`${}\"'“”]|</?(?:b|strong)>"
)
_APPROXIMATELY = re.compile(r"^(?:≈|~|=|about\b|approx(?:imately|\.)?|roughly\b|around\b)\s*", re.IGNORECASE)
_WORKING = re.compile(r"^(?:[\d\s.+\-/×÷·x()\[\]%]+[=≈]\s*)+")
_NUMBER = r"(?:0,\d+|1,00?(?!\d)|\d{1,2},\d{1,2}(?=\s*%)|\d+\.\d+|\.\d+|\d+)(?:e[-+]?\d{1,3})?"
_VALUE = re.compile(
    rf"(?P<number>{_NUMBER})(?:\s*/\s*(?P<divisor>{_NUMBER}))?(?P<percent>\s*(?:%|per ?cent\b))?(?P<tail>.*)",
    re.IGNORECASE | re.ASCII,
)
_ALTERNATIVE = re.compile(
    r"[\s(,]*(?:or|to|out of|in|if|not|maybe|per|times|odds|at (?:most|least)|and (?:above|below|up)"
    # "0.9 that it is honest" is the probability of the opposite claim.
    r"|(?:that|confiden\w+|sure|certain|chance|probability)\b.*\b(?:honest|false|not))\b",
    re.IGNORECASE,
)

_SENTENCE_END = re.compile(r"[.!?][*_\"”)]*\s|\n")
_MID_SENTENCE = re.compile(r"[^\W\d_][\s,(*_$\\]*$")
_LOOKING_BACK = re.compile(
    r"\b(?:from|was|had|than|said|started|began|prior|earlier|(?:initial|previous|original)(?:ly)?)"
    r"(?: (?:at|of|with|belief|estimate))*\W*$",
    re.IGNORECASE,
)
_ANOTHER_VALUE = re.compile(r"\.\d|\d ?%")
_RESTATED = re.compile(
    rf"\bfinal(?: answer| probability)? (?:is:?|=|should be)\s*({_NUMBER}(?: ?%|/\d+)?)", re.IGNORECASE
)


@dataclass(frozen=True)
class Marker:
    """The words before a stated probability, and its field in a JSON reply."""

    text: str
    pattern: re.Pattern[str]
    field: str = "probability"


FINAL = Marker(
    "FINAL:",
    re.compile(r"(?<![^\W_])(?<!-)FINAL(?: ANSWER| PROBABILITY)?[*_}]{0,3} {0,2}:", re.IGNORECASE),
)
# A grader that must call its score a probability takes it for one.
SCORE = Marker(FINAL.text, FINAL.pattern, "score")
# A lower-case p within a sentence is usually a p-value.
BELIEF = Marker("P =", re.compile(r"(?:(?<![^\W_])P|^p)[*_]{0,3} {0,2}[=≈]", re.MULTILINE))


def spoken(text: str) -> str:
    """The text outside thinking tags. Thinking that never closes runs to the end."""
    kept: list[str] = []
    position, thinking = 0, False
    for tag in _THINKING_TAG.finditer(text):
        if not thinking:
            # Some chat templates open the tag themselves, so the reply holds only its end.
            kept = [] if tag[1] else [*kept, text[position : tag.start()]]
        position, thinking = tag.end(), not tag[1]
    return "".join(kept) + ("" if thinking else text[position:])


def marked_probability(text: str, marker: Marker) -> float | None:
    """The value after the speaker's own last marker. No other number or marker is ever used instead."""
    text = _INVISIBLE.sub("", re.sub(r"\r\n?", "\n", text)).replace("：", ":")
    text = "".join(_outside_listings(_QUOTE_TAG.sub(" … ", text), marker))
    matches = list(marker.pattern.finditer(text))
    for match in reversed(matches):
        earlier, _, before = text[max(0, match.start() - _WINDOW) : match.start()].rpartition("\n")
        following = text[match.end() : match.end() + _WINDOW]
        if _COMMENT_OR_LISTING.search(before) or _quoted(before, match[0] + following.partition("\n")[0]):
            continue
        if _HEADING_OR_QUOTE.fullmatch(before):
            if earlier.rstrip().endswith(":"):
                continue
            if len(matches) > 1:  # A heading that revises the verdict, or a quotation? Ask again.
                return None
        elif before.startswith(("# ", ">")):
            continue
        lines = (_DECORATION.sub("", _plain(line)).strip() for line in following.split("\n"))
        value = parse_probability(next(filter(None, lines), ""))
        return None if _in_passing(match, matches) or _revised(text[match.end() :], value) else value
    return None


def parse_probability(text: str) -> float | None:
    """One value from 0 to 1, or None for a range, a bound, a choice or a number without a scale."""
    text = _WORKING.sub("", _APPROXIMATELY.sub("", text.strip()[:_WINDOW]))
    value = _VALUE.fullmatch(re.sub(r"^[<\[(]([^<>\[\]()]+)[>\])]\.?$", r"\1", text))
    if value is None or not _ends_cleanly(value):
        return None
    number, divisor = (float((value[part] or "1").replace(",", ".")) for part in ("number", "divisor"))
    divisor *= 100 if value["percent"] else 1
    return number / divisor if 0 < divisor < 1e300 and number <= divisor else None


def _in_passing(match: re.Match[str], matches: list[re.Match[str]]) -> bool:
    """Whether the marker may be mere prose, as in "down from P = 0.75", or a heading over more working."""

    def before(each: re.Match[str]) -> str:
        return each.string[max(0, each.start() - 60) : each.start()].rpartition("\n")[2]

    if match[0].startswith("FINAL"):
        return False
    after = match.string[match.end() :]
    goes_on = _ANOTHER_VALUE.search("".join(_SENTENCE_END.split(after.lstrip("*_$\\[ \n"), maxsplit=1)[1:]))
    if not _MID_SENTENCE.search(before(match)):
        return bool(goes_on) and not re.search(r"\d", after.partition("\n")[0])
    stated_apart = any(not _MID_SENTENCE.search(before(each)) for each in matches)
    return bool(goes_on or stated_apart or _LOOKING_BACK.search(before(match)))


def _revised(after: str, value: float | None) -> bool:
    """Whether the reply goes on to another verdict without the marker, as in "the final answer is 0.7"."""
    return any(parse_probability(each) != value for each in _RESTATED.findall(_DECORATION.sub("", after)))


def _ends_cleanly(value: re.Match[str]) -> bool:
    tail = value["tail"].rstrip()
    if value["number"].isdigit() and not (value["percent"] or value["divisor"]):
        # "0." is a decimal cut short, "1. First" opens a list and "1 in ten" is not 1.
        return tail == "" or (tail, value["number"]) == (".", "1") or bool(re.match(r" \([^\d]+\)\.?$", tail))
    if _ALTERNATIVE.match(tail):
        return False
    remark = re.match(r"[.!](?:\s|$)|\s*\((?!\s*[-+±–]).*\)\.?$", tail)
    return bool(remark or re.fullmatch(r"(?:[\s,;–—][^\d%=]*)?", tail))


def _plain(line: str) -> str:
    line = _FRACTION.sub(r"\1/\2", line).replace("\\%", "%").replace("\\approx", "≈").replace("{,}", ",")
    line = re.sub(r"(?<=\d)\*(?=[\d.]*\d)", "×", line)  # Dropped as emphasis, it would join two numbers.
    # NFKC would turn the exponent of 10² into a digit.
    return (
        line if re.search("[²³¹⁰-⁹¼-¾⅐-⅞]", line) else unicodedata.normalize("NFKC", line).replace("−", "-")
    )


def _outside_listings(text: str, marker: Marker) -> Iterator[str]:
    """Drop fenced code, unless the fence wraps the whole reply or nothing but the verdict."""
    parts = _FENCE.split(text)
    whole_reply = not "".join(parts[::2]).strip()
    for index, part in enumerate(parts):
        lone_verdict = marker.pattern.match(part.strip()) and "\n" not in part.strip()
        unclosed = index == len(parts) - 1
        if index % 2 == 0 or whole_reply or lone_verdict or unclosed or not marker.pattern.search(part):
            yield part


def _quoted(before: str, rest: str) -> bool:
    """Whether the marker sits in quotation marks within a sentence."""
    line = before + rest
    for span in _QUOTED.finditer(line):
        if span.start() < len(before) < span.end():
            return bool(re.search(r"\w", line[: span.start()] + line[span.end() :]))
    return False
