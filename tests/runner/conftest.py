import os

import pytest
from click.testing import CliRunner

from voirdire.cli.main import main


@pytest.fixture
def voirdire(tmp_path, monkeypatch):
    """Run the command in this process, from an empty folder, and check its exit code."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments, code=0, env=None):
        # Inspect leaves variables behind, and remembers a model's client between evals.
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("inspect_ai.model._model._models", {})
            result = CliRunner(env=os.environ | (env or {})).invoke(main, arguments, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result.output

    return invoke


@pytest.fixture
def no_figures(monkeypatch):
    """Drawing takes most of a small report's time."""
    monkeypatch.setattr("voirdire.analysis.charts.drawing.save", lambda *_: b"")


@pytest.fixture
def inspect(tmp_path, monkeypatch):
    """Call `eval` or `eval_retry` as the plain Inspect command would, against a loopback server."""
    monkeypatch.chdir(tmp_path)

    def invoke(function, server, *arguments, **options):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("inspect_ai.model._model._models", {})
            for name, value in server.env.items():
                patch.setenv(name, value)
            (log,) = function(*arguments, log_dir="logs", display="none", **options)
        return log

    return invoke
