"""`voirdire compare` and `voirdire power`. They import the statistics only once they are called."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from voirdire.cli.run import THRESHOLD_MISSED, local_folder
from voirdire.cli.terminal import print_table

if TYPE_CHECKING:
    from voirdire.analysis.answers import Claim
    from voirdire.analysis.head_to_head import HeadToHead
    from voirdire.scorers.measures.common import Measure


@click.command()
@click.argument("log_dir")
@click.argument("first")
@click.argument("second")
@click.option("--baseline", metavar="LOG_DIR", help="Take FIRST from these logs instead.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="[default: LOG_DIR/report]")
@click.option(
    "--require",
    multiple=True,
    metavar="TASK.METRIC.low>=X",
    help=f"Exit with {THRESHOLD_MISSED} unless this holds of SECOND minus FIRST, as in "
    "'qa_debate.accuracy.low>=-0.02'.",
)
def compare(
    log_dir: str, first: str, second: str, baseline: str | None, out: Path | None, require: Sequence[str]
) -> None:
    """Compare two judges on the items that they share, and write SECOND minus FIRST to comparison.csv.

    Each is a judge's name. To compare debaters, settings, protocols or dates, narrow it, as in
    'NAME[debater=MODEL]', 'NAME[protocol=debate]', 'NAME[date=2027-01-04]' or 'NAME[folder=SUBFOLDER]'.
    """
    from voirdire.analysis import head_to_head
    from voirdire.analysis.page import write_csv
    from voirdire.analysis.thresholds import Threshold

    for text in require:
        Threshold.parse(text)
    result = head_to_head.compare(log_dir, first, second, baseline=baseline)
    path = (out or local_folder(log_dir) / "report").expanduser() / "comparison.csv"
    path.parent.mkdir(parents=True, exist_ok=True)
    write_csv(result.table(), path)
    click.echo(f"{result.second} minus {result.first}")
    header = ["task", "condition", "measure", "difference [95% interval]", "p", "items", "better"]
    rows = list(_rows(result))
    print_table(header, rows, numbers_from=3)
    if len(rows) > 1:
        click.echo(f"“better” allows for these {len(rows)} rows, by Holm’s method. Intervals and p do not.")
    for notice in result.notices:
        click.echo(notice)
    click.echo(f"Table: {path}")
    checks = [check for text in require for check in result.checks(text)]
    for check in checks:
        click.echo(check.sentence, err=not check.met)
    if not all(check.met for check in checks):
        raise SystemExit(THRESHOLD_MISSED)


def _rows(result: "HeadToHead") -> Iterator[list[str]]:
    from voirdire.analysis.wording import SIGNED, cell, number
    from voirdire.scorers.measures.common import condition_text

    for task, row, claim in result.claims():
        estimate = row.estimate
        yield [
            *(task, condition_text(row.condition), row.metric.removesuffix("_difference")),
            cell(estimate, SIGNED),
            number(estimate.p_value),
            f"{estimate.n:,}",
            _better(result, row, claim),
        ]


def _better(result: "HeadToHead", row: "Measure", claim: "Claim") -> str:
    from voirdire.analysis.wording import direction
    from voirdire.scorers.measures.common import HIGHER_IS_BETTER

    estimate = row.estimate
    if math.isnan(estimate.low):
        return "too little data"
    if estimate.low <= 0 <= estimate.high:
        return "cannot tell"
    if not direction(estimate):
        return "depends on unread replies"
    if not claim.shown:
        return "could be chance"
    higher_is_better = row.metric.removesuffix("_difference") in HIGHER_IS_BETTER
    return result.second if (estimate.value > 0) == higher_is_better else result.first


@click.command()
@click.argument("log_dir")
@click.option(
    "--metric", required=True, metavar="TASK.METRIC", help="As in 'qa_debate.accuracy[protocol=debate]'."
)
@click.option(
    "--effect", required=True, type=float, help="The smallest difference worth finding, such as 0.03."
)
@click.option("--power", "chance", default=0.8, show_default=True, help="The chance of finding it.")
@click.option("--alpha", default=0.05, show_default=True, help="The two-sided error rate.")
@click.option(
    "--between", nargs=2, metavar="FIRST SECOND", help="As compare takes them.  [default: each two judges]"
)
def power(
    log_dir: str, metric: str, effect: float, chance: float, alpha: float, between: tuple[str, str] | None
) -> None:
    """Say how many items and calls an effect needs, going by the pilot in LOG_DIR."""
    from voirdire.analysis import sizing

    table = sizing.power(log_dir, metric, effect, power=chance, alpha=alpha, between=between)
    known = table.dropna()
    if len(known):
        several = len(known) > 1
        click.echo(
            f"{'Up to ' if several else ''}{known['items'].max():,.0f} items and {known['calls'].max():,.0f} "
            f"calls find a difference of {effect:g} with {chance:.0%} power"
            f"{', in any one of these comparisons' if several else ''}."
        )
    rows = [
        [row["comparison"], row["condition"], f"{row['pilot_items']:,}"]
        + (
            ["–"] * 4
            if math.isnan(row["items"])
            else [
                f"{row['items']:,.0f}",
                f"{row['fewest_items']:,.0f} to {row['most_items']:,.0f}",
                f"{row['clusters']:,.0f}",
                f"{row['calls']:,.0f}",
            ]
        )
        for row in table.to_dict("records")
    ]
    header = ["comparison", "condition", "pilot's items", "items needed", "likely range", "clusters", "calls"]
    print_table(header, rows, numbers_from=2)
    click.echo("Sizes are those of a whole run. The range allows for the pilot's own noise.")
    click.echo(f"They are at --alpha {alpha:g}. A report lowers alpha for its number of comparisons.")
    if len(known) < len(table):
        click.echo(
            "A row with – is too small or never varies, and so shows no noise. Run a larger or harder pilot."
        )
