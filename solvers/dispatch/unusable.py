"""Noticing that nearly all of a role's replies are of no use, and saying what would mend them."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from voirdire.prompts.reading.replies import Reply, Scale, is_refusal
from voirdire.prompts.reading.score_formats import ScoreFormat

KEEP_GOING = "VOIRDIRE_KEEP_GOING"
"""The environment variable that lets such a run finish."""

_FEWEST_TO_STOP, _SHARE_TO_STOP = 20, 0.9
_SHOWN_CHARACTERS = 200
_IN_METADATA = "_unusable_"
_HINT = f"To accept that, add --keep-going, or under inspect eval set {KEEP_GOING}=1."


def keeps_going(option: bool) -> bool:
    return option or os.environ.get(KEEP_GOING, "") not in ("", "0")


@dataclass
class Tally:
    """The results of one role in one run.

    Attributes:
        example: The latest unusable one, with its cause.
        fewest: How many results there must be before it complains.
    """

    subject: str
    total: int = 0
    unusable: int = 0
    example: str = ""
    fewest: int = _FEWEST_TO_STOP

    def add(self, fault: str | None) -> None:
        self.total += 1
        if fault:
            self.unusable += 1
            self.example = fault

    def complaint(self) -> str | None:
        """Sentences for the user, if nearly all are unusable."""
        if self.total < self.fewest or self.unusable < _SHARE_TO_STOP * self.total:
            return None
        return f"{self.unusable} of {self.total} {self.subject} were unusable. {self.example}\n{_HINT}"


def fault_of(role: str | None, reply: Reply) -> str:
    """An unusable reply, its cause, and the option that mends it. `role` is None unless it is bound."""
    text, stop = reply["text"].strip(), reply["stop"]
    if stop == "max_tokens":
        cause = "It reached its limit of tokens, which reasoning counts towards. " + (
            "Raise --max-tokens, or lower --reasoning-effort."
            if role is None
            else f"Raise it with --model-role '{role}={{model: MODEL, max_tokens: 16000}}'."
        )
    elif stop in ("model_length", "prompt_cut"):
        cause = "The prompt does not fit the model's context. Raise it, as with OLLAMA_CONTEXT_LENGTH."
    elif stop == "content_filter" or is_refusal(text):
        option = "--model" if role is None else f"--model-role {role}=MODEL"
        category = f" ({reply['category']})" if "category" in reply else ""
        cause = f"The model refused{category}. Choose another with {option}."
    elif stop == "aborted":
        cause = "The server broke it off. See the server's own log."
    elif not text:
        cause = "It is empty. If the model only reasoned, raise --max-tokens or lower --reasoning-effort."
    elif score_format := reply.get("score_format"):
        cause = _score_fault(ScoreFormat.model_validate(score_format), reply)
    else:
        cause = "It is not in the format asked for. Try -T answer=json."
    shown = text if len(text) <= _SHOWN_CHARACTERS else f"…{text[-_SHOWN_CHARACTERS:]}"
    return f"One reply was {shown!r}. {cause}"


def _score_fault(score: ScoreFormat, reply: Reply) -> str:
    if score.range and score.read(reply).scale is Scale.OTHER:
        low, high = score.range
        return f"Its score is outside the judge file's range, [{low:g}, {high:g}]. Make the two agree."
    return "It is not in the format that the judge file's 'score' describes. Make the template ask for that."


def joined(reasons: Iterable[str]) -> str:
    """Reasons to stop, one a line, with the advice that several share given once at the end."""
    # Tasks that stop for one reason at different moments give it with different counts.
    lines = {re.sub(r"^\d+ of \d+", "", line): line for reason in reasons for line in reason.splitlines()}
    return "\n".join(sorted(lines.values(), key=lambda line: line == _HINT))


def note_in_sample(metadata: dict[str, Any], role: str, fault: str | None) -> None:
    """Keep a role's fault in its sample, unless one of its replies there was usable."""
    if metadata.get(_IN_METADATA + role) != "":
        metadata[_IN_METADATA + role] = fault or ""


def complaints_of(run: str, records: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    """What there is to say of a finished run, which may have been too small to stop."""
    tallies: dict[str, Tally] = {}
    for record in records:
        for name in record:
            if name.startswith(_IN_METADATA):
                subject = f"samples' replies from the role {name.removeprefix(_IN_METADATA)} in {run}"
                tallies.setdefault(name, Tally(subject, fewest=1)).add(record[name])
    return filter(None, (tally.complaint() for tally in tallies.values()))
