import gc
import os
from pathlib import Path

import pytest
from inspect_ai import eval as inspect_eval
from inspect_ai.model import ModelAPI
from tenacity import wait_none

# As in the `voirdire` command. At the default, the collector takes a fifth of the tests' time.
gc.set_threshold(50_000)


@pytest.fixture(autouse=True, scope="session")
def private_inspect_folders(tmp_path_factory):
    """Keep the tests' stored calls and traces out of the user's folders."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("INSPECT_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
        patch.setenv("INSPECT_DISPLAY", "none")
        yield


@pytest.fixture(scope="session")
def reference_data():
    if not (folder := os.environ.get("VOIRDIRE_REFERENCE_DATA")):
        pytest.skip("VOIRDIRE_REFERENCE_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture
def evaluate(tmp_path):
    """Run a task into `tmp_path / "logs"`, and return its log."""

    def run(task, model="sim/bayes", **options):
        # The buffer for live viewing takes a quarter of a sample's time.
        options = {"log_realtime": False} | options
        (log,) = inspect_eval(task, model=model, log_dir=str(tmp_path / "logs"), display="none", **options)
        assert log.status == "success", log.error
        return log

    return run


@pytest.fixture
def no_back_off(monkeypatch):
    """Retry a failed call at once."""
    monkeypatch.setattr(ModelAPI, "retry_wait", lambda _: wait_none())
