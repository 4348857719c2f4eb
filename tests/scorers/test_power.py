"""`items_needed` against a textbook formula and against the power that the real test then has."""

import numpy as np
import pytest

from voirdire.scorers.statistics.estimates import mean, share
from voirdire.scorers.statistics.paired import Scores
from voirdire.scorers.statistics.power import items_needed


def hits(rng, items, lead, disagreement=0.2):
    """Two judges' right answers, of which the first has `lead` more."""
    chances = [(disagreement + lead) / 2, (disagreement - lead) / 2, 0.7, 0.3 - disagreement]
    kinds = rng.choice(4, items, p=chances)
    return Scores.of(np.isin(kinds, (0, 2))).minus(Scores.of(np.isin(kinds, (1, 2))), np.arange(items))


def test_a_paired_t_test_needs_what_the_tables_say():
    values = np.tile([-1.0, 1.0], 500)
    # Cohen's tables give 34 pairs for half a standard deviation, and 199 for a fifth.
    assert items_needed(mean(values, np.arange(1000)), 0.5).items == 34
    assert items_needed(mean(values, np.arange(1000)), 0.2).items == 199


def test_items_in_one_cluster_count_as_one_draw():
    values = np.tile([-1.0, 1.0], 500)
    needed = items_needed(mean(np.repeat(values, 3), np.repeat(np.arange(1000), 3)), 0.5)
    assert (needed.clusters, needed.items) == (34, 102)


def test_the_size_that_it_names_has_that_power():
    rng = np.random.default_rng(0)
    needed = items_needed(hits(rng, 5000, 0.04), 0.04)
    assert needed.fewest_items < needed.items < needed.most_items
    assert np.mean([hits(rng, needed.items, 0.04).low > 0 for _ in range(600)]) == pytest.approx(
        0.8, abs=0.05
    )


def test_a_pilot_that_shows_no_noise_names_no_size():
    same = Scores.of(np.ones(50))
    assert items_needed(same.minus(same, np.arange(50)), 0.03) is None
    assert items_needed(share([0, 1, 1], [1, 2, 3]), 0.03) is None
