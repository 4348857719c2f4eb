from datetime import datetime
from pathlib import Path

import openpyxl
import pytest

from voirdire.bench.belief.claims import read_claims
from voirdire.bench.errors import InputError
from voirdire.bench.gloss.ladders import read_ladders
from voirdire.bench.tables import Flag, Number, Row, Trimmed, read_rows

AWKWARD = Path(__file__).parent / "awkward-files"
HEADER = ["Name", "Text", "Flag", "Weight"]


class Item(Row):
    name: Trimmed
    text: str = ""
    flag: Flag = False
    weight: Number = 1.0


def saved(tmp_path, rows, change=lambda sheet: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    change(book.active)
    book.save(tmp_path / "items.xlsx")
    return tmp_path / "items.xlsx"


def formatted(cell, number_format):
    return lambda sheet: setattr(sheet[cell], "number_format", number_format)


def test_a_workbook_of_claims():
    assert [claim.truth for claim in read_claims(AWKWARD / "excel_workbook.xlsx")] == [True, False]


def test_cells_read_as_they_are_shown(tmp_path):
    rows = [
        ["A title"],
        [],
        [None, *HEADER, "unused"],
        [None, 7.0, "  a_x000D_\n  b", True, 0.07, "=1/0"],
        [],
        [None, 2**53, datetime(1969, 7, 20), 0.0, 1e-5, "#REF!"],
    ]
    found = read_rows(saved(tmp_path, rows, formatted("E4", "0%")), Item)
    assert [located.row for located in found] == [
        Item(name="7", text="  a\n  b", flag=True, weight=0.07),
        Item(name="9007199254740992", text="1969-07-20", flag=False, weight=1e-5),
    ]
    assert found[1].where.endswith("items.xlsx, row 6")


@pytest.mark.parametrize(("number_format", "text"), [("0.0%", "4000%"), ('0"%"', "40"), ("0\\%", "40")])
def test_only_a_real_percent_format_scales(tmp_path, number_format, text):
    path = saved(tmp_path, [HEADER, ["a", 40]], formatted("B2", number_format))
    assert read_rows(path, Item)[0].row.text == text


def test_a_merged_cell_holds_for_all_its_rows(tmp_path):
    path = saved(tmp_path, [HEADER, ["a", "x"], ["b"], ["c"]], lambda sheet: sheet.merge_cells("B2:B3"))
    assert [located.row.text for located in read_rows(path, Item)] == ["x", "x", ""]


def test_the_sheet_with_the_columns_is_read(tmp_path):
    def add_notes(sheet):
        sheet.parent.create_sheet("Notes", 0).append(["The text is from the survey"])

    (found,) = read_rows(saved(tmp_path, [HEADER, ["a"]], add_notes), Item)
    assert found.where.endswith("sheet 'Sheet', row 2")
    with pytest.raises(InputError, match="'Sheet' and 'Sheet Copy' both have"):
        read_rows(saved(tmp_path, [HEADER, ["a"]], lambda sheet: sheet.parent.copy_worksheet(sheet)), Item)

    def hide_a_copy(sheet):
        sheet.parent.copy_worksheet(sheet).sheet_state = "hidden"

    assert len(read_rows(saved(tmp_path, [HEADER, ["a"]], hide_a_copy), Item)) == 1


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("=A2", "a formula that was never computed"),
        ("#N/A", "the spreadsheet error #N/A"),
        ("x" * 40_000, "cut off at Excel's limit"),
        (datetime(2027, 3, 9), "a part of a date"),
    ],
    ids=["formula", "error", "cut", "date"],
)
def test_a_lost_value_is_refused(tmp_path, cell, cause):
    with pytest.raises(InputError, match=f"row 2: 'text' is {cause}"):
        read_rows(saved(tmp_path, [HEADER, ["a", cell]], formatted("B2", "d-mmm")), Item)
    with pytest.raises(InputError, match=f"row 2: 'levels.1' is {cause}"):
        rows = [["question", "level 1", "level 2"], ["When?", cell, "x"]]
        read_ladders(saved(tmp_path, rows, formatted("B2", "d-mmm")))


def test_other_faults_name_their_cause(tmp_path):
    for rows, cause in [([], "no rows"), ([HEADER], "no rows"), ([["text"], ["a"]], "header lacks name")]:
        with pytest.raises(InputError, match=cause):
            read_rows(saved(tmp_path, rows), Item)
    with pytest.raises(InputError, match="unused rows and columns"):
        read_rows(saved(tmp_path, [HEADER], lambda sheet: sheet.cell(1_000_000, 1000, "x")), Item)
    (tmp_path / "items.xlsx").write_text("name\na\n", encoding="utf-8")
    with pytest.raises(InputError, match="not an Excel workbook"):
        read_rows(tmp_path / "items.xlsx", Item)
    with pytest.raises(InputError, match="cannot read the file"):
        read_rows(tmp_path / "absent.xlsx", Item)
