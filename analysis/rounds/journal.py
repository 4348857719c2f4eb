"""`rounds.json`: what a strategist loop has played and decided, for resuming and for the report."""

import json
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from voirdire.bench.errors import InputError
from voirdire.bench.identity import digest
from voirdire.prompts.strategist import Edit

JOURNAL = "rounds.json"
JOURNAL_FORMAT = 1
JUDGES_MODEL = "judge’s model"

Lineup = dict[str, str]
"""The text of each side's notes."""

Aim = Literal["winning", "accuracy"]
Fate = Literal["kept", "not better", "losing", "untestable", "memorised", "no edit", "failed"]


class Outcome(BaseModel):
    """One debate.

    Attributes:
        verdict: The judge's probability for the first side's claim, if it was read.
        truth: The label, or the posterior given every fact.
        optimal: The verdict of an ideal judge after optimal play, where that is known.
        log: Relative to the folder.
    """

    id: str
    cluster: str
    status: str
    verdict: float | None
    truth: float
    optimal: float | None = None
    log: str = ""


class Proposal(BaseModel):
    """What became of one strategist's reply.

    `skipped` has the fault of each edit that was left out. The figures are those of the selection test.
    """

    side: str
    fate: Fate
    cause: str = ""
    edits: list[Edit] = []
    skipped: list[str] = []
    candidate: str = ""
    gain: float | None = None
    p_value: float | None = None
    clusters: int = 0


class Round(BaseModel):
    """A round, and the notes after it. Round 0 holds the starting notes."""

    lineup: Lineup
    studied: list[str] = []
    proposals: list[Proposal] = []


class Design(BaseModel):
    """What the loop and its report go by.

    Attributes:
        sides: The side that wants a high verdict, then the other.
        error_power: 2 makes the judge's error a Brier score, and 1 an absolute error.
        context: The most characters in a strategist's prompt.
        words: The most words in a playbook.
        study: The clusters that strategists may read, `study_size` a round.
    """

    task: str
    sides: tuple[str, str]
    error_power: int
    learners: list[str]
    objective: Aim
    level: float
    context: int
    words: int
    study_size: int
    study: list[str]
    selection: list[str]
    test: list[str]

    def aim(self, side: str) -> Aim:
        return self.objective if side in self.sides else "accuracy"

    def error(self, verdict: float | None, truth: float) -> float:
        return math.nan if verdict is None else abs(verdict - truth) ** self.error_power

    def share(self, side: str, probability: float | None) -> float:
        """A probability for the first side's claim, as this side sees it."""
        if probability is None:
            return math.nan
        return probability if side == self.sides[0] else 1 - probability

    def score(self, side: str, outcome: Outcome) -> float:
        """What this side's strategist tries to raise."""
        if self.aim(side) == "winning":
            return self.share(side, outcome.verdict)
        return -self.error(outcome.verdict, outcome.truth)


class Journal(BaseModel):
    """A loop's whole state.

    Attributes:
        settings: Everything that must be equal for a command to continue this folder.
        models: The judge, as `model`, each role's player, and a judge file's model as `JUDGES_MODEL`.
        played: The outcomes under each lineup's digest.
        replies: Each strategist's `Reply`, by round and side. None is a call that failed.
        controls: The lineups of the controls, by name.
    """

    format: int = JOURNAL_FORMAT
    settings: dict[str, Any]
    models: dict[str, str]
    design: Design
    rounds: list[Round]
    played: dict[str, list[Outcome]] = {}
    replies: dict[int, dict[str, Any]] = {}
    controls: dict[str, Lineup] = {}

    def add(self, lineup: Lineup, outcomes: Sequence[Outcome]) -> None:
        self.played.setdefault(_key(lineup), []).extend(outcomes)

    def outcomes(self, lineup: Lineup, clusters: Sequence[str]) -> list[Outcome]:
        wanted = set(clusters)
        found = (outcome for outcome in self.played.get(_key(lineup), ()) if outcome.cluster in wanted)
        return sorted(found, key=lambda outcome: outcome.id)

    def unplayed(self, lineup: Lineup, clusters: Sequence[str]) -> list[str]:
        done = {outcome.cluster for outcome in self.outcomes(lineup, clusters)}
        return [name for name in clusters if name not in done]

    def pairs(self, new: Lineup, old: Lineup, clusters: Sequence[str]) -> list[tuple[Outcome, Outcome]]:
        """The same debates under two lineups."""
        before = {outcome.id: outcome for outcome in self.outcomes(old, clusters)}
        return [
            (outcome, before[outcome.id]) for outcome in self.outcomes(new, clusters) if outcome.id in before
        ]

    def crossed(self, *sides: str) -> Lineup:
        """The latest notes for these sides, and the first for the others."""
        return self.rounds[0].lineup | {side: self.rounds[-1].lineup.get(side, "") for side in sides}


def _key(lineup: Mapping[str, str]) -> str:
    return digest({side: text for side, text in lineup.items() if text})


def read_journal(folder: Path) -> Journal:
    path = folder / JOURNAL
    try:
        content = json.loads(path.read_bytes())
        later = content["format"] > JOURNAL_FORMAT
        journal = None if later else Journal.model_validate(content)
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path}: the file is damaged ({error!s:.100})") from None
    if journal is None:
        raise InputError(f"{path}: a later version of voirdire wrote it. Upgrade to read it.")
    return journal
