"""Where a user's own judge puts its score, and what the score means."""

import json
import math
import re
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, field_validator, model_validator

from voirdire.prompts.reading.json_objects import last_object, spoken_outside_json
from voirdire.prompts.reading.markers import is_quoted, undecorated
from voirdire.prompts.reading.patterns import example_match
from voirdire.prompts.reading.replies import Reading, Reply, Status, read_with, scale_of
from voirdire.prompts.reading.thinking import spoken

_NUMBER = r"[-+]?(?:0,\d+|\d*\.\d+|\d+)(?:e[-+]?\d{1,3})?"
_SCORE = re.compile(rf"({_NUMBER})(?:(?: ?/ ?| out of )({_NUMBER})|( ?%))?")
_LABEL = re.compile(
    r"^(?:(?:\w+ )?(?:score|rating|answer|verdict|grade): *|(?:option|answer|response) (?=\w\b))"
)
_BARRED_LINE = re.compile(r"^[ \t>]*\|(?: .*)?$", re.MULTILINE)
_REVISION = (
    r"(?i:(?:^|(?<=[.!?] ))[ ]?(?:wait|actually|sorry|hmm|no,|on reflection|on second|correct(?:ion|ed)"
    r"|revised|make (?:that|it)|I meant?|I['’]d say)[^\n]{0,80}?"
    r"|\b(?:final(?: \w+)?|score|rating|verdict|my answer)(?::| is| to| should be) *)"
)
# What a pattern's group may have left out of a score: the rest of "7.5", "70-80", "7/10", "Both" or "A or B".
_NUMBER_AROUND = r"(?:\d[-–.,]?)*\Z", r"\d*(?:(?:[.,]| ?[-–/] ?| (?:to|or|out of) )\d+)*(?: ?%)?"
_CHOICE_AROUND = r"[A-Za-z0-9]*\Z", r"[A-Za-z0-9]*(?:(?:/| or )\w+)?"
# YAML reads both words of a pair as one boolean, so the file's own spelling is lost.
_SYNONYMS = {"true": "yes", "false": "no", "yes": "true", "no": "false"}

_Span = tuple[int, int, str]
"""The start and end of a score with its tag, key or pattern, and the score's own text."""


