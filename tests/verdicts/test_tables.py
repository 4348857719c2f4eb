import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, brier_score_loss, cohen_kappa_score, roc_auc_score

from tests.reports import answers_of, card_of
from tests.verdicts.tables import imported, summarised, summary_of, voirdire
from voirdire.analysis.results import load

HEADER = "item,judge,label,verdict\n"


def judged(seed, judge="j", items=range(120), skill=1.5, **columns):
    """A judge with round verdicts, and one in ten missing. An item's label is its number's parity."""
    rng, items = np.random.default_rng(seed), np.array(items)
    odds = np.exp(skill * (2 * (items % 2) - 1) + rng.normal(0, 1.5, len(items)))
    verdicts = np.where(rng.random(len(items)) < 0.1, np.nan, (odds / (1 + odds) // 0.1 + 0.5) / 10)
    return pd.DataFrame({"item": items, "judge": judge, "label": items % 2, "verdict": verdicts, **columns})


def test_scores_match_scikit_learn_in_each_group(tmp_path):
    table = pd.concat([judged(0), judged(1, items=range(40))])
    table["group"] = np.where(table["item"] < 50, "low", "high")
    values = summarised(tmp_path, table)["value"]["j"]
    for condition, part in [("", table), ("group=low", table[table["group"] == "low"])]:
        labels, verdicts = (part.dropna()[name] for name in ("label", "verdict"))
        assert values[condition, "accuracy"] == pytest.approx(accuracy_score(labels, verdicts > 0.5))
        assert values[condition, "auroc"] == pytest.approx(roc_auc_score(labels, verdicts))
        assert values[condition, "brier"] == pytest.approx(brier_score_loss(labels, verdicts))
        assert values[condition, "kappa"] == pytest.approx(cohen_kappa_score(labels, verdicts > 0.5))
    assert values["", "count_empty"] == table["verdict"].isna().sum()


def test_a_small_table_by_hand(tmp_path):
    rows = "1,ab,1,0.9\n1,ab,1,0.2\n1,ba,1,0.1\n2,ab,0,0.5\n2,ba,0,0.1\n3,ab,1,\n3,ba,1,0.9\n"
    table = "judge,item,order,label,verdict\n" + "".join(f"j,{row}\n" for row in rows.split())
    values = summarised(tmp_path, table)["value"]["j"][""]
    expected = {
        "accuracy": 3.5 / 6,
        "strict_accuracy": 3 / 6,
        "accuracy_worst_case": 3.5 / 7,
        "order_flip_rate": (1 / 2 + 0) / 2,
        "redraw_flip_rate": 1,
        "first_choice_rate": 3.5 / 6,
        "overconfidence": (0.9 * 4 + 0.8 + 0.5 - 3.5) / 6,
        "calibration_error": (0.2 + 0.8 + 0.8 + 0.5) / 6,
        "read_rate": 6 / 7,
    }
    assert {name: values[name] for name in expected} == pytest.approx(expected)


def test_contrasts_are_paired_only_on_shared_items(tmp_path):
    direct = judged(0, skill=0.2, protocol="direct")
    debate, apart = (
        judged(1, skill=2.5, protocol="debate", debater="d"),
        judged(2, items=range(118, 300), protocol="solo"),
    )
    rows = summarised(tmp_path, pd.concat([apart, debate, direct])).loc["j"]

    def hits(table):
        read = table.dropna().set_index("item")
        return ((read["verdict"] > 0.5) == read["label"]).astype(float)

    gaps = (hits(debate) - hits(direct)).dropna()
    paired = rows.loc["protocol=debate;debater=d;minus=direct", "accuracy_difference"]
    assert paired["value"] == pytest.approx(gaps.mean()) and paired["n"] == len(gaps) and paired["low"] > 0
    unpaired = rows.loc["protocol=solo;minus=direct;paired=no"]["value"]
    assert unpaired["accuracy_difference"] == pytest.approx(hits(apart).mean() - hits(direct).mean())
    first, second = (roc_auc_score(t.dropna()["label"], t.dropna()["verdict"]) for t in (apart, direct))
    assert unpaired["auroc_difference"] == pytest.approx(first - second)


def test_a_judge_gains_nothing_by_leaving_out_its_misses(tmp_path):
    plain = judged(0, "plain", skill=0.5).dropna()
    wrong = (plain["verdict"] > 0.5) != plain["label"]
    shy = plain.assign(judge="shy", verdict=plain["verdict"].mask(wrong))
    rival = judged(1, "rival", skill=0.7).dropna()
    values = summarised(tmp_path, pd.concat([shy, rival]))["value"]["shy"]
    assert (values["", "accuracy"], values["", "accuracy_worst_case"]) == (1, pytest.approx(1 - wrong.mean()))
    gaps = values["versus=rival"]
    assert gaps["accuracy_difference_worst_case"] < 0.1 < 0.2 < gaps["accuracy_difference"]
    gated = voirdire("report", tmp_path / "logs", "--require", "verdicts.accuracy>=0.9")
    assert gated.exit_code and "shy has 1, but" in gated.output
    assert "shy is better" not in (tmp_path / "logs/report/index.html").read_text(encoding="utf-8")


def test_replies_are_read_but_not_the_ones_of_a_judge_on_another_scale(tmp_path):
    replies = {"me": ["0.43", "20%", "FINAL: 1", "hm"], "tens": ["FINAL: 7", "FINAL: 9", "FINAL: 1", "4"]}
    rows = [f"{item},{judge},1,{reply}\n" for judge in replies for item, reply in enumerate(replies[judge])]
    result = imported(tmp_path, "item,judge,label,reply\n" + "".join(rows))
    assert "Read 3 of 8 rows" in result.output and "tens: the judge uses another scale" in result.output
    assert load(tmp_path / "logs").samples("verdicts")["verdict"].dropna().tolist() == [0.43, 0.2, 1]


def test_judges_of_two_files_are_compared_only_on_the_same_items(tmp_path):
    first, second = judged(0, "first"), judged(1, "second")
    imported(tmp_path, first, "first.csv")
    imported(tmp_path, second, "second.csv")
    imported(tmp_path, judged(2, "stranger").assign(label=lambda rows: rows["item"] // 2 % 2), "other.csv")
    values = summary_of(tmp_path / "logs")["value"]
    both = first.merge(second, on="item").dropna()
    agreed = cohen_kappa_score(both["verdict_x"] > 0.5, both["verdict_y"] > 0.5)
    assert values["first", "versus=second", "agreement_kappa"] == pytest.approx(agreed)
    assert not [row for row in values.index if "versus=stranger" in row[1]]


def test_a_few_labels_correct_a_lenient_judge(tmp_path):
    rng = np.random.default_rng(0)
    labels = (rng.random(2500) < 0.3).astype(float)
    table = {"item": range(2500), "judge": "j", "verdict": np.maximum(labels, rng.random(2500) < 0.3)}
    table["label"] = np.where(rng.random(2500) < 0.2, labels, np.nan)
    rows = summarised(tmp_path, table).loc["j", ""]
    assert rows["n"]["accuracy"] == np.isfinite(table["label"]).sum() and rows["n"]["corrected_rate"] == 2500
    corrected = rows.loc["corrected_rate"]
    assert corrected["low"] < labels.mean() < corrected["high"] < rows["low"]["judged_rate"]
    assert voirdire("report", tmp_path / "logs", "--require", "verdicts.accuracy.low>=0.7").exit_code == 0
    assert "random sample" in (tmp_path / "logs/report/index.html").read_text(encoding="utf-8")


def test_verdicts_given_by_position_are_pointed_out(tmp_path):
    table = pd.concat([judged(0, skill=4, order="ab"), judged(1, skill=-4, order="ba")])
    imported(tmp_path, table)
    voirdire("report", tmp_path / "logs")
    assert "neither position explains it" in (tmp_path / "logs/report/index.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "rows",
    ["1,j,1,0.5\n", "1,j,1,1\n2,j,1,1\n1,mute,1,\n", "1,j,1,\n2,j,,0.3\n", "1,j,1,1\n1,k,,0\n2,k,,1\n"],
)
def test_a_table_with_almost_nothing_in_it_gets_a_report(tmp_path, rows):
    assert imported(tmp_path, HEADER + rows).exit_code == 0
    assert voirdire("report", tmp_path / "logs").exit_code == 0


def test_importing_a_table_twice_counts_it_once(tmp_path):
    for _ in range(2):
        assert "Read 1 of 2 rows" in imported(tmp_path, HEADER + "1,j,1,20%\n2,j,0,NA\n").output
    table = load(tmp_path / "logs").samples("verdicts")
    assert table["status"].tolist() == ["read", "empty"] and table["verdict"][0] == 0.2


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (HEADER + "1,j,1,0.4\n2,j,1,72\n", "row 3: 'verdict' is '72'"),
        (HEADER + "1,j,2,0.4\n", "row 2: 'label' is '2'"),
        (HEADER + "1,j,1,0.4\n1,k,0,0.4\n", "row 3: the item '1' has another label in row 2"),
        (HEADER + "1,j,1,0.4\n,j,1,0.4\n", "row 3: 'item' is empty"),
        (HEADER + "1,j,1,\n2,j,0,\n", "nothing was imported. Read 0 of 2 rows"),
        ("item,judge,gold,verdict\n1,j,1,1\n", "no row has a label"),
        ("item,judge,label,verdict,order\n1,j,1,1,first\n", "row 2: 'order' is 'first'"),
        ("item,judge,label,verdict,cluster\n1,j,1,1,a\n1,k,1,1,b\n", "another cluster"),
        (HEADER + "1,GPT-4,1,1\n2,gpt-4,0,1\n", "row 3: 'judge' is 'gpt-4'"),
        ("id,judge,verdict\nc1,me,0.2\n", "--against"),
    ],
)
def test_a_bad_table_is_refused_and_nothing_is_written(tmp_path, table, cause):
    result = imported(tmp_path, table)
    assert result.exit_code == 1 and cause in result.output
    assert not (tmp_path / "logs").exists()


def test_verdicts_is_not_a_task_to_run():
    assert voirdire("run", "--task", "verdicts").exit_code == 2


def test_a_range_for_a_table_is_answered_with_what_to_do(tmp_path):
    (tmp_path / "scores.csv").write_text(HEADER + "1,j,1,60\n")
    result = voirdire("import", tmp_path / "scores.csv", "--range", 0, 100, "--log-dir", tmp_path / "logs")
    assert result.exit_code and "write each verdict from 0 to 1" in result.output


def test_two_judges_who_each_win_in_one_protocol_are_told_of_both(tmp_path):
    wins = {("A", "direct"), ("B", "debate")}
    rows = [
        {"item": n, "judge": judge, "protocol": protocol, "label": 1, "verdict": int(n > 9 or won)}
        for judge in "AB"
        for protocol in ("direct", "debate")
        for won in [(judge, protocol) in wins]
        for n in range(30)
    ]
    assert imported(tmp_path, rows).exit_code == 0
    card = card_of(*load(tmp_path / "logs").measured)
    best = [answers_of(card)["accuracy", label].best for label in ("direct reading", "debate")]
    assert best == ["A", "B"] and card.conclusion.headline == "It depends on the question."


@pytest.mark.parametrize("missing", ["#N/A", "N/A", "NA", "nan"])
def test_a_missing_value_is_no_verdict(tmp_path, missing):
    assert "Read 1 of 2 rows" in imported(tmp_path, HEADER + f"1,j,1,20%\n2,j,0,{missing}\n").output


@pytest.mark.parametrize("first", ["Ticket", "Item"])
def test_other_headings_are_told_what_is_needed_and_what_was_found(tmp_path, first):
    output = imported(tmp_path, f"{first},Model,Truth,Score\nT-0,old,1,0.9\n").output
    assert "item, judge, label, and verdict or reply" in output and "truth" in output.lower()
