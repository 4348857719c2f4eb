import genai_prices
import pytest
from inspect_ai.model import ModelCost, ModelUsage

from voirdire.analysis.prices import dollars, prices_of
from voirdire.bench.errors import InputError

HAIKU = "anthropic/claude-haiku-4-5"


def rates(name, *given, **options):
    price = prices_of([name], given, **options)[name]
    return pytest.approx((price.input, price.output, price.input_cache_read, price.input_cache_write))


def test_a_list_price_has_its_cache_rates():
    assert rates(HAIKU) == (1, 5, 0.1, 1.25)


@pytest.mark.parametrize(
    ("name", "seller", "model"),
    [
        ("openai/gpt-6.1-sol", "openai", "gpt-6.1-sol"),
        ("openai/azure/gpt-6.1-sol", "azure", "gpt-6.1-sol"),
        ("google/gemini-2.5-pro", "google", "gemini-2.5-pro"),
        ("grok/grok-4", "x-ai", "grok-4"),
        ("openrouter/anthropic/claude-haiku-4.5", "openrouter", "anthropic/claude-haiku-4.5"),
        ("openai-api/groq/openai/gpt-oss-120b", "groq", "openai/gpt-oss-120b"),
        ("anthropic/vertex/claude-haiku-4-5@20251001", "google", "claude-haiku-4-5"),
        (
            "anthropic/bedrock/us.anthropic.claude-haiku-4-5-20251001-v1:0",
            "aws",
            "us.anthropic.claude-haiku-4-5-20251001-v1:0",
        ),
    ],
)
def test_a_cost_equals_the_price_librarys_own_sum(name, seller, model):
    ours = ModelUsage(
        input_tokens=500, input_tokens_cache_read=3000, input_tokens_cache_write=1500, output_tokens=700
    )
    theirs = genai_prices.Usage(
        input_tokens=5000, cache_read_tokens=3000, cache_write_tokens=1500, output_tokens=700
    )
    expected = float(genai_prices.calc_price(theirs, model, provider_id=seller).total_price)
    assert dollars(prices_of([name]), [(name, ours)]) == pytest.approx(expected)


@pytest.mark.parametrize(
    "name",
    [
        "ollama/gpt-oss:20b",
        "vllm/openai/gpt-oss-20b",
        "hf/google/gemma-3",
        "openai/unlisted",
        "sim/bayes",
        "me",
    ],
)
def test_a_local_or_unlisted_model_has_no_price(name):
    assert prices_of([name]) == {}
    assert dollars({}, [(name, ModelUsage(input_tokens=1))]) is None


def test_a_given_price_pays_the_write_premium_and_only_a_known_discount():
    assert rates(HAIKU, f"{HAIKU}=2,10") == (2, 10, 0.2, 2.5)
    assert rates("vllm/mine", "vllm/mine=2,10") == (2, 10, 2, 2.5)
    assert rates(HAIKU, f"{HAIKU}=$2, $10, 1, 4") == (2, 10, 1, 4)


def test_a_logged_price_beats_the_list_and_a_given_one_beats_both():
    logged = {HAIKU: ModelCost(input=7, output=8, input_cache_read=7, input_cache_write=9)}
    assert rates(HAIKU, logged=logged) == (7, 8, 7, 9)
    assert rates(HAIKU, f"{HAIKU}=0,0", logged=logged) == (0, 0, 0, 0)


@pytest.mark.parametrize("numbers", ["", "1", "1,2,3", "1,-2", "1,nan", "inf,1", "1;2"])
def test_a_malformed_price_is_refused(numbers):
    with pytest.raises(InputError, match="MODEL=IN,OUT"):
        prices_of([HAIKU], [f"{HAIKU}={numbers}"])
