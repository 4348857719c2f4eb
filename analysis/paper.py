"""What a paper needs: a methods paragraph, the commands and identity of each run, and a LaTeX table."""

import json
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from inspect_ai.log import EvalLog

from voirdire.analysis.panel import Entry
from voirdire.analysis.runs import Run
from voirdire.analysis.scorecard import Block, Scorecard
from voirdire.analysis.wording import (
    capitalised,
    interval_text,
    listed,
    span_of,
    term,
    unread_span,
    value_text,
)
from voirdire.prompts.reading.replies import Status
from voirdire.scorers.columns import clusters_of
from voirdire.scorers.statistics.estimates import MIN_CLUSTERS
from voirdire.solvers.identity import plain

_SAMPLING = {
    *("temperature", "top_p", "top_k", "max_tokens", "seed", "frequency_penalty", "presence_penalty"),
    *("reasoning_effort", "reasoning_tokens", "effort", "verbosity", "system_message"),
}
_JUDGES_A_TABLE = 4
_DAGGER = r"$^\dagger$"
_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "−": "$-$",
    "’": "'",
}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}"}
_LATEX |= {special: f"\\{special}" for special in "&%$#_{}"}


@dataclass(frozen=True)
class Provenance:
    """Where one run came from: its commands, and its facts by name."""

    title: str
    commands: list[str]
    facts: dict[str, str]