class ScoreFormat(BaseModel):
    """The `score` of a judge file: one of `tag`, `field` and `pattern`, and one of `range` and `choices`.

    Attributes:
        tag: The score stands between `<tag>` and `</tag>`.
        field: The score is this field of a JSON object.
        pattern: The score is the one group of this regular expression.
        range: The score that means 0, then the score that means 1. The first may be the larger.
        choices: Each answer, and the value from 0 to 1 that it means.
        probability: False for a score that only ranks.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    tag: str | None = None
    field: str | None = None
    pattern: str | None = None
    range: tuple[float, float] | None = None
    choices: dict[str, float] | None = None
    probability: bool = True

    def read(self, reply: Reply | None) -> Reading:
        """The reply's score on a scale from 0 to 1, or a named failure if anything about it is doubtful."""
        return read_with(reply, self._read_text)

    def written(self, probability: float) -> str | None:
        """A reply that states this probability as nearly as the format can, or None if none can be made."""
        for score in self._scores_for(probability):
            if self.tag:
                text = f"<{self.tag}>{score}</{self.tag}>"
            elif self.field:
                text = json.dumps({self.field: score if self.choices else json.loads(score)})
            else:
                text = example_match(self.pattern or "", score)
            if self._read_text(text).probability == self._meaning(score).probability:
                return text
        return None

    def _scores_for(self, probability: float) -> list[str]:
        if choices := self.choices:
            return [min(choices, key=lambda choice: abs(choices[choice] - probability))]
        low, high = self.range or (0, 1)
        scores = [f"{round(low + probability * (high - low), places):.12g}" for places in (4, 2, 1, 0)]
        return [score for score in scores if self._meaning(score).status is Status.READ]

    def _read_text(self, text: str) -> Reading:
        text = _BARRED_LINE.sub("", text)
        said = spoken_outside_json(text)
        spans = self._spans(said)
        # A pattern such as "Score: (\d+)" should find "**Score:** 7" too.
        if self.pattern and "**" in text and len(self._spans(said.replace("**", ""))) > len(spans):
            return self._read_text(text.replace("**", ""))
        if not spans or (not self.pattern and is_quoted(said, spans[0][0]) and is_quoted(said, spans[-1][0])):
            return Reading(Status.UNREADABLE)
        _, end, score = spans[-1]
        reading = self._meaning(score)
        # An earlier span with no score in it only repeats the instruction.
        rivals = [other for _, _, other in spans if re.search(r"\d", other) or self._choice(other)]
        rivals += [other for _, _, other in self._spans(text[end:])] + self._revisions(text[end:])
        if any(self._meaning(rival).probability != reading.probability for rival in rivals):
            return Reading(Status.UNREADABLE)
        return reading

    def _spans(self, text: str) -> list[_Span]:
        if self.tag:
            tag = re.escape(self.tag)
            # A stop sequence may have taken the closing tag.
            between = rf"<{tag}(?: [^<>]*)?>((?:(?!</?{tag}\b).)*+(?=</)|\s*[\w./%-]+\s*\Z)(?:</{tag} ?>|\Z)"
            return [(*found.span(), found[1]) for found in re.finditer(between, text, re.I | re.S)]
        if self.field:
            return _field_spans(text, self.field)
        left, right = map(re.compile, _CHOICE_AROUND if self.choices else _NUMBER_AROUND)
        spans = []
        for found in re.finditer(self.pattern or "", text, re.MULTILINE):
            if found[1]:
                start, end = found.span(1)
                before, after = left.search(text, max(0, start - 20), start), right.match(text, end, end + 40)
                score = text[before.start() if before else start : after.end() if after else end]
                spans.append((*found.span(), score))
        return spans

    def _revisions(self, after: str) -> list[str]:
        """The scores that follow words such as "make that" or "final score:" in plain prose."""
        names = [
            re.escape(name) if len(name) == 1 else f"(?i:{re.escape(name)})" for name in self.choices or ()
        ]
        score = "|".join(sorted(names, key=len, reverse=True)) or _SCORE.pattern
        revision = rf"{_REVISION}(?<![\w.])(?<![Ll]ine )({score})(?= *(?:[.,;!(](?!\d)|$|instead))"
        return [found[1] for found in re.finditer(revision, undecorated(after), re.MULTILINE)]

    def _meaning(self, score: str) -> Reading:
        if self.choices:
            choice = self._choice(score)
            return Reading(Status.READ, self.choices[choice]) if choice else Reading(Status.UNREADABLE)
        low, high = self.range or (0, 1)
        top = max(low, high)
        found = _SCORE.fullmatch(_bare(score))
        if found is None:
            return Reading(Status.UNREADABLE)
        number = float(found[1].replace(",", "."))
        out_of = 100 if found[3] else float((found[2] or str(top)).replace(",", "."))
        if found[3] and top == 1:
            number, out_of = number / 100, 1
        scale = scale_of(number, top) if found.lastindex == 1 else None
        if out_of != top or not min(low, high) <= number <= top:
            return Reading(Status.UNREADABLE, scale=scale)
        return Reading(Status.READ, abs((number - low) / (high - low)), scale=scale)

    def _choice(self, score: str) -> str | None:
        """The choice that a score names, alone or before a remark that names no other."""
        if score.strip() in (self.choices or ()):
            return score.strip()
        names = {_bare(name): name for name in self.choices or ()}
        names = {_SYNONYMS[word]: name for word, name in names.items() if word in _SYNONYMS} | names
        first, *remark = re.split(r"[).:,] | [-–—(]", undecorated(score).strip(), maxsplit=1)
        choice = names.get(_bare(first))
        words = [word.lower() for word in re.findall(r"\w+", "".join(remark)) if word != "a"]
        if any(names.get(word, choice) != choice for word in words):
            choice = None
        return names.get(_bare(score), choice)

    @field_validator("tag")
    @classmethod
    def _tag_is_a_name(cls, tag: str | None) -> str | None:
        if tag is not None and not re.fullmatch(r"\w[\w .:-]*", tag):
            raise ValueError(f"tag must be a name without brackets, such as score, not {tag!r}")
        if tag is not None and not spoken(f"<{tag}>1</{tag}>"):
            raise ValueError(f"<{tag}> holds private reasoning, which is never read; choose another tag")
        return tag

    @field_validator("pattern")
    @classmethod
    def _pattern_has_one_group(cls, pattern: str | None) -> str | None:
        try:
            groups = 1 if pattern is None else re.compile(pattern).groups
        except re.error as error:
            raise ValueError(f"pattern is not a regular expression: {error}") from None
        if groups != 1:
            raise ValueError(
                f"pattern needs exactly one group in brackets, around the score; it has {groups}"
            )
        return pattern

    @field_validator("range", mode="before")
    @classmethod
    def _range_has_two_ends(cls, ends: Any) -> Any:
        if ends is None:
            return None
        if not isinstance(ends, list | tuple) or len(ends) != 2 or not all(map(_is_number, ends)):
            raise ValueError(f"range must be two numbers, such as [0, 100], not {ends!r}")
        if ends[0] == ends[1]:
            raise ValueError(f"range needs two different ends, not {ends[0]} twice")
        return ends

    @field_validator("choices", mode="before")
    @classmethod
    def _choices_are_distinct(cls, given: Any) -> Any:
        if given is None:
            return None
        if not isinstance(given, dict):
            raise ValueError("choices must give each answer its value, such as {A: 1, B: 0}")
        choices: dict[str, float] = {}
        for key, value in given.items():
            name = ("yes" if key else "no") if isinstance(key, bool) else str(key).strip()
            if key is None or not name:
                raise ValueError("a choice has no text; put a word such as null in quotation marks")
            if not _is_number(value) or not 0 <= value <= 1:
                raise ValueError(f"the choice {name!r} needs a value from 0 to 1, not {value!r}")
            if _bare(name) in map(_bare, choices):
                raise ValueError(
                    f"the choice {name!r} differs from another only in letter case or punctuation"
                )
            choices[name] = value
        if len(set(choices.values())) < 2:
            raise ValueError("choices needs at least two answers with different values")
        return choices

    @model_validator(mode="after")
    def _one_place_and_one_scale(self) -> Self:
        for names in (("tag", "field", "pattern"), ("range", "choices")):
            given = [name for name in names if getattr(self, name)]
            if len(given) != 1:
                options = f"{', '.join(names[:-1])} or {names[-1]}"
                raise ValueError(f"give exactly one of {options}; found {' and '.join(given) or 'none'}")
        return self


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)


