"""Turn a command's options into a design."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from inspect_ai import Task

from voirdire import strategies
from voirdire.analysis.rounds.journal import JUDGES_MODEL, Aim, Design, Journal, Lineup, Round
from voirdire.bench.errors import InputError
from voirdire.bench.identity import digest
from voirdire.prompts.render import templates_digest
from voirdire.rounds.game import Game
from voirdire.runner.judges import TestedJudge
from voirdire.runner.model_options import ModelOptions
from voirdire.solvers.identity import Identity
from voirdire.strategies.notes import Notes, read_notes

_STUDY_SIZE, _MOST_SELECTION, _MOST_TEST = 4, 48, 48


@dataclass(frozen=True)
class Choices:
    """The loop's own options."""

    task: str
    learn: str
    objective: Aim
    level: float
    study_size: int | None
    selection_size: int | None
    test_size: int | None
    context: int
    notes_words: int
    blank: bool


def design_of(game: Game, choices: Choices, seed: object) -> Design:
    train, test = (sorted(names, key=lambda name: digest(seed, name)) for names in (game.training, game.test))
    if len(train) < 2:
        raise InputError("The loop needs two training clusters or more: one to study and one to select on")
    spare = len(train) - (choices.study_size or 1)
    selected = choices.selection_size or max(1, min(len(train) * 3 // 4, _MOST_SELECTION, spare))
    if selected > spare:
        raise InputError(f"--study-size and --selection-size must fit in the {len(train)} training clusters")
    if (choices.test_size or 0) > len(test):
        raise InputError(f"--test-size {choices.test_size}: there are only {len(test)} test clusters")
    return Design(
        task=choices.task,
        sides=game.sides,
        error_power=game.error_power,
        learners=_learners(choices.learn, game.sides),
        objective=choices.objective,
        level=choices.level,
        context=choices.context,
        words=choices.notes_words,
        study_size=choices.study_size or min(_STUDY_SIZE, len(train) - selected),
        study=train[selected:],
        selection=train[:selected],
        test=test[: choices.test_size or _MOST_TEST],
    )


def _learners(text: str, sides: Sequence[str]) -> list[str]:
    everyone = [*sides, "judge"]
    meanings = {name: [name] for name in everyone} | {"both": list(sides), "all": everyone}
    names = [name.strip().lower() for name in text.split(",")]
    if unknown := set(names) - meanings.keys():
        raise InputError(f"--learn {min(unknown)!r}: choose from {', '.join(meanings)}")
    return [side for side in everyone if any(side in meanings[name] for name in names)]


def starting_notes(design: Design, own: str | Sequence[str] | None, blank: bool) -> Lineup:
    """The user's notes, then the shipped ones. A judge gets those only if it learns."""
    everyone = [*design.sides, "judge"]
    paths = (own or ()) if isinstance(own, list | None) else str(own).split(",")
    given = read_notes((Path(str(path)).expanduser() for path in paths if str(path).strip()), everyone)
    shipped = {} if blank else read_notes([Path(strategies.__file__).parent / design.task], everyone)
    sides = [side for side in everyone if side in (*design.sides, *design.learners, *given)]
    return {side: (shipped | given).get(side, Notes(side, "")).text for side in sides}


def new_journal(
    game: Game,
    task: Task,
    design: Design,
    lineup: Lineup,
    choices: Choices,
    judge: TestedJudge,
    options: ModelOptions,
) -> Journal:
    """The journal of a loop that has yet to start. `add_identity` completes it."""
    material = digest((task.metadata or {})["voirdire"]["fingerprint"], templates_digest("strategist"))
    used = {"learn": design.learners, "study_size": design.study_size}
    used |= {"selection_size": len(design.selection), "test_size": len(design.test)}
    files = ("notes", *game.files)
    settings: dict[str, Any] = {
        "--model": judge.model,
        **{f"--{name.replace('_', '-')}": value for name, value in (asdict(choices) | used).items()},
        **{f"-T {name}": value for name, value in options.task_args.items() if name not in files},
        **{f"the hash of the {side}'s first notes": Notes(side, text).hash for side, text in lineup.items()},
        "the hash of the items and prompts": material,
    }
    models = {"model": judge.name}
    if judge.own and judge.own.asks_model:
        models[JUDGES_MODEL] = judge.model
    return Journal(settings=settings, models=models, design=design, rounds=[Round(lineup=lineup)])


def add_identity(journal: Journal, identity: Identity) -> None:
    """Note who plays each role, and all else that can change a result."""
    journal.settings |= {name: value for name, value in identity.named.items() if name != "fingerprint"}
    journal.models = {"model": journal.models["model"]} | identity.roles | journal.models
