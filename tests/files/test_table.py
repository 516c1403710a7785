import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recommender_core.errors import InputError
from recommender_core.files.tables import cells as grid
from recommender_core.files.tables.reading import read_table
from recommender_core.files.tables.writing import as_text, as_typed, write_table

HEADER = ["item", "title", "rating", "chosen"]
ROWS = [
    ["007", "Größe; „klein“", "3.5", "1"],
    ["891e3", "a, b", "-1", "0"],
    ["NA", "null", "2", "1"],
]


def text_of(header=HEADER, rows=ROWS, sep=",", **options):
    return pd.DataFrame(rows, columns=header).to_csv(index=False, sep=sep, **options)


def changed(column, values):
    return [
        [*row[:column], value, *row[column + 1 :]] for row, value in zip(ROWS, values, strict=True)
    ]


def read(path):
    table = read_table(path, HEADER)
    parsed = table.text("item"), table.text("title"), table.numbers("rating"), table.flags("chosen")
    return [list(row) for row in zip(*parsed, strict=True)]


EXPECTED = [[item, title, float(rating), float(chosen)] for item, title, rating, chosen in ROWS]
SAVED = {
    "clean": text_of(),
    "semicolons and decimal commas": text_of(rows=changed(2, ["3,5", "-1,0", "2"]), sep=";"),
    "quoted decimal commas": text_of(rows=changed(2, ["3,5", "-1", "2"])),
    "tabs": text_of(sep="\t"),
    "CRLF": text_of(lineterminator="\r\n"),
    "CR": text_of(lineterminator="\r"),
    "headers in another case": text_of([" Item", "TITLE ", "Rating", " chosen "]),
    "empty rows": "\n" + text_of().replace("\n", "\n,,,\n\n"),
    "a title": "Items, 2030; final, really, yes, sure, truly\n\n" + text_of(sep=";"),
    "Excel's separator line": "sep=;\n" + text_of(sep=";"),
    "trailing separators": text_of().replace("1\n", "1,\n"),
    "TRUE and FALSE": text_of(rows=changed(3, ["TRUE", "False", "true"])),
    "yes and no": text_of(rows=changed(3, ["Yes", " no", "YES"])),
}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "windows-1252"])
def test_a_file_as_people_save_it_reads_like_the_clean_one(tmp_path, text, encoding):
    (tmp_path / "t.csv").write_bytes(text.encode(encoding))
    assert read(tmp_path / "t.csv") == EXPECTED


def test_a_workbook_with_a_title_typed_cells_and_a_sheet_of_notes(tmp_path):
    rows = [[item, title, rating, bool(chosen)] for item, title, rating, chosen in EXPECTED]
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"Notes": ["see the next sheet"]}).to_excel(book, sheet_name="About")
        pd.DataFrame(rows, columns=HEADER).to_excel(
            book, sheet_name="Data", index=False, startrow=2
        )
    assert read(tmp_path / "t.xlsx") == EXPECTED
    with pd.ExcelWriter(tmp_path / "t.xlsx", mode="a") as book:
        pd.DataFrame(rows, columns=HEADER).to_excel(book, sheet_name="Old")
    with pytest.raises(InputError, match="Data and Old"):
        read(tmp_path / "t.xlsx")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("PK\0\0", "not a text table"),
        ("item,name,rating,chosen\n", "`title` is missing"),
        ("item,title,rating,chosen,Item\n", "Two columns are named `item`"),
        (text_of() + "x,y,3,5,1\n", "row 5: This row has more cells"),
        (text_of() + "a,b,1,1\n" * 40 + "x,y,3,5,1,1,1\n", "row 45: This row has more cells"),
        (text_of() + 'x,"y,3,1\n', "row 5: A quotation mark"),
        (text_of() + 'x,y,"1,234",1\n', "row 5: `rating` mixes points and commas"),
        (text_of() + "\nx,y,NaN,1\n", "row 6: `rating` must be a number"),
        (text_of() + "x,y,,1\n", "row 5: `rating` is empty"),
        (text_of() + "x,y,1,maybe\n", "row 5: `chosen` must be 1 or 0"),
    ],
)
def test_what_cannot_be_read_gets_its_cause(tmp_path, text, message):
    (tmp_path / "t.csv").write_text(text, "utf-8")
    with pytest.raises(InputError, match=message):
        read(tmp_path / "t.csv")


def test_a_file_past_a_limit_is_refused_unread(tmp_path, monkeypatch):
    with (tmp_path / "t.csv").open("wb") as sparse:
        sparse.truncate(grid.MAX_BYTES + 1)
    with pytest.raises(InputError, match="The limit is 300,000,000 bytes"):
        read(tmp_path / "t.csv")
    pd.DataFrame({"item": ["x" * 30_000] * 50}).to_excel(tmp_path / "t.xlsx")
    monkeypatch.setattr(grid, "MAX_BYTES", (tmp_path / "t.xlsx").stat().st_size + 1)
    with pytest.raises(InputError, match="The limit is"):
        read(tmp_path / "t.xlsx")


def test_a_stray_cell_in_a_far_corner_is_named(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(HEADER)
    book.active["XFD20000"] = "stray"
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="spans A1:XFD20000"):
        read(tmp_path / "t.xlsx")


@given(st.lists(st.text("=+-@'\",;\t\n aö1", min_size=1).map(str.strip).filter(bool), min_size=1))
def test_written_text_is_no_formula_and_comes_back_unchanged(tmp_path_factory, cells):
    path = tmp_path_factory.getbasetemp() / "round_trip.csv"
    write_table(path, ["number", "text"], enumerate(cells))
    assert not any(as_text(cell).startswith(tuple("=+-@")) for cell in cells)
    assert [as_typed(as_text(cell)) for cell in cells] == cells
    assert np.array_equal(read_table(path, ["number", "text"]).text("text"), cells)


def test_cells_stay_as_typed_where_a_whole_column_looks_like_numbers(tmp_path):
    cells = grid.split_into_cells(tmp_path / "t.csv", b"007,1.50,TRUE\n7,1e3,false\n", ",", 3)
    assert cells[[0, 1, 2]].to_numpy().tolist() == [["007", "1.50", "TRUE"], ["7", "1e3", "false"]]
