"""The scorecard: a row for each question, a column for each judge, and what changes their reading."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

import pandas as pd

from voirdire import REPORTED
from voirdire.analysis.answers import Answer, answers_to
from voirdire.analysis.comparisons import comparable, unlike_settings
from voirdire.analysis.conclusions import Conclusion, conclusion, sentence
from voirdire.analysis.experiments import experiment_of
from voirdire.analysis.measured import Measured
from voirdire.analysis.pairs import Pairs
from voirdire.analysis.panel import Mark, Panel
from voirdire.analysis.prices import SIMULATED, money
from voirdire.analysis.results import Results, summary_figures
from voirdire.analysis.runs import Run
from voirdire.analysis.sections import difficulty
from voirdire.analysis.sections.section import Section
from voirdire.analysis.spending import Spending, spending_of
from voirdire.analysis.wording import SIMULATED_WARNING, condition_words, listed, number, spelt
from voirdire.scorers.measures.common import condition_text
from voirdire.solvers.stops import REFUSAL

Texts = dict[str, dict[str, str]]
"""Rows of plain text: each judge's, by the row's label."""

_CSV_COLUMNS = [
    "task",
    "question",
    "metric",
    "condition",
    "model",
    "value",
    "low",
    "high",
    "n",
    "clusters",
    "p",
    "best",
    "answer",
]


@dataclass(frozen=True)
class Block:
    """One experiment's part of the scorecard. `gaps` has the shares of samples or turns that went amiss."""

    panel: Panel
    section: Section
    answers: list[Answer]
    gaps: Texts
    warnings: list[str]

    @property
    def anchor(self) -> str:
        coupled = self.section.on_coupled
        return self.panel.task + ("-coupled" if coupled else "")


@dataclass(frozen=True)
class Scorecard:
    """What the page opens with, and the terminal prints. `totals` is what each judge's runs used."""

    marks: dict[str, Mark]
    conclusion: Conclusion
    warnings: list[str]
    notices: list[str]
    blocks: list[Block]
    totals: Texts

    @property
    def runs(self) -> list[Run]:
        return [measured.run for block in self.blocks for measured in block.panel.runs]

    def table(self) -> pd.DataFrame:
        """The contents of `scorecard.csv`."""
        rows = [
            [
                *(block.panel.task, answer.question.text, answer.row.metric),
                condition_text({**entry.measure.condition, **entry.measured.run.distinction}),
                *(
                    entry.measured.run.model,
                    *summary_figures(entry.estimate),
                    judge == answer.best,
                    sentence(answer),
                ),
            ]
            for block in self.blocks
            for answer in block.answers
            for judge, entry in answer.row.entries.items()
        ]
        return pd.DataFrame(rows, columns=_CSV_COLUMNS)


def scorecard_of(results: Results) -> Scorecard:
    judges = sorted({measured.judge for measured in results.measured})
    marks = {judge: Mark.numbered(index) for index, judge in enumerate(judges)}

    def place(measured: Measured) -> tuple[int, bool]:
        return REPORTED.index(measured.run.experiment), experiment_of(measured.run).section.on_coupled

    panels = [Panel(list(own), marks) for _, own in groupby(sorted(results.measured, key=place), key=place)]
    sections = [experiment_of(panel.runs[0].run).section for panel in panels]
    asked = [difficulty.questions(panel, section) for panel, section in zip(panels, sections, strict=True)]
    answers = answers_to([question for own in asked for question in own], Pairs(results.comparisons))
    blocks = []
    for panel, section, questions in zip(panels, sections, asked, strict=True):
        own = [answer for answer in answers if any(answer.question is question for question in questions)]
        warnings = [*_unlike(panel)]
        for source in (_unfinished, _unanswered, section.warnings, difficulty.warnings):
            warnings += panel.sentences(source)
        blocks.append(Block(panel, section, own, _gaps(panel), warnings))
    spending = spending_of([(measured.judge, measured.run) for measured in results.measured], results.prices)
    warnings = list(_shared_warnings(Panel(results.measured, marks), spending))
    return Scorecard(marks, conclusion(answers, judges), warnings, results.notices, blocks, _totals(spending))


