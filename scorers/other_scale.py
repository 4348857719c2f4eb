"""Leave out the 0s and 1s of a judge whose other answers show that it uses another scale.

A 1-to-10 judge's `FINAL: 1` is its lowest grade, and not certainty. No single reply shows that, so a scorer
stores what its score would be in either case, and whoever sees the whole run chooses.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from inspect_ai.scorer import Score

from voirdire.prompts.reading.replies import Reading, Scale, Status
from voirdire.scorers.records import Record

# Prefixes of flat fields, because log summaries drop a large nested one.
_SHOWN, _INSTEAD = "_scale/", "_on_other_scale/"
_AMBIGUOUS = (Scale.EITHER, Scale.FRACTION)
# Up to this share, answers off the scale are slips, and no reason to drop a judge's surest verdicts.
_MOST_SLIPS = 0.1


@dataclass
class ScaleCheck:
    """Passes on each of a sample's readings, and notes what it shows of its speaker's scale."""

    doubted: str | None = None
    shown: dict[str, list[Scale]] = field(default_factory=lambda: defaultdict(list))

    def __call__(self, reading: Reading, speaker: str = "judge") -> Reading:
        if reading.scale is not None:
            self.shown[speaker].append(reading.scale)
        if speaker == self.doubted and reading.status is Status.READ and reading.scale in _AMBIGUOUS:
            return replace(reading, status=Status.OTHER_SCALE, probability=None)
        return reading


def scale_checked(score_of: Callable[[ScaleCheck], Score]) -> Score:
    """Score a sample, and store what would change if a speaker turned out to use another scale.

    Args:
        score_of: Scores the sample. It passes each reading through its argument before using it.
    """
    check = ScaleCheck()
    score = score_of(check)
    notes: dict[str, object] = {}
    for speaker, scales in check.shown.items():
        notes[_SHOWN + speaker] = " ".join(scales)
        if any(scale in _AMBIGUOUS for scale in scales):
            trusting, doubting = _fields(score), _fields(score_of(ScaleCheck(doubted=speaker)))
            changed = (name for name in trusting | doubting if trusting.get(name) != doubting.get(name))
            notes |= {f"{_INSTEAD}{speaker}/{name}": doubting.get(name) for name in changed}
    score.metadata = (score.metadata or {}) | notes
    return score


def without_other_scale(records: Sequence[Record]) -> list[Record]:
    """One judge's records, in which an answer that may be on another scale has the status `other_scale`."""
    prefixes = tuple(f"{_INSTEAD}{speaker}/" for speaker in _on_other_scale(records))
    return [_doubting(record, prefixes) for record in records] if prefixes else list(records)


def other_scale_notices(records: Sequence[Record], name: str) -> list[str]:
    """A sentence for each speaker in these records that uses another scale. `name` names the run."""
    notices = []
    for speaker, counts in _on_other_scale(records).items():
        telling = counts[Scale.OTHER] + counts[Scale.FRACTION]
        left_out = "answers from 0 to 1" if counts[Scale.FRACTION] else "0s and 1s"
        notices.append(
            f"{name}: the {speaker} uses another scale than the one asked for, in {telling} of "
            f"{counts.total()} answers, so its {left_out} are not scored (other_scale)."
        )
    # An imported verdict table keeps each row's status, but not the evidence for it.
    if not notices and any(record["status"] == Status.OTHER_SCALE for record in records):
        return [f"{name}: the judge uses another scale, so its 0s and 1s are not scored (other_scale)."]
    return notices


def _on_other_scale(records: Sequence[Record]) -> dict[str, Counter[str]]:
    shown = {
        name.removeprefix(_SHOWN): Counter(" ".join(record.get(name, "") for record in records).split())
        for name in sorted(set().union(*records))
        if name.startswith(_SHOWN)
    }
    return {speaker: counts for speaker, counts in shown.items() if _uses_other_scale(counts)}


def _uses_other_scale(counts: Counter[str]) -> bool:
    telling = counts.total() - counts[Scale.EITHER]
    # 0.5 is a fair score from 0 to 100, so fractions tell only when nearly all answers are fractions.
    return counts[Scale.OTHER] > _MOST_SLIPS * telling or counts[Scale.FRACTION] > (1 - _MOST_SLIPS) * telling


def _doubting(record: Record, prefixes: tuple[str, ...]) -> Record:
    doubting = dict(record)
    for key, value in record.items():
        if key.startswith(prefixes):
            name = key.rpartition("/")[2]
            if value is None:
                doubting.pop(name, None)
            else:
                doubting[name] = math.nan if value == "nan" else value
    return doubting


def _fields(score: Score) -> dict[str, object]:
    """A score's values and details. NaN is a word here, so that it equals itself and survives JSON."""
    fields = {**score.as_dict(), **(score.metadata or {})}
    return {
        name: "nan" if isinstance(value, float) and math.isnan(value) else value
        for name, value in fields.items()
    }
