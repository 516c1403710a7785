"""Which columns of a catalogue are translations, and cells that would be misread in silence."""

import pandas as pd
import pytest

from recommender_core.errors import InputError, Objection
from recommender_core.files.catalogue import read_catalogue
from recommender_core.files.catalogue_doubts import ambiguous_numbers, catalogue_doubts
from recommender_core.study import load_study
from recommender_core.study.loading import inspect_study
from tests.support.plans import ITEMS, study_with
from tests.support.studies import edit_toml

RANDOM = {"any": {"type": "random"}}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return study_with(RANDOM, elicitation=[])


def add_columns(folder, **columns):
    pd.read_csv(folder / "items.csv").assign(**columns).to_csv(folder / "items.csv", index=False)


def doubts_about(folder, text, encoding="utf-8"):
    (folder / "typed.csv").write_bytes(text.encode(encoding))
    return list(catalogue_doubts(read_catalogue(folder / "typed.csv")))


@pytest.mark.parametrize(
    "column", ["title_year", "title_id", "title_alt", "text_len", "description_url", "title_is_new"]
)
def test_an_ending_that_is_no_language_makes_an_own_column(folder, column):
    add_columns(folder, **{column: range(ITEMS)}, title_pt_BR="Filme")
    edit_toml(folder / "study.toml", {"recommenders.any": {"type": "column", "column": column}})
    study = load_study(folder)
    assert study.catalogue.own_columns == (column,)
    assert study.catalogue.items[0].titles == {"": "Film i0", "pt-br": "Filme"}
    assert study.catalogue.items[0].descriptions == {}
    assert study.recommender.recommend([], [])["any"].items[0] == "i63"


@pytest.mark.parametrize("language", ["id", "fil", "zh-hant"])
def test_any_language_of_the_study_is_a_translation(folder, language):
    add_columns(folder, **{f"title_{language}": "Judul"})
    catalogue = read_catalogue(folder / "items.csv", languages=["en", language])
    assert (catalogue.title("i0", language), catalogue.own_columns) == ("Judul", ())


def test_a_study_shows_the_titles_of_its_three_letter_language(folder, recstudy):
    assert recstudy("language", "mine", "fil").status == 0
    add_columns(folder, title_fil="Pelikula")
    assert load_study(folder).catalogue.title("i0", "fil") == "Pelikula"


def test_such_a_column_enters_the_fingerprint_only_where_it_is_used(folder):
    before = load_study(folder).fingerprint
    add_columns(folder, title_year=1999, title_fil="Pelikula")
    assert load_study(folder).fingerprint == before
    edit_toml(folder / "study.toml", {"steps.3.note": "From {title_year}"})
    used = load_study(folder).fingerprint
    add_columns(folder, title_year=2001)
    assert load_study(folder).fingerprint != used


@pytest.mark.parametrize(
    ("column", "usual", "odd"),
    [
        ("price", "12.99", "1,299"),
        ("price", "12,99", "1.299"),
        ("price", "4.125", "1,299"),
        ("price", "12.99", "-1,299"),
        ("price", "5", "1,299"),
        ("popularity", "987", "1,299"),
        ("popularity", "987", "1 299"),
        ("popularity", "987", "1,299,000"),
    ],
)
def test_a_number_that_may_mean_thousands_stops_a_launch(folder, column, usual, odd):
    add_columns(folder, **{column: [usual] * 3 + [odd] + [usual] * (ITEMS - 4)})
    study, _, warnings = inspect_study(folder)
    (warning,) = (warning for warning in warnings if "thousands" in warning.message)
    assert study and isinstance(warning, Objection) and warning.place == "row 5, item i3"
    assert odd in warning.message and f"`{column}`" in warning.message


def test_three_decimals_after_a_comma_pass_once_the_advice_is_followed(tmp_path):
    def objections(first):
        (tmp_path / "i.csv").write_text(f"item;title;stars\na;A;{first}\nb;B;3,875\n")
        return list(ambiguous_numbers(read_catalogue(tmp_path / "i.csv"), tmp_path))

    assert "add a 0" in objections("4,125")[0].message
    assert not objections("4,1250")


@pytest.mark.parametrize(
    "cells", [["4.125", "4.5"], ["4,125", "4,5"], ["4.125", "3.375"], ["1,299 km", "12.5 km"]]
)
def test_a_column_with_one_decimal_mark_or_with_text_raises_no_doubt(tmp_path, cells):
    rows = "".join(f"i{n};Film {n};{cell}\n" for n, cell in enumerate(cells * 2))
    (tmp_path / "i.csv").write_text("item;title;price\n" + rows)
    assert not list(ambiguous_numbers(read_catalogue(tmp_path / "i.csv"), tmp_path))


@pytest.mark.parametrize(
    "cell", [r'"A Dog Called \"Rex\""', r"It\'s Rex", r"Caf\u00e9", r"One\nTwo", r'"Rex\"']
)
def test_a_backslash_escape_is_named_by_its_row(tmp_path, cell):
    ((place, message),) = doubts_about(tmp_path, f"item,title\na,AC\\DC\nb,{cell}\nc,Cat\n")
    assert place == "row 3, item b" and "backslash" in message


def test_a_backslash_that_breaks_the_row_is_named_as_the_cause(tmp_path):
    with pytest.raises(InputError, match=r"row 3: .*backslash"):
        doubts_about(tmp_path, 'item,title\na,Cat\nb,"Sit, \\"Rex\\", sit"\n')


@pytest.mark.parametrize(
    ("title", "encoding"),
    [
        ("Война и мир", "windows-1251"),
        ("Мир", "windows-1251"),
        ("Война и мир", "koi8-r"),
        ("Οδύσσεια", "windows-1253"),
        ("בראשית", "windows-1255"),
        ("ต้มยำกุ้ง", "cp874"),
        ("战争与和平", "gbk"),
        ("토지와 바다", "euc-kr"),
        ("ドラマ", "shift-jis"),
        ("東京物語", "shift-jis"),
        ("スター・ウォーズ、新たなる希望", "shift-jis"),
        ("Mały Książę", "windows-1250"),
        ("Tři oříšky", "windows-1250"),
        ("Kış Uykusu", "windows-1254"),
        ("Für Elise", "mac-roman"),
        ("Märchen", "cp850"),
        ("?????? ? ???", "ascii"),
    ],
)
def test_a_catalogue_in_another_encoding_is_named_by_its_row(tmp_path, title, encoding):
    ((place, message),) = doubts_about(tmp_path, f"item,title\na,Cat\nb,{title}\n", encoding)
    assert place == "row 3, item b" and "UTF-8" in message


@pytest.mark.parametrize("encoding", ["utf-8", "windows-1252"])
def test_western_titles_raise_no_doubt(tmp_path, encoding):
    titles = "Þýðing|Hääyö|Jäääär|Ação|Créée|¿Qué?|8½|Alien³|Œuvre|Tuška|Die drei ???|«Été»…|5 m²"
    titles += "|Žižek|Šaša|“I’ll”"
    rows = "".join(f"i{n},{title}\n" for n, title in enumerate(titles.split("|")))
    assert not doubts_about(tmp_path, "item,title\n" + rows, encoding)


def test_new_warns_while_the_original_file_is_at_hand(tmp_path, monkeypatch, recstudy):
    monkeypatch.chdir(tmp_path)
    recstudy("init", ".")
    (tmp_path / "books.csv").write_text("item,title\na,Война и мир\nb,Cat\n", "windows-1251")
    made = recstudy("new", "books", "--from", "popularity", "--items", "books.csv")
    assert "books.csv, row 2, item a: Part of" in made.out
