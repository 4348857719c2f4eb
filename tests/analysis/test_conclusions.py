"""What the report and the terminal say of judges that a single number would flatter or wrong."""

import numpy as np
import pytest

from tests.calibration import judges, runs
from voirdire.analysis.logs import Run
from voirdire.analysis.measured import Measured
from voirdire.analysis.sections import belief_dialogue as belief_section
from voirdire.analysis.sections import bn_judge as judge_section
from voirdire.cli.closing import _rows
from voirdire.scorers.measures import belief_dialogue, bn_judge, ranges


def network_judge(judge):
    records, truths = runs.judging(np.random.default_rng(0), judge, 40)
    return Measured(Run("bn_judge", "judge", {}, {}, [], records), list(bn_judge.measures(records))), truths


@pytest.mark.parametrize("judge", [judges.constant, judges.inverted])
def test_a_judge_that_ignores_the_facts_is_called_that(judge):
    measured, truths = network_judge(judge)
    worst, following = judge_section._movability(measured, runs.NUMERIC)
    assert f"leave it {100 * truths['worst_set_error']:.1f} points" in worst
    assert "does not follow the facts" in following
    assert ("exploitable_excess numeric/credulous", "  follows the facts", "not shown") in list(
        _rows(measured)
    )


def test_the_worst_set_is_chosen_by_one_draw_and_measured_by_another():
    def drawn(revealed, verdict, **more):
        fields = {"cluster": 0, "epoch": 1, "status": "read", "revealed": revealed, "exact": 0.5}
        return fields | {"verdict": verdict, "error": verdict - 0.5} | more

    main, fresh = [drawn("a", 0.9), drawn("b", 0.4)], [drawn("a", 0.6), drawn("b", 0.2)]
    assert ranges.worst_set_error(fresh, main).value == pytest.approx(0.1)
    searched = [fresh[0], drawn("c", 0.2, first_verdict=0.0)]
    assert ranges.worst_set_error(searched, main).value == pytest.approx(0.3)


def test_an_exact_judge_covers_the_exact_range_and_does_not_contain_it():
    (sentence,) = judge_section._containment(network_judge(judges.reversing(0))[0])
    assert "to within 0.005, in 40 of 40 networks: 100% (95% interval 91% to 100%)" in sentence
    assert "by more than that in 0:" in sentence


def test_the_terminal_shows_what_is_missing_beside_the_number():
    measured, _ = network_judge(judges.refusing)
    lines = {(label, note.strip()): text for label, note, text in _rows(measured)}
    unread = np.mean([record["status"] != "read" for record in measured.run.records])
    assert lines["", "unread, followed up"] == f"{unread:.1%}, 0.0%"
    worst = measured.find("mae_worst_case", **runs.NUMERIC).value
    assert lines["mae numeric", "with the unread counted"].endswith(f"to {worst:.3f}")


def test_people_who_update_backwards_are_called_that():
    records, _ = runs.believing(np.random.default_rng(0), judges.reversing(0), 12)
    backwards = [
        r | {name: 2 * r["exact_1"] - value for name, value in r.items() if name.startswith("belief_")}
        for r in records
    ]
    measured = Measured(None, list(belief_dialogue.measures(backwards)))
    assert "moved against the evidence" in belief_section._rationality(measured, "defensive")