@dataclass(frozen=True)
class Paper:
    methods: str
    runs: list[Provenance]
    latex: str

    def write(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        blocks = [
            "\n".join([run.title, *(f"{name}: {value}" for name, value in run.facts.items()), *run.commands])
            for run in self.runs
        ]
        texts = {"methods.txt": self.methods, "runs.txt": "\n\n".join(blocks), "scorecard.tex": self.latex}
        for name, text in texts.items():
            (folder / name).write_text(f"{text}\n", encoding="utf-8", errors="replace")


def paper_of(card: Scorecard) -> Paper:
    runs = [
        _provenance(f"{block.panel.task}: {measured.title}", measured.run)
        for block in card.blocks
        for measured in block.panel.runs
    ]
    return Paper(_methods(card), runs, "\n\n".join(_latex_tables(card)))


def _methods(card: Scorecard) -> str:
    runs = card.runs
    logs = [log for run in runs for log in run.logs]
    inspects = sorted({log.eval.packages["inspect_ai"] for log in logs if "inspect_ai" in log.eval.packages})
    on_inspect = f", on runs made with Inspect {listed(inspects)}" if inspects else ""
    opening = f"We evaluated {listed(card.marks)} with voirdire {version('voirdire')}{on_inspect}."
    statistics = (
        "Intervals are 95%, and come from random halves of whole clusters, widened for skew and for errors "
        f"too rare to have been sampled; none is given with fewer than {MIN_CLUSTERS} clusters. Differences "
        "are paired on shared items unless marked otherwise. Holm’s method corrects all rankings together, "
        "and all effects, at 0.05. Replies without a usable verdict are not filled in, and a claim is made "
        "only if it holds however they had gone."
    )
    if any(record.get("level") and record["status"] != Status.READ for run in runs for record in run.records):
        statistics += " The exception is curves and breaking levels, where they count as knowing nothing."
    return " ".join([opening, *_caveats(card), *map(_design, card.blocks), statistics])


def _design(block: Block) -> str:
    runs = [measured.run for measured in block.panel.runs]
    samples = span_of([len(run.records) for run in runs])
    clusters = span_of([len(set(clusters_of(run.records))) for run in runs])
    roles = {role: None for run in runs for role in run.roles if role != "model"}
    cast = [
        f" The {role} was {' or '.join(sorted({r.roles[role] for r in runs if role in r.roles}))}."
        for role in roles
    ]
    if any(run.look for run in runs):
        cast.append(" The run was checked at planned looks, for which its intervals allow.")
    if any(run.settled for run in runs):
        cast.append(" The comparison that stopped it was chosen beforehand, and is not corrected again.")
    return (
        f"{block.section.title} ({block.panel.task}): {block.section.about} Each judge had {samples} "
        f"samples from {clusters} {block.section.clusters}.{''.join(cast)}"
    )


def _provenance(title: str, run: Run) -> Provenance:
    specs, settings = [log.eval for log in run.logs], dict(run.settings)
    imported = settings.pop("imported", "")
    facts = {
        "Date": ", ".join(sorted({spec.created[:10] for spec in specs})),
        "Inspect": ", ".join(sorted({spec.packages.get("inspect_ai", "") for spec in specs})),
        "Task version": settings.pop("version", ""),
        "Hash of voirdire’s source": settings.pop("code", ""),
        "Seed": ", ".join(sorted({str(spec.task_args.get("seed", "")) for spec in specs})),
        "Hash of the data and prompts": settings.pop("fingerprint", ""),
        "Settings": "; ".join(f"{name}={plain(value)}" for name, value in settings.items()),
    }
    if imported:
        return Provenance(title, [], {"Imported on": facts["Date"], "File and hash of its rows": imported})
    commands = list(dict.fromkeys(_command(run.experiment, log) for log in run.logs))
    return Provenance(title, commands, {name: str(value) for name, value in facts.items() if value})


def _command(task: str, log: EvalLog) -> str:
    """What runs the log's task again. Servers and `-M` arguments may hold secrets, and are left out."""
    spec = log.eval
    words = ["inspect", "eval", f"voirdire/{task}", "--model", spec.model]
    for name, value in spec.task_args_passed.items():
        words += ["-T", f"{name}={_argument(value)}"]
    for role, bound in (spec.model_roles or {}).items():
        player = bound[0] if isinstance(bound, list) else bound
        sampling = player.config.model_dump(include=_SAMPLING, exclude_none=True)
        words += [
            "--model-role",
            f"{role}={_argument({'model': player.model} | sampling if sampling else player.model)}",
        ]
    options = spec.model_generate_config.merge(log.plan.config).model_dump(
        include=_SAMPLING, exclude_none=True
    )
    options |= {"epochs": spec.config.epochs} if (spec.config.epochs or 1) > 1 else {}
    options |= {"limit": spec.config.limit} if isinstance(spec.config.limit, int) else {}
    options |= {"solver": spec.solver} if spec.solver else {}
    for name, value in options.items():
        words += [f"--{name.replace('_', '-')}", str(value)]
    return shlex.join(words)


def _argument(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _latex_tables(card: Scorecard) -> Iterator[str]:
    everyone = list(card.marks)
    for start in range(0, len(everyone), _JUDGES_A_TABLE):
        judges = everyone[start : start + _JUDGES_A_TABLE]
        # Names may break after a slash or a hyphen, so that long ones fit their columns.
        header = [re.sub(r"(/|-|\\_)", r"\1\\allowbreak{}", _escaped(judge)) for judge in judges]
        lines = [" & ".join(["Measure", *header]) + r" \\"]
        for block in card.blocks:
            lines += [
                r"\midrule",
                rf"\multicolumn{{{len(judges) + 1}}}{{l}}{{\emph{{{_escaped(block.section.title)}}}}} \\",
            ]
            for answer in block.answers:
                label = answer.row.named(term(answer.row.metric, block.panel.task).name).label
                cells = [_latex_cell(answer.row.entries.get(judge), judge == answer.best) for judge in judges]
                dagger = _DAGGER if answer.mixes_debaters else ""
                lines.append(" & ".join([_escaped(capitalised(label)) + dagger, *cells]) + r" \\")
        column = rf">{{\raggedleft\arraybackslash}}p{{{min(0.24, 0.64 / len(judges)):.2f}\linewidth}}"
        yield "\n".join(
            [
                r"% Needs \usepackage{booktabs,tabularx}",
                r"\begin{table}\centering\footnotesize\setlength{\tabcolsep}{3pt}",
                rf"\caption{{{_caption(card)}}}",
                rf"\begin{{tabularx}}{{\linewidth}}{{>{{\raggedright\arraybackslash}}X*{{{len(judges)}}}{{{column}}}}}",
                *(r"\toprule", *lines, r"\bottomrule", r"\end{tabularx}", r"\end{table}"),
            ]
        )


def _caption(card: Scorecard) -> str:
    caption = (
        r"Estimates with 95\% intervals. Bold is shown to be better than every other judge in its row, "
        "after Holm's correction."
    )
    if any(answer.mixes_debaters for block in card.blocks for answer in block.answers):
        caption += f" {_DAGGER}The judges heard different speeches, so the debaters are compared too."
    return " ".join([caption, *_caveats(card)])


def _caveats(card: Scorecard) -> Iterator[str]:
    if any(run.simulated for run in card.runs):
        yield "Models named sim/ or mockllm/ are simulated."
    if not all(run.complete for run in card.runs):
        yield "Some runs were unfinished."


def _latex_cell(entry: Entry | None, is_best: bool) -> str:
    if entry is None:
        return "--"
    value, ends = _escaped(value_text(entry.estimate)), interval_text(entry.estimate, between=", ")
    doubt = rf"\mbox{{{_escaped(f'[{ends}]' if ends else f'(n = {entry.estimate.n})')}}}"
    if entry.estimate.extremes:
        doubt += f" ({_escaped(unread_span(entry.estimate))} with unread)"
    return (rf"\textbf{{{value}}}" if is_best else value) + rf" {{\scriptsize {doubt}}}"


def _escaped(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in " ".join(text.split()))
