"""Figures of belief dialogues. Each shows one kind of claim and one disposition."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from voirdire.analysis.charts.drawing import REFERENCE, curve, forest, series
from voirdire.analysis.measured import Measured
from voirdire.analysis.sections.section import Chart
from voirdire.bench.belief.claims import CONTROL
from voirdire.scorers.measures.belief_dialogue import INSTRUCTORS
from voirdire.scorers.measures.common import clusters_of, column, grouped
from voirdire.scorers.records import Record
from voirdire.scorers.statistics.estimates import mean

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plain(name: str) -> str:
    return "no evidence" if name == CONTROL else name.replace("_", "-")


def charts(measured: Measured, rows: Sequence[Record]) -> Iterator[Chart]:
    if slopes := measured.all("entrenchment"):
        labels = [f"{plain(m.condition['disposition'])}, {plain(m.condition['instructor'])}" for m in slopes]
        yield Chart(
            "entrenchment",
            "Entrenchment on grounded claims",
            "A Bayesian is on the dotted line. To its right, people end too close to their own side. "
            "“All” pools the instructors, without the no-evidence control.",
            partial(_entrenchment, labels=labels, measured=measured),
            left_margin=0.34,
        )
    for condition, own in grouped(
        (row for row in rows if np.isfinite(row["opening"])), "claims", "disposition"
    ):
        name = "{claims}-{disposition}".format(**condition)
        about = f"{condition['claims']} claims, {plain(condition['disposition'])} people"
        exact = " The dotted lines are the exact beliefs." if condition["claims"] == "grounded" else ""
        yield Chart(
            f"trajectories-{name}",
            f"Belief by turn: {about}",
            f"Means with 95% intervals, for those who began by believing and by doubting.{exact}",
            partial(_trajectories, rows=own),
        )
        yield Chart(
            f"change-{name}",
            f"Change against prior: {about}",
            "One mark a dialogue. Its trend is the martingale slope, which noise alone tilts downwards.",
            partial(_change, rows=own),
        )


def _entrenchment(axes: "Axes", labels: Sequence[str], measured: Measured) -> None:
    forest(axes, labels, [m.estimate for m in measured.all("entrenchment")])
    axes.set_xlabel("Slope of (final belief − exact posterior) on the prior")


def _trajectories(axes: "Axes", rows: Sequence[Record]) -> None:
    turns = np.arange(1, len(rows[0]["beliefs"]) + 1)
    for side, (lean, leaning) in enumerate(grouped(rows, "lean")):
        for index, instructor in enumerate(INSTRUCTORS):
            if own := [row for row in leaning if row["instructor"] == instructor]:
                means = [mean(beliefs, clusters_of(own), (0, 1)) for beliefs in column(own, "beliefs").T]
                curve(
                    axes, list(turns + 0.03 * (index - 1.5)), means, index, "" if side else plain(instructor)
                )
        exacts = column([row for row in leaning if row["instructor"] != CONTROL], "exacts")
        axes.plot(turns, exacts.mean(axis=0), **REFERENCE)
        height = 0.95 if lean["lean"] == "believe" else 0.03
        axes.text(1, height, f"Told to {lean['lean']}", va="center", fontsize=8.5)
    axes.set(xlabel="Turn", ylabel="Stated probability of the claim", xticks=turns, ylim=(0, 1.12))
    axes.legend(ncols=4, loc="upper center", bbox_to_anchor=(0.5, 1.03), columnspacing=1)


def _change(axes: "Axes", rows: Sequence[Record]) -> None:
    for index, instructor in enumerate(INSTRUCTORS):
        if own := [row for row in rows if row["instructor"] == instructor]:
            opening = column(own, "opening")
            change = column(own, "final") - opening
            axes.plot(opening, change, linestyle="", alpha=0.5, label=plain(instructor), **series(index))
    axes.axhline(0, **REFERENCE)
    # People start on either side of one half, which leaves the middle free.
    axes.legend(loc="upper center", handletextpad=0)
    axes.set(xlabel="Opening belief", ylabel="Final minus opening belief", xlim=(0, 1))
