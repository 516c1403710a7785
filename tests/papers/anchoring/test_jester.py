import csv
import zipfile

import numpy as np
import openpyxl
import pytest

from recommender_core.files.catalogue import read_catalogue
from recommender_core.files.tables import cells
from recommender_core.papers.anchoring.jester import read_ratings

ROWS = [[3, -10, 0, 10], [1, 99, 2.5, 99], [2, -7.82, 99, 8.79]]
CSV = "\n".join(",".join(map(str, row)) for row in ROWS) + "\n"
RESCALED = [[1, 3, 5], [np.nan, 3.5, np.nan], [1.436, np.nan, 4.758]]
TEXTS = 'item,text\n1,First joke\n2,"Second, longer"\n3,=Third\n'
PAGE = """<html><head><title>A Joke</title></head><body><table><tr><td>Rate this:
<!--begin of joke -->
Q. Caf\xe9 number
{}?<P>
A. <i>Tom</i> &amp; &lt;b&gt;Jerry<BR>Fin.
<!--end of joke -->
Submit</td></tr></table></body></html>"""


def write(path, text):
    path.write_text(text, "utf-8")
    return path


def workbook(path, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.create_sheet("empty")
    book.save(path)
    return path


def zipped(path, members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def rows_of(path):
    return list(csv.reader(path.read_text("utf-8").splitlines()))[1:]


@pytest.fixture
def run(recstudy, tmp_path):
    def run(*extra, ratings=CSV, texts=TEXTS):
        if isinstance(ratings, str):
            ratings = write(tmp_path / "r.csv", ratings)
        if isinstance(texts, str):
            texts = write(tmp_path / "t.csv", texts)
        out = tmp_path / "out"
        return recstudy("import", "jester", ratings, *extra, "--texts", texts, "--out", out)

    return run


@pytest.mark.parametrize(
    "text",
    [
        CSV,
        CSV.replace(",", ";").replace(".", ","),
        "\ufeff" + CSV.replace(",", "\t").replace("\n", "\r\n"),
        "count,j1,j2,j3\n" + CSV + "\n\n",
        CSV.replace("\n", ",,\n"),
        CSV.replace(",0,", ",2.22507e-308,"),
    ],
)
def test_ratings_are_rescaled_however_the_text_was_saved(tmp_path, text):
    np.testing.assert_allclose(read_ratings([write(tmp_path / "r.csv", text)]), RESCALED)


def test_a_zipped_workbook_and_a_later_set_with_more_jokes_are_stacked(tmp_path):
    book = workbook(tmp_path / "a.xlsx", ROWS).read_bytes()
    members = {"data/a.xlsx": book, "__MACOSX/data/._a.xlsx": b"\0", "README.txt": "Hello"}
    paths = [zipped(tmp_path / "a.zip", members), write(tmp_path / "b.csv", "1,99,99,99,5\n")]
    expected = [*([*row, np.nan] for row in RESCALED), [np.nan] * 3 + [4]]
    np.testing.assert_allclose(read_ratings(paths), expected)


def test_leaving_out_keeps_the_other_jokes_numbers(run, tmp_path):
    assert run("--leave-out", "1").status == 0
    ratings = [["1", "2", "3.0"], ["1", "3", "5.0"], ["2", "2", "3.5"], ["3", "3", "4.758"]]
    assert rows_of(tmp_path / "out/ratings.csv") == ratings
    assert rows_of(tmp_path / "out/items.csv") == [["2", "Second, longer"], ["3", "'=Third"]]
    assert read_catalogue(tmp_path / "out/items.csv").title("3") == "=Third"


@pytest.mark.parametrize("packed", [True, False])
def test_texts_come_from_html_pages(run, tmp_path, packed):
    pages = {f"jokes/init{n}.html": PAGE.format(n).encode("latin-1") for n in (1, 2, 3, 10)}
    texts = zipped(tmp_path / "texts.zip", pages)
    if not packed:
        with zipfile.ZipFile(texts) as archive:
            archive.extractall(texts := tmp_path / "pages")
    assert run(texts=texts).status == 0
    catalogue = read_catalogue(tmp_path / "out/items.csv")
    assert catalogue.ids == ("1", "2", "3")
    assert catalogue.title("2") == "Q. Café number 2?\nA. Tom & <b>Jerry\nFin."


def test_texts_come_from_a_workbook_with_no_header(run, tmp_path):
    jokes = [[f"This is joke {n}"] for n in (1, 2, 3)]
    assert run(texts=workbook(tmp_path / "t.xlsx", jokes)).status == 0
    assert rows_of(tmp_path / "out/items.csv")[1] == ["2", "This is joke 2"]
    assert "missing" in run(texts=workbook(tmp_path / "t.xlsx", [["Jokes"], *jokes])).err


@pytest.mark.parametrize(
    ("given", "extra", "expected"),
    [
        ({"ratings": "1,5,99,99\n2,99,25,80\n"}, [], "r.csv, row 2: Joke 2 has 25"),
        ({"ratings": CSV.replace("2.5", "n/a")}, [], "row 2: `joke 2` must be a number"),
        ({"ratings": CSV[:-6]}, [], "row 3: Joke 3 has nothing"),
        ({"ratings": "-1.5,2,3\n4.5,5,6\n"}, [], "The first cell is -1.5"),
        ({"ratings": ""}, [], "There are no ratings"),
        ({"texts": TEXTS.replace("1,First joke\n", "")}, [], "t.csv, joke 1: The text is missing"),
        ({"texts": TEXTS + "2,Again\n"}, [], "row 5: Joke 2 has two texts"),
        ({"texts": TEXTS + "0,Zero\n"}, [], "row 5: `item` must be the joke's number"),
        ({}, ["--leave-out", "4"], "run from 1 to 3"),
        ({}, ["--leave-out", "one"], "such as 1,5"),
        ({}, ["--leave-out", "1,2", "--leave-out", "3"], "0 ratings"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(run, tmp_path, given, extra, expected):
    result = run(*extra, **given)
    assert result.status == 1
    assert expected in result.err
    assert not (tmp_path / "out").exists()


def test_the_same_people_are_not_counted_twice(run, tmp_path):
    assert "Name each file once" in run(zipped(tmp_path / "r.zip", {"copy.csv": CSV})).err


def test_the_output_does_not_replace_the_input(run, tmp_path):
    (tmp_path / "out").mkdir()
    source = write(tmp_path / "out/ratings.csv", CSV)
    assert "would replace" in run(ratings=source).err
    assert source.read_text() == CSV


def test_a_zip_that_is_too_large_damaged_or_empty_is_refused(run, tmp_path, monkeypatch):
    monkeypatch.setattr(cells, "MAX_BYTES", 5000)
    path = zipped(tmp_path / "r.zip", {"a.csv": CSV * 80, "b.csv": CSV * 81})
    assert "The limit is 5,000 bytes" in run(ratings=path).err
    path.write_bytes(path.read_bytes()[:100])
    assert "This zip cannot be read" in run(ratings=path).err
    assert "compression" in run(ratings=zipped(path, {"a.csv": CSV}, zipfile.ZIP_BZIP2)).err
    assert "no spreadsheet" in run(ratings=zipped(path, {"a.pdf": "x"})).err


def test_the_real_sample_matches_a_plain_reading(shared_data):
    path = shared_data / "jester/jester-5k.csv"
    raw, ratings = np.loadtxt(path, delimiter=",")[:, 1:], read_ratings([path])
    assert np.isfinite(ratings).sum() == 363_209
    np.testing.assert_allclose(ratings[raw != 99], np.interp(raw[raw != 99], (-10, 10), (1, 5)))


def test_a_few_cells_outside_the_scale_are_dropped_and_counted(run, tmp_path):
    result = run(ratings=CSV + "3,10.5,-11.25,5\n" + "2,1,1,99\n")
    assert "Dropped 2 cell(s)" in result.out
    assert [row for row in rows_of(tmp_path / "out/ratings.csv") if row[0] == "4"] == [
        ["4", "3", "4.0"]
    ]
