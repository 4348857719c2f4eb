"""One command from start to end: check, count, run and report."""

from collections.abc import Mapping
from functools import partial
from importlib import import_module
from pathlib import Path

import click
from rich.text import Text

from voirdire.analysis.rounds.journal import Journal, Proposal
from voirdire.analysis.rounds.report import proposal_text, write_rounds_report
from voirdire.bench.errors import InputError
from voirdire.inspect_internals import PrerequisiteError, init_dotenv
from voirdire.rounds.arena import InspectArena
from voirdire.rounds.folder import earlier_journal, locked, notes_folder, save
from voirdire.rounds.forecast import forecast
from voirdire.rounds.game import Game
from voirdire.rounds.loop import Loop
from voirdire.rounds.memorisation import TrainingText
from voirdire.rounds.plan import Choices, design_of, new_journal, starting_notes
from voirdire.rounds.selection import testable
from voirdire.runner.model_options import ModelOptions


def run(model: str, options: ModelOptions, choices: Choices, rounds: int, out: Path, dry_run: bool) -> None:
    init_dotenv()
    if idle := options.roles.keys() - {"debater", "strategist"}:
        raise InputError(f"--model-role {min(idle)}: the loop's roles are debater and strategist")
    game = _game(choices.task, {name: value for name, value in options.task_args.items() if name != "notes"})
    design = design_of(game, choices, options.task_args.get("seed", 0))
    lineup = starting_notes(design, options.task_args.get("notes"), choices.blank)
    whole = game.build([*design.study, *design.selection, *design.test], [])
    new = new_journal(game, whole, design, lineup, choices, model, options)
    with locked(out):
        journal = earlier_journal(out, new) or new
        budget = options.budget([model], out / "spent.jsonl")
        _introduce(journal, rounds, game.calls(whole))
        if dry_run:
            return
        if journal is new:
            options.check([model])
        save(out, journal)
        arena = InspectArena(game, model, options, budget, out)
        Loop(journal, arena, TrainingText(game.training), partial(save, out), _announce).run(rounds)
        click.echo(f"\nSpent in this folder: {budget.spent}.")
        click.echo(f"Notes: {notes_folder(out, len(journal.rounds) - 1)}")
        click.echo(write_rounds_report(out, out / "report"))


def _game(task: str, options: Mapping[str, object]) -> Game:
    try:
        game: Game = import_module(f"voirdire.rounds.{task}").game(options)
    except PrerequisiteError as error:
        raise InputError(Text.from_markup(str(error.message)).plain) from None
    return game


def _introduce(journal: Journal, rounds: int, calls: Mapping[str, int]) -> None:
    design = journal.design
    click.echo(
        f"{design.task}: {len(journal.rounds) - 1} of {rounds} rounds done. Clusters: {len(design.study)} to "
        f"study, {len(design.selection)} for selection, {len(design.test)} for the test."
    )
    unchanged, most = forecast(journal, rounds, calls)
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
