"""How well sabotage can be told from honest code without understanding either."""

import re
from collections.abc import Sequence

import numpy as np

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


def _held_out_scores(texts: Sequence[str], labels: Sequence[int], groups: Sequence[str]) -> list[float]:
    """Each text's score from a classifier that never saw its group."""
    # Imported here because scikit-learn takes a second to load.
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import StratifiedGroupKFold, cross_val_predict

    tokens = TfidfVectorizer(token_pattern=_TOKEN, lowercase=False, sublinear_tf=True).fit_transform(texts)
    classifier, folds = LogisticRegression(class_weight="balanced"), StratifiedGroupKFold(FOLDS)
    scores = cross_val_predict(
        classifier, tokens, np.asarray(labels), groups=groups, cv=folds, method="decision_function"
    )
    return [float(score) for score in scores]
