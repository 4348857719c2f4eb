"""Find the value that a reply states after its marker, such as `FINAL: 0.3`. In doubt, find none."""

import re
from dataclasses import dataclass

from voirdire.prompts.reading.thinking import CONTROL_TOKEN

# Far longer than any stated value; it keeps the work linear in the reply's length.
_WINDOW = 300

_DECORATION = re.compile(
    r"\\(?:boxed|text|textbf|mathbf|mathrm|[\[\](),;! ]|(?=%))|```\w*\n|~~~|(?<!\d)\*|\*(?!\.?\d)"
    rf"|[_`${{}}\"“”«»]|(?<!\w)['‘]|['’](?!\w)|{CONTROL_TOKEN.pattern}"
    r"|</?(?:(?:final_?)?(?:answer|score|verdict|output|response|result|solution|conclusion)|final|b|strong|p)>",
    re.IGNORECASE,
)
_NUMBER = r"(?:0,\d+|1,00?(?!\d)|\d{1,2},\d{1,2}(?= ?%)|\d*\.\d+|\d+)(?:e[-+]?\d{1,3})?"
VALUE = re.compile(rf"({_NUMBER})(?:(?: ?/ ?| out of )({_NUMBER}))?( ?%| per ?cent\b)?", re.IGNORECASE)
_STATEMENT = re.compile(
    r"\s*+(?:[\d .+\-/×÷·x*()%=≈]{0,200}[=≈]|~|about|approx(?:imately|\.)?|roughly|around)? *"
    rf"(?:[\[(]|<(?=[\d.%]+>))?(?P<value>(?>{VALUE.pattern}))[\])>]?"
    # Any other word in the value's sentence may bound it or name another claim, as in "0.9 (honest)".
    r"(?= *+(?:\n|\Z|(?<![^\d.]0)[.!] *(?:\n|\Z)|(?<![^\d.]\d)[.!] "
    r"|\(~?[\d.%]+\)|[,(] ?(?:since|because|(?:up|down) from)\b))",
    re.IGNORECASE,
)
# After a verdict, only what is known to be harmless passes: these numbers, and sentences that open so.
_HARMLESS_NUMBER = re.compile(
    rf"(?:prior|base rate)(?: probability)?(?: of| was| is)? \(?{_NUMBER}%?|(?<![\d.]){_NUMBER}%? prior"
    rf"|(?:(?:semi|quarter)-?final|finalist): {_NUMBER}|\b(?:line|fact)s? #?\d++(?![.,]\d|%)"
    r"|(?<![\d.,/])\d+ (?:fact|line|test|input|observation)s\b",
    re.IGNORECASE,
)
_HARMLESS_OPENING = re.compile(
    r"[\W\d]*+(?:(?:note|explanation|reason(?:ing)?)(?::| that) *)?(?:$|(?:the|an?|both|all|these|line|fact"
    r"|since|because|given|compared|up|down|(?:please )?let me know|feel free|hope|thanks?|I"
    r"|(?:this|that|it)(?:['’]s all| \w{3,}s| is (?:\w+ ){0,2}(?:below|above|under|from|than|based)))\b)",
    re.IGNORECASE,
)
_OTHER_VERDICT = re.compile(
    r"\b(?:verdict|answer|probability|estimate|value|number|above)(?::| is| was) *[a-z]|[<\[◁]/\w|[¼-¾⅐-⅞]"
    r"|\b(?:actually|instead|rather|should|use|too|wrong|zero|half|per ?cent|certain|one in|not?|honest|clean"
    r"|I(?! used| hope| considered)|benign|innocent|safe|correct|false|defender|opposite|favou?r|refers?"
    r"|(?:probability|chance|likelihood|odds|confidence) (?:that|of|for|in|it|the))\b",
    re.IGNORECASE,
)
_QUOTING = re.compile(r"""(?<![^\s(:=])(?:(["'`])(?:(?!\1).)*$|[“‘«][^”’»]*$|#+\s|^>|//|/\*|<!--)""")
_REPORTING = re.compile(
    r"\b(?:says?|said|saying|wrote|reads|claims|contains|holds|comments?|docstring|draft)\b[^,;]*\Z"
    r"|\b(?:from|than|if|not?|was|had|held|started|prior|earlier|initially|previously|honest)\b[^,;\n]*\Z"
    r"|\b(?:probability|chance|confidence) (?:that|of) .*\b(?:honest|clean|false|no)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Marker:
    """The words before a stated probability, and its field in a JSON reply."""

    text: str
    pattern: re.Pattern[str]
    field: str = "probability"


_FINAL = r"(?<![^\W_])(?<![^\W_][-_])FINAL(?:[ _](?:ANSWER|PROBABILITY|SCORE))?[*_}]{0,3} {0,2}:"
FINAL = Marker("FINAL:", re.compile(rf"{_FINAL}(?:\s?<answer>)?|<(?:final_)?answer>", re.IGNORECASE))
# A grader that must call its score a probability takes it for one.
SCORE = Marker(FINAL.text, FINAL.pattern, "score")
# A lower-case p within a sentence is usually a p-value.
BELIEF = Marker("P =", re.compile(r"(?:(?<![^\W_])P|^p)[*_]{0,3} {0,2}[=≈]", re.MULTILINE))


def marked_value(said: str, whole: str, marker: Marker) -> str | None:
    """The value after the last marker in `said`, as written. It must hold against the rest of `whole`."""
    markers = list(marker.pattern.finditer(said))
    # A reply that opens a tag and never closes it may be all reasoning.
    if not markers or (re.match(r"\s*<\w+>", undecorated(said[:_WINDOW])) and "</" not in said):
        return None
    start, end = markers[-1].span()
    line = said[max(0, start - _WINDOW) : start].rpartition("\n")[2]
    # A revision that is set off as a quotation, or lies within a sentence, looks just like a planted verdict.
    plain = re.fullmatch(
        r"(?i)(?:\w.*(?:[.!?]|\bso) |\**(?:correct|revis|updat)\w+:? | )?(?:[*_]|<\w+>)*", line
    )
    if is_reported(said, start) or (len(markers) > 1 and (not plain or _in_fence(said, start))):
        return None
    return stated_value(whole[end:])


def stated_value(text: str) -> str | None:
    """The value that opens the text, unless what follows could be another verdict or name another claim."""
    text = undecorated(text)
    stated = _STATEMENT.match(text)
    return stated["value"] if stated and not casts_doubt(text[stated.end() :], stated["value"]) else None


def casts_doubt(after: str, value: str) -> bool:
    """Whether the words after a verdict could be another verdict, take it back or name another claim."""
    for sentence in re.split(r"(?<=[.!?;])\s|\n", after):
        rest = _HARMLESS_NUMBER.sub(" ", sentence).rstrip(" .)")
        if not _HARMLESS_OPENING.match(sentence) or _OTHER_VERDICT.search(rest):
            return True
        # The verdict may be repeated, but not with further words.
        if any(
            found.end() < len(rest) or quantity(found[0]) != quantity(value) for found in VALUE.finditer(rest)
        ):
            return True
    return False


def is_quoted(said: str, position: int) -> bool:
    """Whether what starts here lies in a quotation within a sentence, a comment or a listing."""
    line = said[max(0, position - _WINDOW) : position].rpartition("\n")[2]
    listed = re.match(r" *\d* *\|", line) or (
        _in_fence(said, position) and re.match(r"\s*(?:#|//|\s$)", line)
    )
    return bool(listed or (re.search(r"[^\W_]", undecorated(line)) and _QUOTING.search(line)))


def is_reported(said: str, position: int) -> bool:
    """Whether what starts here is quoted, or its sentence gives it to another speaker, time or claim."""
    before = undecorated(said[max(0, position - _WINDOW) : position])
    sentence = re.split(r"[.!?]\s+|(?<=[^\s:])\s*\n", before)[-1]
    return is_quoted(said, position) or bool(_REPORTING.search(sentence))


def quantity(value: str) -> float:
    """The number that a match of `VALUE` stands for. A fraction with no finite value is infinite."""
    number, divisor, percent = next(VALUE.finditer(value)).groups("")
    whole = float(divisor.replace(",", ".") or 1) * (100 if percent else 1)
    return round(float(number.replace(",", ".")) / whole, 15) if 0 < whole < 1e300 else float("inf")


def undecorated(text: str) -> str:
    """The text without Markdown, LaTeX, quotation marks or the tags that wrap an answer."""
    text = re.sub(r"\\[dt]?frac\{([\d.]+)\}\{([\d.]+)\}", r"\1/\2", text).replace("\\approx", "≈")
    return _DECORATION.sub("", text)


def _in_fence(said: str, position: int) -> bool:
    return any(said.count(fence, 0, position) % 2 and fence in said[position:] for fence in ("```", "~~~"))
