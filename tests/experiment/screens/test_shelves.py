"""Layouts as a factor, shelves, and filters on the catalogue."""

import pandas as pd
import pytest

from recommender_core.experiment.description import Description
from recommender_core.experiment.records import Choice, Measurement, Recommendation, Score
from recommender_core.models.recommenders.manipulation_check import lists_for, pairs_of_arms
from recommender_core.models.recommenders.participant import Profile
from recommender_core.study import load_study
from tests.experiment.screens.examples import CHOICES, study_with
from tests.experiment.screens.test_cards import page_of
from tests.experiment.screens.test_debrief import last_page, named_lists
from tests.study.findings import listed_for
from tests.study.test_describing import described
from tests.support.studies import Walk

GENRES = ["Comedy", "Drama|COMEDY", "Drama", "Dark comedy"]
ITEMS = "item,title,genres,year,age\n" + "\n".join(
    f"i{n},Film {n},{GENRES[n % 4]},{2020 - n},{n}" for n in range(16)
)
ARMS = """
[recommenders]
new = { type = "column", column = "year", debrief = "The newest." }
old = { type = "column", column = "age", debrief = "The oldest." }
"""
SHELVES = """shelves = [
    { title = { en = "Funny", de = "Lustig" }, only.genres = "comedy" },
    { title = "Newest" },
    { title = "Classics", recommender = "old",
      only = { genres = ["Drama"], year = [2005, 2006, 2010] } },
]""".replace("\n", "")
CAROUSELS = f'recommender = "new", layout = "carousels", length = 2, {SHELVES}'


def folder_with(tmp_path, settings, tables=""):
    step = f'{{ name = "offer", type = "list", {settings} }}'
    files = {"items.csv": ITEMS, "model.npz": None}
    return study_with(tmp_path / "study", [step], ARMS + tables, files=files)


def test_shelves_are_filled_from_the_top_and_stored_as_they_were_shown(tmp_path):
    study = load_study(folder_with(tmp_path, f"{CAROUSELS}, pick = true"))
    shown = {
        shelf.h2.text: [title.text for title in shelf.select(".item-title")]
        for shelf in page_of(study, "de").select(".shelf")
    }
    assert shown == {
        "Lustig": ["Film 0", "Film 1"],
        "Newest": ["Film 2", "Film 3"],
        "Classics": ["Film 14", "Film 10"],
    }
    walk = Walk(study).submit().submit(pick="5")
    rows = [
        (row.list, row.position, row.item, row.recommender) for row in walk.stored(Recommendation)
    ]
    assert rows[3:] == [(1, 4, "i3", "new"), (1, 5, "i14", "old"), (1, 6, "i10", "old")]
    shelves = {row.item: row.value for row in walk.stored(Measurement) if row.measure == "shelf"}
    assert shelves == {"i0": 1, "i1": 1, "i2": 2, "i3": 2, "i14": 3, "i10": 3}
    assert [row.item for row in walk.stored(Choice) if row.chosen] == ["i14"]
    assert named_lists(walk) == {"Funny; Newest": "The newest.", "Classics": "The oldest."}
    assert "chance" not in last_page(walk).text.lower()


def test_layouts_differ_in_nothing_that_is_stored_and_tell_of_no_other(tmp_path):
    layouts = ["rows", "grid", "feed", "carousels"]
    settings = 'recommender = "new", pick = true, ask_each = "liking", layout = { by = "layout" }'
    study = load_study(folder_with(tmp_path, settings, f"[factors]\nlayout = {layouts}"))
    walks = [Walk(study, layout=layout).submit() for layout in layouts]
    for walk in walks:
        walk.rows.clear()
    assert all(walk.submit().rows == walks[0].rows for walk in walks)
    for layout in layouts:
        page = page_of(study, layout=layout)
        assert page.form["class"] == ["details", "names"], "Titles are bold in every layout."
        source = str(page)
        assert "feed" not in source and "carousel" not in source


def test_only_carousels_have_shelves_so_a_factor_can_switch_them_on(tmp_path, recstudy):
    layout = 'layout = { by = "look", plain = "rows", shop = "carousels" }'
    settings = CAROUSELS.replace('layout = "carousels"', layout)
    folder = folder_with(tmp_path, settings, '[factors]\nlook = ["plain", "shop"]')
    design, *_ = described(Description.of(load_study(folder)))
    assert "Plain. Participants saw a list of two recommended items." in design
    assert "Shop. Participants saw three titled rows of up to two recommended items." in design
    assert "“Funny”, held the best items among those with “comedy” under “genres”." in design

    assert (
        recstudy("simulate", folder, "--participants", 12, "--out", tmp_path / "export").status == 0
    )
    assert recstudy("analyse", tmp_path / "export", "--out", tmp_path / "results").status == 0
    lists = pd.read_csv(tmp_path / "results/tables/lists.csv").fillna({"shelf": 0})
    found = set(lists[["look", "shelf", "recommender"]].itertuples(index=False, name=None))
    assert found == {
        ("plain", 0, "new"),
        ("shop", 1, "new"),
        ("shop", 2, "new"),
        ("shop", 3, "old"),
    }


