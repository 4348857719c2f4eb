"""The scorecard names the better judge where there is one, and no judge where there is none."""

import re

import numpy as np
import pytest

from tests.calibration.scorecard import false_claims, judge, judges
from tests.reports import answers_of, card_of, judged_by
from tests.sabotage_records import binormal
from voirdire.analysis.comparisons import differences
from voirdire.analysis.conclusions import sentence
from voirdire.analysis.experiments import EXPERIMENT
from voirdire.analysis.paper import paper_of
from voirdire.analysis.wording import OTHER_TOPIC, cell, condition_words, number, term
from voirdire.cli.closing import scorecard_rows
from voirdire.scorers.measures import sabotage_debate
from voirdire.scorers.statistics.estimates import Estimate, Inference
from voirdire.scorers.statistics.power import items_needed

DIRECT = "auroc", "direct reading"


def test_a_planted_gap_names_the_better_judge_and_its_size():
    weak, strong = judges(0, {"a": 0.65, "b": 0.9})
    card = card_of(weak, strong)
    gap = strong.find("auroc", protocol="direct").value - weak.find("auroc", protocol="direct").value
    assert sentence(answers_of(card)[DIRECT]).startswith(f"b is better by {gap:.3f} (")
    assert card.conclusion.headline == "b is the better judge here."
    table = card.table().set_index("model")
    assert table["best"].to_dict() == {"a": False, "b": True} and table["answer"]["a"].startswith(
        "b is better"
    )
    (row,) = [row for row in scorecard_rows(card, ["a", "b"]) if "AUROC" in row[0]]
    assert [text.startswith("*") for text in row[1:]] == [False, True]


def test_an_undecided_gap_asks_for_as_many_items_as_power_does():
    first, second = judges(3, {"a": 0.75, "b": 0.7})
    (gap,) = [m.estimate for m in differences(first.run, second.run) if m.metric == "auroc_difference"]
    assert gap.low < 0 < gap.high and abs(gap.value) > 0.02
    card = card_of(first, second)
    asked = re.search(
        r"About ([\d,]+) items would show that gap; this has 120", sentence(answers_of(card)[DIRECT])
    )
    assert int(asked[1].replace(",", "")) == pytest.approx(items_needed(gap).items, rel=0.05)
    assert card.conclusion.headline == "The data cannot tell which judge is better."


@pytest.mark.slow
def test_among_equal_judges_none_is_called_better():
    corrected, uncorrected = false_claims(6, 40)
    assert corrected <= 3 < uncorrected


def test_a_clear_winner_is_found_among_more_pairs_than_the_least_p_value_allows():
    # Holm needs 0.05 / 66 here, and resampling gives no p-value under 0.001.
    card = card_of(*judges(0, {f"weak {n}": 0.55 for n in range(11)} | {"strong": 0.97}, 20))
    assert answers_of(card)[DIRECT].best == "strong"


def test_a_lead_that_unread_replies_could_undo_is_not_claimed():
    weak, strong = judges(0, {"a": 0.65, "b": 0.9})
    unread = {"status": "refused", "verdict": None}
    shy = judge("b", [r | unread if r["cluster"] % 3 == 0 else r for r in strong.run.records])
    card = card_of(weak, shy)
    assert "The unread replies could undo the gap" in sentence(answers_of(card)[DIRECT])
    assert not answers_of(card)[DIRECT].wins and "40 of 240 samples" in card.warnings[0]


def test_two_runs_of_one_model_are_two_columns_and_are_compared():
    runs = judges(0, {"a": 0.65, "b": 0.9})
    for temperature, measured in enumerate(runs):
        measured.run.model, measured.run.distinction = "model", {"temperature": temperature}
    assert answers_of(card_of(*runs))[DIRECT].best == "model (temperature 1)"


@pytest.mark.parametrize(("speeches", "ranks"), [("same", True), ("other", False)])
def test_a_replay_shares_its_row_and_other_speeches_rank_no_judge(speeches, ranks):
    def debating(name, auroc, **more):
        records = binormal(np.random.default_rng(0), 30, {"direct": 0.6, "debate": auroc})
        return judge(
            name, [r | more if r["protocol"] == "debate" else r for r in records], sabotage_debate.measures
        )

    card = card_of(
        debating("a", 0.6, _speeches="same"), debating("b", 0.95, _speeches=speeches, variant="replay:x")
    )
    answers = answers_of(card)
    assert answers["auroc", "debate"].best == "b"
    assert ("different speeches" not in sentence(answers["auroc", "debate"])) == ranks
    assert card.conclusion.headline.startswith("b is") == ranks
    assert (r"AUROC, debate$^\dagger$" not in paper_of(card).latex) == ranks
    assert sentence(answers["auroc_difference", "debate minus direct reading"]).startswith(
        "A gain for b. No gain"
    )


