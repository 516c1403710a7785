"""An export that went through a spreadsheet gives the same numbers or names the damage."""

import random

import openpyxl
import pandas as pd
import pytest

from recommender_core.analysis.export import read_export
from recommender_core.analysis.export.writer import COLUMNS, tidy_table
from recommender_core.experiment.records import Rating
from recommender_core.files.tables import long_table
from tests.analysis.exports import write_rows


@pytest.fixture(scope="module")
def data(course_data):
    return course_data.only(lambda person: person["participant"] < "s0n00021")


@pytest.fixture(scope="module")
def few_people(course_data):
    return course_data.only(lambda person: person["participant"] < "s0n00005")


def assert_same_export(found, data):
    expected = data.export()
    assert found.description.to_json() == expected.description.to_json()
    for table in data.tables:
        pd.testing.assert_frame_equal(getattr(found, table), getattr(expected, table), rtol=1e-9)


def test_the_file_holds_what_the_records_hold(data, tmp_path):
    data.write(tmp_path / "export.csv")
    write_rows(tmp_path / "all_apps_wide.csv", [["participant.code"], ["abc"]])
    (tmp_path / "~$export.xlsx").write_bytes(b"lock")
    assert_same_export(read_export(tmp_path), data)


def test_a_large_export_is_never_held_as_one_text(data, tmp_path, monkeypatch):
    essay = 'One line, with "quotes".\nÄnother.\n' * 30 + "The end"
    data = data.only()
    for row in data.tables["answers"][::5]:
        row["text"] = essay
    path = data.write(tmp_path / "export.csv")
    sizes, parse = [], pd.read_csv

    def read_csv(text, **options):
        sizes.append(len(text.getbuffer()))
        return parse(text, **options)

    monkeypatch.setattr(pd, "read_csv", read_csv)
    monkeypatch.setattr(long_table, "BLOCK_BYTES", path.stat().st_size // 20)
    found = read_export(path)
    assert max(sizes) < path.stat().st_size / 2
    assert_same_export(found, data)


def german(rows, folder):
    rows = [[str(c).replace(".", ",") if isinstance(c, float) else c for c in row] for row in rows]
    return write_rows(folder / "saved.csv", rows, ";", "windows-1252")


def workbook(rows, folder):
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in rows:
        sheet.append(row)
    book.save(folder / "saved.xlsx")
    return folder / "saved.xlsx"


def reordered(rows, folder):
    shuffled = random.Random(0).sample(rows[1:], len(rows) - 1)
    return write_rows(folder / "saved.csv", [rows[0], *shuffled], encoding="utf-8-sig")


@pytest.mark.parametrize("save", [german, workbook])
def test_harmless_saving_gives_the_same_tables(few_people, tmp_path, save):
    assert_same_export(read_export(save(few_people.rows(), tmp_path)), few_people)


def test_sorting_the_rows_gives_the_same_results(analyse, data, tmp_path):
    expected = analyse(data, figures="skipped")
    found = analyse(reordered(data.rows(), tmp_path), figures="skipped")
    assert found.names() == expected.names()
    for name in expected.names():
        tables = [output.table(name) for output in (found, expected)]
        if name == "interactions":  # Only the rows' order tells that of actions stored at once.
            tables = [each.sort_values(list(each), ignore_index=True) for each in tables]
        pd.testing.assert_frame_equal(*tables, rtol=1e-9, obj=name)


def in_column(name, change):
    def damage(rows):
        column = COLUMNS.index(name)
        for row in rows[1:]:
            if row[column] is not None:
                row[column] = change(row[column])
        return rows

    return damage


DAMAGE = {
    "007 in `item` became 7": in_column("item", lambda c: int(c) if c.isdigit() else c),
    "3.5 in `rating` became 03. Mai": in_column("rating", lambda _: "03. Mai"),
    "in `predicted` became 1.234.567": in_column("predicted", lambda _: "1.234.567"),
    "in `predicted` became 1.23": in_column("predicted", lambda c: round(c, 2)),
    "became GrÃ¶ÃŸe": in_column("text", lambda c: c.encode().decode("windows-1252")),
    "the time in `arrived_at` became 01.01.2030": in_column("arrived_at", lambda _: "01.01.2030"),
    "has two rows": in_column("participant", lambda _: "1.23E+07"),
    "The table `Answers` is unknown": in_column("table", lambda c: c.replace("answ", "Answ")),
    "The study `Courses` is unknown": in_column("study", str.title),
    "it was cut": lambda rows: rows[:100],
    "use --leave-out": lambda rows: rows[:50] + rows[51:],
    "two exports were joined": lambda rows: rows + rows[1:],
    "`response_ms` is gone": lambda rows: [
        [c for c, name in zip(row, COLUMNS, strict=True) if name != "response_ms"] for row in rows
    ],
    "consent (custom_export)": lambda _: list(tidy_table(Rating, [])),
    "is empty. Is it the right file? In the oTree admin": lambda _: [],
}


@pytest.mark.parametrize("message", DAMAGE)
def test_damage_is_named(recstudy, few_people, tmp_path, message):
    path = write_rows(tmp_path / "saved.csv", DAMAGE[message](few_people.rows()))
    result = recstudy("analyse", path, "--out", tmp_path / "out")
    assert result.status == 1 and "saved.csv" in result.err and message in result.err
    assert not (tmp_path / "out").exists()
