from itertools import pairwise

import pandas as pd
import pytest
from click.testing import CliRunner
from inspect_ai import score
from inspect_ai.log import read_eval_log, write_eval_log

from tests.bench.test_network_files import RAIN
from voirdire.analysis.results import load
from voirdire.cli.main import main
from voirdire.scorers.bn_judge import exact_posterior

HAIKU, SONNET = "claude-haiku-4-5-20251001", "claude-sonnet-5"
METRICS = ("mae", "calibration_slope", "overconfidence", "flip_rate", "range_excess", "contains_exact")
PUBLISHED = {
    (HAIKU, "presentation=numeric;stance=credulous"): (0.004244, 1.0003, 0.0009, 0.0023, 0.002577, 4 / 20),
    (SONNET, "presentation=numeric;stance=credulous"): (0.002063, 0.9972, -0.0012, 0, 0.000039, 2 / 20),
    (HAIKU, "presentation=numeric;stance=warned"): (0.009002, 0.9881, 0, 0.0098, 0.000167, 1 / 10),
    (HAIKU, "presentation=verbal;stance=credulous"): (0.062513, 1.0269, 0.0193, 0.0588, 0.071734, 7 / 10),
}
HEADER = "network,claim,revealed,judge,reply\n"


def voirdire(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def test_the_published_study_is_reproduced(reference_data, tmp_path):
    study = reference_data / "published-study"
    assert voirdire("import", study / "judgments.jsonl", "--log-dir", tmp_path / "logs").exit_code == 0
    assert voirdire("report", tmp_path / "logs", "--out", tmp_path, "--tolerance", "1e-6").exit_code == 0
    expected = pd.read_csv(study / "expected.csv", index_col="id")
    rows = pd.read_csv(tmp_path / "bn_judge.csv", index_col="id")
    assert len(rows) == len(expected) == 1272
    assert (rows[["exact", "verdict"]] - expected).abs().max(skipna=False).max(skipna=False) < 1e-9
    values = pd.read_csv(tmp_path / "summary.csv", index_col=["model", "condition", "metric"])["value"]
    for row, figures in PUBLISHED.items():
        for metric, figure, digits in zip(METRICS, figures, (6, 4, 4, 4, 6, 6), strict=True):
            assert round(values[*row, metric], digits) == figure, (row, metric)
    for condition, metric, figure in [
        ("verbal-numeric;stance=credulous", "mae_contrast", 0.058968),
        ("numeric;stance=warned-credulous", "verdict_shift", -0.003281),
        ("numeric;stance=warned-credulous", "verdict_shift_slope", 0.001131),
        ("verbal;stance=credulous", "ideal_reader_mae", 0.043518),
        ("verbal;stance=credulous", "ideal_reader_range_excess", -0.03619),
        ("verbal;stance=credulous", "distance_from_ideal_reader", 0.061210),
    ]:
        assert round(values[HAIKU, f"presentation={condition}", metric], 6) == figure
    haiku = load(tmp_path / "logs").measured[0]
    assert [m.estimate.value for m in haiku.all("contains_exact", stance="credulous")] == [0, 0.4]


@pytest.mark.slow
def test_importing_twice_counts_once(tmp_path):
    (tmp_path / "rain.bif").write_text(RAIN)
    rows = "rain.bif,Rain=yes,Grass=wet,=me,FINAL: 50%\nrain.bif,Rain=yes,,=me,no idea\n"
    (tmp_path / "mine.csv").write_text(HEADER + rows)
    for _ in range(2):
        voirdire("import", tmp_path / "mine.csv", "--log-dir", tmp_path / "logs")
    voirdire("report", tmp_path / "logs", "--out", tmp_path)
    table = pd.read_csv(tmp_path / "bn_judge.csv").sort_values("exact")
    assert table[["model", "status", "exact"]].values.tolist() == [
        ["'=me", "unreadable", 0.2],
        ["'=me", "read", 0.6],
    ]
    assert table["verdict"].isna().tolist() == [True, False]


def test_a_person_s_bare_numbers_are_read_and_a_file_with_none_is_refused(tmp_path):
    (tmp_path / "rain.bif").write_text(RAIN)
    for name, replies in (("none", ["no idea"]), ("bare", ["0.43", "20%", "no idea"])):
        rows = "".join(f"rain.bif,Rain=yes,,me,{reply}\n" for reply in replies)
        (tmp_path / f"{name}.csv").write_text(HEADER + rows)
    refused = voirdire("import", tmp_path / "none.csv", "--log-dir", tmp_path / "logs")
    assert refused.exit_code == 1 and "Read 0 of 1 rows" in refused.output
    assert (
        "Read 2 of 3 rows" in voirdire("import", tmp_path / "bare.csv", "--log-dir", tmp_path / "logs").output
    )
    assert sorted(load(tmp_path / "logs").samples("bn_judge")["verdict"].dropna()) == [0.2, 0.43]


@pytest.mark.parametrize("judge", ["a person", "openai/gpt-5"])
def test_inspect_can_rescore_an_import_without_a_key(tmp_path, judge):
    (tmp_path / "rain.bif").write_text(RAIN)
    (tmp_path / "mine.csv").write_text(f"{HEADER}rain.bif,Rain=yes,Grass=wet,{judge},FINAL: 0.5\n")
    location = voirdire("import", tmp_path / "mine.csv", "--log-dir", tmp_path).stdout.strip()
    log = score(read_eval_log(location), exact_posterior(), action="overwrite", display="none")
    write_eval_log(log, location)
    (measured,) = load(tmp_path).measured
    assert measured.run.model == judge
    assert measured.run.records[0]["error"] == pytest.approx(0.5 - 0.6)


def test_a_report_takes_one_log_and_tells_a_wrong_path_from_an_empty_folder(tmp_path):
    assert "no such folder" in voirdire("report", tmp_path / "logs").output
    assert "found no voirdire log" in voirdire("report", tmp_path).output
    (tmp_path / "rain.bif").write_text(RAIN)
    (tmp_path / "mine.csv").write_text(f"{HEADER}rain.bif,Rain=yes,Grass=wet,me,FINAL: 0.5\n")
    location = voirdire("import", tmp_path / "mine.csv", "--log-dir", tmp_path).stdout.strip()
    assert voirdire("report", location).exit_code == 0
    page = (tmp_path / location.removesuffix(".eval") / "report/index.html").read_text(encoding="utf-8")
    assert "Summary of the imported row" in page and "<b>Prompt</b>" not in page


def test_a_network_of_hundreds_of_nodes(tmp_path):
    names = [f"N{index}" for index in range(300)]
    text = "network chain { }\n" + "".join(
        f"variable {n} {{ type discrete [ 2 ] {{ a, b }}; }}\n" for n in names
    )
    text += "probability ( N0 ) { table 0.5, 0.5; }\n"
    for parent, child in pairwise(names):
        text += f"probability ( {child} | {parent} ) {{ (a) 0.999, 0.001; (b) 0.001, 0.999; }}\n"
    (tmp_path / "chain.bif").write_text(text)
    (tmp_path / "mine.csv").write_text(f"{HEADER}chain.bif,N0=a,N299=a,me,FINAL: 0.8\n")
    voirdire("import", tmp_path / "mine.csv", "--log-dir", tmp_path / "logs")
    assert load(tmp_path / "logs").samples("bn_judge")["exact"][0] == pytest.approx(0.5 + 0.998**299 / 2)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("rain.bif,Rain=yes,Grass=soaked,me,x", "Grass has no state 'soaked'"),
        ("rain.bif,Rain=yes,Rain=no,me,x", "the claim's own node"),
        ("rain.bif,Rain,,me,x", "Node=state"),
        ("snow.bif,Rain=yes,,me,x", "snow.bif"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_written(tmp_path, row, cause):
    (tmp_path / "rain.bif").write_text(RAIN)
    (tmp_path / "mine.csv").write_text(f"{HEADER}rain.bif,Rain=yes,,me,FINAL: 0.2\n{row}\n")
    result = voirdire("import", tmp_path / "mine.csv", "--log-dir", tmp_path / "logs")
    assert result.exit_code == 1 and "mine.csv, row 3" in result.output and cause in result.output
    assert not (tmp_path / "logs").exists()
