"""Write a page, its figures and its CSV files, with text from users and models kept as text."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from voirdire.analysis import transcripts, wording
from voirdire.analysis.charts import drawing
from voirdire.analysis.charts.drawing import Chart
from voirdire.analysis.conclusions import sentence
from voirdire.analysis.panel import Row
from voirdire.analysis.sections.section import Question
from voirdire.scorers.statistics.censored import Censored

_FORMULA_START = re.compile(r"^(?=[\t\r]|\s*[=+\-@])")


@dataclass(frozen=True)
class Drawn:
    """A chart that has been saved, with its SVG for the page."""

    chart: Chart
    stem: str
    svg: Markup


class Bar(NamedTuple):
    """Where an estimate, its interval and the reference lie across a cell, in percent. NaN is not drawn."""

    value: float
    low: float
    high: float
    reference: float


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    text = table.select_dtypes(exclude=["number", "bool"])
    inert = text.map(lambda value: _FORMULA_START.sub("'", value) if isinstance(value, str) else value)
    table.assign(**{str(name): inert[name] for name in inert}).to_csv(path, index=False, errors="replace")


def write_page(out: Path, template: str, **values: object) -> None:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(markdown=transcripts.markdown, shortened=transcripts.shortened)
    environment.filters.update(capitalised=wording.capitalised, breakable=_breakable)
    environment.globals.update(wording=wording, bars=bars, sentence=sentence, isfinite=math.isfinite)
    page = environment.get_template(template).render(values)
    (out / "index.html").write_text(page, encoding="utf-8", errors="replace")


def draw(chart: Chart, out: Path, prefix: str, *, simulated: bool) -> Drawn:
    """Save a chart in `figures/`. On the page it takes the colour of the text, and so follows dark mode."""
    stem = f"{prefix}-{re.sub(r'[^A-Za-z0-9_]+', '-', chart.name)}"
    (out / "figures").mkdir(parents=True, exist_ok=True)
    titled = replace(chart, title=f"{chart.title} (simulated)") if simulated else chart
    svg = drawing.save(titled, out / "figures" / stem).decode()
    svg = re.sub(r"<metadata>.*?</metadata>", "", svg[svg.find("<svg") :], count=1, flags=re.DOTALL)
    svg = re.sub(r'<g id="[^"]*"', "<g", svg).replace(f"fill: {drawing.INK}", "fill: currentColor")
    return Drawn(chart, stem, Markup(svg))


def bars(question: Question, row: Row) -> Mapping[str, Bar]:
    """Each judge's bar, on one scale that holds them all. An open end runs to the edge."""
    places = {}
    for judge, entry in row.entries.items():
        estimate = entry.estimate
        places[judge] = estimate.value, estimate.low, estimate.high
        if isinstance(estimate, Censored) and not estimate.ends and not estimate.lies.known:
            places[judge] = math.nan, *estimate.lies
    reference = question.effect.reference if question.effect else question.scale[0]
    finite = [
        each for own in (*places.values(), question.scale, [reference]) for each in own if math.isfinite(each)
    ]
    least, width = min(finite), max(finite) - min(finite)

    def percent(value: float) -> float:
        return value if math.isnan(value) else round(100 * min(max((value - least) / width, 0), 1), 1)

    return {judge: Bar(*map(percent, (*own, reference))) for judge, own in places.items()}


def _breakable(name: str) -> Markup:
    """A name that wraps after a slash or an underscore before it wraps within a word."""
    return Markup("<wbr>").join(re.split("(?<=[/_])", name))
