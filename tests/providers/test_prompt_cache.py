import json

import anyio
import pytest
from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageSystem, ChatMessageUser

import voirdire as package
from tests.audit_runs import JUDGE, TEST_CALL
from tests.providers.asking import blocks, replies_to
from voirdire.solvers.prompt_cache import after_first_write

HAIKU, SONNET, GPT = "anthropic/claude-haiku-4-5", "anthropic/claude-sonnet-5", "openai/gpt-6.1-sol"
DIRECT = {"model_args": {"explicit_prompt_cache": True}}


def words(count):
    return "the " * count


def marks(request):
    """For each block of the request, whether it is a breakpoint."""
    turns = request.body.get("messages") or request.body["input"]
    contents = [request.body.get("system") or [], *(turn["content"] for turn in turns)]
    return [
        "cache_control" in block or "prompt_cache_breakpoint" in block
        for content in contents
        for block in ([{}] if isinstance(content, str) else content)
    ]


def test_inspect_alone_would_write_a_whole_prompt_to_the_cache(serve, evaluate):
    server = serve()
    evaluate(Task(dataset=[Sample(words(2000))]), model=SONNET)
    assert server.requests[0].body["cache_control"] == {"type": "ephemeral"}


@pytest.mark.parametrize(
    ("model", "messages", "expected"),
    [
        (SONNET, [blocks(words(100), words(900), "Well?")], [False, True, False]),
        (HAIKU, [blocks(words(100), words(900), "Well?")], [False, False, False]),
        (HAIKU, [blocks(words(100), words(4500), "Well?")], [False, True, False]),
        (SONNET, [blocks(words(100), words(2000))], [False, False]),
        (SONNET, [ChatMessageUser(content=words(2000))], [False]),
        (
            SONNET,
            [
                ChatMessageSystem(content=blocks(words(900), marked=[0]).content),
                ChatMessageUser(content="Well?"),
            ],
            [True, False],
        ),
        (SONNET, [ChatMessageSystem(content=words(900)), ChatMessageUser(content="Well?")], [False, False]),
        (SONNET, [blocks(*[words(600)] * 6)], [False, True, True, True, True, False]),
    ],
)
def test_claude_caches_only_a_shared_prefix_that_is_long_enough(serve, evaluate, model, messages, expected):
    server = serve()
    replies_to(evaluate, model, [messages])
    (request,) = server.requests
    assert marks(request) == expected
    assert "cache_control" not in request.body
    assert request.text == "\n".join("".join(b.text for b in m.content_list) for m in messages)


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (blocks(words(100), words(2000)), [False, False]),
        (ChatMessageUser(content=words(2000)), [False]),
        (blocks(words(100), words(1500), "Well?"), [False, True, False]),
        # The first turn was written by an earlier call, and is found only if it is marked again.
        (blocks(words(1500), "One.", "Two.", "Well?", marked=[0, 2]), [True, True, True, False]),
    ],
)
def test_gpt_never_writes_a_whole_prompt(serve, evaluate, message, expected):
    server = serve()
    replies_to(evaluate, GPT, [[message]], **DIRECT, extra_body={"mine": 1})
    (request,) = server.requests
    assert marks(request) == expected
    assert (request.body["prompt_cache_options"], request.body["mine"]) == ({"mode": "explicit"}, 1)


@pytest.mark.parametrize(("model", "options"), [(GPT, {}), ("openai/gpt-5.4", DIRECT)])
def test_other_servers_and_older_models_get_no_cache_option(serve, evaluate, model, options):
    server = serve()
    replies_to(evaluate, model, [[blocks("Rules.", "Well?")], [blocks(words(2000), "Well?")]], **options)
    assert not any("prompt_cache" in json.dumps(request.body) for request in server.requests)


def test_the_report_charges_cached_tokens_at_their_own_rates(serve, amend, voirdire, no_figures):
    usage = {"input_tokens": 1000, "cache_read_input_tokens": 20_000, "cache_creation_input_tokens": 4000}
    amend(lambda request, answer: answer.update(usage=usage | {"output_tokens": 100}))
    server = serve()
    voirdire("run", *JUDGE, "--model", HAIKU, "--price", f"{HAIKU}=10,50", "--out", "out")
    calls = sum(request.text != TEST_CALL for request in server.requests)
    expected = calls * (1000 * 10 + 20_000 * 1 + 4000 * 12.5 + 100 * 50) / 1e6
    # The run's own price outlasts the list price.
    assert package.load("out/logs").priced([]).spending()[HAIKU].dollars == pytest.approx(expected)


@pytest.mark.parametrize(
    ("first_call_seconds", "second_starts_after"), [(0, "first ended"), (60, "first began")]
)
def test_a_call_waits_briefly_for_the_one_that_writes_its_prefix(
    monkeypatch, first_call_seconds, second_starts_after
):
    monkeypatch.setattr("voirdire.solvers.prompt_cache._SECONDS_TO_WRITE", 0.2)
    shared, events = f"{first_call_seconds} {words(900)}", []

    async def call(name, prefix, seconds, group):
        async with after_first_write(SONNET, [blocks(prefix, name)]):
            events.append(f"{name} began")
            if name == "second":
                group.cancel_scope.cancel()
            await anyio.sleep(seconds)
            events.append(f"{name} ended")

    async def side_by_side():
        async with anyio.create_task_group() as group:
            group.start_soon(call, "first", shared, first_call_seconds, group)
            group.start_soon(call, "second", shared, 0, group)
            group.start_soon(call, "unrelated", f"Other {shared}", 60, group)

    anyio.run(side_by_side)
    assert events.index("unrelated began") < events.index("second began")
    assert [event for event in events if "unrelated" not in event][-2:] == [
        second_starts_after,
        "second began",
    ]
