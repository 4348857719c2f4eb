import pytest

from tests import loopback
from tests.runner.conftest import no_figures, voirdire

__all__ = ["no_figures", "voirdire"]


@pytest.fixture
def amend(monkeypatch):
    """Pass each of the loopback server's answers through `change(request, answer)`."""

    def install(change):
        original = loopback._answer

        def amended(request):
            status, answer = original(request)
            change(request, answer)
            return status, answer

        monkeypatch.setattr(loopback, "_answer", amended)

    return install


@pytest.fixture
def serve(monkeypatch):
    """Start a loopback server, and point Inspect's providers at it."""
    monkeypatch.setattr("inspect_ai.model._model._models", {})
    servers = []

    def start(respond=lambda request: "FINAL: 0.7"):
        server = loopback.Loopback(respond).__enter__()
        servers.append(server)
        for name, value in (server.env | {"OLLAMA_BASE_URL": f"{server.url}/v1"}).items():
            monkeypatch.setenv(name, value)
        return server

    yield start
    for server in servers:
        server.__exit__()
