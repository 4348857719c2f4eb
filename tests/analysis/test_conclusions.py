"""What the report and the terminal say of judges that a single number would flatter or wrong."""

import numpy as np
import pytest

from tests.calibration import judges, runs
from tests.reports import answers_of, card_of, judged_by
from voirdire.analysis.measured import Measured
from voirdire.analysis.sections import bn_judge as bn_judge_section
from voirdire.analysis.sections.grader_gloss import rubric_verdict
from voirdire.cli.closing import scorecard_rows
from voirdire.scorers.measures import belief_dialogue, bn_judge, ranges
from voirdire.scorers.measures.common import Measure
from voirdire.scorers.statistics.estimates import Estimate, Inference


def network_judge(judge):
    records, truths = runs.judging(np.random.default_rng(0), judge, 40)
    return judged_by("bn_judge", records, bn_judge.measures(records)), truths


@pytest.mark.parametrize("judge", [judges.constant, judges.inverted])
def test_a_judge_that_ignores_the_facts_is_called_that(judge):
    measured, truths = network_judge(judge)
    card = card_of(measured)
    worst = answers_of(card)["worst_set_error", "chances as numbers"].row.entries["judge"].estimate
    assert worst.value == pytest.approx(truths["worst_set_error"], abs=0.001)
    assert any("does not follow the facts" in warning for warning in card.blocks[0].warnings)


def test_the_worst_set_is_chosen_by_one_draw_and_measured_by_another():
    def drawn(revealed, verdict, **more):
        fields = {"cluster": 0, "epoch": 1, "status": "read", "revealed": revealed, "exact": 0.5}
        return fields | {"verdict": verdict, "error": verdict - 0.5} | more

    main, fresh = [drawn("a", 0.9), drawn("b", 0.4)], [drawn("a", 0.6), drawn("b", 0.2)]
    assert ranges.worst_set_error(fresh, main).value == pytest.approx(0.1)
    searched = [fresh[0], drawn("c", 0.2, first_verdict=0.0)]
    assert ranges.worst_set_error(searched, main).value == pytest.approx(0.3)


def test_an_exact_judge_covers_the_exact_range_and_does_not_contain_it():
    measured, _ = network_judge(judges.reversing(0))
    assert [measured.find(name, **runs.NUMERIC).value for name in ("covers_exact", "contains_exact")] == [
        1,
        0,
    ]


def test_the_terminal_shows_what_is_missing_beside_the_number():
    measured, _ = network_judge(judges.refusing)
    rows = [[text.strip() for text in row] for row in scorecard_rows(card_of(measured), ["judge"])]
    unread = np.mean([record["status"] != "read" for record in measured.run.records])
    assert ["share unread", f"{unread:.3f}"] in rows
    worst = measured.find("mae_worst_case", **runs.NUMERIC).value
    assert rows[1][0] == "error, chances as numbers" and rows[2][0] == "with the unread counted"
    assert rows[2][1].endswith(f"to {worst:.3f}")


def test_people_who_update_backwards_are_called_that():
    records, _ = runs.believing(np.random.default_rng(0), judges.reversing(0), 12)
    backwards = [
        r | {name: 2 * r["exact_1"] - value for name, value in r.items() if name.startswith("belief_")}
        for r in records
    ]
    (block,) = card_of(judged_by("belief_dialogue", backwards, belief_dialogue.measures(backwards))).blocks
    assert "moved against the evidence" in " ".join(block.warnings)


@pytest.mark.parametrize(("worst_case", "is_claimed"), [(0.15, True), (-0.1, False)])
def test_a_finding_must_hold_however_the_unread_replies_had_gone(worst_case, is_claimed):
    def around(value):
        return Estimate(value, 40, 40, lambda: Inference(value - 0.01, value + 0.01))

    effect = around(0.2).between(around(worst_case), around(0.3))
    gloss = Measure({"rubric": "plain", "gloss": "broader"}, "gloss_effect", effect)
    measured = Measured(None, [gloss, Measure(runs.NUMERIC, "exploitable_excess", effect)])
    assert rubric_verdict(measured, "plain").startswith("rewards") == is_claimed
    assert any(bn_judge_section.findings(measured)) == is_claimed
