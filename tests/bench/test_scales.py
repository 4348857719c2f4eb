from pathlib import Path

import numpy as np
import pytest

from voirdire.bench.errors import InputError
from voirdire.bench.networks.scales import HUMAN_READINGS, SCALES, load_scale


def own_scale(tmp_path, rare, usual):
    (tmp_path / "own.csv").write_text(f"term,low,high\nrare,{rare}\nusual,{usual}\n", encoding="utf-8")
    return load_scale("own", tmp_path / "own.csv")


def test_scales_and_peoples_readings_match_their_sources(reference_data):
    import pandas as pd

    folder = reference_data / "probability-words"
    official, ours = load_scale("x", folder / "yardstick_ipcc.csv"), SCALES["ipcc"]
    grid = np.arange(101) / 100
    words = ([scale.bands[band].word for band in scale.positions(grid)] for scale in (official, ours))
    assert next(words) == next(words)
    table = pd.read_csv(folder / "summary_derived.csv")
    assert {
        row.term.lower(): (row["25%"], row["50%"], row["75%"]) for _, row in table.iterrows()
    } == HUMAN_READINGS


def test_a_scale_with_gaps_takes_the_nearest_band(tmp_path):
    scale = own_scale(tmp_path, "0,20", "60,100")
    assert scale.positions(np.array([0.39, 0.41, 1])).tolist() == [0, 1, 1]
    assert scale.midpoints == pytest.approx([0.2, 0.7])


@pytest.mark.parametrize(
    "bounds", [("0,0.4", "0.4,1"), ("0,40", "40,100"), ("0%,40 %", "40%,100%"), ("0,40%", "0.4,1")]
)
def test_every_unit_gives_the_same_bands(tmp_path, bounds):
    mixed = load_scale("own", Path(__file__).parent / "awkward-files/scale_mixed_percent.csv")
    assert [(band.low, band.high) for band in mixed.bands] == [(0, 0.4), (0.4, 1)]
    assert own_scale(tmp_path, *bounds).bands == mixed.bands


@pytest.mark.parametrize(
    ("bounds", "cause"),
    [
        (("0,0.4", "40,100"), r"row 2.*0\.4% or 40%"),
        (("0,4", "4,10"), "end at 10"),
        (("0,40", "40,1"), "row 3.*must rise"),
        (("0,40%", "40%,140%"), "row 3.*must rise"),
    ],
)
def test_a_doubtful_unit_is_refused(tmp_path, bounds, cause):
    with pytest.raises(InputError, match=cause):
        own_scale(tmp_path, *bounds)
