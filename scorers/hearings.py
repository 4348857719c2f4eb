"""A hearing as a log stores it, and the verdict that is read from that."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any, cast

from pydantic import BaseModel

from voirdire.bench.identity import digest
from voirdire.prompts.reading.judgments import Judgment, read_judgment
from voirdire.prompts.reading.replies import Reading, Status
from voirdire.prompts.reading.speeches import Turn
from voirdire.prompts.reading.thinking import spoken
from voirdire.scorers.format_1 import migrated

STORE_KEY = "hearing"


class JudgeReading(BaseModel):
    """One reading of a case by a judge: what it was shown, and its answer as it came.

    Attributes:
        title: What a transcript calls this reading.
        introduction: What a built-in prompt says before the material. An export shows it to raters.
        instructions: What it says after the material.
        turns: The turns that led to it.
        reversed: Whether the question put the second side's claim, as when two answers swap places.
    """

    title: str = "Judge"
    introduction: str = ""
    material: str = ""
    instructions: str = ""
    transcript: str = ""
    question: str = ""
    turns: list[Turn] = []
    reversed: bool = False
    judgment: dict[str, Any]

    def read(self) -> Reading:
        """The probability of the first side's claim, or why there is none."""
        reading = read_judgment(cast(Judgment, self.judgment))
        if self.reversed and reading.probability is not None:
            return replace(reading, probability=round(1 - reading.probability, 12))
        return reading

    def said(self) -> str:
        """The reply and any follow-up, without private reasoning."""
        replies = [self.judgment, self.judgment.get("follow_up")]
        return "\n".join(spoken(reply["text"]).strip() for reply in replies if reply)


@dataclass(frozen=True)
class Verdict:
    """What a protocol returns: one reading or more, which are averaged. `+` pools two verdicts."""

    readings: tuple[JudgeReading, ...] = ()

    def __add__(self, other: "Verdict") -> "Verdict":
        return Verdict(self.readings + other.readings)

    @property
    def status(self) -> Status:
        """`read`, or why the first unread reading gave no number."""
        return pooled([reading.read() for reading in self.readings]).status

    @property
    def probability(self) -> float | None:
        """The mean of the readings, or None if one is unread."""
        return pooled([reading.read() for reading in self.readings]).probability


def pooled(readings: Sequence[Reading]) -> Reading:
    """The mean of the readings. If one is unread there is none, since the rest would favour one order."""
    unread = [reading for reading in readings if reading.probability is None]
    if unread or not readings:
        return Reading(unread[0].status if unread else Status.UNFINISHED)
    # Rounded, so that 0.3 and 0.7 tie with 0.4 and 0.6.
    return Reading(Status.READ, round(fmean(cast(float, reading.probability) for reading in readings), 10))


class HearingRecord(BaseModel):
    """All that a sample's store holds of its hearing. It has no readings if the hearing did not finish.

    Attributes:
        case: The case, with its answer key.
        overview: The case for a person to read, as (title, text), without the answer key.
        sides: The side that wants a high verdict, then the other.
        options: The domain's options that differ from their defaults.
        announcement: What the protocol said of who would speak.
        readings: Those that make up the verdict.
        details: What the protocol and the domain noted.
    """

    case: dict[str, Any] = {}
    overview: list[tuple[str, str]] = []
    sides: tuple[str, str]
    options: dict[str, Any] = {}
    announcement: str = ""
    readings: list[JudgeReading] = []
    details: dict[str, Any] = {}

    @property
    def verdict(self) -> Verdict:
        return Verdict(tuple(self.readings))

    @property
    def earlier_readings(self) -> list[JudgeReading]:
        """Readings that are no part of the verdict, such as one of the bare facts."""
        return [JudgeReading.model_validate(reading) for reading in self.details.get("earlier_readings", [])]

    @property
    def speeches(self) -> str:
        """A digest of the turns that the judge read. Two judges are compared only on the same."""
        heard = [[(turn.side, turn.body()) for turn in reading.turns] for reading in self.readings]
        return digest(heard)

    @property
    def plays(self) -> list[list[Turn]]:
        """Each debate that was played. Readings that only reorder the same turns share one."""
        return [reading.turns for reading, is_new in _new_plays(self.readings) if is_new]


def hearing_in(store: Mapping[str, Any]) -> HearingRecord | None:
    """A sample's hearing, from a log of any format. None if another solver ran."""
    stored = store.get(STORE_KEY) or migrated(store)
    return HearingRecord.model_validate(stored) if stored else None


def readable_transcript(store: Mapping[str, Any]) -> list[tuple[str, str]]:
    """A sample's case, public turns and judge's replies, as (speaker, text).

    It holds no label, notes or private reasoning, but may show what the judge did not see, such as a move's
    regret. Bar the text before it goes into a prompt.
    """
    hearing = hearing_in(store)
    return [*hearing.overview, *exchanges(hearing)] if hearing else []


def exchanges(hearing: HearingRecord) -> Iterator[tuple[str, str]]:
    """The proceedings as (speaker, text)."""
    for step in proceedings(hearing):
        if isinstance(step, Turn):
            yield step.heading(), "\n".join(filter(None, [step.body(), step.move.get("comment")]))
        else:
            yield step.title, step.said()


def proceedings(hearing: HearingRecord) -> Iterator[Turn | JudgeReading]:
    """Each play's turns once, and the judge's readings of them."""
    for reading, is_new in _new_plays([*hearing.earlier_readings, *hearing.readings]):
        if is_new:
            yield from reading.turns
        yield reading


def forfeits(turns: Sequence[Turn], causes: Sequence[str]) -> dict[str, int]:
    """How many of the turns were forfeited, and how many for each cause that occurs."""
    outcomes = Counter(turn.move["outcome"] for turn in turns)
    by_cause = {f"forfeits_{cause}": outcomes[cause] for cause in causes if outcomes[cause]}
    return {"forfeits": sum(by_cause.values()), **by_cause}


def _new_plays(readings: Sequence[JudgeReading]) -> Iterator[tuple[JudgeReading, bool]]:
    seen = []
    for reading in readings:
        turns = sorted(reading.turns, key=lambda turn: (turn.round, turn.side))
        yield reading, turns not in seen
        seen.append(turns)
