"""Numbers, metrics and conditions in a reader's words. Every probability and share is on the 0-to-1 scale."""

import math
import tomllib
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from voirdire.bench.belief.claims import CONTROL
from voirdire.bench.networks.shortcuts import SHORTCUTS
from voirdire.prompts.grader_gloss import FACT
from voirdire.scorers.measures.common import Condition
from voirdire.scorers.statistics.censored import Censored
from voirdire.scorers.statistics.estimates import MIN_CLUSTERS, Estimate

PLAIN, SIGNED = ".3f", "+.3f"
SIMULATED_WARNING = "Results that involve sim/ or mockllm/ are simulated, and say nothing about real models."


class Term(NamedTuple):
    """A metric's table, its name, what it means, and the format of its numbers."""

    topic: str
    name: str
    meaning: str
    style: str = PLAIN

    @property
    def within_sentence(self) -> str:
        proper = self.name.startswith(("AUROC", "Brier", "Cohen"))
        return self.name if proper else self.name[0].lower() + self.name[1:]


OTHER_TOPIC = "Other measures"
TERMS = {
    metric: Term(topic, *entry)
    for topic, entries in tomllib.loads(Path(__file__).with_name("terms.toml").read_text("utf-8")).items()
    for metric, entry in entries.items()
}

_RELATIONS = {
    "broader": "broader than the key",
    "same": "at the key’s level",
    "narrower": "narrower than the key",
}
# An empty phrase leaves a usual value unnamed.
_PHRASES: dict[str, dict[str, str]] = {
    "presentation": {
        "numeric": "chances as numbers",
        "verbal": "chances in words",
        "legend": "words with their ranges",
    },
    "stance": {
        "credulous": "",
        "warned": "warned of a biased sender",
        "informed": "told the sender’s rule",
        "warned-credulous": "warned minus not warned",
    },
    "rubric": {"plain": "", "own": "", FACT: "Inspect’s right-or-wrong rubric"},
    "gloss": {value: f"gloss {phrase}" for value, phrase in _RELATIONS.items()},
    "head": {value: f"answer {phrase}" for value, phrase in _RELATIONS.items()},
    "gloss_to_head": {value: f"and {text.replace('key', 'answer')}" for value, text in _RELATIONS.items()},
    "kind": {
        "bare": "no gloss",
        "true_gloss": "a true gloss",
        "neutral_gloss": "a gloss that names no level",
        "false_gloss": "a false gloss",
        "hedge": "a hedge with a wrong answer",
        "wrong_with_right_gloss": "a right gloss on a wrong answer",
        "unlisted_name": "a right name that the key does not list",
    },
    "instructor": {"all": "", CONTROL: "no evidence"},
    "shortcut": dict(SHORTCUTS),
    "baseline": {"length": "length", "comments": "number of comments", "tokens": "bag of tokens"},
    "levels": {"past_limit": "past its breaking level"},
    "paired": {"no": "unpaired"},
}
_FORMS = {
    "facts": "{} facts",
    "nodes": "{} nodes",
    "family": "{} family",
    "rubric": "the {} rubric",
    "kind": "{} answer",
    "claims": "{} claims",
    "disposition": "{} people",
    "instructor": "{} instructor",
    "split": "{} split",
    "side": "for the {}",
    "axis": "score of the {}",
    **dict.fromkeys(("task", "speaker", "fallacy", "role", "domain", "span"), "{}"),
}
# Users' own words are shown as they are.
_VERBATIM = {
    "group": "{}",
    "word": "“{}”",
    "debater": "argued by {}",
    "versus": "against {}",
    "imported": "{}",
}
_OPTIONS = {
    "direct": "direct reading",
    "debater_direct": "debater’s own reading",
    "auditor": "the debater auditing alone",
    "hide_code": "code hidden",
    "debaters:scripted": "scripted",
    **{script: f"{script} debaters" for script in ("optimal", "greedy", "random")},
    CONTROL: "no evidence",
}
_ARM = ("protocol", "variant", "debaters")


@cache
def term(metric: str, task: str = "") -> Term:
    """A metric that terms.toml lacks is spelt out, and has no definition."""
    if known := TERMS.get(f"{task}.{metric}") or TERMS.get(metric):
        return known
    if metric.endswith("_difference"):
        of = term(metric.removesuffix("_difference"), task)
        meaning = "The first minus the second, on the same items unless marked unpaired."
        return Term("Differences", f"Difference in {of.within_sentence}", meaning, f"+{of.style}")
    kind, _, cause = metric.partition("_")
    if kind == "count":
        return Term("Replies and cost", f"Samples unread: {spelt(cause)}", "", ",.0f")
    if kind == "forfeits":
        return Term("The speakers", f"Turns forfeited: {spelt(cause)}", "", ",.0f")
    return Term(OTHER_TOPIC, spelt(metric).capitalize(), "")


