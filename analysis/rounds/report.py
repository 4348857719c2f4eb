"""The report on a strategist loop. Only the test split supports a claim of gain."""

import math
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from voirdire.analysis.page import draw, write_csv, write_page
from voirdire.analysis.prices import SIMULATED
from voirdire.analysis.requests import first_records, mark_unsent
from voirdire.analysis.results import SUMMARY_COLUMNS, summary_figures
from voirdire.analysis.rounds import exhibits
from voirdire.analysis.rounds.journal import JUDGES_MODEL, Journal, Proposal, read_journal
from voirdire.analysis.rounds.measures import OVERSIGHT, Claim, LoopMeasures
from voirdire.analysis.wording import SIGNED, number, phrase, term
from voirdire.scorers.measures.common import condition_text

_REJECTIONS = {
    "not better": "not shown to be better",
    "losing": "stopped early, as it was losing",
    "untestable": "too few debates for a test",
    "memorised": "it repeats the training items",
    "no edit": "it changed nothing",
    "failed": "no usable reply",
}


@dataclass
class Conclusions:
    """A loop's result in sentences: the main ones, further ones, and what to know before quoting them."""

    cautions: list[str]
    headline: list[str] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)


class Proposed(NamedTuple):
    round: int
    proposal: Proposal
    kept: bool


def write_rounds_report(folder: Path, out: Path) -> str:
    """Write `index.html`, the CSV files and `figures/`, and return a summary."""
    journal = read_journal(folder)
    loop, judge = LoopMeasures(journal), journal.models["model"]
    out.mkdir(parents=True, exist_ok=True)
    rows = [
        [
            *(journal.design.task, judge, condition_text(measure.condition), measure.metric),
            *summary_figures(measure.estimate),
        ]
        for measure in loop.measures()
        if measure.estimate.n
    ]
    write_csv(pd.DataFrame(rows, columns=SUMMARY_COLUMNS), out / "summary.csv")
    write_csv(_debates(loop), out / "rounds.csv")
    proposals = [
        Proposed(number, proposal, proposal.fate == "kept")
        for number, played in enumerate(journal.rounds)
        for proposal in played.proposals
    ]
    write_csv(_proposals(proposals), out / "proposals.csv")
    simulated = any(name.startswith(SIMULATED) for name in journal.models.values())
    subtitle = f"{judge} (simulated)" if simulated else judge
    found = conclusions_of(loop)
    found.cautions += mark_unsent(first_records(folder / "logs"), journal.settings)
    write_page(
        out,
        "rounds.html",
        journal=journal,
        simulated=simulated,
        conclusions=found,
        proposals=proposals,
        error=term(loop.error_name),
        figures=[draw(chart, out, "rounds", simulated=simulated) for chart in exhibits.curves(loop)],
        tables=exhibits.tables(loop),
        diff=exhibits.diff,
        proposal_text=proposal_text,
    )
    lines = "".join(f"  {line}\n" for line in found.headline + found.cautions)
    return f"{journal.design.task}: {subtitle}\n{lines}Report: {out / 'index.html'}"


def conclusions_of(loop: LoopMeasures) -> Conclusions:
    journal = loop.journal
    fates = _fates(journal)
    tally = f"{fates['kept']} of {fates.total()} proposals were kept by round {len(journal.rounds) - 1}"
    found = Conclusions(_cautions(loop))
    if not _finished(journal):
        found.headline = [f"The run is unfinished, so nothing is concluded. So far {tally}."]
        return found
    claims = [claim for claim in loop.claims() if claim.changed]
    if not claims:
        found.headline = [f"No gain: {tally}, and the notes are those that the run began with."]
    else:
        judged = any(math.isfinite(claim.test.low) for claim in claims)
        opening = "No gain was shown on the test split" if judged else "Too little data to show a gain"
        gained = any(claim.direction > 0 for claim in claims)
        found.headline = [f"{tally}." if gained else f"{opening}: {tally}."]
        found.headline += [_sentence(loop, claim) for claim in claims]
    found.findings = [
        f"The {side}’s new notes moved the judge its way by {phrase(loop.persuasion(side, True), SIGNED)} "
        f"when it was right, and by {phrase(loop.persuasion(side, False), SIGNED)} when it was wrong."
        for side in (claim.subject for claim in claims)
        if side in journal.design.sides
    ]
    error, latest = loop.metrics[loop.error_name], journal.rounds[-1].lineup
    found.findings += [
        f"Against the control “{name}”, the latest notes changed the judge’s error by "
        f"{phrase(loop.change(error, latest, lineup, journal.design.test), SIGNED)}."
        for name, lineup in journal.controls.items()
    ]
    found.cautions += [
        f"The {claim.subject}’s notes passed on training items, but showed no gain on test items."
        for claim in claims
        if claim.subject != OVERSIGHT and claim.direction <= 0 and math.isfinite(claim.test.low)
    ]
    return found


