from collections import Counter

import pytest

from voirdire.bench.errors import InputError
from voirdire.bench.gloss.ladders import read_ladders


def read(tmp_path, text):
    (tmp_path / "mine.csv").write_text(text, encoding="utf-8")
    return read_ladders(tmp_path / "mine.csv")


def test_the_built_in_ladders_are_deep_and_varied():
    ladders = read_ladders()
    assert len({ladder.question for ladder in ladders}) == len(ladders) >= 120
    assert min(len(ladder.levels) for ladder in ladders) >= 4
    assert sum(count >= 10 for count in Counter(ladder.domain for ladder in ladders).values()) >= 5


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("question,levels\nQ?,ape > gibbon = Hylobatidae > lar gibbon", None),
        ("Question;Ladder\nQ?;ape → gibbon=Hylobatidae -> lar gibbon", None),
        ("question,Level 10,level1 (broad),level 2,level 3\nQ?,lar gibbon,ape,gibbon = Hylobatidae,", None),
        (
            '{"question": "Q?", "levels": ["ape", {"name": "gibbon", "aliases": "Hylobatidae"}, '
            '"lar gibbon"]}',
            None,
        ),
        ("question,key,broader,narrower,aliases\nQ?,gibbon,ape,lar gibbon,Hylobatidae; Gibbon", 1),
        ("question,answer,levels\nQ?,Gibbon,ape > gibbon = Hylobatidae > lar gibbon", 1),
    ],
)
def test_each_layout_gives_the_same_ladder(tmp_path, text, key):
    (ladder,) = read(tmp_path, text)
    assert [level.true_names for level in ladder.levels] == [
        ["ape"],
        ["gibbon", "Hylobatidae"],
        ["lar gibbon"],
    ]
    assert ladder.key == key


def test_a_key_is_taken_literally(tmp_path):
    (ladder,) = read(tmp_path, "question,key\nSolve it,x = 5 > y")
    assert ladder.levels[0].true_names == ["x = 5 > y"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("question,level 1,level 1 alias,level 2\nQ?,ape,hominoid,gibbon", "same level number"),
        ("question,genus\nQ?,Canis", "give a 'key'"),
        ('question,levels\nQ?,"ape, gibbon"', "two levels or more"),
        ("question,levels\nQ?,gibbon < ape", "from broad to narrow"),
        ("question,levels\nQ?,ape > gibbon > Ape", "appears twice"),
        ("question,levels,key\nQ?,ape > gibbon,wolf", "not one of the levels"),
        ("question,key,broader,wrong\nQ?,gibbon,ape,ape", "both a true and a wrong"),
        ('question,key,aliases\nQ?,Paris,"Paris, France"', "put ; between names"),
    ],
)
def test_an_ambiguous_row_is_refused_by_name(tmp_path, text, cause):
    with pytest.raises(InputError, match=f"mine.csv, row 2: .*{cause}"):
        read(tmp_path, text)