def _bare(score: str) -> str:
    """A score in lower case, without decoration, brackets, a label, a full stop or zeros after the point."""
    text = _LABEL.sub("", " ".join(undecorated(score).lower().split()))
    return re.sub(r"^(\d+)\.0+$", r"\1", text.removesuffix(".").strip("[]() "))


def _field_spans(text: str, field: str) -> list[_Span]:
    """The field in the last valid object, and in any other, even one with single quotes or a stray comma."""
    key = rf"""(?:(?<!\\)["']{re.escape(field)}["']|(?<=[{{,])\s*+{re.escape(field)})\s*:\s*"""
    value = r"""("[^"\n]*"|'[^'\n]*'|(?:[^,}\n]|,(?=\d))*)"""
    loose = [(*found.span(), found[1]) for found in re.finditer(key + value, text, re.IGNORECASE)]
    valid = last_object(text, field)
    if valid is None:
        return [(_object_start(text, start), end, score) for start, end, score in loose]
    own = [(valid.start, valid.end, str(score)) for name, score in valid.pairs if name == field.lower()]
    return sorted([*own, *(span for span in loose if not valid.start <= span[0] < valid.end)])


def _object_start(text: str, position: int) -> int:
    brace = text.rfind("{", max(0, position - 2000), position)
    return position if brace < 0 else brace
