import asyncio
import json
import os
import urllib.error
import urllib.request
from unittest import mock

import pytest
from inspect_ai.model import BatchConfig, ChatMessageSystem, ChatMessageUser, GenerateConfig, get_model

from tests.loopback import FAULT_TEXTS, MODELS, Fault, Loopback

PROMPT = [ChatMessageSystem(content="Judge."), ChatMessageUser(content="Is it wet? " * 40)]
BATCH = BatchConfig(size=1, send_delay=0.01, tick=0.01)

every_api = pytest.mark.parametrize("api", MODELS)
every_route = pytest.mark.parametrize(
    ("api", "route"),
    [(api, route) for api in MODELS for route in ("plain", "batch")] + [("messages", "stream")],
)


def generate(server, api, route="plain", **config):
    async def call():
        model = get_model(MODELS[api], memoize=False, streaming=route == "stream")
        async with model:
            settings = GenerateConfig(max_retries=0, max_tokens=100, batch=route == "batch" and BATCH)
            return await model.generate(PROMPT, config=settings.merge(GenerateConfig(**config)))

    with mock.patch.dict(os.environ, server.env):
        return asyncio.run(call())


@every_route
def test_reply_and_usage_arrive(api, route):
    with Loopback(lambda request: "FINAL: 0.7 é") as server:
        output = generate(server, api, route)
    (request,) = server.requests
    assert (request.api, request.finished, request.batched) == (api, True, route == "batch")
    assert bool(request.body.get("stream")) == (route == "stream")
    assert request.messages == [(message.role, message.text) for message in PROMPT]
    assert (output.completion, output.stop_reason) == ("FINAL: 0.7 é", "stop")
    assert (output.usage.input_tokens, output.usage.output_tokens) == (117, 4)


@every_route
@pytest.mark.parametrize(
    ("fault", "stop_reason"),
    [(Fault.EMPTY, "stop"), (Fault.CUT_OFF, "max_tokens"), (Fault.FILTERED, "content_filter")],
)
def test_spoiled_reply_has_its_stop_reason(api, route, fault, stop_reason):
    with Loopback(lambda request: fault) as server:
        output = generate(server, api, route)
    assert (output.completion, output.stop_reason) == (FAULT_TEXTS[fault], stop_reason)


@every_api
def test_refusal_is_marked_as_each_provider_marks_it(api):
    with Loopback(lambda request: Fault.REFUSED) as server:
        output = generate(server, api)
    if api == "messages":
        assert output.stop_reason == "content_filter"
    else:
        assert (output.stop_reason, output.message.content[0].refusal) == ("stop", True)


@every_api
@pytest.mark.parametrize(
    ("fault", "message"), [(Fault.BAD_KEY, "key is not valid"), (Fault.UNKNOWN_MODEL, "does not exist")]
)
def test_lasting_error_is_raised_at_once(api, fault, message):
    with Loopback(lambda request: fault) as server, pytest.raises(Exception, match=message):
        generate(server, api)
    assert [request.finished for request in server.requests] == [False]


@every_api
def test_error_in_a_batch_is_raised(api):
    with (
        Loopback(lambda request: Fault.UNKNOWN_MODEL) as server,
        pytest.raises(Exception, match=r"NotFound|does not exist"),
    ):
        generate(server, api, "batch")
    assert [request.finished for request in server.requests] == [False]


@every_api
def test_passing_errors_are_retried(api):
    replies = iter([Fault.RATE_LIMIT, Fault.SERVER_ERROR, "done"])
    with Loopback(lambda request: next(replies)) as server:
        assert generate(server, api).completion == "done"
    assert [request.finished for request in server.requests] == [False, False, True]


@every_api
def test_hung_connection_times_out(api):
    with Loopback(lambda request: Fault.HANG) as server, pytest.raises(Exception, match=r"(?i)time"):
        generate(server, api, attempt_timeout=1)
    assert not any(request.finished for request in server.requests)


def post(server, timeout):
    body = json.dumps({"model": "a", "messages": []}).encode()
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    opener.open(f"{server.url}/v1/chat/completions", body, timeout).close()


def test_call_is_unfinished_if_its_client_left():
    with Loopback(lambda request: "late", latency=0.5) as server:
        with pytest.raises(TimeoutError):
            post(server, timeout=0.05)
        post(server, timeout=30)
    assert [request.finished for request in server.requests] == [False, True]


def test_error_in_respond_fails_the_test():
    with (
        pytest.raises(ZeroDivisionError),
        Loopback(lambda request: 1 / 0) as server,
        pytest.raises(urllib.error.HTTPError, match="400"),
    ):
        post(server, timeout=30)
