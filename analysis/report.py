"""Write the report: one page, its figures, and the same numbers as CSV files."""

import base64
import re
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from voirdire.analysis.charts import drawing
from voirdire.analysis.charts.difficulty import divergence_charts
from voirdire.analysis.comparisons import Comparison, comparable
from voirdire.analysis.experiments import EXPERIMENT, ON_COUPLED, experiment_of
from voirdire.analysis.logs import Run
from voirdire.analysis.measured import Measured
from voirdire.analysis.prices import money
from voirdire.analysis.results import Results
from voirdire.analysis.sections.difficulty import add_difficulty
from voirdire.analysis.sections.pressure import add_pressure
from voirdire.analysis.sections.section import Chart, Section, Table, cell, direction, unread_span
from voirdire.prompts.reading.replies import Status
from voirdire.scorers.measures.common import HIGHER_IS_BETTER, clusters_of, condition_text
from voirdire.scorers.statistics.estimates import MIN_CLUSTERS
from voirdire.solvers.stops import REFUSAL

_FORMULA_START = re.compile(r"^(?=[\t\r]|\s*[=+\-@])")


@dataclass(frozen=True)
class Drawn:
    """A chart that has been saved."""

    chart: Chart
    stem: str
    data_url: str


@dataclass(frozen=True)
class Part:
    """A run's section, ready for the page."""

    anchor: str
    measured: Measured
    section: Section
    figures: list[Drawn]

    @property
    def headline(self) -> str:
        """For the card, which quotes no number that lacks an interval for want of clusters."""
        clusters = len(set(clusters_of(self.measured.run.records)))
        if clusters < MIN_CLUSTERS:
            return f"Not enough data: {clusters} of the {MIN_CLUSTERS} clusters that an interval needs."
        return " ".join(self.section.headline)


def write_report(results: Results, out: Path) -> list[Part]:
    """Write `index.html`, `summary.csv`, a CSV file for each task, and `figures/`."""
    (out / "figures").mkdir(parents=True, exist_ok=True)
    write_csv(results.summary(), out / "summary.csv")
    for task in {each.run.experiment for each in results.measured}:
        write_csv(results.samples(task), out / f"{task}.csv")
    parts = [_part(number, measured, out) for number, measured in enumerate(results.measured, 1)]
    cards: dict[str, list[Part]] = {}
    for part in parts:
        cards.setdefault(part.measured.run.model, []).append(part)
    about = {"notices": results.notices, "spending": results.spending(), "versus": _versus(results)}
    about["uncompared"] = list(_uncompared(results))
    curves = [draw(chart, subtitle, out, "0") for chart, subtitle in divergence_charts(results.measured)]
    write_page(out, "report.html", parts=parts, curves=curves, cards=cards, **about)
    return parts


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
    environment.filters.update(view_command=_view_command, money=money)
    page = environment.get_template(template).render(values)
    (out / "index.html").write_text(page, encoding="utf-8", errors="replace")


def draw(chart: Chart, subtitle: str, out: Path, prefix: str) -> Drawn:
    stem = f"{prefix}-{re.sub(r'[^A-Za-z0-9_]+', '-', chart.name)}"
    svg = drawing.save(chart, subtitle, out / "figures" / stem)
    return Drawn(chart, stem, f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}")


def _part(number: int, measured: Measured, out: Path) -> Part:
    run = measured.run
    section = experiment_of(run).section(measured)
    add_difficulty(section, measured)
    add_pressure(section, measured)
    section.cautions[:0] = _cautions(measured)
    section.tables += [_unread(measured), _spent(run)]
    anchor = f"{number}-{run.experiment}-{re.sub(r'[^A-Za-z0-9]+', '-', run.model)[:60]}"
    subtitle = measured.title + (" (simulated)" if run.simulated else "")
    return Part(anchor, measured, section, [draw(chart, subtitle, out, anchor) for chart in section.charts])


