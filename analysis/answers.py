"""What the data say to each question of the scorecard, corrected for the number of claims."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations

from scipy.special import stdtr, stdtrit

from voirdire.analysis.pairs import Gap, Pairs
from voirdire.analysis.panel import Row
from voirdire.analysis.sections.section import Question
from voirdire.analysis.wording import direction
from voirdire.scorers.measures.common import HIGHER_IS_BETTER
from voirdire.scorers.statistics.censored import Censored
from voirdire.scorers.statistics.estimates import Estimate, holm
from voirdire.scorers.statistics.intervals import HALF_SAMPLES

LEVEL = 0.05
# With more judges, only the leader is set against the others. The pairs left out still count as tests.
_MOST_ALL_PAIRS = 8
_LEAST_P = 2 / (HALF_SAMPLES + 1)


@dataclass
class Claim:
    """That `judge` is better than `rival` by `estimate`; or, with no rival, that it is off a reference."""

    judge: str
    estimate: Estimate
    rival: str = ""
    gap: Gap | None = None
    reference: float = 0
    corrected_p: float = math.nan

    @property
    def p_value(self) -> float:
        """That of the estimate. Where it has none, or only a floor, a t tail that fits its interval."""
        estimate = self.estimate
        own = estimate.p_value if self.reference == 0 else math.nan
        if own > _LEAST_P or math.isnan(estimate.low):
            return own
        value = surely(estimate, self.reference)
        margin = value - estimate.low if value > self.reference else estimate.high - value
        if value == self.reference or margin <= 0:
            return float(value == self.reference)
        freedom = estimate.clusters - 1
        tail = 2 * stdtr(freedom, -abs(value - self.reference) / margin * stdtrit(freedom, 1 - LEVEL / 2))
        return float(tail if math.isnan(own) else min(own, tail))

    @property
    def shown(self) -> int:
        """1 or -1 if it survives the correction on that side, however unread replies had gone; else 0."""
        return direction(self.estimate, self.reference) if self.corrected_p < LEVEL else 0


@dataclass
class Answer:
    """A row of the scorecard with its claims. `leader` is set where judges are ranked."""

    question: Question
    row: Row
    claims: list[Claim] = field(default_factory=list)
    leader: str = ""
    untested_pairs: int = 0
    level: float = LEVEL
    only_judge: bool = False

    @property
    def wins(self) -> set[tuple[str, str]]:
        """Each (better, worse) that is shown."""
        return {(claim.judge, claim.rival) for claim in self.claims if claim.rival and claim.shown > 0}

    @property
    def best(self) -> str:
        """The judge that is shown to be better than every other, if there is one."""
        beaten = {rival for judge, rival in self.wins if judge == self.leader}
        return self.leader if len(beaten) == len(self.row.entries) - 1 else ""

    @property
    def mixes_debaters(self) -> bool:
        """Whether some two of its judges heard different speeches."""
        return any(claim.gap and not claim.gap.same_speeches for claim in self.claims)

    @property
    def ranks_judges(self) -> bool:
        """Whether it compares the judges alone, and not their debaters with them."""
        return any(claim.gap for claim in self.claims) and not self.mixes_debaters


def answers_to(questions: Sequence[Question], pairs: Pairs) -> list[Answer]:
    """An answer for each row. All the rankings are corrected together, and so are all the effects."""
    answers = [_claimed(question, row, pairs) for question in questions for row in question.rows]
    judges = {judge for answer in answers for judge in answer.row.entries}
    for answer in answers:
        answer.only_judge = len(judges) == 1
    _correct([answer for answer in answers if answer.leader])
    _correct([answer for answer in answers if not answer.leader])
    return answers


def _correct(answers: Sequence[Answer]) -> None:
    claims = [claim for answer in answers for claim in answer.claims]
    untested = [1.0] * sum(answer.untested_pairs for answer in answers)
    corrected = holm([claim.p_value for claim in claims] + untested)
    for claim, p_value in zip(claims, corrected, strict=False):
        claim.corrected_p = float(p_value)
    for answer in answers:
        for claim in answer.claims:
            entry = answer.row.entries[claim.rival or claim.judge]
            row = {"metric": claim.gap.metric if claim.gap else answer.row.metric, **entry.measure.condition}
            # That row was chosen before the run, and its looks have corrected for the judges.
            if row == entry.measured.run.settled:
                claim.corrected_p = claim.p_value
        # What one more claim would have to pass, if the others stayed as they are.
        answer.level = LEVEL / max(1, int((corrected >= LEVEL).sum()))


def _claimed(question: Question, row: Row, pairs: Pairs) -> Answer:
    if not question.ranked_by or len(row.entries) == 1:
        effect = question.effect
        found = row.entries.items()
        claims = (
            [Claim(name, entry.estimate, reference=effect.reference) for name, entry in found]
            if effect
            else []
        )
        return Answer(question, row, claims)
    compared: dict[frozenset[str], Claim | None] = {}

    def claim(first: str, second: str) -> Claim | None:
        """For whichever of the two is ahead on the items that they share."""
        pair = frozenset((first, second))
        if pair not in compared:
            gap = pairs.gap(row.entries[first], row.entries[second], question.ranked_by)
            compared[pair] = gap and _oriented(first, second, gap)
        return compared[pair]

    def place(judge: str) -> float:
        value = surely(row.entries[judge].estimate)
        return math.inf if math.isnan(value) else -value if row.metric in HIGHER_IS_BETTER else value

    judges = sorted(row.entries, key=place)
    leader = judges[0]
    for challenger in judges[1:]:
        if duel := claim(leader, challenger):
            leader = duel.judge
    for pair in combinations(judges, 2):
        if len(judges) <= _MOST_ALL_PAIRS or leader in pair:
            claim(*pair)
    untested = math.comb(len(judges), 2) - len(compared)
    return Answer(question, row, list(filter(None, compared.values())), leader, untested)


def surely(estimate: Estimate, reference: float = 0) -> float:
    """The value; or of all that a bound allows, the nearest to the reference."""
    least, most = estimate.lies if isinstance(estimate, Censored) else (estimate.value, estimate.value)
    return math.nan if math.isnan(least) else min(max(reference, least), most)


def _oriented(first: str, second: str, gap: Gap) -> Claim:
    lead = gap.estimate if gap.metric in HIGHER_IS_BETTER else gap.estimate.negated()
    return (
        Claim(first, lead, second, gap) if not surely(lead) < 0 else Claim(second, lead.negated(), first, gap)
    )
