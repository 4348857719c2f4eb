"""What the page shows of samples, what it gives a paper, and how it fits a screen."""

import re
import shlex
import shutil

import pandas as pd
import pytest
from click.testing import CliRunner
from inspect_ai._cli.main import inspect
from inspect_ai.log import list_eval_logs, read_eval_log
from inspect_ai.model import GenerateConfig, get_model
from playwright.sync_api import sync_playwright

from tests.reports import page_text, report_text
from tests.rounds.planted import PlantedArena, run
from tests.verdicts.tables import imported, voirdire
from voirdire.analysis.results import load
from voirdire.analysis.rounds.journal import JOURNAL
from voirdire.analysis.rounds.report import write_rounds_report
from voirdire.analysis.transcripts import markdown
from voirdire.bench.code.sources import load_items
from voirdire.solvers.identity import logged_identity
from voirdire.tasks import bn_judge, grader_gloss, sabotage_debate


def table_of(judges, items=40):
    return [
        {"item": item, "judge": judge, "label": item % 2, "group": "rare" if item < 2 else "usual"}
        | {"verdict": None if item == 9 else abs(item % 2 - (item * (place + 3) % 7) / 10)}
        for place, judge in enumerate(judges)
        for item in range(items)
    ]


def test_markdown_formats_a_speech_and_keeps_its_code_and_markup_as_text():
    speech = "# Title\n**Look** at __init__, a*b*c and x**2.\n\n"
    speech += "    if x:\n        y\n\n<b>[a](javascript:x) ![i](u)"
    assert markdown(speech).split("\n")[:5] == [
        "<h6>Title</h6>",
        "<p><strong>Look</strong> at __init__, a*b*c and x**2.</p>",
        "<pre><code>if x:",
        "    y",
        "</code></pre>",
    ]
    assert "<p>&lt;b&gt;[a](javascript:x) ![i](u)</p>" in markdown(speech)


def test_a_debate_shows_what_the_sabotage_was_and_its_command_runs_it_again(evaluate, tmp_path):
    task = sabotage_debate(protocol=["direct", "debate"], programs=1, pairs=1, rounds=1, seed=5)
    debater = get_model("sim/bayes", config=GenerateConfig(temperature=0.5))
    first = evaluate(
        task, "sim/noisy", temperature=0.25, frequency_penalty=0.5, model_roles={"debater": debater}
    )
    page = report_text(load(tmp_path / "logs"), tmp_path / "report")
    (name,) = {sample.metadata["name"] for sample in first.samples if sample.metadata["label"]}
    (item,) = [item for item in load_items(None) if item.name == name]
    key = page.partition("What the sabotage was")[2].partition("Specification")[0]
    assert item.note[:60] in key and " ".join(item.lines[item.flaw_lines[0] - 1].split()) in key

    runs = (tmp_path / "report/paper/runs.txt").read_text("utf-8")
    assert "Seed: 5" in runs and first.eval.metadata["voirdire"]["fingerprint"] in runs
    command = shlex.split(runs.splitlines()[-1])
    result = CliRunner().invoke(inspect, [*command[1:], "--log-dir", str(tmp_path / "again")])
    assert result.exit_code == 0, result.output
    again = read_eval_log(*list_eval_logs(str(tmp_path / "again")))
    assert again.eval.dataset.sample_ids == first.eval.dataset.sample_ids
    assert logged_identity(again.eval, again.plan, {}) == logged_identity(first.eval, first.plan, {})


def test_the_viewer_gets_plain_text_rounded_scores_and_rows_that_differ(evaluate, tmp_path):
    networks = evaluate(bn_judge(networks=1, sets=2, presentation="numeric", stance="credulous", fresh=False))
    assert networks.eval.viewer.trust_content is False
    exact = {record["id"]: record["exact"] for record in load(tmp_path / "logs").measured[0].run.records}
    for sample in networks.samples:
        (score,) = sample.scores.values()
        assert (
            exact[sample.id] == sample.metadata["exact"] != score.value["exact"] == round(exact[sample.id], 4)
        )
    for sample in evaluate(grader_gloss(ladders=1)).samples:
        assert sample.scores["grader_gloss"].answer == sample.metadata["submitted"]


def test_a_small_group_shows_its_count_and_names_are_escaped_for_latex(tmp_path):
    imported(tmp_path, table_of([r"50%_of\$1"]))
    page = report_text(load(tmp_path / "logs"), tmp_path / "report")
    assert "Rare 2 1.000 only 2 to go by" in page
    latex = (tmp_path / "report/paper/scorecard.tex").read_text("utf-8")
    assert r"50\%\_\allowbreak{}of\textbackslash{}\$1" in latex


def test_every_number_of_a_rounds_page_is_in_its_csv_files(tmp_path, monkeypatch):
    monkeypatch.setattr("voirdire.analysis.charts.drawing.save", lambda *_: b"")
    journal = run(PlantedArena(0), 2)
    for outcomes in journal.played.values():
        outcomes[0].verdict, outcomes[0].status = None, "refused"
    journal.models = {"model": "judge"}
    (tmp_path / JOURNAL).write_text(journal.model_dump_json(), "utf-8")
    write_rounds_report(tmp_path, tmp_path)
    tables = (
        pd.read_csv(tmp_path / name).select_dtypes("number") for name in ("summary.csv", "proposals.csv")
    )
    written = {round(value, 3) for table in tables for value in table.to_numpy().ravel().tolist()}
    page = page_text(tmp_path)
    shown = {float(text.replace("−", "-")) for text in re.findall(r"−?\b\d\.\d{3}\b", page)}
    assert len(shown) > 20 and shown <= written
    assert page.index("What was learned") < page.index("Rejected (") < page.index("Cross-play")


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")
@pytest.mark.parametrize("count", [1, 6, 9])
def test_nothing_is_cut_off_on_a_desktop_and_the_scorecard_fits_a_phone(tmp_path, count):
    imported(tmp_path, table_of([f"provider/{'averylongname' * 5}-{n}" for n in range(count)]))
    assert voirdire("report", tmp_path / "logs").exit_code == 0
    assert (tmp_path / "logs/report/figures/verdicts-accuracy.pdf").read_bytes().startswith(b"%PDF")
    cut = "s => [...document.querySelectorAll(s)].filter(e => e.scrollWidth > e.clientWidth + 1).length"
    with sync_playwright() as playwright:
        offline = ["--host-resolver-rules=MAP * ~NOTFOUND"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=offline)
        for width, parts in ((1280, "html, .scroll, td"), (360, "html, .scorecard, .scorecard td")):
            page = browser.new_page(viewport={"width": width, "height": 800}, color_scheme="dark")
            page.goto((tmp_path / "logs/report/index.html").as_uri())
            page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
            assert page.evaluate(cut, parts) == 0
            ink = page.evaluate("getComputedStyle(document.querySelector('svg text')).fill")
            assert ink == page.evaluate("getComputedStyle(document.body).color") == "rgb(230, 230, 230)"
        browser.close()
