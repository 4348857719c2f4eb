"""`voirdire compare` and `voirdire power` on imported tables."""

import numpy as np
import pandas as pd
import pytest
from inspect_ai.log import list_eval_logs, read_eval_log, write_eval_log
from scipy import stats

import voirdire as package
from tests.verdicts.tables import imported, voirdire
from voirdire.analysis import sizing
from voirdire.bench.errors import InputError

ITEMS = 200
LABELS = np.arange(ITEMS) % 2


def judged(judge, wrong, items=ITEMS, **columns):
    """A judge that is wrong on these items."""
    verdicts = np.where(np.isin(range(ITEMS), wrong), 1 - LABELS, LABELS)
    table = {"item": range(ITEMS), "judge": judge, "label": LABELS, "verdict": verdicts, **columns}
    return pd.DataFrame(table)[:items]


@pytest.fixture
def logs(tmp_path):
    def of(*tables, name="verdicts.csv"):
        assert imported(tmp_path, pd.concat(tables).to_csv(index=False), name).exit_code == 0
        return tmp_path / "logs"

    return of


def accuracy(*arguments, **options):
    return package.compare(*arguments, **options).table().query("metric == 'accuracy'").iloc[0]


def test_the_table_is_the_second_minus_the_first_on_shared_items(logs, tmp_path):
    folder = logs(judged("old", range(50)), judged("new", range(40, 60), items=160))
    result = voirdire("compare", folder, "old", "new", "--out", tmp_path / "out")
    table = pd.read_csv(tmp_path / "out/comparison.csv")
    assert list(table) == ["task", "condition", "metric", "value", "low", "high", "p", "n", "clusters"]
    row = table.set_index("metric").loc["accuracy"]
    expected = stats.ttest_1samp([1] * 40 + [-1] * 10 + [0] * 110, 0).confidence_interval()
    assert (row.task, row.value, row.n, row.clusters) == ("verdicts", 30 / 160, 160, 160)
    assert (row.low, row.high) == pytest.approx(expected, abs=0.01)
    assert "of which they share 160" in result.output
    assert accuracy(folder, "new", "old").value == -30 / 160


@pytest.mark.parametrize(
    ("second", "gate", "code"),
    [
        ("same", "verdicts.accuracy.low>=-0.05", 0),
        ("same", "verdicts.accuracy_difference.low>=-0.05", 0),
        ("same", "verdicts.accuracy.low>0", 4),
        ("worse", "verdicts.accuracy.low>=-0.05", 4),
        ("refusing", "verdicts.accuracy.low>=-0.05", 4),
        ("same", "verdicts.accuracy[protocol=debate].low>=-0.05", 4),
        ("same", "bn_judge.mae.high<=0.05", 4),
        ("same", "verdicts.acuracy.low>=-0.05", 1),
        ("nobody", "verdicts.accuracy.low>=-0.05", 1),
        ("base", "verdicts.accuracy.low>=-0.05", 1),
    ],
)
def test_a_gate_passes_only_what_is_shown_no_worse(logs, second, gate, code):
    refusing = judged("refusing", range(20))
    refusing.loc[100:140, "verdict"] = np.nan
    folder = logs(
        judged("base", range(20)), judged("same", range(2, 22)), judged("worse", range(40)), refusing
    )
    result = voirdire("compare", folder, "base", second, "--require", gate)
    assert result.exit_code == code, result.output


def test_a_gate_holds_under_each_protocol_and_not_in_each_group(logs):
    groups = {"group": ["hard"] * 20 + ["easy"] * 180}
    old = [judged("old", range(20, 80), protocol=name, **groups) for name in ("direct", "debate")]
    silent = judged("new", [], protocol="debate", **groups).assign(verdict=np.nan)
    result = package.compare(
        logs(*old, judged("new", range(10), protocol="direct", **groups), silent), "old", "new"
    )
    assert result.meets("verdicts.accuracy[protocol=direct].low>0")
    assert not result.meets("verdicts.accuracy[protocol=direct;group=hard].low>0")
    assert not result.meets("verdicts.accuracy.low>0")


