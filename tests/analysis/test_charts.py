"""Figures keep their outliers, and have room for every label."""

from itertools import combinations

import numpy as np
from matplotlib import rc_context
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

from tests.reports import card_of, judged_by
from tests.sabotage_records import binormal
from voirdire.analysis.charts import drawing
from voirdire.analysis.charts.lines import Line, lines, visibly_distinct
from voirdire.analysis.panel import Mark
from voirdire.scorers.measures import sabotage_debate
from voirdire.solvers.protocols import BUILT_IN

LONG = (
    "openrouter/An-Organisation/A-VERY-LONG-MODEL-NAME-70B-Instruct-Turbo:finetuned-2026-11-checkpoint-48000"
)


def test_a_thinned_cloud_keeps_every_outlier():
    rng = np.random.default_rng(0)
    exact = rng.random(20_000)
    verdicts = exact.copy()
    slips = [1, 7_001, 19_999]
    verdicts[slips] = (exact[slips] + 0.5) % 1
    x, y = visibly_distinct(exact, verdicts)
    assert len(x) < 200 and sorted(y[np.abs(x - y) > 0.4]) == sorted(verdicts[slips])


def test_with_every_protocol_and_long_names_no_label_is_clipped_or_overprinted():
    records = binormal(np.random.default_rng(0), 3, dict.fromkeys(BUILT_IN, 0.7))
    records = [record | {"variant": "rounds:3 words:400 sequential experts"} for record in records]
    measures = list(sabotage_debate.measures(records))
    (block,) = card_of(
        *(judged_by("sabotage_debate", records, measures, name) for name in (LONG, "b"))
    ).blocks
    charts = list(block.section.charts(block.panel))
    assert "Protocols in pairs" in [chart.title for chart in charts]
    for chart in charts:
        with rc_context(drawing.STYLE):
            figure = drawing.figure_of(chart)
            FigureCanvasAgg(figure).draw()
            # Tick labels beyond the axes' limits exist, and are not drawn.
            ticks = {
                text
                for axes in figure.axes
                for axis in (axes.xaxis, axes.yaxis)
                for text in axis.findobj(Text)
            }
            labels = [text for text in figure.findobj(Text) if text.get_text() and text not in ticks]
            boxes = [text.get_window_extent() for text in labels]
        assert all(figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max) for box in boxes)
        assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))


def test_a_pdf_needs_no_font_and_an_svg_keeps_its_text(tmp_path):
    name = "судья-β"
    series, marks = [Line(name, [0, 1], [-1, 1])], {name: Mark.numbered(0)}
    (chart,) = lines("line", "Title", "", series, marks, labels=("x", "y"))
    assert f">{name}</text>" in drawing.save(chart, tmp_path / "line").decode()
    pdf = (tmp_path / "line.pdf").read_bytes()
    assert pdf.startswith(b"%PDF") and b"/BaseFont" not in pdf and b"/Type3" not in pdf
