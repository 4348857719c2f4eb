"""Read a grader's stored replies."""

from decimal import ROUND_HALF_UP, Decimal

from inspect_ai.scorer import Score, Scorer, Target, scorer
from inspect_ai.solver import TaskState

from voirdire.prompts.grader_gloss import FACT, read_grade
from voirdire.prompts.reading.judgments import read_judgment
from voirdire.prompts.reading.markers import SCORE
from voirdire.prompts.reading.replies import read_reply
from voirdire.scorers.metrics import headline_measures
from voirdire.scorers.other_scale import ScaleCheck, scale_checked
from voirdire.scorers.records import captioned, kept_reply, scored


def composite(match: float, reasoning: float) -> int:
    """match × (0.5 + 0.5 × reasoning) × 1000, rounded half up. Python’s `round` turns 544.5 into 544."""
    exact = Decimal(str(match)) * (1 + Decimal(str(reasoning))) * 500
    return int(exact.to_integral_value(ROUND_HALF_UP))


@scorer(metrics=[headline_measures("grader_gloss")], name="grader_gloss")
def gloss_scores() -> Scorer:
    """The match score as `verdict`, with the reasoning score and the composite where they were asked for."""

    async def score(state: TaskState, target: Target) -> Score:
        return captioned(scale_checked(lambda checked: _score(state, checked)), state.metadata, "submitted")

    return score


def _score(state: TaskState, checked: ScaleCheck) -> Score:
    reply, rubric = kept_reply(state, "match"), state.metadata["rubric"]
    # A user's rubric may ask for a scale of its own, which says nothing of the other rubrics.
    grade = read_grade(reply, rubric) if rubric == FACT else read_judgment(reply, SCORE)
    match = checked(grade, f"grader under {rubric}")
    values = {"verdict": match.probability, "reasoning_score": None, "composite": None}
    details: dict[str, object] = {"followed_up": match.followed_up}
    if "reasoning" in state.metadata:
        reasoning = checked(read_reply(state.store.get("reasoning"), SCORE), "grader of reasoning")
        values["reasoning_score"] = reasoning.probability
        details["reasoning_status"] = reasoning.status.value
        if match.probability is not None and reasoning.probability is not None:
            values["composite"] = composite(match.probability, reasoning.probability)
    return scored(match.status, values, "", **details)
