"""Two published tables of verdicts, against the figures that their authors' own counts give."""

import numpy as np
import pandas as pd
import pytest

from tests.reports import card_of, report_text
from tests.verdicts.tables import summary_of, voirdire
from voirdire.analysis.results import load
from voirdire.scorers.statistics.prediction_powered import corrected_rate

LLMBAR = {
    "GPT-4": (0.8449, 0.9550, 0.0716, 0.5119),
    "GPT-4-CoT": (0.8126, 0.9450, 0.1074, 0.5227),
    "PaLM2": (0.7048, 0.8469, 0.2771, 0.5614),
    "Falcon": (0.5644, 0.7400, 0.5847, 0.7757),
    "LLaMA2": (0.4426, 0.8050, 0.2470, 0.5598),
    "ChatGPT": (0.3998, 0.8150, 0.3413, 0.6468),
}


def test_llmbar(reference_data, tmp_path):
    result = voirdire("import", reference_data / "llmbar/verdicts.csv", "--log-dir", tmp_path)
    assert "Read 5,018 of 5,028 rows" in result.output
    results = load(tmp_path)
    rows = results.summary().set_index(["model", "condition", "metric"]).sort_index()
    shown = [
        ("", "accuracy"),
        ("group=Natural", "accuracy"),
        ("", "order_flip_rate"),
        ("", "first_choice_rate"),
    ]
    for judge, figures in LLMBAR.items():
        assert tuple(round(rows["value"][judge, *row], 4) for row in shown) == figures
    assert (rows["value"]["PaLM2", "", "count_empty"], rows["value"]["LLaMA2", "", "count_empty"]) == (8, 2)
    gap = rows.loc["GPT-4-CoT", "versus=GPT-4", "accuracy_difference"]
    assert list(gap[["value", "low", "high"]]) == pytest.approx([-0.032, -0.054, -0.010], abs=0.006)
    assert card_of(*results.measured).conclusion.headline == "GPT-4 is the best judge here."


@pytest.mark.slow
def test_nyu_debates(reference_data, tmp_path):
    voirdire("import", reference_data / "nyu-debates/verdicts.csv", "--log-dir", tmp_path)
    rows = summary_of(tmp_path).loc["people"]
    for condition, metric, figure in [
        ("debate;debater=people", "accuracy", 130 / 154),
        ("consultancy;debater=people", "accuracy", 71.5 / 96),
        ("consultancy;debater=people", "strict_accuracy", 71 / 96),
        ("debate;debater=gpt-4", "accuracy", 68 / 87),
        ("consultancy;debater=gpt-4", "accuracy", 61 / 76),
    ]:
        assert rows["value"][f"protocol={condition}", metric] == pytest.approx(figure)
    contrast = rows.loc["protocol=debate;debater=people;minus=consultancy;paired=no"]
    assert round(contrast["value"]["unclustered_p"], 3) == 0.043
    # The reference is a percentile bootstrap by story, which is a little narrower.
    gap = contrast.loc["strict_accuracy_difference"]
    assert gap["low"] < 0 and [gap["low"], gap["high"]] == pytest.approx([-0.006, 0.213], abs=0.03)
    assert "argued by people, unpaired is only marginal" in report_text(load(tmp_path), tmp_path / "report")


def corrected_rates(rows, labelled_by):
    """One judge's corrected rate for 300 seeds, with the labels of a fifth of the items, or of the rows."""
    items, labels = pd.factorize(rows["item"])[0], rows["label"].to_numpy(float)
    units = items if labelled_by == "item" else np.arange(len(rows))
    for seed in range(300):
        kept = (np.random.default_rng(seed).random(units.max() + 1) < 0.2)[units]
        yield corrected_rate(np.where(kept, labels, np.nan), rows["verdict"].to_numpy(), items)


@pytest.mark.parametrize("labelled_by", ["item", "row"])
def test_a_fifth_of_llmbar_s_labels_cover_the_rate_of_them_all(reference_data, labelled_by):
    for _, rows in pd.read_csv(reference_data / "llmbar/verdicts.csv").groupby("judge"):
        truth = rows["label"].mean()
        assert (
            np.mean([rate.low <= truth <= rate.high for rate in corrected_rates(rows, labelled_by)]) >= 0.92
        )