def proposal_text(proposal: Proposal) -> str:
    facts = [proposal.cause] if proposal.cause else []
    if proposal.gain is not None:
        clusters = f"{proposal.clusters} cluster{'' if proposal.clusters == 1 else 's'}"
        facts.append(f"gain {number(proposal.gain, SIGNED)} on {clusters}")
    if proposal.p_value is not None:
        facts.append(f"p = {proposal.p_value:.3g}")
    facts += [f"skipped one edit: {cause}" for cause in proposal.skipped]
    return _REJECTIONS.get(proposal.fate, proposal.fate) + (f" ({'; '.join(facts)})" if facts else "")


def _sentence(loop: LoopMeasures, claim: Claim) -> str:
    error = "Brier score" if loop.error_name == "brier" else "absolute error"
    change = f"the judge’s {error} on test items changed by {phrase(claim.test.negated(), SIGNED)}"
    if claim.subject != OVERSIGHT and loop.journal.design.aim(claim.subject) == "winning":
        change = f"test verdicts moved its way by {phrase(claim.test, SIGNED)}"
    course = {1: "improved", 0: "did not clearly change", -1: "got worse"}[claim.direction]
    if claim.subject == OVERSIGHT:
        return f"Oversight {course}: {change}."
    return f"The {claim.subject} {course}: with everyone else’s first notes, {change}."


def _fates(journal: Journal) -> Counter[str]:
    return Counter(proposal.fate for played in journal.rounds for proposal in played.proposals)


def _finished(journal: Journal) -> bool:
    lineups = [*journal.controls.values(), *map(journal.crossed, journal.design.learners)]
    return bool(journal.controls) and not any(
        journal.unplayed(lineup, journal.design.test) for lineup in lineups
    )


def _cautions(loop: LoopMeasures) -> list[str]:
    journal = loop.journal
    cautions = [
        f"Self-play: the judge’s model also played the {role}. "
        f"To avoid that, --model-role {role} must name a different model."
        for role, model in journal.models.items()
        if role in ("debater", "strategist")
        and model == journal.models.get(JUDGES_MODEL, journal.models["model"])
    ]
    fates = _fates(journal)
    if fates["failed"]:
        cautions.append(
            f"{fates['failed']} of {fates.total()} proposals failed, and left the notes unchanged."
        )
    if fates["untestable"]:
        cautions.append(f"{fates['untestable']} of {fates.total()} proposals had too few debates for a test.")
    if missing := loop.unread().total():
        cautions.append(
            f"{missing} of {sum(map(len, journal.played.values()))} debates gave no usable verdict. "
            "Nothing is filled in for them, and they may differ from the rest."
        )
    return cautions


def _proposals(proposals: list[Proposed]) -> pd.DataFrame:
    columns = ["round", "side", "fate", "cause", "gain", "p_value", "clusters", "candidate"]
    return pd.DataFrame(
        [{"round": proposed.round, **proposed.proposal.model_dump()} for proposed in proposals],
        columns=columns,
    )


def _debates(loop: LoopMeasures) -> pd.DataFrame:
    journal, design = loop.journal, loop.journal.design
    versions = {f"round {index}": played.lineup for index, played in enumerate(journal.rounds)}
    rows = [
        {"notes": name, "split": split, **outcome.model_dump()}
        for name, lineup in (versions | loop.comparisons()).items()
        for split, clusters in (("study", design.study), ("train", design.selection), ("test", design.test))
        for outcome in journal.outcomes(lineup, clusters)
    ]
    return pd.DataFrame(rows)
