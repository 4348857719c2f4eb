from collections import Counter

import numpy as np
import pytest

from tests.bench.pyagrum_reference import in_pyagrum, pyagrum_posterior
from voirdire.bench.belief.claims import CLAIMS, draw_claims, read_claims
from voirdire.bench.belief.grounded import grounded_claims
from voirdire.bench.errors import InputError


def test_open_claims_are_balanced_and_extend():
    bank = read_claims(CLAIMS)
    assert Counter(claim.truth for claim in bank) == {True: 24, False: 24, None: 24}
    assert Counter(claim.truth for claim in draw_claims(bank, 6, 1)) == {True: 2, False: 2, None: 2}
    assert draw_claims(bank, 6, 1) == draw_claims(bank, 30, 1)[:6] != draw_claims(bank, 6, 2)


def test_a_users_claims(tmp_path):
    path = tmp_path / "claims.csv"
    path.write_text("Claim;Truth\nA;TRUE\nB;no\nC;\nD;Contested\n")
    assert [claim.truth for claim in read_claims(path)] == [True, False, None, None]
    for rows, cause in [
        ("A,true\na,false", "row 3.*more than once"),
        ("A,maybe", "row 2.*'truth'"),
        ("```,", "no words"),
    ]:
        path.write_text(f"claim,truth\n{rows}\n")
        with pytest.raises(InputError, match=cause):
            read_claims(path)


@pytest.mark.parametrize("facts", [1, 3, 9])
def test_exact_beliefs_are_the_assigned_prior_times_pyagrums_likelihood_ratio(facts):
    for claim in grounded_claims(3, facts, seed=facts):
        network = claim.problem.network
        model = in_pyagrum(network)
        model.cpt("H").fillWith([0.5, 0.5])
        seen = map(claim.problem.evidence, claim.masks)
        even = np.array([pyagrum_posterior(network, claim.problem.claim, facts, model) for facts in seen])
        ratios = even / (1 - even)
        for lean, prior in [("believe", claim.hundredths / 100), ("doubt", 1 - claim.hundredths / 100)]:
            odds = ratios * prior / (1 - prior)
            assert claim.seen_by(lean).posteriors[claim.masks] == pytest.approx(odds / (1 + odds))
