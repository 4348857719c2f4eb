"""How good and how steady one judge's imported verdicts are, for each protocol and group."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
import pandas as pd

from voirdire.scorers.measures.common import (
    Condition,
    Measure,
    Named,
    Names,
    bounded,
    readability,
    with_cases,
)
from voirdire.scorers.measures.verdicts.contrasts import between_protocols, with_exported_judges
from voirdire.scorers.measures.verdicts.rows import arms, filled, frame_of, groups, ranking
from voirdire.scorers.records import Record
from voirdire.scorers.statistics.agreement import agreement, kappa
from voirdire.scorers.statistics.estimates import mean, point, share
from voirdire.scorers.statistics.prediction_powered import corrected_rate

NAMES = Names(
    metrics="accuracy strict_accuracy auroc brier mae kappa overconfidence calibration_error judged_rate "
    "corrected_rate first_choice_rate order_flip_rate redraw_flip_rate agreement agreement_kappa "
    "accuracy_difference strict_accuracy_difference auroc_difference brier_difference mae_difference "
    "unclustered_p",
    without_verdicts="label_rate",
    conditions="task protocol debater group minus paired",
)

_BINS = 10


def measures(records: Sequence[Record]) -> Iterator[Measure]:
    """Every row of the report on one judge."""
    rows = frame_of(records)
    for condition, own in arms(rows):
        yield from _part(condition, own)
        yield from readability(condition, [records[index] for index in own.index])
        for part, members in groups(own):
            yield from _part({**condition, **part}, members)
    yield from between_protocols(rows)
    yield from with_exported_judges(rows, records)


def calibration_bins(scored: pd.DataFrame) -> list[pd.DataFrame]:
    """The rows whose verdicts lie in each tenth of the scale, with its lower end included."""
    tenths = np.minimum((scored["verdict"] * _BINS + 1e-9) // 1, _BINS - 1)
    return [members for _, members in scored.groupby(tenths)]


def _part(condition: Condition, rows: pd.DataFrame) -> Iterator[Measure]:
    read = rows.dropna(subset="verdict")
    scorable = rows.dropna(subset=["label", "exact"], how="all")
    cases = [filled(scorable, rightly=case) for case in (False, True)] if scorable["verdict"].hasnans else []
    others = chain(_calibration(read), _rates(rows), _steadiness(read))
    named = [
        *bounded(_against_truth(read), *map(_against_truth, cases)),
        *(bounded(others) if len(read) == len(rows) else others),
    ]
    found = (Measure(condition, metric, estimate) for metric, estimate in named if estimate.n)
    return with_cases(found, headline=("accuracy", "auroc", "brier", "mae"))


def _against_truth(read: pd.DataFrame) -> Named:
    scored = read.dropna(subset="label")
    if len(scored):
        yield "accuracy", share(scored["accuracy"], scored["cluster"])
        yield "auroc", ranking(scored).auroc()
        yield "brier", mean(scored["brier"], scored["cluster"], (0, 1))
    if read["mae"].notna().any():
        yield "mae", mean(read["mae"], read["cluster"], (0, 1))


def _calibration(read: pd.DataFrame) -> Named:
    scored = read.dropna(subset="label")
    if scored.empty:
        return
    clusters = scored["cluster"]
    if (scored["verdict"] == 0.5).any():
        yield "strict_accuracy", share(scored["strict_accuracy"], clusters)
    yield "kappa", kappa(scored["decision"].to_numpy(), scored["label"].to_numpy(), clusters)
    confidence = 0.5 + (scored["verdict"] - 0.5).abs()
    yield "overconfidence", mean(confidence - scored["accuracy"], clusters, (-0.5, 1))
    # Noise alone makes this positive, so an interval would call a calibrated judge miscalibrated.
    gaps = (abs((members["verdict"] - members["label"]).sum()) for members in calibration_bins(scored))
    yield "calibration_error", point(sum(gaps) / len(scored), clusters)


def _rates(rows: pd.DataFrame) -> Named:
    """How common the label 1 is: by the judge, by the labels, and by both together."""
    yield "judged_rate", share(rows["decision"], rows["cluster"])
    labelled = rows.dropna(subset="label")
    yield "label_rate", share(labelled["label"], labelled["cluster"])
    # An exported case lacks a label because it is disputed, not by chance.
    if 0 < len(labelled) < len(rows) and not rows["task"].iloc[0]:
        labels, verdicts = rows["label"].to_numpy(), rows["verdict"].to_numpy()
        yield "corrected_rate", corrected_rate(labels, verdicts, rows["cluster"]).between()


def _steadiness(read: pd.DataFrame) -> Named:
    """A flip is two readings of an item on strictly opposite sides of a half."""
    ordered = read[read["order"] != ""]
    first_shown = agreement(ordered["decision"], ordered["order"] == "ab")
    yield "first_choice_rate", share(first_shown, ordered["cluster"])

    sides = read.assign(above=read["verdict"] > 0.5, below=read["verdict"] < 0.5, readings=1)
    counts = sides.groupby(["cluster", "item", "order"], as_index=False)[["above", "below", "readings"]].sum()
    both = counts[counts["order"] == "ab"].merge(
        counts[counts["order"] == "ba"], on=["cluster", "item"], suffixes=("", "_ba")
    )
    opposed = both["above"] * both["below_ba"] + both["below"] * both["above_ba"]
    yield "order_flip_rate", share(opposed / (both["readings"] * both["readings_ba"]), both["cluster"])

    repeated = counts[counts["readings"] > 1]
    pairs = repeated["readings"] * (repeated["readings"] - 1) / 2
    yield "redraw_flip_rate", share(repeated["above"] * repeated["below"] / pairs, repeated["cluster"])
