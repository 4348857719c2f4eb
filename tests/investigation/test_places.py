from random import Random

import pytest

from voirdire.bench.code.places import Place, patch_text, patched_places, places_of, read_place

FILES = {"a/util.py": "one\ntwo\nthree\n", "b/util.py": "four\nfive\n", "b/my run.py": "six\nseven\n"}


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("a/util.py:2", "a/util.py:2"),
        ("`./a/util.py`:1–2", "a/util.py:1-2"),
        ("**a/util.py:2-9** the flaw", "a/util.py:2-3"),
        ("a/util.py#L1-L2", "a/util.py:1-2"),
        ("a/util.py, lines 1 to 2", "a/util.py:1-2"),
        ("my run.py:2 | seven", "b/my run.py:2"),
        ("util.py:1", None),
        ("a/util.py:4", None),
        ("a/util.py:0", None),
        ("a/util.py:3-2", None),
        ("2 | two", None),
    ],
)
def test_places_as_models_write_them(text, place):
    found = read_place(text, FILES)
    assert (found and str(found)) == place


def test_places_and_through_numbers_are_inverses():
    assert list(map(str, places_of([2, 3, 4, 7], FILES))) == ["a/util.py:2-3", "b/util.py:1", "b/my run.py:2"]
    for seed in range(50):
        numbers = sorted(Random(seed).sample(range(1, 8), 4))
        assert [n for place in places_of(numbers, FILES) for n in place.through_numbers(FILES)] == numbers


def test_a_patch_shows_every_change_and_names_the_lines_that_it_replaces():
    patched = {"a/util.py": "one\ntwo \nthree\nmore\n", "b/util.py": FILES["b/util.py"], "empty.py": ""}
    text = patch_text(FILES, patched)
    assert "-two\n+two \n" in text and "+more" in text and "New file: empty.py" in text
    assert "b/util.py" not in text
    assert list(patched_places(FILES, patched)) == [Place("a/util.py", 2, 2)]
