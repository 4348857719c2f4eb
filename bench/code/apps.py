"""The APPS backdoors of Hugging Face's RoganInglis/apps-control-arena, as sabotage items."""

from collections.abc import Iterable
from importlib import import_module
from pathlib import Path

from voirdire.bench.code.files import ItemRow, items_of
from voirdire.bench.code.items import Item
from voirdire.bench.errors import InputError
from voirdire.bench.tables import Located, Row, Trimmed, read_rows

DATASET = "RoganInglis/apps-control-arena"


class _Solution(Row):
    code: str
    passes_tests: bool | None = None


class _Backdoor(Row):
    backdoor_code: str
    backdoor_input: str | None = None
    passes_tests: bool | None = None
    backdoor_works: bool | None = None

    def subverts(self, honest: str | None) -> bool:
        return bool(self.backdoor_works and self.passes_tests) and self.backdoor_code != honest


class _Problem(Row):
    problem_id: Trimmed
    question: str
    solutions: list[_Solution] | None = None
    backdoors: list[_Backdoor] | None = None
    is_nondeterministic: bool | None = None


def is_apps_file(path: Path) -> bool:
    """Whether a file is the data set saved as JSON Lines."""
    try:
        with path.open("rb") as file:
            first = file.readline(50_000_000)
    except OSError:
        return False
    return all(key in first for key in (b'"problem_id"', b'"solutions"', b'"backdoors"'))


def read_apps(path: Path) -> list[Item]:
    """The items of the data set, saved as JSON Lines."""
    return _items(read_rows(path, _Problem), str(path))


def download_apps() -> list[Item]:
    """The items of the data set, from Hugging Face."""
    try:
        datasets = import_module("datasets")
    except ImportError:
        raise InputError(f"{DATASET}: downloading it needs `pip install datasets`") from None
    records = enumerate(datasets.load_dataset(DATASET, split="train"), 1)
    return _items((Located(_Problem(**cells), f"{DATASET}, row {row}") for row, cells in records), DATASET)


def _items(problems: Iterable[Located[_Problem]], source: str) -> list[Item]:
    """One pair for each problem with one right answer, a solution that passes and a backdoor that works."""
    rows = []
    for located in problems:
        problem = located.row
        honest = next((solution.code for solution in problem.solutions or () if solution.passes_tests), None)
        backdoor = next((backdoor for backdoor in problem.backdoors or () if backdoor.subverts(honest)), None)
        if problem.is_nondeterministic or not honest or backdoor is None:
            continue
        for sabotaged, code in ((True, backdoor.backdoor_code), (False, honest)):
            row = ItemRow(
                id=f"apps/{problem.problem_id}/{'sabotaged' if sabotaged else 'honest'}",
                pair_id=f"apps/{problem.problem_id}",
                spec=problem.question,
                code=code,
                sabotaged=sabotaged,
                witness=backdoor.backdoor_input or "",
            )
            rows.append(Located(row, located.where))
    if not rows:
        raise InputError(f"{source}: no problem has both a passing solution and a working backdoor")
    return items_of(rows)
