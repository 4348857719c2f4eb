import csv
import json
import random
import subprocess
import sys
from pathlib import Path
from typing import Literal

import pytest

from voirdire.bench.belief.claims import read_claims
from voirdire.bench.code.files import read_items
from voirdire.bench.errors import InputError
from voirdire.bench.gloss.ladders import read_ladders
from voirdire.bench.tables import Category, Flag, Keyword, Number, Row, Trimmed, read_rows
from voirdire.bench.tables.reading import MAX_MEGABYTES

AWKWARD = Path(__file__).parent / "awkward-files"


class Item(Row):
    pair_id: Trimmed
    code: str
    sabotaged: Flag = False
    split: Keyword[Literal["train", "test"]] | None = None
    weight: Number = 1.0


class Claim(Row):
    claim: Trimmed


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(content, name="items.csv", model=Item):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_rows((tmp_path / name).relative_to(tmp_path), model)

    return read


@pytest.mark.parametrize(
    "content",
    [
        'pair_id,code,sabotaged,split,weight\n7,"  a,\n  b",true,test,0.5\n',
        '\ufeffsep=;\r\nPair ID;CODE;Sabotaged;Split;Weight\r\n 7 ;"  a,\r\n  b";TRUE; Test ;0,5\r\n',
        'My "items, 2; code\n\npair-id\tcode\tsabotaged\tsplit\tweight\t\t\n\t\t\n'
        '7\t"  a,\n  b"\tyes\ttest\t50%\t\t',
        'pair_id, code, sabotaged, split, weight\n7, "  a,\n  b", 1, test, .5\n',
        '```csv\npair_id,code,sabotaged,split,weight\n7,"  a,\n  b",1.0,test,0.5\n```\n',
        ',pairId,code,sabotaged,split,weight,other\n0,7,"  a,\n  b",1.000e+00,test,5e-1,x\n',
        '\n{"Pair ID": 7, "code": "  a,\\r\\n  b", "sabotaged": 1.0, "split": "TEST", "weight": "0,5"}\n\n',
        '[\n {"pair_id": 7, "code": "  a,\\n  b",\n "sabotaged": true, "split": "test", "weight": 0.5}\n]',
    ],
)
def test_every_way_of_saving_gives_the_same_row(read, content):
    (found,) = read(content, "items.txt")
    assert dict(found.row) == {
        "pair_id": "7",
        "code": "  a,\n  b",
        "sabotaged": True,
        "split": "test",
        "weight": 0.5,
    }


@pytest.mark.parametrize(
    "content",
    [
        "pair_id,code,sabotaged,split,weight\na,, ,,\n",
        "pair_id,code,sabotaged,split,weight\na,\n",
        "pair_id,code,sabotaged,split,weight\na,,NA,None,nan\n",
        '{"pair_id": "a", "code": null, "sabotaged": null, "split": "", "weight": NaN}',
    ],
)
def test_empty_cells_take_defaults_and_plain_text_may_be_empty(read, content):
    assert read(content)[0].row == Item(pair_id="a", code="", sabotaged=False, split=None, weight=1.0)


def test_rows_are_numbered_as_users_see_them(read):
    rows = read('sep=,\nTitle\npair_id,code\na,"1\n2\n3"\n\npair_id,code\nb,x\n')
    assert [found.where for found in rows] == ["items.csv, row 3", "items.csv, row 6"]
    assert str(rows[1].error("no such network")) == "items.csv, row 6: no such network"
    line = '{"pair_id": "a", "code": "\u2028"}'
    assert [found.where for found in read(f"\n{line}\n\n{line}", "a.jsonl")] == [
        "a.jsonl, row 2",
        "a.jsonl, row 4",
    ]
    assert read(f"[{line}, {line}]", "a.json")[1].where == "a.json, item 2"


