import re

import pytest
from inspect_ai.model import ChatMessageAssistant, ChatMessageUser

from tests.providers.asking import blocks, replies_to

OLLAMA = "ollama/small"
PROSE = "The river was high that spring, and nobody crossed it. "
# With the tokens that the most frugal of six tokenizers makes of each.
TEXTS = {
    "prose": (PROSE, 12),
    "long words": ("Intergovernmental organizations systematically underestimate implementation costs. ", 9),
    "code": (
        "def total(rows):\n" + " " * 24 + "return sum(row.value for row in rows)\n" + "#" * 72 + "\n",
        17,
    ),
    "chinese": ("那年春天河水很高，没有人能够过河。", 11),
    "hindi": ("उस साल नदी में बहुत पानी था और कोई पार नहीं गया। ", 13),
    "russian": ("Правительство предоставило дополнительную информацию. ", 6),
}


def count(text):
    return len(re.findall(r"\w+|[^\w\s]", text)) + 5


def like_ollama(context, response_id=None):
    """Count as Ollama 0.24 does: drop blocks from the front, and then cut the last to the context."""

    def change(request, answer):
        contents = [turn["content"] for turn in request.body["messages"]]
        parts = [[each] if isinstance(each, str) else [part["text"] for part in each] for each in contents]
        sizes = [count(text) for texts in parts for text in texts]
        while len(sizes) > 1 and sum(sizes) > context:
            del sizes[0]
        answer["usage"]["prompt_tokens"] = min(sum(sizes), context)
        answer["id"] = response_id or answer["id"]

    return change


def stops(evaluate, model, prompts):
    return [reply["stop"] for reply in replies_to(evaluate, model, prompts)]


@pytest.mark.parametrize("shares", [(0.9, 0.1), (0.03, 0.9, 0.07), (0.03, 0.97), (1,)])
def test_a_prompt_is_cut_exactly_when_it_passes_ollamas_context(serve, amend, evaluate, shares):
    amend(like_ollama(2048))
    serve()
    sentences = [30, 160, 174, 200, 600]
    prompts = [[blocks(*(PROSE * round(share * total) for share in shares))] for total in sentences]
    assert stops(evaluate, OLLAMA, prompts) == ["stop", "stop", "prompt_cut", "prompt_cut", "prompt_cut"]


@pytest.mark.parametrize(
    ("sent", "received", "stop"),
    [(2048, 900, "stop"), (2048, 1000, "prompt_cut"), (3000, 5, "prompt_cut")],
)
def test_a_reply_that_outgrows_the_context_has_lost_its_prompt(serve, amend, evaluate, sent, received, stop):
    amend(lambda request, answer: answer["usage"].update(prompt_tokens=sent, completion_tokens=received))
    # The server answers GET /api/ps from its stored files.
    serve().stored["ps"] = {"models": [{"name": "small:latest", "context_length": 3000}]}
    assert stops(evaluate, OLLAMA, [[blocks(PROSE * 150)]]) == [stop]


def test_ollama_is_recognised_under_another_providers_name(serve, amend, evaluate):
    amend(like_ollama(2048, response_id="chatcmpl-43"))
    serve()
    prompts = [[blocks(PROSE * sentences, "How likely?")] for sentences in (100, 200)]
    assert stops(evaluate, "openai/gpt-4o-mini", prompts) == ["stop", "prompt_cut"]


def test_the_loss_of_a_dialogues_short_first_turn_is_noticed(serve, amend, evaluate):
    amend(like_ollama(2048))
    serve()
    dialogue = [ChatMessageUser(content=PROSE * 10)]
    for _ in range(8):
        dialogue += [ChatMessageAssistant(content=PROSE * 10), ChatMessageUser(content=PROSE * 10)]
    prompts = [dialogue[:end] for end in range(1, 18, 2)]
    assert stops(evaluate, OLLAMA, prompts) == ["stop"] * 8 + ["prompt_cut"]


@pytest.mark.parametrize("model", [OLLAMA, "openai/gpt-4o-mini"])
def test_no_kind_of_text_raises_a_false_alarm(serve, amend, evaluate, model):
    tokens = {text * 201: size * 201 for text, size in TEXTS.values()}
    amend(lambda request, answer: answer["usage"].update(prompt_tokens=tokens[request.text]))
    serve()
    assert set(stops(evaluate, model, [[ChatMessageUser(content=text)] for text in tokens])) == {"stop"}


@pytest.mark.parametrize(
    ("model", "usage", "stop"),
    [
        (OLLAMA, None, "stop"),
        (OLLAMA, {"prompt_tokens": 0}, "stop"),
        (OLLAMA, {"prompt_tokens": 4900, "prompt_tokens_details": {"cached_tokens": 4850}}, "stop"),
        ("openai/gpt-4o-mini", {"prompt_tokens": 40}, "stop"),
        ("openai/gpt-4o-mini", {"prompt_tokens": 2000}, "prompt_cut"),
        ("anthropic/claude-haiku-4-5", {"input_tokens": 1500}, "stop"),
    ],
)
def test_missing_or_uncached_counts_are_no_cut(serve, amend, evaluate, model, usage, stop):
    amend(lambda request, answer: answer.update(usage=usage and answer["usage"] | usage))
    serve()
    assert stops(evaluate, model, [[blocks(PROSE * 400, "How likely?")]]) == [stop]
