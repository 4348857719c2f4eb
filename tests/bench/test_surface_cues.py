"""The bag-of-tokens baseline agrees with scikit-learn."""

from random import Random

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from voirdire.bench.code.surface_cues import FOLDS, folds_of, surface_cues


@pytest.mark.parametrize("seed", range(3))
def test_held_out_scores_are_those_of_scikit_learn(seed):
    dice = Random(seed)
    labels = [int(dice.random() < 0.3) for _ in range(80)]
    groups = [str(dice.randrange(25)) for _ in labels]
    words = ["x", "Y", "<=", "(", "tweak", *(f"name_{number}" for number in range(40))]
    texts = [" ".join(dice.choices(words, k=dice.randrange(30)) + ["tweak"] * label) for label in labels]
    folds = folds_of(labels, groups)
    assert len(set(zip(groups, folds, strict=True))) == len(set(groups))
    tokens = TfidfVectorizer(token_pattern=r"\S+", lowercase=False, sublinear_tf=True).fit_transform(texts)
    classifier = LogisticRegression(class_weight="balanced", tol=1e-9)
    expected = cross_val_predict(
        classifier, tokens, np.array(labels), cv=PredefinedSplit(folds), method="decision_function"
    )
    assert surface_cues(texts, labels, groups)["tokens"] == pytest.approx(expected, abs=1e-3)


def test_a_rare_label_is_spread_over_the_folds():
    labels = [int(number % 10 == 0) for number in range(50)]
    folds = folds_of(labels, [f"{number:02}" for number in range(50)])
    assert sorted(folds[np.equal(labels, 1)]) == list(range(FOLDS))