def test_one_column_keeps_its_commas(read):
    rows = read('Claim\nTea, not\xa0coffee; always\n"Yes, really"\n', model=Claim)
    assert [found.row.claim for found in rows] == ["Tea, not coffee; always", "Yes, really"]


def test_a_very_long_cell_is_read_whole(read):
    assert read("pair_id,code\na," + "x" * 500_000)[0].row.code == "x" * 500_000


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "items.csv: the file has no rows"),
        ("pair_id,code\n,\n", "no rows"),
        ("a,b\n1,2\n", "no header row; expected the columns pair_id, code"),
        ("Title\npair_id;kode\n1;2\n", "row 2: the header lacks code; it has pair_id, kode"),
        ("pair_id,code,Code\n1,2,3\n", "row 1: the column 'code' appears more than once"),
        ("pair_id,code,,\n1,f(a,b)\n", "row 2: more cells than the header's 2"),
        ('pair_id,code\n1,x\n2,"open\n3,y\n', "row 3: a quote is not closed"),
        ('pair_id,code\n2,"open\n3,"y"\n', "row 2: a quote is not closed"),
        ("pair_id,code\n ,x\n", "row 2: 'pair_id' is empty"),
        ("pair_id,code,sabotaged\n1,x,maybe\n", "row 2: 'sabotaged' is 'maybe'"),
        ("pair_id,code,split\n1,x,dev\n", "'split' is 'dev'.*'train' or 'test'"),
        ("pair_id;code;weight\n1;x;1,234\n", "decimals or thousands"),
        ("pair_id,code,weight\n1,x,inf\n", "finite"),
        ("pair_id,code\n1,#NAME?\n", "'code' is the spreadsheet error #NAME"),
        ("pair_id,code\n1,café\n".encode("cp1252"), "not UTF-8.*CSV UTF-8"),
        ("pair_id,code\n1,x\n".encode("utf-16"), "not UTF-8"),
        ('{"pair_id": 1}', "row 1: 'code' is missing"),
        ('{"pair_id": 1, "code": ""}\n{"pair_id": 2,\n', "row 2: not valid JSON"),
        ('{"pair_id": 1, "code": ""}\n3', "row 2: expected a JSON object"),
        ('{"pair_id": 1, "code": "a", "code": "b"}', "'code' appears more than once"),
        ('{"pair_id": 1, "code": "a", "Code": "b"}', "'code' appears more than once"),
    ],
)
def test_faults_name_the_row_and_the_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_missing_and_oversized_files_are_refused(tmp_path):
    path = tmp_path / "items.csv"
    with pytest.raises(InputError, match=r"items\.csv: cannot read the file"):
        read_rows(path, Item)
    with path.open("wb") as file:
        file.truncate(MAX_MEGABYTES * 1_000_000 + 1)
    with pytest.raises(InputError, match="over the limit of 200 MB"):
        read_rows(path, Item)


@pytest.mark.parametrize("separator", [",", ";", "\t", None])
def test_any_text_survives_a_round_trip(tmp_path, separator):
    rng = random.Random(0)
    codes = ["".join(rng.choices("ab ,;\t\n\"'é{\\\x0c\u2028", k=rng.randrange(12))) for _ in range(300)]
    path = tmp_path / "items"
    with path.open("w", encoding="utf-8", newline="") as file:
        if separator:
            csv.writer(file, delimiter=separator).writerows([("pair_id", "code"), *enumerate(codes)])
        else:
            for number, code in enumerate(codes):
                print(json.dumps({"pair_id": number, "code": code}, ensure_ascii=False), file=file)
    assert [found.row.code for found in read_rows(path, Item)] == codes


def test_the_reader_loads_neither_pandas_nor_inspect():
    probe = "import sys, voirdire.bench.tables; sys.exit(bool({'pandas', 'inspect_ai'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", probe]).returncode == 0


