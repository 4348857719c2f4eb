"""Differences between protocols and between judges, paired wherever the two share their items."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, product

import numpy as np
import pandas as pd

from voirdire.scorers.measures.common import Condition, Measure, Named, bounded, under, with_cases
from voirdire.scorers.measures.verdicts.rows import arms, filled, frame_of, groups, ranking, with_scores
from voirdire.scorers.records import Record
from voirdire.scorers.statistics import unpaired
from voirdire.scorers.statistics.agreement import agreement, kappa
from voirdire.scorers.statistics.estimates import point, share
from voirdire.scorers.statistics.paired import Scores

UNPAIRED = {"paired": "no"}


def between_protocols(rows: pd.DataFrame) -> Iterator[Measure]:
    """Each two protocols with the same debater, or of which one has none: `protocol` minus the other."""
    # A judge reading alone is the baseline of any other protocol.
    ordered = sorted(arms(rows), key=lambda arm: ("debater" in arm[0], arm[0].get("protocol") != "direct"))
    for (baseline, theirs), (condition, own) in combinations(ordered, 2):
        if (
            baseline.get("task") == condition.get("task")
            and baseline.get("debater") in (None, condition.get("debater"))
            and baseline.get("protocol") != condition.get("protocol")
        ):
            versus = {**condition, "minus": baseline.get("protocol", "none")}
            yield from differences(versus, own, theirs)
            for part, members in groups(own):
                yield from differences({**versus, **part}, members, theirs[theirs["group"] == part["group"]])


def between_judges(
    own: pd.DataFrame, theirs: pd.DataFrame, rival: Condition, same_file: bool
) -> Iterator[Measure]:
    """One judge minus another under each protocol and debater that both have, and their agreement."""
    if not same_file and not _same_items(own, theirs):
        return
    for condition, rows, partners in _shared_arms(own, theirs):
        versus = {**condition, **rival}
        yield from differences(versus, rows, partners)
        yield from under(versus, _agreement(rows, partners))


def judge_differences(first: Sequence[Record], second: Sequence[Record]) -> Iterator[Measure]:
    """The first judge's scores minus the second's under each protocol and debater, on their shared items."""
    own, theirs = frame_of(first), frame_of(second)
    if not _same_items(own, theirs):
        return
    for condition, rows, partners in _shared_arms(own, theirs):
        found = differences(condition, rows[rows["item"].isin(partners["item"])], partners)
        yield from (measure for measure in found if measure.metric.endswith("_difference"))


def with_exported_judges(rows: pd.DataFrame, records: Sequence[Record]) -> Iterator[Measure]:
    """A rater against each model. The records hold the models' verdicts on the very same prompts."""
    seen: list[Mapping[str, list[float | None]]] = [record.get("_models", {}) for record in records]
    for model in sorted({name for verdicts in seen for name in verdicts}):
        own = rows[[model in verdicts for verdicts in seen]]
        readings = [seen[index][model] for index in own.index]
        theirs = own.loc[own.index.repeat([len(verdicts) for verdicts in readings])]
        theirs = with_scores(theirs.assign(verdict=np.concatenate(readings).astype(float)))
        yield from between_judges(own, theirs, {"versus": model}, same_file=True)


def differences(condition: Condition, first: pd.DataFrame, second: pd.DataFrame) -> Iterator[Measure]:
    """The first's scores minus the second's: on their shared items, if those are half of either's."""
    first, second = (rows.dropna(subset=["label", "exact"], how="all") for rows in (first, second))
    shared = np.intersect1d(first["item"], second["item"])
    if 2 * len(shared) >= min(first["item"].nunique(), second["item"].nunique()):
        contrast = _paired
        first, second = (rows[rows["item"].isin(shared)] for rows in (first, second))
    else:
        contrast, condition = _unpaired, {**condition, **UNPAIRED}
    read = [rows.dropna(subset="verdict") for rows in (first, second)]
    if any(rows.empty for rows in read):
        return
    cases = []
    if first["verdict"].hasnans or second["verdict"].hasnans:
        cases = [
            contrast(filled(first, rightly=case), filled(second, rightly=not case)) for case in (False, True)
        ]
    yield from with_cases(under(condition, bounded(contrast(*read), *cases)))


def _shared_arms(
    own: pd.DataFrame, theirs: pd.DataFrame
) -> list[tuple[Condition, pd.DataFrame, pd.DataFrame]]:
    pairs = product(arms(own), arms(theirs))
    return [
        (condition, rows, partners) for (condition, rows), (other, partners) in pairs if condition == other
    ]


def _scores(first: pd.DataFrame, second: pd.DataFrame) -> list[str]:
    if first["label"].isna().all():
        return ["mae"]
    tied = any((rows["verdict"] == 0.5).any() for rows in (first, second))
    return ["accuracy", "strict_accuracy", "brier"] if tied else ["accuracy", "brier"]


def _paired(first: pd.DataFrame, second: pd.DataFrame) -> Named:
    first, second = first[first["item"].isin(second["item"])], second[second["item"].isin(first["item"])]
    if first.empty:
        return
    clusters = first.groupby("item")["cluster"].first()
    for score in _scores(first, second):
        own, theirs = (Scores.of(rows.groupby("item")[score].mean()) for rows in (first, second))
        yield f"{score}_difference", own.minus(theirs, clusters)
    if first["label"].nunique() == 2:
        yield "auroc_difference", ranking(first, by_item=True).auroc_minus(ranking(second, by_item=True))


def _unpaired(first: pd.DataFrame, second: pd.DataFrame) -> Named:
    for score in _scores(first, second):
        samples = ((rows[score], rows["cluster"]) for rows in (first, second))
        yield f"{score}_difference", unpaired.mean_difference(*samples)
    if first["label"].nunique() == second["label"].nunique() == 2:
        yield "auroc_difference", unpaired.auroc_difference(_placements(first), _placements(second))
    both = pd.concat([first, second])
    if both["label"].notna().all() and both["cluster"].nunique() < len(both):
        hits = (rows["strict_accuracy"].to_numpy() for rows in (first, second))
        yield "unclustered_p", point(unpaired.unclustered_p(*hits), both["cluster"])


def _placements(rows: pd.DataFrame) -> list[unpaired.Sample]:
    placed = rows.assign(placement=ranking(rows).placements())
    return [(members["placement"], members["cluster"]) for _, members in placed.groupby("label")]


def _agreement(first: pd.DataFrame, second: pd.DataFrame) -> Named:
    """On the items that both judged, labelled or not, and in the same order where both give one."""
    keys = ["item", "order"] if set(first["order"]) & set(second["order"]) else ["item"]
    own, theirs = (
        rows.dropna(subset="verdict").groupby(keys).agg({"decision": "mean", "cluster": "first"})
        for rows in (first, second)
    )
    both = own.merge(theirs, on=keys, suffixes=("", "_theirs"))
    if len(both):
        pair = both["decision"].to_numpy(), both["decision_theirs"].to_numpy()
        yield "agreement", share(agreement(*pair), both["cluster"])
        yield "agreement_kappa", kappa(*pair, both["cluster"])


def _same_items(first: pd.DataFrame, second: pd.DataFrame) -> bool:
    """Whether two files share items. Names such as 1, 2, 3 recur by chance, but then labels disagree."""
    own, theirs = (rows.groupby("item")["label"].first() for rows in (first, second))
    return bool(own.index.isin(theirs.index).any()) and not ((own - theirs).abs() > 0).any()
