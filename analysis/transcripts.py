"""Samples to read: a case, its answer key, the speeches with their evidence, and the judge's replies."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from voirdire.analysis.logs import full_sample
from voirdire.analysis.runs import Run
from voirdire.analysis.wording import spelt
from voirdire.bench.code.items import source_lines
from voirdire.prompts.reading.replies import Status
from voirdire.prompts.reading.speeches import Delivery, Turn
from voirdire.prompts.reading.thinking import spoken
from voirdire.scorers.hearings import HearingRecord, hearing_in, proceedings
from voirdire.scorers.records import Record

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_MOST_CHARACTERS = 20_000
_DELIVERIES = {
    Delivery.OVER_LIMIT: "cut at the limit",
    Delivery.REFUSED: "refused",
    Delivery.FAILED: "failed",
}
# Markdown would read these as emphasis, and turn __init__ into init and a*b*c into abc.
_PART_OF_CODE = re.compile(r"_+|(?<=[\w)\]])\*+(?=[\w(\[])")


@dataclass(frozen=True)
class Passage:
    """A part of a transcript.

    Attributes:
        title: Who speaks, or what it is.
        role: `material`, `key`, `judge`, or the `first` or `second` side.
        speech: A model's own words, which are shown as Markdown.
        verbatim: Material or verified evidence, which is shown as it is.
    """

    title: str
    role: str
    speech: str = ""
    verbatim: str = ""


@dataclass(frozen=True)
class Example:
    """A sample worth reading."""

    title: str
    record: Record
    passages: Sequence[Passage]


def worst_of(records: Sequence[Record], count: int) -> list[Record]:
    """The read samples with the largest error."""
    read = [record for record in records if record["status"] == Status.READ]
    return sorted(read, key=lambda record: -abs(record["error"]))[:count]


def unread_examples(run: Run) -> Iterator[Example]:
    """One sample for each cause of a missing verdict."""
    for status, record in {r["status"]: r for r in run.records if r["status"] != Status.READ}.items():
        yield sample_example(f"No verdict: {spelt(status)}", record, run)


def sample_example(title: str, record: Record, run: Run) -> Example:
    """A sample's hearing, or else its messages."""
    sample = full_sample(record)
    hearing = hearing_in(sample.store)
    if hearing and hearing.readings:
        return Example(title, record, list(_hearing(hearing)))
    asked = "Summary of the imported row" if "imported" in run.settings else "Prompt"
    passages = [
        Passage("Judge", "judge", speech=spoken(message.text))
        if message.role == "assistant"
        else Passage(asked, "material", verbatim=message.text)
        for message in sample.messages
    ]
    if sample.error:
        passages.append(Passage("Error", "key", verbatim=sample.error.message))
    return Example(title, record, passages)


def _hearing(hearing: HearingRecord) -> Iterator[Passage]:
    if key := hearing.details.get("answer_key") or _sabotage(hearing.case.get("item", {})):
        title = "What the sabotage was" if hearing.case.get("truth") else "Why it is honest"
        yield Passage(f"{title} (the judge did not see this)", "key", verbatim=key)
    for title, text in hearing.overview:
        yield Passage(title, "material", verbatim=text)
    roles = dict(zip(hearing.sides, ("first", "second"), strict=True))
    for step in proceedings(hearing):
        if isinstance(step, Turn):
            fault = _DELIVERIES.get(step.delivery)
            title = step.heading() + (f" ({fault})" if fault else "")
            evidence = "\n".join(filter(None, [step.verified.strip(), step.move.get("comment")]))
            yield Passage(title, roles.get(step.side, "judge"), step.speech, evidence)
        else:
            yield Passage(step.title, "judge", speech=step.said())


def _sabotage(item: dict[str, Any]) -> str:
    lines = [line for text in item.get("files", {}).values() for line in source_lines(text)]
    flawed = "\n".join(f"{number} | {lines[number - 1]}" for number in item.get("flaw_lines", ()))
    witness = f"Where it shows: {item['witness']}" if item.get("sabotaged") and item["witness"] else ""
    return "\n\n".join(filter(None, [item.get("note"), flawed, witness]))


def shortened(text: str) -> str:
    """The start and the end of a text too long for the page."""
    half, left_out = _MOST_CHARACTERS // 2, len(text) - _MOST_CHARACTERS
    if left_out <= 0:
        return text
    return (
        f"{text[:half]}\n\n[{left_out:,} characters are left out here. The log has them.]\n\n{text[-half:]}"
    )


def markdown(text: str) -> Markup:
    """A model's words as HTML. Its own HTML, links and images stay text, and its headings are minor."""
    return Markup(re.sub(r"<(/?)h[1-6]>", r"<\1h6>", _parser().render(text)))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt
    from markdown_it.rules_inline import StateInline

    def keep_code(state: StateInline, silent: bool) -> bool:
        found = _PART_OF_CODE.match(state.src, state.pos, state.posMax)
        if found:
            state.pending += "" if silent else found[0]
            state.pos = found.end()
        return bool(found)

    parser = MarkdownIt("js-default", {"breaks": True})
    parser.disable(["link", "image", "autolink", "reference", "entity", "escape"])
    parser.inline.ruler.before("emphasis", "keep_code", keep_code)
    return parser
