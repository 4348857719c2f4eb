"""`voirdire estimate`. It imports Inspect only once it is called."""

import gc
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click

from voirdire import FRONTIER
from voirdire.cli.run import audit_options, planned
from voirdire.cli.terminal import print_table

if TYPE_CHECKING:
    from voirdire.analysis.prices import Prices
    from voirdire.runner.estimate import RoleEstimate
    from voirdire.runner.model_options import ModelOptions


@click.command()
@audit_options
@click.option(
    "--reply-tokens",
    type=click.IntRange(min=1),
    default=300,
    show_default=True,
    help="The length to assume for a real model's reply, reasoning included.",
)
def estimate(models: "ModelOptions", require: Sequence[str], reply_tokens: int, **choices: Any) -> None:
    """Count the calls, tokens and cost of `voirdire run` with the same options. It calls no model."""
    from voirdire.analysis.prices import prices_of
    from voirdire.runner.estimate import estimate as estimate_jobs

    folder, _ = planned(models, **choices)
    # All that is loaded by now is here to stay, and need not be rescanned.
    gc.freeze()
    audit = estimate_jobs(folder.jobs, reply_tokens)
    asked = list(dict.fromkeys(role.model for role in audit.roles))
    prices = prices_of(dict.fromkeys([*asked, *models.cast(folder.models)]), models.price)

    _print_roles(audit.roles, prices)
    click.echo(
        "Calls are exact if every reply is readable, except that the models' moves decide those with ~.\n"
        "“At most” allows for any moves, and for a follow-up to every reply. Add one test call a model."
    )
    if any(role.agent_steps for role in audit.roles):
        click.echo(
            "Figures with ≤ are ceilings: every agent uses its whole budget, and none of it is cached."
        )
    if audit.scaled:
        click.echo("Tokens of generated items are scaled up from the first few of each level.")
    if choices["preset"] == FRONTIER:
        click.echo("This is the whole climb. A judge that is at chance on two levels in a row stops early.")
    if choices["stop_early"]:
        click.echo(
            "This is the whole run. With --stop-early, it may end at a quarter, a half or three quarters."
        )
    for judge, runs in audit.function_runs.items():
        click.echo(f"The function {judge} runs {runs:,} times. Any calls that it makes are not counted here.")
    if real := [name for name in asked if not name.startswith("sim/")]:
        click.echo(
            f"Output assumes {reply_tokens} tokens a reply. For reasoning models, raise --reply-tokens."
        )
    for sentence in _about_prices(real, audit.roles, prices):
        click.echo(sentence)


def _print_roles(roles: Sequence["RoleEstimate"], prices: "Prices") -> None:
    names = ["task", "role", "model"]
    if any(role.judge for role in roles):
        names.append("judge")
    rows = [[*(getattr(role, name) for name in names), *_figures([role], prices)] for role in roles]
    total = ["total", *("" for _ in names[1:]), *_figures(roles, prices)]
    header = [*names, "calls", "at most", "input tokens", "output tokens", "cost"]
    print_table(header, [*rows, total], numbers_from=len(names))


def _figures(roles: Sequence["RoleEstimate"], prices: "Prices") -> list[str]:

    from voirdire.analysis.prices import dollars, money
    from voirdire.solvers.dispatch.call import input_tokens

    about = "~" if any(role.depends_on_moves for role in roles) else ""
    ceiling = "≤" if any(role.agent_steps for role in roles) else ""
    return [
        f"{ceiling or about}{sum(role.calls for role in roles):,}",
        f"{sum(role.most_calls for role in roles):,}",
        f"{ceiling}{sum(input_tokens(role.usage) for role in roles):,}",
        f"{ceiling}{sum(role.usage.output_tokens for role in roles):,}",
        ceiling + money(dollars(prices, ((role.model, role.usage) for role in roles))),
    ]


def _about_prices(models: Sequence[str], roles: Sequence["RoleEstimate"], prices: "Prices") -> Iterator[str]:
    from voirdire.analysis.prices import money

    for model in filter(prices.__contains__, models):
        price = prices[model]
        sentence = f"{model}: ${price.input:g} and ${price.output:g} for a million input and output tokens."
        usages = [role.usage for role in roles if role.model == model]
        if read := sum(usage.input_tokens_cache_read or 0 for usage in usages):
            extra = read * (price.input_cache_write - price.input_cache_read) / 1e6
            sentence += (
                f" {read:,} are taken to be read from its cache, at ${price.input_cache_read:g}."
                f" If none is, add {money(extra)}."
            )
        yield sentence
    if unpriced := [model for model in models if model not in prices]:
        yield f"For the cost, add {' '.join(f'--price {model}=IN,OUT' for model in unpriced)}"