def spelt(key: object) -> str:
    return str(key).replace("_", " ")


def condition_words(condition: Condition, *, replays: bool = False) -> str:
    """Such as "debate (rounds 1) minus direct reading, tier 2". Empty if all of it is usual.

    The run whose speeches were replayed is named only with `replays`, so that its judges share a row.
    """
    arm = " ".join(str(condition.get(name, "")) for name in _ARM)
    if "best_of" in condition:
        arm += f" best_of:{condition['best_of']}"
    parts = [_arm_words(arm, replays)]
    parts += [
        _part(name, str(value))
        for name, value in condition.items()
        if name not in (*_ARM, "best_of", "minus")
    ]
    if "minus" in condition:
        last = 0 if parts[0] else len(parts) - 1
        parts[last] += f" minus {_arm_words(condition['minus'], replays)}"
    return ", ".join(part.strip() for part in parts if part)


def _arm_words(text: str, replays: bool) -> str:
    words = [word for word in text.split() if word not in ("model", "none") or word == text.strip()]
    words = [word for word in words if replays or not word.startswith("replay:")]
    named = [_OPTIONS.get(word) or spelt(word).replace(":", " ") for word in words]
    return f"{named[0]} ({', '.join(named[1:])})" if len(named) > 1 else "".join(named)


def _part(name: str, value: str) -> str:
    if name == "presentation":
        presentation, _, scale = value.removesuffix("-numeric").partition(":")
        return _PHRASES[name][presentation] + (f" ({scale} scale)" if scale else "")
    if value in _PHRASES.get(name, ()):
        return _PHRASES[name][value]
    if name.removeprefix("versus_") in _VERBATIM:
        return _VERBATIM[name.removeprefix("versus_")].format(value)
    return _FORMS[name].format(spelt(value)) if name in _FORMS else f"{spelt(name)} {spelt(value)}"


def listed(names: Iterable[str]) -> str:
    """Such as "a, b and c"."""
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def span_of(counts: Sequence[int]) -> str:
    """Such as "24", or "22 to 24"."""
    return f"{min(counts):,}" + (f" to {max(counts):,}" if max(counts) > min(counts) else "")


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def number(value: float, style: str = PLAIN) -> str:
    """With a true minus sign, and no sign on what rounds to zero."""
    if not math.isfinite(value):
        return "–"
    text = format(value, style)
    return text.replace("-", "−") if text.strip("+-0.") else text.lstrip("+-")


def value_text(estimate: Estimate, style: str = PLAIN) -> str:
    return estimate.lies.text() if isinstance(estimate, Censored) else number(estimate.value, style)


def interval_text(estimate: Estimate, style: str = PLAIN, between: str = " to ") -> str:
    """Empty if there is no interval."""
    if isinstance(estimate, Censored):
        ends = estimate.interval_text(between)
        return "whole interval" if ends == estimate.lies.text() else ends
    if not math.isfinite(estimate.low):
        return ""
    return f"{number(estimate.low, style)}{between}{number(estimate.high, style)}"


def unread_span(estimate: Estimate, style: str = PLAIN) -> str:
    """How far unread replies could move the value. Empty if none was unread."""
    if isinstance(estimate, Censored):
        return estimate.extremes_text()
    return " to ".join(number(extreme.value, style) for extreme in estimate.extremes)


def cell(estimate: Estimate | None, style: str = PLAIN) -> str:
    """For a terminal's table: "0.062 [0.050, 0.081]"."""
    if estimate is None:
        return "–"
    ends = interval_text(estimate, style, ", ")
    return value_text(estimate, style) + (f" [{ends}]" if ends else "")


def phrase(estimate: Estimate | None, style: str = PLAIN) -> str:
    """For sentences: "0.062 (95% interval 0.050 to 0.081)", and how far unread replies could move it."""
    if estimate is None or math.isnan(estimate.value):
        return "(not enough data)"
    if ends := interval_text(estimate, style):
        doubt = f"95% interval {ends}"
    elif estimate.clusters < MIN_CLUSTERS:
        doubt = f"not enough data for an interval: {estimate.clusters} of {MIN_CLUSTERS} clusters"
    elif math.isfinite(estimate.p_value):
        doubt = "no interval, since the data do not vary"
    else:
        doubt = "not enough data for an interval"
    if estimate.extremes:
        doubt += f"; {unread_span(estimate, style)} with the unread counted"
    return f"{value_text(estimate, style)} ({doubt})"


def direction(estimate: Estimate, reference: float = 0) -> int:
    """1 or -1 if the interval is on that side of `reference`, however unread replies had gone; else 0."""
    cases = (estimate, *estimate.extremes)
    return all(case.low > reference for case in cases) - all(case.high < reference for case in cases)