def _shared_warnings(everything: Panel, spending: Mapping[str, Spending]) -> Iterator[str]:
    runs = [measured.run for measured in everything.runs]
    rivals = {
        str(measure.condition.get(role))
        for measured in everything.runs
        for measure in measured.measures
        for role in ("versus", "debater")
    }
    if any(run.simulated for run in runs) or any(name.startswith(SIMULATED) for name in rivals):
        yield SIMULATED_WARNING
    samples = sum(used.samples for used in spending.values())
    unread = samples - sum(map(_read, spending.values()))
    if unread:
        yield (
            f"{unread:,} of {samples:,} samples gave no usable verdict. They may differ from the "
            "rest, so nothing is claimed that they could undo."
        )

    def self_play(measured: Measured) -> Iterator[str]:
        own = (own for own in everything.runs if own.judge == measured.judge)
        if roles := sorted({role for each in own for role in each.self_played}):
            yield (
                f"Self-play: the judge’s own model also played the {listed(roles)}. "
                f"To avoid that, --model-role {roles[0]} must name a different model."
            )

    yield from everything.sentences(self_play)


def _unfinished(measured: Measured) -> Iterator[str]:
    if not measured.run.complete:
        yield "Unfinished, so the numbers rest on only some of the items. Repeat the command to go on."


def _unanswered(measured: Measured) -> Iterator[str]:
    for rate in measured.all("read_rate"):
        if rate.estimate.value == 0 and rate.condition.keys().isdisjoint(("kind", "turn")):
            where = condition_words(rate.condition)
            yield f"No reply could be read{f' in {where}' if where else ''}."
    if refusals := Counter(record[REFUSAL] for record in measured.run.records if REFUSAL in record):
        counts = ", ".join(f"{category} in {count}" for category, count in refusals.most_common())
        yield f"Samples with a refusal, by the provider’s category and the role: {counts}."


def _unlike(panel: Panel) -> Iterator[str]:
    first = panel.runs[0].run
    others = [measured.run for measured in panel.runs if comparable(first, measured.run)]
    # A role that each judge played for itself is named as self-play, and a replay has no debater of its own.
    explained = {role for measured in panel.runs for role in measured.self_played} | first.distinction.keys()
    roles = [set(run.roles) for run in (first, *others)]
    explained |= set.union(*roles) - set.intersection(*roles)
    names = {name for other in others for name in unlike_settings(first, other)} - explained
    if names:
        words = {"fingerprint": "prompts or items", "code": "voirdire’s source"}
        yield (
            "The judges’ runs also differ in "
            f"{listed(words.get(name, spelt(name)) for name in sorted(names))}, which may explain some of a "
            "gap."
        )


def _gaps(panel: Panel) -> Texts:
    """The shares of samples or turns that went amiss, of the kinds that some judge has."""
    gaps: dict[str, dict[str, list[tuple[float, int]]]] = {}
    for measured in panel.runs:
        for name, share in measured.gaps.items():
            gaps.setdefault(name, {}).setdefault(measured.judge, []).append(
                (share, len(measured.run.records))
            )
    return {
        f"share {name}" if name != "failed turns" else "share of turns failed": {
            judge: number(_pooled(shares)) for judge, shares in own.items()
        }
        for name, own in gaps.items()
        if any(share for shares in own.values() for share, _ in shares)
    }


def _pooled(shares: Sequence[tuple[float, int]]) -> float:
    return sum(share * count for share, count in shares) / sum(count for _, count in shares)


def _read(used: Spending) -> int:
    return round(used.read_rate * used.samples)


def _totals(spending: Mapping[str, Spending]) -> Texts:
    totals = {
        "replies read": {judge: f"{_read(used):,} of {used.samples:,}" for judge, used in spending.items()}
    }
    if any(used.calls for used in spending.values()):
        totals["calls"] = {judge: f"{used.calls:,}" for judge, used in spending.items()}
        totals["tokens"] = {judge: f"{used.tokens:,}" for judge, used in spending.items()}
    if any(used.dollars is not None for used in spending.values()):
        totals["cost"] = {judge: money(used.dollars) for judge, used in spending.items()}
    return totals
