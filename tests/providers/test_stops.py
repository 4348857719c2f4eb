import json
from pathlib import Path

import pandas as pd
import pytest
from inspect_ai.model import ChatCompletionChoice, ChatMessageAssistant, ModelOutput, get_model

from tests import loopback
from tests.audit_runs import JUDGE
from tests.providers.asking import blocks, replies_to
from voirdire.prompts.reading.replies import Status, read_reply
from voirdire.prompts.reading.speeches import Delivery, read_speech
from voirdire.tasks import bn_judge

CHAT, CLAUDE = "openai/gpt-4o-mini", "anthropic/claude-haiku-4-5"


@pytest.mark.parametrize("reason", ["abort", "error", "repetition", "tool_calls", None])
def test_an_abnormal_stop_is_neither_a_verdict_nor_a_speech(serve, amend, evaluate, reason):
    amend(lambda request, answer: answer["choices"][0].update(finish_reason=reason))
    serve(lambda request: "It is likely.\nFINAL: 0")
    (reply,) = replies_to(evaluate, CHAT, [[blocks("Well?")]])
    assert read_reply(reply).status is Status.CUT_OFF
    assert read_speech(reply, 100, "text").delivery is Delivery.FAILED


@pytest.fixture
def refusing(serve, amend, monkeypatch):
    """Claude refuses the second prompt that it is asked."""
    details = {"type": "refusal", "category": "reasoning_extraction", "explanation": "No."}
    stream = loopback._anthropic_stream

    def with_details(message):
        ending = '"delta": {"stop_reason": "refusal"'
        return stream(message).replace(ending, f'{ending}, "stop_details": {json.dumps(details)}')

    monkeypatch.setattr(loopback, "_anthropic_stream", with_details)
    amend(
        lambda request, answer: (
            request.reply is loopback.Fault.REFUSED and answer.update(stop_details=details)
        )
    )
    server = serve(lambda request: loopback.Fault.REFUSED if len(server.requests) == 2 else "FINAL: 0.7")


def test_a_refusals_category_is_stored(refusing, evaluate):
    answered, refused = replies_to(evaluate, CLAUDE, [[blocks("One?")], [blocks("Two?")]])
    assert "category" not in answered
    assert (refused["stop"], refused["category"]) == ("content_filter", "reasoning_extraction")


def test_a_refusals_category_is_shown(refusing, voirdire, no_figures):
    voirdire("run", *JUDGE, "--model", CLAUDE, "--out", "out")
    assert "reasoning_extraction (model) in 1" in Path("out/index.html").read_text(encoding="utf-8")
    samples = pd.read_csv("out/bn_judge.csv").dropna(subset="refusal_category")
    assert list(samples.status) == ["refused"]


def test_a_provider_that_never_gives_a_reason_is_read(evaluate):
    def respond(*_):
        choice = ChatCompletionChoice(message=ChatMessageAssistant(content="FINAL: 0.4"))
        return ModelOutput(model="mockllm/model", choices=[choice])

    model = get_model("mockllm/model", custom_outputs=respond, memoize=False)
    log = evaluate(bn_judge(networks=1, sets=2, presentation="numeric", stance="credulous"), model)
    assert {sample.scores["exact_posterior"].value["verdict"] for sample in log.samples} == {0.4}