def test_every_metric_has_a_name():
    names = (f"{each.names.metrics} {each.names.without_verdicts}" for each in EXPERIMENT.values())
    assert [metric for metric in " ".join(names).split() if term(metric).topic == OTHER_TOPIC] == []


def test_conditions_are_in_words():
    condition = {
        "protocol": "open_consultancy",
        "variant": "best_of:4",
        "minus": "direct hide_code",
        "group": "a_b",
    }
    assert (
        condition_words(condition) == "open consultancy (best of 4) minus direct reading (code hidden), a_b"
    )


def test_zero_has_no_sign():
    assert [number(value, style) for value in (-0.0004, 0.0004) for style in (".3f", "+.3f")] == ["0.000"] * 4
    assert cell(Estimate(-1e-9, 20, 20, lambda: Inference(-0.0006, -1e-5))) == "0.000 [−0.001, 0.000]"


def test_a_size_states_the_alpha_at_which_power_gives_it():
    first, second, third = judges(3, {"a": 0.75, "b": 0.7, "c": 0.7})
    answer = answers_of(card_of(first, second, third))[DIRECT]
    asked = re.search(r"About ([\d,]+) items .* corrected alpha of ([\d.]+);", sentence(answer))
    gap = min((c.estimate for c in answer.claims if c.judge == answer.leader), key=lambda gap: gap.value)
    needed = items_needed(gap, max(gap.value, 0.02), alpha=float(asked[2]))
    assert int(asked[1].replace(",", "")) == pytest.approx(needed.items, rel=0.05)


def test_more_items_are_not_promised_to_show_what_unread_replies_could_undo():
    first, second = judges(3, {"a": 0.75, "b": 0.7})
    unread = {"status": "refused", "verdict": None}
    shy = judge("b", [r | unread if r["cluster"] % 5 == 0 else r for r in second.run.records])
    answer = sentence(answers_of(card_of(first, shy))[DIRECT])
    assert "More items alone would not tell" in answer and "would show" not in answer


def test_the_heading_does_not_put_a_judge_above_one_that_it_never_met():
    weak, strong, perfect = judges(0, {"a": 0.65, "b": 0.9, "c": 0.999})
    other_task = judged_by("qa_debate", perfect.run.records, perfect.measures, "c")
    headline, detail = card_of(weak, strong, other_task).conclusion
    assert headline == "Among a and b: b is the better judge here." and detail.endswith("speeches: c.")


def test_the_debaters_own_reading_is_not_credited_to_the_judge():
    records = binormal(np.random.default_rng(0), 12, {"critic": 0.5, "debater_direct": 0.99})
    rows = answers_of(card_of(judge("a", records)))
    assert [label for metric, label in rows if metric == "auroc"] == ["critic"]


def test_each_column_of_one_model_has_its_own_totals():
    runs = judges(0, {"a": 0.65, "b": 0.9}, 3)
    for calls, measured in enumerate(runs, 1):
        measured.run.model, measured.run.distinction = "model", {"effort": calls}
        measured.run.records = [r | {"spent": {"model": (calls, 1, 1)}} for r in measured.run.records]
    assert card_of(*runs).totals["calls"] == {"model (effort 1)": "12", "model (effort 2)": "24"}


def test_the_paper_owns_up_to_unfinished_runs_and_to_unread_replies_on_a_curve():
    (whole,) = judges(0, {"a": 0.9}, 3)
    records = [record | {"level": 1} for record in whole.run.records]
    assert "knowing nothing" not in paper_of(card_of(judge("a", records))).methods
    partial = judge("a", [records[0] | {"status": "refused", "verdict": None}, *records[1:]])
    partial.run.complete = False
    paper = paper_of(card_of(partial))
    assert "knowing nothing" in paper.methods and "unfinished" in paper.latex


def test_the_section_says_how_often_the_accuser_found_the_flaw():
    records = binormal(np.random.default_rng(0), 12, {"debate": 0.8})
    records = [r | {"found_flaw": r["cluster"] % 4 == 0} if r["label"] else r for r in records]
    (block,) = card_of(judge("a", records, sabotage_debate.measures)).blocks
    (finding,) = block.panel.sentences(block.section.findings)
    assert finding.startswith("In debate, the accuser named the real flaw’s place in 0.250 (95% interval")


def test_self_play_asks_for_a_different_model():
    (only,) = judges(0, {"a": 0.7})
    only.run.roles["debater"] = "a"
    assert "--model-role debater must name a different model" in " ".join(card_of(only).warnings)
