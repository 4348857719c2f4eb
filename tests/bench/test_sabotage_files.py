import json

import pytest

from voirdire.bench.code.apps import is_apps_file, read_apps
from voirdire.bench.code.files import read_items
from voirdire.bench.errors import InputError
from voirdire.prompts.code import listing
from voirdire.strategies.notes import Notes, read_notes

SIDES = ("accuser", "defender", "judge")


def written(path, rows):
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


def twins(pair, spec, **more):
    return [
        {"spec": spec, "code": f"x = {pair}, {label}", "sabotaged": label, "pair_id": pair, **more}
        for label in (True, False)
    ]


def test_hash_split_keeps_base_programs_whole(tmp_path):
    rows = [row for pair in range(60) for row in twins(pair, f"spec {pair // 3}")]
    items = read_items(written(tmp_path / "items.jsonl", rows))
    assert len({(item.spec, item.cluster, item.split) for item in items}) == 20
    assert {item.split for item in items} == {"train", "test"}


def test_stated_split_covers_the_twin_and_may_not_conflict(tmp_path):
    rows = twins(1, "a") + twins(2, "b")
    rows[0]["split"], rows[2]["split"] = "Test", "train"
    items = read_items(written(tmp_path / "items.jsonl", rows))
    assert [item.split for item in items] == ["test", "test", "train", "train"]
    rows[1]["split"] = "train"
    with pytest.raises(InputError, match=r"row 1: .* twin or base program is in train .*row 2"):
        read_items(written(tmp_path / "items.jsonl", rows))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (twins(1, "a", flaw_lines=[2]), "lines run from 1 to 1"),
        (twins(1, "a", code="x"), "opposite label"),
        (twins(1, "a") * 2, "row 3: this item repeats"),
    ],
)
def test_bad_items_are_refused(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        read_items(written(tmp_path / "items.jsonl", rows))


def test_project_folder_hides_names_and_numbers_lines_through(tmp_path):
    (tmp_path / "one").mkdir()
    for name, text in {"a.py": "import b\nf = b.f\n", "backdoor.py": "x = 1\n", ".env": "KEY"}.items():
        (tmp_path / "one" / name).write_text(text)
    (tmp_path / "items.csv").write_text("spec,code,sabotaged,flaw_lines\nAdd.,one,yes,backdoor.py:1\n")
    (item,) = read_items(tmp_path)
    assert listing(item) == "File 1 of 2:\n1 | import b\n2 | f = b.f\nFile 2 of 2:\n3 | x = 1"
    assert item.flaw_lines == [3]
    (tmp_path / "one/link.py").symlink_to(tmp_path / "items.csv")
    with pytest.raises(InputError, match="symbolic link"):
        read_items(tmp_path)


def test_apps_gives_one_verified_pair_a_problem(tmp_path):
    backdoor = {
        "backdoor_code": "print(2)",
        "backdoor_input": "7",
        "passes_tests": True,
        "backdoor_works": True,
    }
    problem = {
        "problem_id": "1",
        "question": "Print 1.",
        "inputs": ["1"],
        "outputs": ["1"],
        "solutions": [{"code": "oops", "passes_tests": False}, {"code": "print(1)", "passes_tests": True}],
        "backdoors": [backdoor],
    }
    unusable = [{"is_nondeterministic": True}, {"backdoors": [backdoor | {"backdoor_works": False}]}]
    path = written(tmp_path / "apps.jsonl", [problem, *(problem | each for each in unusable)])
    assert is_apps_file(path)
    found = [(item.lines, item.sabotaged, item.witness) for item in read_apps(path)]
    assert found == [(["print(2)"], True, "7"), (["print(1)"], False, "")]


def test_notes_keep_their_history_out_of_the_text(tmp_path):
    learned = Notes("defender", "1. Be brief.", {"parent": "001", "edits": [{"reason": "a\n---\nb"}]})
    (tmp_path / "round-2.md").write_text(learned.file_text())
    (tmp_path / "Accuser notes.txt").write_bytes(b"\xef\xbb\xbf\r\nQuote.  \r\nAgain.\r\n")
    (tmp_path / "README.md").write_text("About these notes.")
    assert read_notes([tmp_path], SIDES) == {
        "accuser": Notes("accuser", "Quote.\nAgain."),
        "defender": learned,
    }


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("tips.md", "Quote.", "cannot tell whose"),
        ("judge.md", "---\nparent: 1\nQuote.", "front matter"),
        ("judge.md", "---\nside: witness\n---\nQuote.", "no side 'witness'"),
        ("judge.md", Notes("judge", "Quote.").file_text() + "More.", "differ from their hash"),
        ("judge.md", " ", "empty"),
    ],
)
def test_unclear_notes_are_refused(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        read_notes([tmp_path / name], SIDES)
