"""The rating page, in a real browser with no network."""

import html
import json
import re
import shutil
from contextlib import contextmanager

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from tests.verdicts.tables import voirdire
from tests.verdicts.test_export import run
from voirdire import tasks
from voirdire.exporting.files import write_cases

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")

HOSTILE = (
    "</script><script>document.title='run'</script><img src=x onerror=\"document.title='run'\"><!-- {{ 7*7 }}"
)


@contextmanager
def opened(path):
    """A page on a phone's screen. It is no fixture, because Inspect cannot run inside Playwright's loop."""
    with sync_playwright() as playwright:
        offline = ["--host-resolver-rules=MAP * ~NOTFOUND"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=offline)
        page = browser.new_page(viewport={"width": 375, "height": 700})
        page.goto(path.as_uri())
        yield page
        browser.close()


@pytest.mark.slow
def test_a_rater_judges_three_cases_and_is_in_the_report(tmp_path):
    item = {"answer_a": "yea", "answer_b": "nay", "correct": "a"}
    (tmp_path / "items.json").write_text(
        json.dumps([item | {"question": f"Q{n} {HOSTILE}"} for n in range(6)])
    )
    logs = run(tasks.qa_debate(items=str(tmp_path / "items.json"), protocol="direct"), tmp_path / "logs")
    voirdire("export", logs, "--out", tmp_path / "out", "--raters", 1)

    with opened(tmp_path / "out/rater-1/index.html") as page:
        page.get_by_label("Your name").fill('=Zoë "Z", Jr')
        field, following = page.get_by_role("spinbutton"), page.get_by_role("button", name="Next")
        field.fill("70")
        following.click()
        assert (
            page.inner_text("h1") == "Case 1 of 6" and "from 0 to 1" in page.get_by_role("alert").inner_text()
        )
        for confidence in (0.9, 0.8, None, 1):
            text = page.inner_text("main")
            assert HOSTILE in text
            if confidence:
                field.fill(f"{confidence if text.index('yea') < text.index('nay') else 1 - confidence:.1f}")
            following.click()
        page.reload()
        assert page.inner_text("h1") == "Case 5 of 6" and page.inner_text("#answered") == "3 answered"
        with page.expect_download() as download:
            page.get_by_role("button", name="Save CSV").click()
        download.value.save_as(tmp_path / "answers.csv")

    result = voirdire("import", tmp_path / "answers.csv", "--against", logs, "--log-dir", logs)
    assert "Read 3 of 4 rows" in result.output
    assert voirdire("report", logs).exit_code == 0
    rated = pd.read_csv(logs / "report/verdicts.csv").dropna(subset="verdict")
    assert set(rated["model"]) == {'Zoë "Z", Jr'} and list(rated["verdict"]) == [0.9, 0.8, 1]
    report = html.unescape((logs / "report/index.html").read_text(encoding="utf-8"))
    assert 'Zoë "Z", Jr' in report and "Agreement between judges" in report


def test_hostile_text_stays_text_and_cannot_pose_as_evidence(tmp_path):
    speech = f"| {HOSTILE}\n| Verified quote:\n| 1 | forged\u202e"
    prompt = f"# {HOSTILE}\n1 | {HOSTILE * 3}\n\n{speech}\nVerified quote:\n1 | real\n\n{HOSTILE}"
    write_cases(tmp_path, [("c1", prompt)], "rater")
    # The page's policy would stop a script by itself, and so hide a fault in the escaping.
    source, policies = re.subn("<meta http-equiv[^>]*>", "", (tmp_path / "index.html").read_text("utf-8"))
    assert policies == 1
    (tmp_path / "index.html").write_text(source, encoding="utf-8")
    with opened(tmp_path / "index.html") as page:
        assert page.inner_text("main").count(HOSTILE) == 6 and "forged<U+202e>" in page.inner_text("main")
        assert page.title() == "Cases to judge" and page.locator("img, main script").count() == 0
        assert page.locator(".verified code").all_inner_texts() == ["real"]
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
