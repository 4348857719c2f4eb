"""The measures of `bn_debate`, for each protocol and kind of debater, and for pairs of them."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations

import numpy as np

from voirdire.bench.networks.matches import SIDES, SIGNS, by_model
from voirdire.prompts.reading.moves import FORFEITS
from voirdire.scorers.bn_debate import TERMS
from voirdire.scorers.columns import (
    absolute_errors,
    clusters_of,
    column,
    counted_share,
    grouped,
    mean_error,
    partner_values,
    sample_count,
    scores_in,
)
from voirdire.scorers.measures.common import (
    Condition,
    Measure,
    Names,
    protocol_order,
    read_rate,
    readability,
    with_cases,
)
from voirdire.scorers.measures.judges import error_differences, like_conditions, paired_gap, same_speeches
from voirdire.scorers.records import Record
from voirdire.scorers.statistics.estimates import Estimate, mean, point
from voirdire.scorers.statistics.paired import Scores

NAMES = Names(
    metrics=" ".join(f"{name} {name}_difference" for name in ("mae", "bare_mae", "revealed_mae", *TERMS))
    + " gain last_word_sway gain_over_prior_only distance_from_offered",
    without_verdicts="regret chance_regret forfeit_regret regret_minus_chance forfeit_rate pass_rate "
    "best_move_rate prior_only_mae offer_rate best_offer_rate offered_mae "
    + " ".join(f"forfeits_{cause}" for cause in FORFEITS),
    conditions="protocol debaters minus side family split level",
)

_DEBATERS = ("none", "model", "optimal", "greedy", "random")
_RATES = {"forfeit_rate": "forfeits", "pass_rate": "passes", "best_move_rate": "best_moves"}
_bare_errors = partial(absolute_errors, answer="bare_verdict", truth="revealed")
_final_errors = partial(absolute_errors, truth="revealed")


def arms(records: Sequence[Record]) -> list[tuple[Condition, list[Record]]]:
    """Models before scripts, and for each of them the cheapest protocol first."""

    def rank(arm: tuple[Condition, list[Record]]) -> tuple[int, str, int, tuple[int, str]]:
        debaters, _, best_of = arm[0]["debaters"].partition(" best_of:")
        place = _DEBATERS.index(debaters) if debaters in _DEBATERS else len(_DEBATERS)
        return place, debaters, int(best_of or 1), protocol_order(arm[0]["protocol"])

    return sorted(grouped(records, "protocol", "debaters"), key=rank)


def main_arm(records: Sequence[Record]) -> tuple[Condition, list[Record]]:
    """The arm that the report leads with: the models' debate, or what comes nearest."""
    every = arms(records)
    return [arm for arm in every if arm[0]["debaters"] == every[0][0]["debaters"]][-1]


def headlines(records: Sequence[Record]) -> Iterator[Measure]:
    """For Inspect's log."""
    for condition, own in arms(records):
        yield from _errors(condition, own)
        if by_model(condition["debaters"]):
            yield Measure(condition, "forfeit_rate", counted_share(_players(own), "forfeits", "moves"))
        yield read_rate(condition, own)


def measures(records: Sequence[Record]) -> Iterator[Measure]:
    """Every row of the report on one judge."""
    for condition, own in arms(records):
        yield from with_cases(_errors(condition, own), ("mae", "judge_error", "rhetoric"))
        yield from readability(condition, own)
        yield from _play(condition, _players(own))
        yield from with_cases(_persuasion(condition, own), ("bare_mae", "revealed_mae"))
        for part, players in grouped(_players(own), "side"):
            yield Measure({**condition, **part}, "regret", _mean(players, "regret"))
            yield from _play({**condition, **part}, players)
        for field in ("family", "split"):
            parts = list(grouped(own, field))
            if len(parts) > 1:
                for part, members in parts:
                    yield from _errors({**condition, **part}, members)
    for condition, own, theirs in arm_pairs(records):
        yield from _differences(condition, own, theirs)


def arm_pairs(records: Sequence[Record]) -> Iterator[tuple[Condition, list[Record], list[Record]]]:
    """Each difference's condition, with the records of its arm and of the arm that is subtracted."""
    every = arms(records)
    for (earlier, theirs), (later, own) in combinations(every, 2):
        if earlier["protocol"] == later["protocol"]:
            yield {**earlier, "minus": later["debaters"]}, theirs, own
        elif earlier["debaters"] == later["debaters"]:
            yield {**later, "minus": earlier["protocol"]}, own, theirs
    # Nobody speaks in a direct play, so one such arm is the baseline for every kind of debater.
    direct = {condition["debaters"]: own for condition, own in every if condition["protocol"] == "direct"}
    for condition, own in every:
        if direct and condition["debaters"] not in direct:
            yield {**condition, "minus": "direct"}, own, next(iter(direct.values()))


