"""What tokens cost: the prices that users give, or else the list prices that genai-prices ships."""

import math
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from decimal import Decimal

from inspect_ai.model import ModelCost, ModelUsage, compute_model_cost

from voirdire.bench.errors import InputError

Prices = Mapping[str, ModelCost]
SIMULATED = ("sim/", "mockllm/")

# What Anthropic and OpenAI charge for a cache write, as a multiple of the input price.
_WRITE_PREMIUM = 1.25
# Inspect's names for the providers that genai-prices calls something else.
_SELLERS = {"azureai": "azure", "grok": "x-ai"}
# These are named after Inspect's provider, as in anthropic/vertex/MODEL, and set their own prices.
_CLOUDS = ("azure", "bedrock", "vertex")


def prices_of(
    models: Iterable[str], given: Sequence[str] = (), logged: Prices | None = None
) -> dict[str, ModelCost]:
    """The price of each model that has one, in dollars for a million tokens.

    Args:
        models: Inspect's names for them.
        given: Texts such as `openai/gpt-6.1-sol=2,10`, which override any other price.
        logged: The prices that a run recorded, which override today's list prices.
    """
    names = list(models)
    known = {name: (logged or {}).get(name) or _list_price(name) for name in names}
    prices = {name: price for name, price in known.items() if price}
    for text in given:
        name, rates = _parse_price(text)
        if name not in names:
            raise InputError(f"--price {text}: the models here are {', '.join(names)}")
        prices[name] = _with_cache_rates(rates, known[name])
    return prices


def dollars(prices: Prices, uses: Iterable[tuple[str, ModelUsage]]) -> float | None:
    """The cost of each model's usage, summed, or None unless every model has a price."""
    total = 0.0
    for model, usage in uses:
        if model not in prices:
            return None
        total += compute_model_cost(prices[model], usage)
    return total


def money(amount: float | None) -> str:
    if amount is None:
        return "–"
    return "under $0.01" if 0 < amount < 0.005 else f"${amount:,.2f}"


def _parse_price(text: str) -> tuple[str, list[float]]:
    name, _, numbers = text.rpartition("=")
    try:
        rates = [float(number.strip(" $")) for number in numbers.split(",")]
    except ValueError:
        rates = []
    if not name or len(rates) not in (2, 4) or not all(0 <= rate < math.inf for rate in rates):
        raise InputError(
            f"--price {text}: write MODEL=IN,OUT or MODEL=IN,OUT,CACHE_READ,CACHE_WRITE, "
            "in dollars for a million tokens"
        )
    return name, rates


def _with_cache_rates(rates: Sequence[float], known: ModelCost | None) -> ModelCost:
    """Where the cache's rates are not given, a write has the usual premium and a read any known discount."""
    sent, received, *cache = rates
    read_share = known.input_cache_read / known.input if known and known.input else 1
    read, write = cache or (sent * read_share, sent * _WRITE_PREMIUM)
    return ModelCost(input=sent, output=received, input_cache_read=read, input_cache_write=write)


def _list_price(name: str) -> ModelCost | None:
    """Today's price from the table inside genai-prices, which needs no network."""
    if name.startswith(SIMULATED):
        return None
    # It takes a seventh of a second to import, which simulated runs are spared.
    from genai_prices.data_snapshot import get_snapshot
    from genai_prices.types import TieredPrices

    seller, model_name = _seller_and_model(name)
    try:
        _, model = get_snapshot().find_provider_model(model_name, None, seller, None)
    except LookupError:
        return None
    # Some sellers are cheaper at night. A cap must hold at any hour.
    hourly = [model.get_prices(datetime.now(UTC).replace(hour=hour)) for hour in range(24)]

    def highest(key: str) -> float | None:
        listed: list[Decimal | TieredPrices | None] = [getattr(prices, key) for prices in hourly]
        rates = [rate.base if isinstance(rate, TieredPrices) else rate for rate in listed]
        return max((float(rate) for rate in rates if rate is not None), default=None)

    sent, received = highest("input_mtok"), highest("output_mtok")
    if sent is None or received is None:
        return None
    return ModelCost(
        input=sent,
        output=received,
        input_cache_read=highest("cache_read_mtok") or sent,
        # Google lists less than the input price, for storage that is charged on top of it.
        input_cache_write=max(highest("cache_write_mtok") or 0, sent),
    )


def _seller_and_model(name: str) -> tuple[str, str]:
    provider, _, model = name.partition("/")
    service, _, rest = model.partition("/")
    if rest and (provider == "openai-api" or service in _CLOUDS):
        provider, model = service, rest
    return _SELLERS.get(provider, provider), model
