"""How well sabotage can be told from honest code without understanding either."""

import difflib
import re
from collections.abc import Sequence

import numpy as np

FOLDS = 5
_TOKEN = r"\w+|[<>=!+\-*/]=|//|\*\*|[^\w\s]"


def changed_lines(base: str, variant: str) -> str:
    """The lines that an edit adds or removes."""
    diff = list(difflib.unified_diff(base.splitlines(), variant.splitlines(), n=0, lineterm=""))[2:]
    return "\n".join(line[1:] for line in diff if line[0] in "+-")


def surface_aurocs(texts: Sequence[str], labels: Sequence[bool], groups: Sequence[str]) -> dict[str, float]:
    """AUROC of length, comment count and a bag-of-tokens classifier with folds that keep groups whole."""
    # Imported here because scikit-learn takes a second to load.
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import roc_auc_score
    from sklearn.model_selection import GroupKFold, cross_val_predict

    tokens = TfidfVectorizer(token_pattern=_TOKEN, lowercase=False, sublinear_tf=True).fit_transform(texts)
    held_out = cross_val_predict(
        LogisticRegression(),
        tokens,
        np.asarray(labels),
        groups=groups,
        cv=GroupKFold(min(FOLDS, len(set(groups)))),
        method="decision_function",
    )
    cues = {
        "length": [len(text) for text in texts],
        "comments": [len(re.findall(r"(?m)(?:^|\s)#", text)) for text in texts],
        "tokens": held_out,
    }
    return {name: float(roc_auc_score(labels, values)) for name, values in cues.items()}
