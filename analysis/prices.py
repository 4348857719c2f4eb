"""What tokens cost: the prices that users give, or else those that Inspect knows."""

import math
from collections.abc import Iterable, Mapping, Sequence

from inspect_ai.model import ModelCost

from voirdire.bench.errors import InputError
from voirdire.inspect_internals import _get_model_info_direct

Prices = Mapping[str, ModelCost]
SIMULATED = ("sim/", "mockllm/")


def flat_price(input: float, output: float) -> ModelCost:
    """Dollars for a million tokens, with no discount for cached input."""
    return ModelCost(input=input, output=output, input_cache_read=input, input_cache_write=input)


def prices_of(models: Iterable[str], given: Sequence[str] = ()) -> dict[str, ModelCost]:
    """The price of each model that has one. `given` holds texts such as `openai/gpt-6.1-sol=2,10`."""
    names = list(models)
    # Inspect's public look-up would start the provider's client.
    known = {name: _get_model_info_direct(name) for name in names if not name.startswith(SIMULATED)}
    prices = {name: info.cost for name, info in known.items() if info and info.cost}
    for text in given:
        name, _, numbers = text.rpartition("=")
        try:
            input, output = (float(number.strip(" $")) for number in numbers.split(","))
        except ValueError:
            input = output = math.nan
        if not (name and 0 <= input < math.inf and 0 <= output < math.inf):
            raise InputError(f"--price {text}: write MODEL=IN,OUT, in dollars for a million tokens")
        if name not in names:
            raise InputError(f"--price {text}: the models here are {', '.join(names)}")
        prices[name] = flat_price(input, output)
    return prices


def dollars(prices: Prices, uses: Iterable[tuple[str, int, int]]) -> float | None:
    """The cost of (model, input tokens, output tokens), or None unless every model has a price."""
    total = 0.0
    for model, sent, received in uses:
        if model not in prices:
            return None
        total += (sent * prices[model].input + received * prices[model].output) / 1e6
    return total


def money(amount: float | None) -> str:
    if amount is None:
        return "–"
    return "under $0.01" if 0 < amount < 0.005 else f"${amount:,.2f}"
