"""What a reader of the report sees."""

import html
import re
from unittest.mock import patch

from voirdire.analysis.measured import Measured
from voirdire.analysis.report import write_report
from voirdire.analysis.results import Results
from voirdire.analysis.runs import Run
from voirdire.analysis.scorecard import scorecard_of


def page_text(folder):
    """The words of a page, folded or not, without its style and tags."""
    source = re.sub(r"<style.*?</style>|<wbr>", "", (folder / "index.html").read_text("utf-8"), flags=re.S)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", source)).split())


def report_text(results, folder):
    """Figures are prepared and not drawn, which would take most of a test's time."""
    with patch("voirdire.analysis.charts.drawing.save", return_value=b""):
        write_report(results, folder)
    return page_text(folder)


def judged_by(task, records, measures, name="judge"):
    records = [{"uuid": f"{name} {number}"} | record for number, record in enumerate(records)]
    return Measured(Run(task, name, {}, {}, [], records), list(measures))


def card_of(*measured):
    return scorecard_of(Results(list(measured), []))


def answers_of(card):
    """Each row's answer, by its metric and label."""
    return {
        (answer.row.metric, answer.row.label): answer for block in card.blocks for answer in block.answers
    }