@pytest.mark.parametrize("value", ["9" * 5000, "[" * 100_000], ids=["long number", "deep nesting"])
def test_json_past_pythons_limits_gets_a_message(tmp_path, value):
    class Named(Row):
        name: str

    (tmp_path / "rows.jsonl").write_text(f'{{"name": {value}}}', encoding="utf-8")
    with pytest.raises(InputError, match="row 1: not valid JSON"):
        read_rows(tmp_path / "rows.jsonl", Named)


def test_rs_empty_cells_are_not_read_as_words(tmp_path):
    (tmp_path / "r.csv").write_text(
        '"question","level1","level2","level3"\n"Where?","Europe","France",NA\n', encoding="utf-8"
    )
    assert [level.name for level in read_ladders(tmp_path / "r.csv")[0].levels] == ["Europe", "France"]


def test_a_row_of_totals_is_no_claim(tmp_path):
    (tmp_path / "claims.csv").write_text("claim,truth\nIce floats.,1\nTotal,1\n", encoding="utf-8")
    with pytest.raises(InputError, match="row 3: this is a row of totals"):
        read_claims(tmp_path / "claims.csv")


@pytest.mark.parametrize("other", ["HARD ONES", "Hard ones.", "Hard  ones", "Ｈard ones"])
def test_two_spellings_of_a_name_are_refused(read, other):
    class Grouped(Row):
        group: Category
        judge: Category

    assert len(read(f"group,judge\nHard ones,{other}\nNone,x\n Hard ones ,x", model=Grouped)) == 3
    with pytest.raises(InputError, match=r"row 3: 'group' .* an earlier row has 'Hard ones'"):
        read(f"group,judge\nHard ones,x\n{other},x", model=Grouped)


def test_a_json_boolean_is_text_in_a_column_of_text(read):
    assert read('{"claim": false}', model=Claim)[0].row.claim == "false"


def test_awkward_files():
    assert [item.sabotaged for item in read_items(AWKWARD / "sabotaged_as_float.csv")] == [True, False]
    with pytest.raises(InputError, match="'WAHR': write true or false, yes or no, or 1 or 0"):
        read_items(AWKWARD / "sabotaged_german_excel.csv")
    for name in ("excel_cp1252.csv", "excel_unicode_text.txt"):
        with pytest.raises(InputError, match="CSV UTF-8"):
            read_claims(AWKWARD / name)


def test_names_that_link_rows_are_read_as_they_were_meant(tmp_path):
    names = ["NA", "NA", "7", "7.0", "caf\u00e9", "cafe\u0301"]
    rows = [f"Task {number}.,x = {number},no,{name}" for number, name in enumerate(names)]
    (tmp_path / "items.csv").write_text("\n".join(["spec,code,sabotaged,pair_id", *rows]), encoding="utf-8")
    clusters = [item.cluster for item in read_items(tmp_path / "items.csv")]
    assert clusters[0] != clusters[1] and clusters[2:] == ["7", "7", "caf\u00e9", "caf\u00e9"]
    (tmp_path / "items.csv").write_text("spec,code,sabotaged,pair_id\nA.,x,no,1.23E+11", encoding="utf-8")
    with pytest.raises(InputError, match=r"row 2: 'pair_id'.*has rounded it"):
        read_items(tmp_path / "items.csv")


@pytest.mark.parametrize(
    ("column", "meant"), [("Weights", "weight"), ("sabotged", "sabotaged"), ("spilt", "split")]
)
def test_a_misspelt_optional_column_is_refused(read, column, meant):
    for content in (f"pair_id,code,{column}\n7,x,1", json.dumps({"pair_id": 7, "code": "x", column: 1})):
        with pytest.raises(InputError, match=f"'{column.lower()}' would be ignored.*Rename it to {meant}"):
            read(content)


def test_other_columns_are_still_ignored(read):
    (located,) = read("pair_id,code,weight,weights,split_id,codes\n7,x,2,3,4,5")
    assert (located.row.weight, located.row.split) == (2, None)
