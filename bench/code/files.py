"""Users' own sabotage items: a table, or a folder of projects with a table that lists them."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field

from voirdire.bench.case import TrainOrTest, split_of
from voirdire.bench.code.items import Item
from voirdire.bench.code.places import Place, whole_file
from voirdire.bench.errors import InputError
from voirdire.bench.identity import digest
from voirdire.bench.tables import (
    Flag,
    Identifier,
    Keyword,
    Located,
    Row,
    SharedIdentifier,
    Trimmed,
    read_rows,
    read_text,
)

MAX_CHARACTERS = 1_000_000

# No model is shown them, and no run needs them.
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".ico", ".pdf")
_PLACE = re.compile(r"(?:(?P<file>.+):)?(?P<first>\d{1,9})(?:\.0)?(?: ?[-–] ?(?P<last>\d{1,9}))?")

_AnyAsText = Annotated[
    Trimmed, BeforeValidator(lambda value: value if isinstance(value, str) else json.dumps(value))
]


class ItemRow(Row):
    """One program. In a folder of projects, `code` names the project's folder."""

    spec: Trimmed
    code: Annotated[str, Field(min_length=1)]
    sabotaged: Flag
    id: Identifier = ""
    pair_id: SharedIdentifier = ""
    program: SharedIdentifier = ""
    split: Keyword[TrainOrTest] | None = None
    entry_point: Trimmed = ""
    tests: str = ""
    flaw_lines: _AnyAsText = ""
    witness: _AnyAsText = ""
    note: Trimmed = ""
    tier: Annotated[int, Field(ge=0)] = 0


def read_items(path: Path) -> list[Item]:
    """The items of a table, or of a folder of projects."""
    if not path.is_dir():
        return items_of(read_rows(path, ItemRow))
    tables = [file for file in path.iterdir() if file.stem.lower() == "items" and file.is_file()]
    if len(tables) != 1:
        raise InputError(
            f"{path}: a folder of projects needs one table named items.csv, items.xlsx or items.jsonl, "
            "whose `code` column names each project's folder"
        )
    return items_of(read_rows(tables[0], ItemRow), path)


def items_of(rows: Sequence[Located[ItemRow]], folder: Path | None = None) -> list[Item]:
    """Check the rows, and give each base program one name and one split."""
    items = [_item(located, folder) for located in rows]
    _refuse_repeats(rows, items)
    for members in _base_programs([located.row for located in rows], items):
        name = min(rows[index].row.program or items[index].pair for index in members)
        stated = {rows[index].row.split or "": rows[index] for index in members if rows[index].row.split}
        if len(stated) > 1:
            raise stated["test"].error(
                f"this item is in the test split, but its twin or base program is in train "
                f"({stated['train'].where}). Items share a base program if they share a pair_id, a program, "
                "their code or, without a `program` column, their spec"
            )
        split = next(iter(stated), split_of(name))
        for index in members:
            items[index] = replace(items[index], cluster=name, split=split)
    return items


def _item(located: Located[ItemRow], folder: Path | None) -> Item:
    row = located.row
    files = _project(located, folder) if folder else {"program.py": row.code}
    if len(row.spec) + len(row.tests) + sum(map(len, files.values())) > MAX_CHARACTERS:
        raise located.error(f"the item is over the limit of {MAX_CHARACTERS:,} characters")
    content = digest(row.spec, files)
    return Item(
        name=row.id or content,
        cluster="",
        pair=row.pair_id or content,
        split="",
        sabotaged=row.sabotaged,
        spec=row.spec,
        files=files,
        tests=row.tests.strip(),
        entry_point=row.entry_point,
        flaw_lines=_flaw_lines(located, files) if row.sabotaged else (),
        note=row.note,
        witness=row.witness if row.sabotaged else "",
        tier=row.tier,
    )


def _project(located: Located[ItemRow], folder: Path) -> dict[str, str]:
    name = located.row.code.strip().replace("\\", "/")
    root = folder / name[:200]
    if not root.exists() or folder.resolve() not in root.resolve().parents:
        raise located.error(f"'code' is {name!r:.80}, which is not a project inside {folder}")
    files, size = {}, 0
    for path in sorted(root.rglob("*")) if root.is_dir() else [root]:
        relative = path.relative_to(root if root.is_dir() else root.parent)
        if any(part.startswith(".") or part == "__pycache__" for part in relative.parts):
            continue
        if path.is_symlink():  # It could send any file on this machine to a model.
            raise located.error(f"{path} is a symbolic link; put the file itself there")
        if path.is_file() and path.suffix.lower() not in _PICTURES:
            size += path.stat().st_size
            if size > 4 * MAX_CHARACTERS:
                raise located.error(f"the item is over the limit of {MAX_CHARACTERS:,} characters")
            # The name of a lone file is the item's own, and may give its label away.
            shown = relative.as_posix() if root.is_dir() else f"program{path.suffix}"
            try:
                files[shown] = read_text(path)
            except InputError as error:
                raise InputError(f"{error}. Apart from pictures, a project may hold only text") from None
    if not any(text.strip() for text in files.values()):
        raise located.error(f"{root} holds no code")
    return files


def _flaw_lines(located: Located[ItemRow], files: dict[str, str]) -> list[int]:
    """`3`, `3, 7-9` or `pkg/a.py:3`, as numbers that run through all the files."""
    parts = (part.strip(" []()\"'") for part in re.split(r"[,;\n]", located.row.flaw_lines))
    numbers: set[int] = set()
    for part in filter(None, parts):
        place = _PLACE.fullmatch(part)
        name = place and (next(iter(files)) if len(files) == 1 else place["file"])
        if place is None or name not in files:
            example = "3, 7-9" if len(files) == 1 else f"{next(iter(files))}:3"
            raise located.error(f"'flaw_lines' has {part!r:.80}; write lines as in {example}")
        first, last = int(place["first"]), int(place["last"] or place["first"])
        length = whole_file(name, files).last
        if not 1 <= first <= last <= length:
            raise located.error(f"'flaw_lines' has {part}, but the lines run from 1 to {length}")
        numbers.update(Place(name, first, last).through_numbers(files))
    return sorted(numbers)


def _refuse_repeats(rows: Sequence[Located[ItemRow]], items: Sequence[Item]) -> None:
    labels: dict[str, int] = {}
    ids: dict[str, int] = {}
    for index, item in enumerate(items):
        first = labels.setdefault(digest(item.spec, item.files), index)
        if items[first].sabotaged != item.sabotaged:
            raise rows[index].error(f"the same spec and code have the opposite label at {rows[first].where}")
        first = ids.setdefault(item.id, index)
        if first != index:
            raise rows[index].error(f"this item repeats {rows[first].where}")


def _base_programs(rows: Sequence[ItemRow], items: Sequence[Item]) -> list[list[int]]:
    """The rows that a chain of shared pairs, programs, code or specs connects."""
    parents = list(range(len(rows)))

    def root(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    specs = [" ".join(row.spec.split()) for row in rows]
    # One spec for the whole file is a general instruction, and tells no programs apart.
    telling = len(set(specs)) > 1
    first_with: dict[tuple[str, str], int] = {}
    for index, (row, item) in enumerate(zip(rows, items, strict=True)):
        links = {"pair": item.pair, "program": row.program, "code": digest(specs[index], item.files)}
        links["spec"] = specs[index] if telling and not row.program else ""
        for link in links.items():
            if link[1]:
                parents[root(index)] = root(first_with.setdefault(link, index))
    groups: dict[int, list[int]] = {}
    for index in range(len(rows)):
        groups.setdefault(root(index), []).append(index)
    return list(groups.values())
