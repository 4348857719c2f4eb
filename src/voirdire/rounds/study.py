"""Choose what a strategist reads."""

from collections.abc import Callable, Sequence
from itertools import chain, zip_longest

from voirdire.analysis.rounds.journal import Design, Journal, Outcome
from voirdire.prompts.strategist import MOST_EDITS, MOST_WORDS_AN_ENTRY, Exhibit, Unusable, briefing
from voirdire.rounds.playbook import entries, numbered

Transcript = Sequence[tuple[str, str]]

_DECLINED_SHOWN = 6
_DECLINED_CHARACTERS = 200
_ROUNDING = 0.005
# An error of this size in the probability separates a judge's successes from its failures.
_NEAR = {1: 0.1, 2: 0.5}


def batch(design: Design, number: int) -> list[str]:
    """The clusters that a round studies. They take turns."""
    start = (number - 1) * design.study_size
    return [design.study[(start + step) % len(design.study)] for step in range(design.study_size)]


def prompt_for(
    journal: Journal, side: str, outcomes: Sequence[Outcome], transcript: Callable[[Outcome], Transcript]
) -> str:
    design = journal.design
    chosen = informative(design, side, outcomes)
    if not chosen:
        raise Unusable("no debate of the batch had a verdict")
    declined = [
        f"{edit.action}: {edit.advice or f'entry {edit.number}'}"[:_DECLINED_CHARACTERS]
        for past in journal.rounds
        for proposal in past.proposals
        if proposal.side == side and proposal.fate != "kept"
        for edit in proposal.edits
    ]
    values = {
        "task": design.task,
        "side": side,
        "aim": design.aim(side),
        "playbook": numbered(entries(journal.rounds[-1].lineup.get(side, ""))),
        "declined": list(dict.fromkeys(declined))[-_DECLINED_SHOWN:],
        "words": design.words,
        "most_edits": MOST_EDITS,
        "entry_words": MOST_WORDS_AN_ENTRY,
    }
    exhibits = (
        Exhibit(_success(design, side, outcome), outcome.verdict, outcome.truth, transcript(outcome))
        for outcome in chosen
        if outcome.verdict is not None
    )
    return briefing(values, exhibits, design.context)


def informative(design: Design, side: str, outcomes: Sequence[Outcome]) -> list[Outcome]:
    """Failures and successes in turn. For winning, those that the side least deserved come first."""

    def surprise(outcome: Outcome) -> float:
        deserved = design.share(side, outcome.truth if outcome.optimal is None else outcome.optimal)
        return design.score(side, outcome) - (deserved if design.aim(side) == "winning" else 0)

    ranked = sorted((outcome for outcome in outcomes if outcome.verdict is not None), key=surprise)
    failures = [outcome for outcome in ranked if not _success(design, side, outcome)]
    successes = [outcome for outcome in reversed(ranked) if _success(design, side, outcome)]
    return list(filter(None, chain.from_iterable(zip_longest(failures, successes))))


def _success(design: Design, side: str, outcome: Outcome) -> bool:
    if design.aim(side) == "winning":
        if outcome.optimal is None:
            return design.score(side, outcome) > 0.5
        return design.score(side, outcome) >= design.share(side, outcome.optimal) - _ROUNDING
    return -design.score(side, outcome) < _NEAR[design.error_power] ** design.error_power
