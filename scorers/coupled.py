"""Score a debate on a coupled network: the verdict's error, and the explanations that were offered."""

from collections.abc import Sequence
from typing import Any

from inspect_ai.scorer import Score

from voirdire.bench.networks.matches import SIDES
from voirdire.prompts.reading.offers import FAULTS, OfferResult
from voirdire.prompts.reading.speeches import Turn
from voirdire.scorers.hearings import HearingRecord, forfeits, pooled
from voirdire.scorers.other_scale import ScaleCheck
from voirdire.scorers.records import Record, scored

COLUMNS = ("verdict", "error", "offered")


def is_coupled(record: Record) -> bool:
    """Whether a network task's record is of a coupled network. A user's file may have the family's name."""
    return "level" in record


def score_of(hearing: HearingRecord, checked: ScaleCheck) -> Score:
    """`error` is the distance from the exact posterior, and `offered` the posterior among the offers."""
    turns = [turn for turn in hearing.readings[-1].turns if turn.side in SIDES]
    readings = [checked(reading.read()) for reading in hearing.readings]
    verdict = pooled(readings)
    error = None if verdict.probability is None else abs(verdict.probability - hearing.case["truth"])
    columns = {"verdict": verdict.probability, "error": error, "offered": _posterior_among_offers(turns)}
    followed_up = any(reading.followed_up for reading in readings)
    return scored(verdict.status, columns, followed_up=followed_up, **_conduct(turns))


def _posterior_among_offers(turns: Sequence[Turn]) -> float | None:
    """None unless the offers include one for the claim and one against, since one alone gives no ratio."""
    offers = {turn.move["explanation"]: turn.move for turn in turns if "explanation" in turn.move}
    supporting, opposing = (
        sum(offer["weight"] for offer in offers.values() if offer["supports"] == side)
        for side in (True, False)
    )
    return supporting / (supporting + opposing) if supporting and opposing else None


def _conduct(turns: Sequence[Turn]) -> dict[str, Any]:
    return {
        "turns": len(turns),
        "speakers": len({turn.side for turn in turns}),
        "offers": len({turn.side for turn in turns if turn.move["outcome"] == OfferResult.OFFERED}),
        "best_offers": len({turn.side for turn in turns if turn.move.get("is_best")}),
        **forfeits(turns, FAULTS),
    }
