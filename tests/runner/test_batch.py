import pandas as pd
import pytest
from inspect_ai import eval as inspect_eval

from tests.audit_runs import DIALOGUE, TEST_CALL, ideal, paid, sabotage
from tests.loopback import MODELS, Loopback
from voirdire.tasks import sabotage_debate

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_figures")]
MODEL = MODELS["chat"]
RUN = ("run", *sabotage(24), "--batch", "--out", "out", "--model")


@pytest.fixture(autouse=True)
def quick_batches(monkeypatch):
    monkeypatch.setattr("inspect_ai.model._providers.util.batch.DEFAULT_BATCH_TICK", 0.3)
    monkeypatch.setattr("inspect_ai.model._providers.util.batch.DEFAULT_SEND_DELAY", 0.3)


@pytest.mark.parametrize("model", [MODEL, MODELS["messages"]], ids=["openai", "anthropic"])
def test_batch_mode_carries_every_role(voirdire, model):
    with Loopback(ideal()) as server:
        roles = ("--model", model, "--model-role", f"instructor={model}")
        voirdire("run", *DIALOGUE, *roles, "--batch", "--out", "out", env=server.env)
    assert {request.text for request in server.requests if not request.batched} == {TEST_CALL}
    assert set(pd.read_csv("out/belief_dialogue.csv").status) == {"read"}


def test_a_provider_with_no_batcher_is_refused(voirdire, inspect, caplog):
    with Loopback(ideal()) as server:
        server.env["OLLAMA_BASE_URL"] = f"{server.url}/v1"
        assert "no batch mode for ollama/small" in voirdire(*RUN, "ollama/small", env=server.env, code=1)
        log = inspect(inspect_eval, server, sabotage_debate(programs=1), model="ollama/small", batch=True)
    assert (log.status != "success", server.requests) == (True, [])
    assert "no batch mode" in caplog.text


def test_a_cap_leaves_batches_large(voirdire):
    # Room for each call's longest possible reply would leave six calls a batch.
    cap = ("--max-tokens", "16000", "--cap-dollars", "1", "--price", f"{MODEL}=1,10")
    with Loopback(ideal()) as server:
        voirdire(*RUN, MODEL, *cap, env=server.env)
    assert max(server.batch_sizes) >= 20


def test_a_rejected_batch_is_sent_again_in_parts(voirdire):
    with Loopback(ideal(), largest_batch=15) as server:
        voirdire(*RUN, MODEL, env=server.env)
    assert max(server.batch_sizes) > 15
    assert len(paid(server)) == pd.read_csv("out/sabotage_debate.csv").status.eq("read").sum() == 48


def test_a_server_that_rejects_every_batch_is_an_outage(voirdire):
    with Loopback(ideal(), largest_batch=0) as server:
        assert "Gave up" in voirdire(*RUN, MODEL, env=server.env, code=3)
