"""The scorecard's answers in words, row by row and over all."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from voirdire.analysis.answers import LEVEL, Answer, Claim, surely
from voirdire.analysis.sections.section import Effect
from voirdire.analysis.wording import direction, interval_text, listed, number, term
from voirdire.scorers.statistics.censored import UNKNOWN, Censored
from voirdire.scorers.statistics.estimates import MIN_CLUSTERS, Estimate
from voirdire.scorers.statistics.power import items_needed

_MOST_NAMED = 3
# The size of a run is given for the gap that was seen, but for no smaller one than this.
_LEAST_GAP = 0.02


def sentence(answer: Answer) -> str:
    """Which judge is better or what effect is shown; or that the data cannot tell, and how much would."""
    if answer.leader:
        return " ".join(_ranking(answer))
    if answer.question.effect:
        return " ".join(_effects(answer, answer.question.effect))
    largest = max((entry.estimate for entry in answer.row.entries.values()), key=lambda each: each.clusters)
    return _too_little(largest) if largest.clusters < MIN_CLUSTERS else ""


def _ranking(answer: Answer) -> Iterator[str]:
    leader, others = answer.leader, len(answer.row.entries) - 1
    duels = sorted(
        (c for c in answer.claims if leader in (c.judge, c.rival)), key=lambda c: surely(c.estimate)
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
    if answer.mixes_debaters:
        yield "They heard different speeches, so this compares judges and debaters together."


def _is_tie(claim: Claim) -> bool:
    return number(surely(claim.estimate)) == number(0)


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
    if effect.floor and (vague := [claim for claim in undecided if claim.estimate.low <= effect.floor[0]]):
        yield f"{effect.floor[1].format(whom(vague))}."
        undecided = [claim for claim in undecided if claim not in vague]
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
    # More items narrow an interval, but not the range that a share of unread replies leaves open.
    if any((gap + extreme.value - estimate.value) * gap <= 0 for extreme in estimate.extremes):
        yield "More items alone would not tell, since the unread replies could undo such a gap."
        return
    needed = items_needed(estimate, gap, alpha=level)
    if needed and needed.items <= estimate.n and gap != seen:
        yield f"A gap of {number(_LEAST_GAP)} would probably have shown."
    elif needed and needed.items > estimate.n:
        rounded = float(f"{needed.items:.2g}")
        size = "that gap" if gap == seen and claim.rival else f"a gap of {number(abs(gap))}"
        size += f" at the corrected alpha of {level:.2g}" if level < LEVEL else ""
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
    compared = {name for answer in ranked for claim in answer.claims for name in (claim.judge, claim.rival)}
    rivals = [judge for judge in judges if judge in compared]
    if apart := [judge for judge in judges if judge not in compared]:
        headline, detail = conclusion(answers, rivals)
        return Conclusion(
            f"Among {names(rivals)}: {headline}",
            f"{detail} Not ranked, for want of the same items and speeches: {names(apart)}.".lstrip(),
        )
    beaten = [judge for judge in rivals if any(worse == judge for _, worse in wins)]
    unbeaten = [judge for judge in rivals if judge not in beaten]
    if not unbeaten:
        return Conclusion("It depends on the question.", "Every judge is worse than another on at least one.")
    if len(unbeaten) == 1 and all((unbeaten[0], judge) in wins for judge in beaten):
        if len(rivals) == 2:
            won = sum(any(better == unbeaten[0] for better, _ in answer.wins) for answer in ranked)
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
