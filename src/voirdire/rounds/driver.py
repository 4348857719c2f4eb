"""One command from start to end: check, count, run and report."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import click
from inspect_ai import Task

from voirdire.analysis.rounds.journal import JOURNAL, Journal, Proposal
from voirdire.analysis.rounds.report import proposal_text, write_rounds_report
from voirdire.bench.errors import InputError
from voirdire.rounds.arena import InspectArena
from voirdire.rounds.folder import earlier_journal, lineup_files, notes_folder, require_settings, save
from voirdire.rounds.forecast import calls_by_cluster, forecast
from voirdire.rounds.game import Game
from voirdire.rounds.loop import Loop
from voirdire.rounds.memorisation import TrainingText
from voirdire.rounds.plan import Choices, add_identity, design_of, new_journal, starting_notes
from voirdire.rounds.selection import testable
from voirdire.runner.jobs import plain_errors
from voirdire.runner.judges import TestedJudge, tested_judges
from voirdire.runner.model_options import ModelOptions
from voirdire.runner.running import running, start_inspect

_ROLES = ("debater", "strategist")


class _Plan(NamedTuple):
    """One judge's loop before it starts. `whole` is the task with every cluster."""

    judge: TestedJudge
    folder: Path
    game: Game
    whole: Task
    journal: Journal


def run(models: Sequence[str], options: ModelOptions, choices: Choices, rounds: int, out: Path) -> None:
    """Run a loop for each judge under one cap."""
    plans = _plans(models, options, choices, out)
    for plan in plans:
        add_identity(plan.journal, options.identity(plan.whole, plan.judge.model, ["strategist"]))
    with running(out, options, [plan.judge.model for plan in plans]) as runner:
        loops, untested = [], []
        for judge, folder, game, whole, new in plans:
            journal = earlier_journal(folder) or new
            if journal is new:
                untested.append(judge.model)
            else:
                require_settings(folder, journal.settings, new)
            _introduce(journal, rounds, whole)
            arena = InspectArena(game, judge, runner, folder)
            loops.append(Loop(journal, arena, TrainingText(game.training), partial(save, folder), _announce))
        runner.check_once(untested)
        for plan, loop in zip(plans, loops, strict=True):
            save(plan.folder, loop.journal)
            loop.run(rounds)
            runner.progress.close()
            click.echo(f"Notes: {notes_folder(plan.folder, len(loop.journal.rounds) - 1)}")
            click.echo(write_rounds_report(plan.folder, plan.folder / "report"))


def preview(models: Sequence[str], options: ModelOptions, choices: Choices, rounds: int, out: Path) -> None:
    """Say how many calls `run` would make. It goes by the options, since a run's identity needs keys."""
    plans = _plans(models, options, choices, out)
    with running(out, options, [plan.judge.model for plan in plans]):
        for _, folder, _, whole, new in plans:
            earlier = earlier_journal(folder)
            if earlier:
                known = [name for name in earlier.settings if name in new.settings or name.startswith("-")]
                require_settings(folder, {name: earlier.settings[name] for name in known}, new)
            _introduce(earlier or new, rounds, whole)


def _plans(models: Sequence[str], options: ModelOptions, choices: Choices, out: Path) -> list[_Plan]:
    """One for each judge. Several judges get a sub-folder each."""
    start_inspect()
    if idle := options.idle_role(_ROLES):
        raise InputError(f"--model-role {idle}: the loop's roles are debater and strategist")
    if options.more_debaters:
        raise InputError("--model-role debater: a loop has one debater")
    judges = _judges(models, options)
    if len(judges) > 1 and (out / JOURNAL).exists():
        raise InputError(f"{out} holds the loop of one judge. Choose a new --out for several.")
    folders = [out / re.sub(r"[^\w-]+", "-", judge.name) for judge in judges] if len(judges) > 1 else [out]
    if len({str(folder).casefold() for folder in folders}) < len(judges):
        raise InputError("Two judges' names differ only in case or punctuation, and would share a folder")
    return [_plan(judge, folder, options, choices) for judge, folder in zip(judges, folders, strict=True)]


def _judges(models: Sequence[str], options: ModelOptions) -> list[TestedJudge]:
    """A --model that plays a Python judge's other roles gets no loop, which would double the cost."""
    judges = tested_judges(models, options)
    players = [judge.model for judge in judges if judge.own and not judge.own.asks_model]
    return [judge for judge in judges if judge.own or judge.model not in players]


def _plan(judge: TestedJudge, folder: Path, options: ModelOptions, choices: Choices) -> _Plan:
    judge.require_players(_ROLES, options)
    if judge.own and not judge.own.probability:
        raise InputError(f"--judge {judge.spec}: the loop scores probabilities, and its score only ranks")
    given = {name: value for name, value in options.task_args.items() if name != "notes"}
    game = _game(choices.task, given | {"judge": judge.spec} if judge.spec else given)
    design = design_of(game, choices, options.task_args.get("seed", 0))
    lineup = starting_notes(design, options.task_args.get("notes"), choices.blank)
    if judge.own and "judge" in lineup:
        # The first rounds may have no notes for the judge, and would be paid for before this was found.
        with TemporaryDirectory() as scratch, plain_errors():
            game.build(design.study, lineup_files(Path(scratch), {"judge": "1. Any advice."}))
    whole = game.build([*design.study, *design.selection, *design.test], [])
    journal = new_journal(game, whole, design, lineup, choices, judge, options)
    return _Plan(judge, folder, game, whole, journal)


def _game(task: str, options: Mapping[str, object]) -> Game:
    with plain_errors():
        game: Game = import_module(f"voirdire.rounds.{task}").game(options)
    return game


def _introduce(journal: Journal, rounds: int, whole: Task) -> None:
    design = journal.design
    click.echo(
        f"{design.task}, {journal.models['model']}: {len(journal.rounds) - 1} of {rounds} rounds done. "
        f"Clusters: {len(design.study)} to study, {len(design.selection)} for selection, "
        f"{len(design.test)} for the test."
    )
    unchanged, most = forecast(journal, rounds, calls_by_cluster(whole))
    click.echo(
        f"At most {most:,} calls to go, or {unchanged:,} if no candidate is kept. "
        "An unreadable verdict adds a follow-up."
        if most
        else "No calls to go."
    )
    if stuck := [side for side in design.learners if not testable(design, side)]:
        click.echo(
            f"Warning: the selection set is too small to keep any notes for the {' or the '.join(stuck)} at "
            f"level {design.level:g}. Raise --selection-size or --level.",
            err=True,
        )


def _announce(number: int, proposal: Proposal) -> None:
    click.secho(f"Round {number}, {proposal.side}: {proposal_text(proposal)}", bold=True)