def test_a_filtered_recommender_lists_only_its_items_and_ranks_the_others_last(tmp_path):
    tables = 'dramas = { type = "column", column = "year", only = { Genres = "drama" } }'
    folder = folder_with(tmp_path, 'recommender = "dramas", length = 4', tables)
    walk = Walk(load_study(folder)).finish()
    assert [row.item for row in walk.stored(Recommendation)] == ["i1", "i2", "i5", "i6"]
    assert "only certain kinds" in last_page(walk).text

    study = load_study(folder_with(tmp_path / "other", 'recommender = "new", length = 4', tables))
    scores = Walk(study).finish().stored(Score)
    ranks = {row.item: row.rank for row in scores if row.recommender == "dramas"}
    assert ranks == {"i0": 9, "i1": 1, "i2": 2, "i3": 10}
    (pair,) = pairs_of_arms(lists_for(study.recommender, [Profile()], 4, ["new", "dramas"]))
    assert pair.overlap == 0.5


def test_a_placebo_has_the_filter_of_its_treatment(tmp_path):
    tables = """[recommenders]
    real = { type = "logit", only.category = "Sports", rerank = { type = "diversity" } }
    sham = { type = "placebo", of = "real" }"""
    step = '{ type = "list", recommender = "sham", length = 3 }'
    study = load_study(study_with(tmp_path / "study", [CHOICES, step], tables))
    listed = Walk(study).finish().stored(Recommendation)
    assert [study.catalogue.category(row.item) for row in listed] == ["Sports"] * 3


def one_shelf(shelf, length=2):
    return f'recommender = "new", layout = "carousels", length = {length}, shelves = [{shelf}]'


@pytest.mark.parametrize(
    ("settings", "tables", "message"),
    [
        (f'recommender = "new", {SHELVES}', "", 'Only layout = "carousels" has shelves'),
        (
            'recommender = "new", layout = { by = "look", a = "rows", b = "carousels" }, '
            'shelves = { by = "look", a = [{ title = "A" }], b = [] }',
            '[factors]\nlook = ["a", "b"]',
            'Only layout = "carousels" has shelves',
        ),
        (
            'layout = "carousels", shelves = [{ title = "A", recommender = "old" }]',
            '[factors]\nrecommender = ["new", "old"]',
            "every shelf names its own, so the levels get the same items",
        ),
        (
            one_shelf('{ title = "" }'),
            "",
            "steps.offer.shelves.1: The translation into `en` is missing",
        ),
        (one_shelf('{ only.genres = "Drama" }'), "", "shelves[1].title"),
        (one_shelf('{ title = "A", only.genre = "Drama" }'), "", "has no column `genre`"),
        (one_shelf('{ title = "A", only.genres = "Comdy" }'), "", "No item has `Comdy`"),
        (one_shelf('{ title = "A", only.genres = true }'), "", "Write a value as it stands"),
        (one_shelf('{ title = "A", recommender = "nwe" }'), "", "shelves[1].recommender: `nwe`"),
        (
            one_shelf('{ title = "A" }, { title = "B" }', 9),
            "",
            "it has 16 items, and this needs 18",
        ),
        (
            one_shelf('{ title = "A", only = { genres = "Drama", year = 2020 } }'),
            "",
            "shelves[1]: This shelf's filter lets 0 item(s)",
        ),
        (
            'recommender = "few", length = 5',
            'few = { type = "random", only.genres = "Dark comedy" }',
            "The `only` of `few` lets 4 item(s) of the recommendation pool through",
        ),
        (
            'recommender = "new"',
            'few = { type = "random", only.genres = "Western" }',
            "recommenders.few.only: No item has `Western`",
        ),
    ],
)
def test_a_faulty_shelf_or_filter_is_an_error(tmp_path, settings, tables, message):
    assert message in listed_for(folder_with(tmp_path, settings, tables)).errors


def test_a_shelf_that_others_may_empty_gets_a_warning_and_is_left_out(tmp_path):
    shelves = '{ title = "All" }, { title = "Gone", only.year = [2020, 2019] }, { title = "Rest" }'
    folder = folder_with(tmp_path, one_shelf(shelves))
    listed = listed_for(folder)
    assert not listed.errors and "steps.offer.shelves[2]: This shelf's filter" in listed.warnings
    assert [title.text for title in page_of(load_study(folder))("h2")] == ["All", "Rest"]


def test_an_empty_catalogue_is_the_only_error(tmp_path):
    folder = folder_with(tmp_path, f'{CAROUSELS}, badge = "seal", card.facts = "year"')
    (folder / "items.csv").write_text("item,title\n")
    (error,) = listed_for(folder).errors.splitlines()
    assert "items.csv" in error


def test_years_that_pandas_wrote_as_decimals_are_shown_and_matched_as_years(tmp_path):
    settings = one_shelf('{ title = "A", only.year = 1979 }', 1) + ', card.facts = ["year", "age"]'
    folder = folder_with(tmp_path, settings)
    (folder / "items.csv").write_text("item,title,year,age\na,A,1979.0,4.0\nb,B,1985.0,4.5")
    assert page_of(load_study(folder)).select_one(".item-facts").text == "1979\xa0· 4.0"