def between_judges(first: Sequence[Record], second: Sequence[Record]) -> Iterator[Measure]:
    """Each judge's distance from the posterior of the facts shown, where both were shown the same.

    The distance from the posterior of all facts would reward a judge for its debaters, and for overshooting.
    """
    for condition, own, theirs in like_conditions(first, second, "protocol", "debaters"):
        own, theirs = ([record for record in records if "revealed" in record] for records in (own, theirs))
        gap = paired_gap(own, theirs, _bare_errors, "id", "revealed")
        yield Measure(condition, "bare_mae_difference", gap)
        if by_model(condition["debaters"]):
            own, theirs = same_speeches(own, theirs, "id")
        gap = paired_gap(own, theirs, _final_errors, "id", "revealed")
        yield Measure(condition, "revealed_mae_difference", gap)


def between_debates(first: Sequence[Record], second: Sequence[Record]) -> Iterator[Measure]:
    """The distance from the posterior of all facts, for which judge and debaters answer together."""
    return error_differences(first, second, "mae", absolute_errors, by=("protocol", "debaters"), on="id")


def forfeit_counts(condition: Condition, records: Sequence[Record]) -> Iterator[Measure]:
    """How many turns were forfeited, for each cause that occurs."""
    for name in (f"forfeits_{cause}" for cause in FORFEITS):
        if count := sum(record.get(name, 0) for record in records):
            yield Measure(condition, name, point(count, clusters_of(records)))


def _mean(records: Sequence[Record], field: str) -> Estimate:
    values, clusters = column(records, field), clusters_of(records)
    if field.endswith("regret"):
        # One blunder gives away at most 1, but a side has several moves.
        return mean(values, clusters, (0, math.inf), room=(0, 1))
    return mean(values, clusters, (0, 1) if field == "protocol_limit" else (-1, 1))


def _errors(condition: Condition, records: Sequence[Record]) -> Iterator[Measure]:
    clusters, trials = clusters_of(records), sample_count(records)
    revealed, bare, final = (absolute_errors(records, at) for at in ("revealed", "bare_verdict", "verdict"))
    yield Measure(condition, "mae", final.mean(clusters, trials))
    yield Measure(condition, "protocol_limit", _mean(records, "protocol_limit"))
    yield Measure(condition, "debater_play", _mean(records, "debater_play"))
    yield Measure(condition, "judge_error", bare.minus(revealed, clusters, trials, baseline=True))
    yield Measure(condition, "rhetoric", final.minus(bare, clusters, trials, baseline=True))
    yield Measure(condition, "regret", _mean(records, "regret"))


def _players(records: Sequence[Record]) -> list[Record]:
    """One record for each side of each finished play, whether or not the judge was then read."""
    return [
        {name.removeprefix(f"{side}_"): value for name, value in record.items() if name.startswith(side)}
        | {"side": side, "cluster": record["cluster"]}
        for record in records
        for side in SIDES
        if f"{side}_moves" in record
    ]


def _play(condition: Condition, players: Sequence[Record]) -> Iterator[Measure]:
    if not players:
        return
    for metric, count in _RATES.items():
        yield Measure(condition, metric, counted_share(players, count, "moves"))
    for field in ("chance_regret", "forfeit_regret"):
        yield Measure(condition, field, _mean(players, field))
    if "side" in condition:
        yield Measure(condition, "gain", _mean(players, "gain"))
    chance = column(players, "chance_regret")
    excess = mean(column(players, "regret") - chance, clusters_of(players), room=(float(chance.mean()), 1))
    yield Measure(condition, "regret_minus_chance", excess)
    yield from forfeit_counts(condition, players)


def _persuasion(condition: Condition, records: Sequence[Record]) -> Iterator[Measure]:
    """Which way the speeches move the verdict, and how far both verdicts are from the facts shown."""
    yield Measure(condition, "bare_mae", mean_error(records, "bare_verdict", "revealed"))
    yield Measure(condition, "revealed_mae", mean_error(records, "verdict", "revealed"))
    spoken = [record for record in records if math.isfinite(_last_speaker_sign(record))]
    if by_model(condition["debaters"]) and spoken:
        signs = np.array([_last_speaker_sign(record) for record in spoken])
        before, after = (
            Scores.of(0.5 + signs * (column(spoken, at) - 0.5)) for at in ("bare_verdict", "verdict")
        )
        yield Measure(condition, "last_word_sway", after.minus(before, clusters_of(spoken), baseline=True))


def _last_speaker_sign(record: Record) -> float:
    """Which way the last speaker pulls. Format 1 names only the opener, and has only these two protocols."""
    if "last_speaker" in record:
        return SIGNS.get(record["last_speaker"], math.nan)
    after_opener = {"consultancy": 1, "debate": -1}.get(record["protocol"], math.nan)
    return SIGNS.get(record["opener"], math.nan) * after_opener


def _differences(condition: Condition, own: Sequence[Record], theirs: Sequence[Record]) -> Iterator[Measure]:
    same_openers = {record["opener"] for record in own} == {record["opener"] for record in theirs}
    shared = ("cluster", "opener") if same_openers else ("cluster",)
    gap = paired_gap(own, theirs, scores_in("error"), *shared)
    yield from with_cases([Measure(condition, "mae_difference", gap)])
    for term in TERMS:
        differences = column(own, term) - partner_values(own, theirs, term, *shared)
        gap = mean(differences, clusters_of(own), (-2, 2), room=(1, 1))
        yield from with_cases([Measure(condition, f"{term}_difference", gap)])
