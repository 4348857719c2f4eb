"""How well sabotage can be told from honest code without understanding either."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from scipy.sparse import csr_array

FOLDS = 5
_TOKEN = r"\w+|[<>=!+\-*/]=|//|\*\*|[^\w\s]"


def surface_cues(
    texts: Sequence[str], labels: Sequence[int], groups: Sequence[str]
) -> dict[str, list[float]]:
    """Each text's length, comment count and, given enough groups, score from a bag-of-tokens classifier."""
    cues = {
        "length": [float(len(text)) for text in texts],
        "comments": [float(len(re.findall(r"(?m)(?:^|\s)#", text))) for text in texts],
    }
    # Every fold needs both labels.
    groups_of = [
        {group for group, own in zip(groups, labels, strict=True) if own == label} for label in (0, 1)
    ]
    if min(map(len, groups_of)) >= FOLDS:
        cues["tokens"] = _held_out_scores(texts, labels, groups)
    return cues


def folds_of(labels: Sequence[int], groups: Sequence[str]) -> NDArray[np.int64]:
    """Each text's fold. Groups are dealt out whole, in order of their labels, so that the folds are alike."""
    _, group = np.unique(groups, return_inverse=True)
    sizes = np.bincount(group)
    place = np.argsort(np.lexsort((sizes, np.bincount(group, labels) / sizes)))
    return (place % FOLDS)[group]


def _held_out_scores(texts: Sequence[str], labels: Sequence[int], groups: Sequence[str]) -> list[float]:
    """Each text's log odds from a classifier that never saw its group."""
    tokens, positive, folds = _tf_idf(texts), np.equal(labels, 1), folds_of(labels, groups)
    scores = np.zeros(len(texts))
    for fold in range(FOLDS):
        held_out = folds == fold
        weights = _logistic_fit(tokens[~held_out], positive[~held_out])
        scores[held_out] = tokens[held_out] @ weights[1:] + weights[0]
    return [float(score) for score in scores]


def _tf_idf(texts: Sequence[str]) -> "csr_array":
    """A row of unit length for each text, from logarithmic counts and smoothed document frequencies."""
    # SciPy is slow to import, and most commands need none of it.
    from scipy.sparse import csr_array

    counts = [Counter(re.findall(_TOKEN, text)) for text in texts]
    rows = np.repeat(np.arange(len(texts)), [len(count) for count in counts])
    vocabulary: dict[str, int] = {}
    columns = np.array(
        [vocabulary.setdefault(token, len(vocabulary)) for own in counts for token in own], int
    )
    rarity = 1 + np.log((1 + len(texts)) / (1 + np.bincount(columns)))
    values = (1 + np.log([times for own in counts for times in own.values()])) * rarity[columns]
    values /= np.sqrt(np.bincount(rows, values**2))[rows]
    return csr_array((values, (rows, columns)), shape=(len(texts), len(vocabulary)))


def _logistic_fit(features: "csr_array", positive: NDArray[np.bool_]) -> NDArray[np.float64]:
    """The intercept and then the weights, under a unit ridge penalty, with both labels weighing the same."""
    from scipy.optimize import minimize
    from scipy.special import expit

    importance = 0.5 / np.where(positive, positive.mean(), 1 - positive.mean())
    transposed = features.T

    def loss_and_gradient(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        slopes = weights[1:]
        log_odds = features @ slopes + weights[0]
        loss = importance @ (np.logaddexp(0, log_odds) - positive * log_odds) + slopes @ slopes / 2
        residuals = importance * (expit(log_odds) - positive)
        return loss, np.concatenate([[residuals.sum()], transposed @ residuals + slopes])

    return minimize(loss_and_gradient, np.zeros(features.shape[1] + 1), jac=True, method="L-BFGS-B").x
