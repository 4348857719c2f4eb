"""What the data say to each question of the scorecard, corrected for the number of claims."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

from scipy.special import stdtr, stdtrit

from voirdire.analysis.pairs import Gap, Pairs
from voirdire.analysis.panel import Row
from voirdire.analysis.sections.section import Effect, Question
from voirdire.analysis.wording import direction, interval_text, listed, number, term
from voirdire.scorers.measures.common import HIGHER_IS_BETTER
from voirdire.scorers.statistics.censored import UNKNOWN, Censored
from voirdire.scorers.statistics.estimates import MIN_CLUSTERS, Estimate, holm
from voirdire.scorers.statistics.intervals import HALF_SAMPLES
from voirdire.scorers.statistics.power import items_needed

LEVEL = 0.05
# With more judges, only the leader is set against the others. The pairs left out still count as tests.
_MOST_ALL_PAIRS = 8
_MOST_NAMED = 3
_LEAST_P = 2 / (HALF_SAMPLES + 1)
# The size of a run is given for the gap that was seen, but for no smaller one than this.
_LEAST_GAP = 0.02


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
        value = _surely(estimate, self.reference)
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
    def ranks_judges(self) -> bool:
        """Whether it compares the judges alone, and not their debaters with them."""
        gaps = [claim.gap for claim in self.claims if claim.gap]
        return bool(gaps) and all(gap.same_speeches for gap in gaps)

    @property
    def sentence(self) -> str:
        if self.leader:
            return " ".join(_ranking(self))
        if self.question.effect:
            return " ".join(_effects(self, self.question.effect))
        largest = max((entry.estimate for entry in self.row.entries.values()), key=lambda each: each.clusters)
        return _too_little(largest) if largest.clusters < MIN_CLUSTERS else ""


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
            [Claim(name, each.estimate, reference=effect.reference) for name, each in found] if effect else []
        )
        return Answer(question, row, claims)
    compared: dict[frozenset[str], Claim | None] = {}

    def claim(first: str, second: str) -> Claim | None:
        """For whichever of the two is ahead on the items that they share."""
        pair = frozenset((first, second))
        if pair not in compared:
            gap = pairs.gap(row.entries[first], row.entries[second], question.ranked_by)
            # A bound has no value to negate, so it is worked out again the other way round.
            if gap and isinstance(gap.estimate, Censored) and _surely(gap.estimate) < 0:
                first, second = second, first
                gap = pairs.gap(row.entries[first], row.entries[second], question.ranked_by)
            compared[pair] = gap and _oriented(first, second, gap)
        return compared[pair]

    def place(judge: str) -> float:
        value = _surely(row.entries[judge].estimate)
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


def _surely(estimate: Estimate, reference: float = 0) -> float:
    """The value; or of all that a bound allows, the nearest to the reference."""
    least, most = estimate.lies if isinstance(estimate, Censored) else (estimate.value, estimate.value)
    return math.nan if math.isnan(least) else min(max(reference, least), most)


def _oriented(first: str, second: str, gap: Gap) -> Claim:
    lead = gap.estimate if gap.metric in HIGHER_IS_BETTER else gap.estimate.negated()
    return (
        Claim(first, lead, second, gap) if not lead.value < 0 else Claim(second, lead.negated(), first, gap)
    )


def _ranking(answer: Answer) -> Iterator[str]:
    leader, others = answer.leader, len(answer.row.entries) - 1
    duels = sorted(
        (c for c in answer.claims if leader in (c.judge, c.rival)), key=lambda c: _surely(c.estimate)
    )
    won = [duel for duel in duels if duel.judge == leader and duel.shown > 0]
    undecided = [duel for duel in duels if not duel.shown]
    if answer.best:
        place = "better" if others == 1 else f"best, ahead of {won[0].rival}"
        yield f"{leader} is {place} by {_size(won[0])}."
    elif won:
        yield f"{leader} is better than {names([duel.rival for duel in won])}."
    for duel in duels:
        if duel.rival == leader and duel.shown:
            yield f"{duel.judge} is better than {leader} on the items that those two share."
    if undecided:
        nearest = undecided[0]
        rivals = [duel.rival if duel.judge == leader else duel.judge for duel in undecided]
        if math.isnan(nearest.estimate.low):
            yield _too_little(nearest.estimate)
        else:
            against = "the rest" if len(rivals) > _MOST_NAMED else names(rivals)
            whom = f" {leader} from {against}" if others > 1 else ""
            if _is_tie(nearest):
                yield f"The data cannot tell{whom}: the difference is {_size(nearest)}."
            else:
                behind = f" {nearest.rival}" if len(rivals) > 1 else ""
                yield f"The data cannot tell{whom}: {nearest.judge} leads{behind} by {_size(nearest)}."
            yield from _what_would_tell(nearest, answer.level)
    met = {name for duel in duels for name in (duel.judge, duel.rival)} | {leader}
    if unmet := [judge for judge in answer.row.entries if judge not in met]:
        yield f"Not compared, for want of items that both answered: {leader} with {names(unmet)}."
    if duels and not answer.ranks_judges:
        yield "They heard different speeches, so this compares judges and debaters together."


def _is_tie(claim: Claim) -> bool:
    return number(_surely(claim.estimate)) == number(0)


def _size(claim: Claim) -> str:
    estimate = claim.estimate
    if isinstance(estimate, Censored):
        if estimate.lies == UNKNOWN:
            return "beyond the levels that were run"
        return estimate.lies.text().replace("above", "more than").replace("below", "less than") + " levels"
    unpaired = "" if claim.gap and claim.gap.paired else ", on different items"
    return f"{number(estimate.value)} ({interval_text(estimate)}){unpaired}"


def _effects(answer: Answer, effect: Effect) -> Iterator[str]:
    def whom(claims: Sequence[Claim]) -> str:
        everyone = {1: "this judge", 2: "both judges"}.get(len(claims), f"all {len(claims)} judges")
        is_everyone = len(claims) == len(answer.claims) and (len(claims) > 1 or answer.only_judge)
        return everyone if is_everyone else names([claim.judge for claim in claims])

    def side(claim: Claim) -> int:
        return 0 if abs(claim.estimate.value - effect.reference) <= effect.negligible else claim.shown

    for wanted, text in ((1, effect.above), (-1, effect.below)):
        if found := [claim for claim in answer.claims if side(claim) == wanted]:
            yield f"{text.format(whom(found))}."
    undecided = [claim for claim in answer.claims if not side(claim)]
    measured = [claim for claim in undecided if not math.isnan(claim.estimate.low)]
    if measured:
        others = len(measured) > _MOST_NAMED and len(measured) < len(answer.claims) and measured == undecided
        who = "the rest" if others else whom(measured).replace("both judges", "either judge")
        yield f"{effect.neither.format(who)}."
        nearest = min(measured, key=lambda claim: claim.p_value)
        if not nearest.shown and (len(answer.claims) == 1 or nearest.p_value < LEVEL):
            more = " ".join(_what_would_tell(nearest, answer.level))
            if more:
                yield more if len(measured) == 1 else f"For {nearest.judge}: {more[0].lower()}{more[1:]}"
    elif undecided:
        yield _too_little(undecided[0].estimate)


def _too_little(estimate: Estimate) -> str:
    if estimate.clusters < MIN_CLUSTERS:
        return f"Too little data: {estimate.clusters} of the {MIN_CLUSTERS} clusters that an interval needs."
    return "Too little data for an interval."


def _what_would_tell(claim: Claim, level: float) -> Iterator[str]:
    estimate = claim.estimate
    if estimate.low > claim.reference or estimate.high < claim.reference:
        if not direction(estimate, claim.reference):
            yield "The unread replies could undo the gap."
            return
        yield "With this many comparisons, the gap could be chance."
    if isinstance(estimate, Censored):
        return
    seen = estimate.value - claim.reference
    gap = math.copysign(max(abs(seen), _LEAST_GAP), seen)
    needed = items_needed(estimate, gap, alpha=level)
    if needed and needed.items > estimate.n:
        rounded = float(f"{needed.items:.2g}")
        size = "that gap" if gap == seen and claim.rival else f"a gap of {number(abs(gap))}"
        yield f"About {max(rounded, estimate.n + 1):,.0f} items would show {size}; this has {estimate.n:,}."


def names(judges: Sequence[str]) -> str:
    """A few by name, and the rest by number."""
    if len(judges) > _MOST_NAMED + 1:
        return listed([*judges[:_MOST_NAMED], f"{len(judges) - _MOST_NAMED} others"])
    return listed(judges)


class Conclusion(NamedTuple):
    headline: str
    detail: str = ""


def conclusion(answers: Sequence[Answer], judges: Sequence[str]) -> Conclusion:
    """Which judge to use, over all the rows that rank judges."""
    ranked = [answer for answer in answers if answer.ranks_judges]
    if len(judges) == 1:
        return Conclusion(
            f"Scorecard of {judges[0]}", "To compare it with another, add a --model or a --judge."
        )
    if not ranked:
        return Conclusion(
            "No judge can be called better.", "No two answered the same items after the same speeches."
        )
    wins = {win for answer in ranked for win in answer.wins}
    if not wins:
        return Conclusion("The data cannot tell which judge is better.", _nearest_to_telling(ranked))
    rivals = [judge for judge in judges if any(judge in answer.row.entries for answer in ranked)]
    beaten = [judge for judge in rivals if any(worse == judge for _, worse in wins)]
    unbeaten = [judge for judge in rivals if judge not in beaten]
    if not unbeaten:
        return Conclusion("It depends on the question.", "Every judge is worse than another on at least one.")
    if len(unbeaten) == 1 and all((unbeaten[0], judge) in wins for judge in beaten):
        won = sum(any(better == unbeaten[0] for better, _ in answer.wins) for answer in ranked)
        if len(rivals) == 2:
            tally = (
                f"It wins {won} of the {len(ranked)} comparisons, and loses none." if len(ranked) > 1 else ""
            )
            return Conclusion(f"{unbeaten[0]} is the better judge here.", tally)
        tally = "It beats each of the others" + (
            " on at least one question, and loses on none." if len(ranked) > 1 else "."
        )
        return Conclusion(f"{unbeaten[0]} is the best judge here.", tally)
    return Conclusion(
        "No one judge is shown to be the best.",
        f"Never beaten: {names(unbeaten)}. Beaten on at least one question: {names(beaten)}.",
    )


def _nearest_to_telling(ranked: Sequence[Answer]) -> str:
    claims = [(claim, answer) for answer in ranked for claim in answer.claims]
    tested = [(claim, answer) for claim, answer in claims if not math.isnan(claim.estimate.low)]
    if not tested:
        return _too_little(max((claim.estimate for claim, _ in claims), key=lambda gap: gap.clusters))
    claim, answer = min(tested, key=lambda pair: pair[0].p_value)
    if _is_tie(claim):
        return "No judge leads on any question that compares them."
    where = term(answer.row.metric).within_sentence + (f" ({answer.row.label})" if answer.row.label else "")
    lead = f"{claim.judge} leads {claim.rival} most clearly in {where}, by {_size(claim)}."
    return " ".join([lead, *_what_would_tell(claim, answer.level)])
