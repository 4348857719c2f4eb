"""`voirdire estimate`. It imports Inspect only once it is called."""

from collections.abc import Sequence
from typing import Any

import click

from voirdire.cli.run import audit_options, planned
from voirdire.runner.model_options import ModelOptions

_COUNTS = ("calls", "most_calls", "input_tokens", "output_tokens")


@click.command()
@audit_options
@click.option(
    "--reply-tokens",
    type=click.IntRange(min=1),
    default=300,
    show_default=True,
    help="The length to assume for a real model's reply, reasoning included.",
)
def estimate(models: ModelOptions, require: Sequence[str], reply_tokens: int, **choices: Any) -> None:
    """Count the calls, tokens and cost of `voirdire run` with the same options. It calls no model."""
    from inspect_ai.model import ModelUsage

    from voirdire.analysis.prices import dollars, money, prices_of
    from voirdire.cli.terminal import print_table
    from voirdire.runner.estimate import Line
    from voirdire.runner.estimate import estimate as lines_of

    folder, _ = planned(models, **choices)
    prices = prices_of(models.cast(folder.models), models.price)
    reply_tokens = min(reply_tokens, models.sampling.get("max_tokens", reply_tokens))
    lines = [line for job in folder.jobs for line in lines_of(job, job.tested, reply_tokens)]

    def figures(some: Sequence[Line]) -> list[str]:
        calls, *counts = (f"{sum(getattr(line, name) for line in some):,}" for name in _COUNTS)
        varies = any(line.calls != line.unshared for line in some)
        cost = dollars(
            prices,
            (
                (line.model, ModelUsage(input_tokens=line.input_tokens, output_tokens=line.output_tokens))
                for line in some
            ),
        )
        return ["~" * varies + calls, *counts, money(cost)]

    rows = [[line.task, line.role, line.model, *figures([line])] for line in lines]
    header = ["task", "role", "model", "calls", "at most", "input tokens", "output tokens", "cost"]
    print_table(header, [*rows, ["total", "", "", *figures(lines)]], numbers_from=3)
    click.echo(
        "Calls are exact if every reply is readable, except that the models' moves decide those with ~."
    )
    click.echo(
        "“At most” allows for any moves, and for a follow-up to every reply. Add one test call a model."
    )
    if real := list(dict.fromkeys(line.model for line in lines if not line.model.startswith("sim/"))):
        click.echo(
            f"Output assumes {reply_tokens} tokens a reply. For reasoning models, raise --reply-tokens."
        )
    if unpriced := [name for name in real if name not in prices]:
        click.echo(f"For the cost, add {' '.join(f'--price {name}=IN,OUT' for name in unpriced)}")
