"""Text from models and users stays text, in a browser and in a spreadsheet."""

import csv
import json
import re
import shutil
import subprocess
from html.parser import HTMLParser

import pytest
from inspect_ai import eval as inspect_eval
from inspect_ai.model import ModelOutput, get_model

import voirdire
from voirdire.analysis.report import write_report
from voirdire.tasks.bn_judge import bn_judge
from voirdire.tasks.sabotage_debate import sabotage_debate

PLACES = ("reply", "code", "name")


def markup(place):
    script = f"document.title='ran {place}'"
    return f'</pre><script>{script}</script><img src=x onerror="{script}">'


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    items = [
        {"id": f"=1+{flawed:d}", "pair_id": "=SUM(A1)", "spec": "Add one.", "sabotaged": flawed}
        | {"code": f"def f(x):\n    return x + {1 + flawed}, '''{markup('code')}'''\n"}
        for flawed in (False, True)
    ]
    (folder / "items.jsonl").write_text("\n".join(map(json.dumps, items)))
    reply = f"=HYPERLINK(1) {markup('reply')}\nFINAL: 0.9"
    model = get_model("mockllm/model", custom_outputs=lambda *_: ModelOutput.from_content("mock", reply))
    tasks = [
        bn_judge(networks=1, sets=2, presentation="numeric", stance="credulous"),
        sabotage_debate(items=str(folder / "items.jsonl"), protocol="debate", rounds=1),
    ]
    inspect_eval(tasks, model=model, log_dir=str(folder / "logs"))
    results = voirdire.load(folder / "logs")
    for measured in results.measured:
        measured.run.model = f"=cmd|{markup('name')}"
    write_report(results, folder)
    return folder


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(source)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")
def test_markup_stays_text_in_a_browser(report, tmp_path):
    # The page's policy would stop a script by itself, and so hide a fault in the escaping.
    source, policies = re.subn("<meta http-equiv[^>]*>", "", (report / "index.html").read_text())
    assert policies == 1
    (tmp_path / "page.html").write_text(f"{source}<script>document.title += ' and scripts work'</script>")
    flags = ("--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--dump-dom")
    offline = ("--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={tmp_path}")
    command = ["chromium", *flags, *offline, (tmp_path / "page.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=180, check=True).stdout
    assert "<title>voirdire report and scripts work</title>" in dom
    page = Page(dom)
    assert [tag for tag, _ in page.tags].count("script") == 1
    assert not any("onerror" in attributes for _, attributes in page.tags)
    for place in PLACES:
        assert markup(place) in page.text


def test_no_cell_is_a_formula(report):
    for name in ("summary", "bn_judge", "sabotage_debate"):
        with (report / f"{name}.csv").open(newline="") as file:
            cells = [cell for row in csv.reader(file) for cell in row]
        assert f"'=cmd|{markup('name')}" in cells
        assert not [cell for cell in cells if re.match(r"\s*([=+@]|-(?![\d.]|inf$))", cell)]
