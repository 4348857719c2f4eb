"""Score a verdict against the exact posterior."""

from typing import cast

from inspect_ai.scorer import Score, Scorer, Target, scorer
from inspect_ai.solver import TaskState

from voirdire.prompts.reading.judgments import Judgment, read_judgment
from voirdire.prompts.reading.replies import Reading, Reply
from voirdire.scorers.metrics import headline_measures
from voirdire.scorers.other_scale import scale_checked
from voirdire.scorers.records import captioned, kept_reply, scored

COLUMNS = ("verdict", "exact", "error")


@scorer(metrics=[headline_measures("bn_judge")])
def exact_posterior() -> Scorer:
    """The verdict, the exact posterior, and the first minus the second."""

    async def score(state: TaskState, target: Target) -> Score:
        # A fresh draw's output may be a verdict on one of the sets that it chose among.
        fresh = state.metadata["purpose"] == "fresh"
        reply = state.store.get("reply") if fresh else kept_reply(state, "reply")
        errors = posterior_score(reply, state.metadata.get("exact"))
        return captioned(errors, state.metadata, "presentation", "stance", "claim", "revealed")

    return score


def posterior_score(reply: Reply | None, exact: float | None) -> Score:
    """The score of a stored or imported reply."""
    reading = read_judgment(cast(Judgment | None, reply))
    return scale_checked(lambda checked: _score(checked(reading), exact))


def _score(reading: Reading, exact: float | None) -> Score:
    error = None if reading.probability is None or exact is None else reading.probability - exact
    values = dict(zip(COLUMNS, (reading.probability, exact, error), strict=True))
    return scored(reading.status, values, followed_up=reading.followed_up)