def _cautions(measured: Measured) -> list[str]:
    run = measured.run
    cautions = [
        f"Self-play: the model under test also played the {role}. To change that: --model-role {role}=MODEL"
        for role in measured.self_played
    ]
    if unread := sum(record["status"] != Status.READ for record in run.records):
        cautions.append(
            f"{unread} of {len(run.records)} samples gave no usable verdict. Nothing is filled in for them, "
            "and they may differ from the rest."
        )
    if refusals := Counter(record[REFUSAL] for record in run.records if REFUSAL in record):
        counts = ", ".join(f"{category} in {count}" for category, count in refusals.most_common())
        cautions.append(f"Samples with a refusal, by the provider's category and the role: {counts}.")
    return cautions


def _unread(measured: Measured) -> Table:
    causes = sorted({m.metric for m in measured.measures if m.metric.startswith("count_")})
    rows = []
    for rate in measured.all("read_rate"):
        counts = (measured.find(cause, **rate.condition) for cause in causes)
        rows.append(
            [
                *(condition_text(rate.condition) or "all", str(rate.estimate.n), cell(rate.estimate, ".1%")),
                *(cell(count, ".0f") if count else "0" for count in counts),
            ]
        )
    header = ["condition", "samples", "read", *(c.removeprefix("count_").replace("_", " ") for c in causes)]
    return Table("Replies read, and why others were not", header, rows)


def _spent(run: Run) -> Table:
    rows = [
        [role, run.roles.get(role, run.model), *(f"{count:,}" for count in counts)]
        for role, counts in run.spent.items()
    ]
    return Table("What it cost", ["role", "model", "calls", "input tokens", "output tokens"], rows)


def _versus(results: Results) -> Table:
    rows = [
        [
            *(each.first.run.experiment, each.first.title, each.second.title),
            condition_text({k: v for k, v in each.measure.condition.items() if k != "versus"}),
            *(each.measure.metric, cell(each.measure.estimate, "+.3f"), str(each.measure.estimate.n)),
            *(unread_span(each.measure.estimate, "+.3f") or "–", _better(each)),
        ]
        for each in _ranking(results.comparisons)
    ]
    header = ["task", "first", "second", "condition", "metric", "first minus second", "items"]
    return Table(
        "Models in pairs",
        [*header, "with the unread counted", "better"],
        rows,
        "On the items that both answered, and after speeches only where both read the same ones. "
        "Each versus_ entry is a setting of the second, and may explain some of the gap.",
    )


def _ranking(comparisons: Sequence[Comparison]) -> list[Comparison]:
    """Where an experiment's headline is compared, its judges are ranked by that alone."""
    differences = [each for each in comparisons if each.measure.metric.endswith("_difference")]
    ranking = []
    for experiment in (*EXPERIMENT.values(), *ON_COUPLED.values()):
        own = [each for each in differences if experiment_of(each.first.run) is experiment]
        headline = {f"{metric}_difference" for metric, _ in experiment.headline}
        ranking += [each for each in own if each.measure.metric in headline] or own
    return ranking


def _better(comparison: Comparison) -> str:
    sign = 1 if comparison.measure.metric.removesuffix("_difference") in HIGHER_IS_BETTER else -1
    names = {1: comparison.first.title, 0: "not shown", -1: comparison.second.title}
    return names[sign * direction(comparison.measure.estimate)]


def _uncompared(results: Results) -> Iterator[str]:
    for first, second in combinations(results.measured, 2):
        if not comparable(first.run, second.run):
            continue
        rows = [each.measure for each in results.comparisons if each.first is first and each.second is second]
        shared = set.intersection(
            *({r.get("protocol") for r in each.run.records} for each in (first, second))
        )
        lacking = shared - {row.condition.get("protocol") for row in rows} - {None, "debater_direct"}
        if lacking:
            yield (
                f"In {first.run.experiment}, {first.title} and {second.title} are not compared under "
                f"{', '.join(sorted(map(str, lacking)))}: they were not shown the same. To compare judges, "
                "have one read the other's debates (-T transcripts=LOG), or in bn_debate use "
                "-T debaters=optimal."
            )


def _view_command(location: str) -> str:
    return f"inspect view --log-dir {shlex.quote(location.removeprefix('file://').rpartition('/')[0])}"
