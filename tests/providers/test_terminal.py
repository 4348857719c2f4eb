import io

from click.testing import CliRunner

from voirdire.cli.main import main
from voirdire.cli.terminal import print_table, tolerate_any_encoding


def test_tables_and_messages_print_on_a_narrow_terminal(tmp_path, monkeypatch, no_figures):
    monkeypatch.chdir(tmp_path)
    options = ["--task", "bn_judge", "--preset", "smoke", "--out", "Łódź"]
    estimate, run = (
        CliRunner(charset="cp1252").invoke(main, [command, *options], catch_exceptions=False)
        for command in ("estimate", "run")
    )
    assert (estimate.exit_code, run.exit_code) == (0, 0)
    assert "\\u0141" in run.output
    assert "\\u2212" not in run.output


def test_a_minus_sign_survives(monkeypatch):
    stream = io.TextIOWrapper(io.BytesIO(), encoding="cp1252")
    monkeypatch.setattr("sys.stdout", stream)
    tolerate_any_encoding()
    print_table(["gap"], [["−0.25 ≤ é"]], numbers_from=0)
    stream.seek(0)
    assert "-0.25 <= é" in stream.read()