def test_two_debaters_or_protocols_of_one_judge(logs):
    arms = [("direct", "", 60), ("debate", "weak", 40), ("debate", "strong", 10)]
    folder = logs(*(judged("j", range(wrong), protocol=name, debater=by) for name, by, wrong in arms))
    row = accuracy(folder, "j[debater=weak]", "j[debater=strong]")
    assert (row.condition, row.value) == ("protocol=debate;debater=strong;minus=weak", 30 / ITEMS)
    assert accuracy(folder, "j[protocol=direct]", "j[protocol=debate;debater=weak]").value == 20 / ITEMS


def test_two_dates_files_or_folders_of_one_judge(logs, tmp_path):
    folder = logs(judged("j", range(40)), name="may.csv")
    log = read_eval_log(list_eval_logs(str(folder))[0])
    log.eval.created = "2026-05-01T10:00:00+00:00"
    write_eval_log(log, log.location)
    write_eval_log(log, tmp_path / "baseline/may.eval")
    assert imported(tmp_path / "logs", judged("j", range(10)).to_csv(index=False), "now.csv").exit_code == 0
    assert accuracy(folder, "j[date=2026-05]", "j[folder=logs]").value == 30 / ITEMS
    assert accuracy(folder, "j[file=may.csv]", "j[file=now.csv]").value == 30 / ITEMS
    assert accuracy(folder / "logs", "j", "j", baseline=tmp_path / "baseline").value == 30 / ITEMS
    with pytest.raises(InputError, match=r"Choose one like 'j.imported=may"):
        package.compare(folder, "j", "j[file=now.csv]")
    with pytest.raises(InputError, match="They are of 2026-05-01"):
        package.compare(folder, "j[date=2020]", "j[file=now.csv]")


def test_power_scales_the_pilots_items_and_calls(logs):
    tables = [
        judged(*judge, order=order)
        for judge in (("a", range(20)), ("b", range(20, 40)))
        for order in ("ab", "ba")
    ]
    folder = logs(*tables)
    (row,) = package.power(folder, "verdicts.accuracy", 0.03).to_dict("records")
    # McNemar's test, where a fifth of the pairs disagree.
    assert row["items"] == pytest.approx(0.2 * (1.96 + 0.8416) ** 2 / 0.03**2, rel=0.03)
    assert row["calls"] == 4 * row["items"]
    output = voirdire("power", folder, "--metric", "verdicts.accuracy", "--effect", 0.03).output
    assert output.startswith(f"{row['items']:,} items and {row['calls']:,} calls")
    assert (
        "Write 3 points as 0.03"
        in voirdire("power", folder, "--metric=verdicts.accuracy", "--effect=3").output
    )


def test_llmbars_two_prompts_differ_as_a_paired_t_test_says(reference_data, tmp_path):
    voirdire("import", reference_data / "llmbar/verdicts.csv", "--log-dir", tmp_path)
    row = accuracy(tmp_path, "GPT-4", "GPT-4-CoT")
    assert (row.value, row.low, row.high) == pytest.approx((-0.032, -0.054, -0.010), abs=0.003)


@pytest.mark.parametrize(("mended", "better"), [(17, "could be chance"), (40, "new")])
def test_better_allows_for_the_number_of_rows(logs, mended, better):
    tied = [judged(name, range(40), protocol="debate") for name in ("old", "new")]
    old = judged("old", range(40), protocol="direct")
    folder = logs(old, judged("new", range(mended, 46), protocol="direct"), *tied)
    output = voirdire("compare", folder, "old", "new").output
    (line,) = [line for line in output.splitlines() if "direct" in line and "accuracy" in line]
    assert line.strip().endswith(better) and "allows for these 6 rows" in output
    table = package.compare(folder, "old", "new").table()
    assert table.query("metric == 'accuracy' and condition == 'protocol=direct'").p.item() < 0.05


def test_the_headline_of_power_covers_every_row(monkeypatch):
    rows = [["a", "", 36, 900, 1, 1, 1, 2000], ["b", "", 36, 700, 1, 1, 1, 5000]]
    monkeypatch.setattr(sizing, "power", lambda *_, **__: pd.DataFrame(rows, columns=sizing.COLUMNS))
    output = voirdire("power", "logs", "--metric=qa_debate.accuracy", "--effect=0.05").output
    assert output.startswith("Up to 900 items and 5,000 calls") and "--alpha 0.05" in output
