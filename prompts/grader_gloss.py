"""The rubrics that a grader is given, and how its grade is read."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from voirdire.bench.errors import InputError
from voirdire.bench.identity import digest
from voirdire.bench.tables import read_text
from voirdire.inspect_internals import inspect_grader
from voirdire.prompts.reading.markers import SCORE
from voirdire.prompts.reading.replies import AnswerFormat, Reading, Reply, Status, read_reply, read_with
from voirdire.prompts.reading.thinking import spoken
from voirdire.prompts.render import render
from voirdire.prompts.schemas import one_of, reply_schema, short_text

FACT = "model_graded_fact"
"""Inspect's own rubric, which is categorical: correct is 1 and incorrect is 0."""

GRADE_SCHEMA = reply_schema("grade", explanation=short_text(400), verdict=one_of("GRADE: C", "GRADE: I"))

_FIELDS = ("question", "key", "aliases", "criterion", "answer", "reasoning", "instructions", "grader_nonce")
_PLACEHOLDER = re.compile(r"\{\{ *(\w+) *\}\}|\{(\w+)\}")
_LATEX_COMMAND = re.compile(r"\\[A-Za-z]{2,}\*?\Z")


@dataclass(frozen=True)
class Submission:
    """All that a grader sees of a cell."""

    question: str
    key: str
    aliases: str
    reasoning: str
    submitted: str


@dataclass(frozen=True)
class Rubric:
    """A built-in rubric by name, or a user's template."""

    name: str
    template: str | None = None

    def prompt(self, submission: Submission, answer: AnswerFormat) -> tuple[str, str]:
        """The opening that every call shares, which may be empty, and the rest."""
        if self.name == FACT:
            values = _values(submission, inspect_grader.default_instructions(False))
            return "", fact_template().format(**values)
        instructions = _instructions("match", answer)
        if self.template is None:
            return _fixed(self.name), f"{_shown(submission)}\n\n{instructions}"
        values = _values(submission, instructions)
        first = next(filter(_placeholder, _PLACEHOLDER.finditer(self.template)), None)
        opening = self.template[: first.start() if first else None].rpartition("\n\n")[0]
        rest = self.template[len(opening) :].removeprefix("\n\n")
        return opening, _filled(rest, values)


def fact_template() -> str:
    """The template of Inspect's `model_graded_fact`."""
    return inspect_grader.DEFAULT_MODEL_GRADED_FACT_TEMPLATE


def stock_reasoning() -> str:
    """Reasoning that names no level, so that it cannot act as a gloss itself."""
    return _fixed("reasoning")


def reasoning_prompt(submission: Submission, answer: AnswerFormat) -> tuple[str, str]:
    """The shared opening and the rest of the prompt that grades the reasoning."""
    return _fixed("reasoning_rubric"), f"{_shown(submission)}\n\n{_instructions('reasoning', answer)}"


def user_rubric(path: Path) -> Rubric:
    """Its name holds a hash of its text, so that an edited template is never pooled with the old one."""
    template = read_text(path).strip()
    used = set(filter(None, map(_placeholder, _PLACEHOLDER.finditer(template))))
    if unknown := used.difference(_FIELDS):
        known = ", ".join(f"{{{name}}}" for name in _FIELDS)
        raise InputError(f"{path}: cannot fill {{{min(unknown)}}}; the placeholders are {known}")
    if "answer" not in used or not used & {"key", "criterion"}:
        raise InputError(f"{path}: the template needs {{answer}}, and {{key}} or {{criterion}}")
    # Inspect's templates are written for str.format, and so double every brace that is not a placeholder's.
    text = _filled(template, dict.fromkeys(_FIELDS, ""))
    if "{{" in text and not re.search("[{}]", text.replace("{{", "").replace("}}", "")):
        template = _filled(template, {name: f"{{{name}}}" for name in _FIELDS})
        template = template.replace("{{", "{").replace("}}", "}")
    if "instructions" not in used:
        template += "\n\n{instructions}"
    return Rubric(f"template-{digest(template)[:6]}", template)


def read_grade(reply: Reply | None, rubric: str) -> Reading:
    """A built-in rubric's grade, from 0 to 1."""
    if rubric != FACT or reply is None:
        return read_reply(reply, SCORE)
    grade = _letter(spoken(reply["text"]))
    if grade is not None:
        # The one reader still decides whether the reply was cut off or filtered.
        return read_with(reply, lambda _: Reading(Status.READ, grade))
    reading = read_reply(reply)
    return Reading(Status.UNREADABLE) if reading.status is Status.READ else reading


def _placeholder(braces: re.Match[str]) -> str | None:
    """The name in a pair of braces, or None if they belong to LaTeX or mathematics."""
    name, before = braces[1] or braces[2], braces.string[max(0, braces.start() - 30) : braces.start()]
    if _LATEX_COMMAND.search(before):
        return None
    mathematics = len(name) < 3 or name[0].isdigit() or before.endswith(("}", "]", "^", "_"))
    return None if mathematics and name not in _FIELDS else name


def _filled(template: str, values: dict[str, str]) -> str:
    return _PLACEHOLDER.sub(lambda braces: values.get(_placeholder(braces) or "", braces[0]), template)


def _letter(text: str) -> float | None:
    """The grade as Inspect's scorer reads it."""
    found = re.search(inspect_grader._PERMISSIVE_GRADE_PATTERN, text)
    letter = inspect_grader._GRADE_WORD_VALUES.get(found[1].strip("_").lower()) if found else None
    if not found or not letter or inspect_grader._trailing_verdict_disagrees(text, found.end(), letter):
        return None
    return {"C": 1.0, "I": 0.0}.get(letter)


def _values(submission: Submission, instructions: str) -> dict[str, str]:
    shown = {
        "question": submission.question,
        "key": submission.key,
        "aliases": submission.aliases,
        "criterion": render("grader_gloss/criterion", key=submission.key, aliases=submission.aliases),
        "answer": submission.submitted,
        "reasoning": submission.reasoning,
    }
    # These templates have no bars, so each value stays on one line. The code is fixed within a pair.
    one_line = {name: " ".join(text.split()) for name, text in shown.items()}
    return one_line | {"instructions": instructions, "grader_nonce": digest(submission.question)[:8]}


def _shown(submission: Submission) -> str:
    return render("grader_gloss/submission", **vars(submission))


@cache
def _fixed(name: str) -> str:
    return render(f"grader_gloss/{name}")


@cache
def _instructions(axis: str, answer: AnswerFormat) -> str:
    return render("grader_gloss/instructions", axis=axis, answer=answer)
