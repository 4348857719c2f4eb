"""Run the commands on small tables, and look up what they report."""

import pandas as pd
from click.testing import CliRunner

from voirdire.analysis.results import load
from voirdire.cli.main import main


def voirdire(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def summary_of(log_dir):
    """The rows of `summary.csv`, by judge, condition and metric."""
    return load(log_dir).summary().set_index(["model", "condition", "metric"]).sort_index()


def imported(tmp_path, table, name="verdicts.csv"):
    """Import a table, given as text or columns, into `tmp_path / "logs"`."""
    text = table if isinstance(table, str) else pd.DataFrame(table).to_csv(index=False)
    (tmp_path / name).write_text(text, encoding="utf-8")
    return voirdire("import", tmp_path / name, "--log-dir", tmp_path / "logs")


def summarised(tmp_path, table):
    result = imported(tmp_path, table)
    assert result.exit_code == 0, result.output
    return summary_of(tmp_path / "logs")
