"""Write the report: one page, its figures, the same numbers as CSV files, and what a paper needs."""

import shlex
from dataclasses import dataclass
from pathlib import Path

from voirdire.analysis.measured import Measured
from voirdire.analysis.page import Drawn, draw, write_csv, write_page
from voirdire.analysis.paper import paper_of
from voirdire.analysis.results import Results
from voirdire.analysis.scorecard import Block, Scorecard, scorecard_of
from voirdire.analysis.sections import difficulty
from voirdire.analysis.tables import Metric, Table, judges_in_pairs, topics
from voirdire.analysis.transcripts import Example


@dataclass(frozen=True)
class Part:
    """An experiment's section, ready for the page. `viewers` are the commands that open its logs."""

    block: Block
    findings: list[str]
    figures: list[Drawn]
    pairs: Table
    topics: dict[str, list[Metric]]
    examples: list[tuple[Measured, list[Example]]]
    viewers: list[str]


def write_report(results: Results, out: Path) -> Scorecard:
    """Write `index.html`, the CSV files, `figures/` and `paper/`."""
    out.mkdir(parents=True, exist_ok=True)
    write_csv(results.summary(), out / "summary.csv")
    for task in {measured.run.experiment for measured in results.measured}:
        write_csv(results.samples(task), out / f"{task}.csv")
    card = scorecard_of(results)
    write_csv(card.table(), out / "scorecard.csv")
    paper = paper_of(card)
    paper.write(out / "paper")
    write_page(out, "report.html", card=card, parts=[_part(block, out) for block in card.blocks], paper=paper)
    return card


def _part(block: Block, out: Path) -> Part:
    panel, section = block.panel, block.section
    simulated = any(measured.run.simulated for measured in panel.runs)
    figures = [draw(chart, out, "0", simulated=simulated) for chart in difficulty.level_charts(panel)]
    charts = [*difficulty.pressure_charts(panel), *section.charts(panel)]
    figures += [draw(chart, out, block.anchor, simulated=simulated) for chart in charts]
    examples = [(measured, list(section.examples(measured))) for measured in panel.runs]
    folders = {
        log.location.removeprefix("file://").rpartition("/")[0] for m in panel.runs for log in m.run.logs
    }
    return Part(
        block,
        panel.sentences(section.findings),
        figures,
        judges_in_pairs(block.answers),
        topics(panel),
        [(measured, own) for measured, own in examples if own],
        [f"inspect view --log-dir {shlex.quote(folder)}" for folder in sorted(folders)],
    )
