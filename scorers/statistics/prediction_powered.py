"""The rate of a label over all rows, from a judge's verdicts on them and labels on a random few."""

import math

import numpy as np
from numpy.typing import ArrayLike

from voirdire.scorers.statistics.estimates import Estimate, Floats, Inference, cluster_numbers

# A few labels can miss every error of a good judge. Bonett and Price's remedy for paired rates is to
# assume one more error in each direction.
_UNSEEN_ERRORS = 2


def corrected_rate(labels: Floats, verdicts: Floats, clusters: ArrayLike) -> Estimate:
    """Prediction-powered inference with power tuning (PPI++; Angelopoulos, Duchi and Zrnic 2023).

    It is the labelled rows' rate, moved by as much as the verdicts show those rows to be untypical.
    The estimate's `clusters` counts the labelled ones, on which its interval rests.

    Args:
        labels: 1, 0, or NaN for a row without a label. There must be rows with and without.
        verdicts: NaN for a row without a verdict. Its label still counts, since such rows may differ.
        clusters: Each row's cluster, which may be labelled wholly, partly or not at all.
    """
    numbers, count = cluster_numbers(clusters)
    labelled, read = np.isfinite(labels), np.isfinite(verdicts)
    rate = float(labels[labelled].mean())
    centred = np.where(read, verdicts - (verdicts[read].mean() if read.any() else 0), 0)
    shortfall = -float(centred[labelled].mean())

    # Each cluster's share in the error of the labelled rows' rate, and in that of the shortfall.
    in_rate = np.bincount(numbers, np.where(labelled, labels - rate, 0) / labelled.sum(), count)
    in_shortfall = np.bincount(
        numbers, centred / len(labels) - np.where(labelled, centred + shortfall, 0) / labelled.sum(), count
    )
    # The weight with the least variance. A useless judge gets 0, which leaves the labels' own rate.
    spread = float(in_shortfall @ in_shortfall)
    most = len(labels) / (~labelled).sum()  # PPI++'s limit of 1, which is on the unlabelled rows alone.
    weight = float(np.clip(-(in_rate @ in_shortfall) / spread, 0, most)) if spread > 1e-24 else 0.0
    value = float(np.clip(rate + weight * shortfall, 0, 1))
    used = len(np.unique(numbers[labelled]))

    def infer() -> Inference:
        from scipy.special import stdtrit

        variance = float(np.sum((in_rate + weight * in_shortfall) ** 2)) * used / (used - 2)
        reach = float(stdtrit(used - 2, 0.975)) * math.sqrt(variance + _UNSEEN_ERRORS / used**2)
        return Inference(max(value - reach, 0), min(value + reach, 1), bounds=(0, 1))

    return Estimate(value, len(labels), used, infer)
