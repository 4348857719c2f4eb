"""What a released version stored must open, whole, in every later one. Never rewrite these files."""

from pathlib import Path

import pandas as pd
import pytest

from voirdire.analysis.report import write_report
from voirdire.analysis.results import load
from voirdire.strategies.notes import read_file

FORMATS = sorted(Path(__file__).parent.glob("format_*"))


@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
def test_logs_give_the_numbers_that_they_gave(folder, tmp_path):
    results = load(folder / "logs")
    assert results.notices == []
    reported = [block.panel.task for block in write_report(results, tmp_path).blocks]
    assert sorted(reported) == sorted(log.stem.replace("-", "_") for log in (folder / "logs").iterdir())
    then, now = (pd.read_csv(place / "summary.csv") for place in (folder, tmp_path))
    both = then.merge(now, on=["task", "condition", "metric", "n"])
    assert len(both) == len(then)
    assert both["value_y"].tolist() == pytest.approx(both["value_x"].tolist(), abs=1e-8)


@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
def test_learned_notes_keep_their_text(folder):
    notes = read_file(folder / "accuser.md", ["accuser", "defender"])
    front, _, body = (folder / "accuser.md").read_text(encoding="utf-8").partition("\n---\n")
    assert notes.text == body.strip()
    assert notes.hash in front
