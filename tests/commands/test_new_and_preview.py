import re
from collections import Counter
from contextlib import chdir
from pathlib import Path

import pandas as pd
import pytest
from bs4 import BeautifulSoup
from PIL import Image
from playwright.sync_api import sync_playwright

from recommender_core.experiment.records import Choice, Rating, Recommendation
from recommender_core.study import load_study
from tests.support.browsing import launch
from tests.support.commands import status_of
from tests.support.showcase import STEPS, write_showcase
from tests.support.studies import ROOT, Walk, copy_study, edit_toml


def create_dishes(studies):
    """Make a study from a spreadsheet in the working directory, and return its folder."""
    items = pd.read_csv(ROOT / "docs/examples/dishes.csv", sep=";", dtype=str)
    items.assign(Image="plate.png").to_excel("dishes.xlsx", index=False)
    Image.new("RGB", (8, 8), "teal").save("plate.png")
    edit_toml(studies / "courses/study.toml", {"prolific.completed": "SECRETC0DE"})
    assert status_of("new", "dishes", "--from", "courses", "--items", "dishes.xlsx") == 0
    return studies / "dishes"


@pytest.fixture
def dishes(studies):
    return load_study(create_dishes(studies))


def test_a_spreadsheet_becomes_a_pilot_with_even_pools_and_no_foreign_codes(dishes):
    assert dishes.mode == "pilot"
    assert dishes.catalogue.ids[6] == "007"
    assert set(Counter((item.category, item.pool) for item in dishes.catalogue.items).values()) == {
        4
    }
    assert dishes.panel.completed.startswith("PLACEHOLDER")

    walk = Walk(dishes).finish()
    shown = Counter(row.item for row in walk.stored(Choice) if row.task == "choice")
    assert (shown.total(), len(shown), set(shown.values())) == (160, 48, {3, 4})
    assert sorted(row.rank_given for row in walk.stored(Recommendation)) == list(range(1, 11))


def test_a_rating_pilot_trains_a_rating_model(studies, recstudy):
    (studies / "jokes/model.npz").unlink()
    rows = Walk(load_study(studies / "jokes")).finish().stored(Rating)
    assert Counter(row.condition for row in rows) == {"initial": 50}
    recstudy("simulate", "jokes", "--participants", 10, "--out", "pilot")
    assert recstudy("train", "jokes", "--ratings", "pilot").status == 0
    assert load_study(studies / "jokes").model.provenance.simulated


def test_new_names_own_columns_and_check_asks_for_rewording(studies, recstudy):
    Path("films.csv").write_text("item;title;genre\n" + "".join(f"{n};F{n};x\n" for n in range(40)))
    assert (
        "Kept, but not shown: genre."
        in recstudy("new", "films", "--from", "courses", "--items", "films.csv").out
    )
    assert "were written for `courses`" in recstudy("check", "films").out


def test_a_small_pilot_trains_without_an_item_dropped_since_and_check_says_it_is_thin(
    dishes, recstudy
):
    recstudy("simulate", "dishes", "--participants", 20, "--out", "pilot")
    items = pd.read_csv(dishes.folder / "items.csv", dtype=str)
    items.replace("007", "new").to_csv(dishes.folder / "items.csv", index=False)
    assert (
        "such as `007`, are not in the catalogue"
        in recstudy("train", "dishes", "--choices", "pilot").out
    )
    listed = recstudy("check", "dishes").out
    assert "De-biasing rests on" in listed and "such as `new`, never occur" in listed
    assert "another study's export" in recstudy("train", "courses", "--choices", "pilot").err


def test_ratings_from_another_scale_do_not_pass_silently(studies, recstudy):
    (studies / "jokes/model.npz").unlink()
    recstudy("simulate", "jokes", "--participants", 5, "--out", "pilot")
    edit_toml(studies / "jokes/study.toml", {"steps.3.maximum": 10, "steps.3.step": 1})
    assert "The pilot's scale was 1 to 5" in recstudy("train", "jokes", "--ratings", "pilot").err
    Path("ratings.csv").write_text("user,item,rating\na,j001,1\nb,j001,5\n")
    assert "run only from 1 to 5" in recstudy("train", "jokes", "--ratings", "ratings.csv").out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["jokes", "--from", "courses"], "exists already"),
        (["../up", "--from", "courses"], "letters, digits and _"),
        (["mine", "--from", "films"], "The studies here are: courses, jokes"),
        (["mine", "--from", "courses", "--items", "studies/jokes/study.toml"], "`item` is missing"),
    ],
)
def test_a_refused_study_leaves_nothing_behind(studies, recstudy, arguments, message):
    assert message in recstudy("new", *arguments).err
    assert sorted(path.name for path in studies.iterdir()) == ["courses", "jokes"]


def test_init_keeps_out_of_a_folder_in_use(studies, recstudy):
    assert "not an empty folder" in recstudy("init", studies).err


def preview(name):
    assert status_of("preview", name, "--out", "preview") == 0
    return BeautifulSoup(Path("preview/preview.html").read_text("utf-8"), "html.parser")


@pytest.fixture(scope="module")
def preview_of_dishes(tmp_path_factory):
    project = tmp_path_factory.mktemp("dishes")
    copy_study("courses", project / "studies/courses")
    with chdir(project):
        return preview(create_dishes(project / "studies").name)


def test_the_preview_holds_every_text_of_every_language_and_no_code(studies):
    edit_toml(studies / "courses/study.toml", {"prolific.completed": "SECRETC0DE"})
    study, page = load_study(studies / "courses"), preview("courses")
    assert "SECRETC0DE" not in str(page)
    shown = " ".join(page.get_text().split())
    assert study.fingerprint in shown and study.model.fingerprint in shown
    never = (
        "errors.",
        "questions.pilot",
        "debrief.pilot",
        "consent.pilot",
        "exit.close",
        "interface.",
        "ranking.",
    )
    for texts in study.texts.values():
        for key, text in texts.entries.items():
            if isinstance(text, str) and not key.startswith(never):
                words = " ".join(text.replace("**", "").split("\n\n")[0].split())
                assert max(words.replace("}", "{").split("{")[::2], key=len) in shown, key
    assert not page.select("script, [src^=http], [href^=http]")


@pytest.mark.outside
def test_a_printed_preview_is_short_and_plain_with_each_display(studies, preview_of_dishes):
    jokes = preview("jokes")
    drawn = {d.find_previous(class_="seen-by").text for d in jokes.select("[lang=de] .drawing")}
    assert drawn == {f"display = {name}" for name in load_study(studies / "jokes").displays}
    with sync_playwright() as playwright:
        page = launch(playwright).new_page()
        page.set_content(str(jokes))
        assert 15 < len(re.findall(rb"/Type\s*/Page\b", page.pdf(format="A4"))) <= 35
        assert not [text for text in page.locator("h3").all_inner_texts() if "_" in text]
        assert re.search(r"About \d+ minutes", page.inner_text("table"))
        page.set_content(str(preview_of_dishes))
        boxes = [image.bounding_box() for image in page.locator("img").all()]
        assert {int(box["width"]) for box in boxes} <= {56, 146, 170}


def test_a_study_without_a_model_previews_pilot_and_experiment(preview_of_dishes):
    page = preview_of_dishes
    assert {"Pilot (en)", "Experiment (de)"} <= {
        heading.get_text() for heading in page.select("h2")
    }
    assert "receive recommendations" not in page.select_one(".screen").get_text()
    assert "random stand-ins" in page.get_text()
    assert str(page).count("data:image/png;base64") == 1 < len(page.select("img"))


def test_only_the_made_up_films_are_called_films_and_new_items_get_their_facts(studies, recstudy):
    recstudy("new", "demo", "--from", "diversity")
    demo = load_study(studies / "demo")
    assert "film" in demo.texts["en"].text("choices.question") and len(demo.images) == 80
    assert demo.plan.card.facts == ("year", "genres")

    rows = "".join(f"{number},Book {number},1990,seal.png\n" for number in range(60))
    Path("books.csv").write_text(f"Item,Title,Year,Seal\n{rows}")
    Path("seal.png").write_bytes(b"")
    for source in ("diversity", "courses", "prices"):
        told = recstudy("new", f"{source}_books", "--from", source, "--items", "books.csv").out
        assert "not shown: seal." in told
        books = load_study(studies / f"{source}_books")
        assert books.plan.card.facts == ("year",)
        assert [path.name for path in books.folder.glob("images/*")] == ["seal.png"]
        assert not re.search("film|tune", " ".join(map(str, books.texts["en"].entries.values())))


@pytest.mark.outside
def test_the_preview_draws_each_layout_with_its_own_styles(studies):
    steps = {layout: STEPS[layout] for layout in ("rows", "grid", "feed")}
    write_showcase(
        studies / "looks",
        steps=steps,
        files={"style.css": ".offer { color: red; background: url(A.png) }"},
    )
    with sync_playwright() as playwright:
        page = launch(playwright).new_page()
        page.set_content(str(preview("looks")))
        covers = page.locator("[lang=en] .items > :first-child .item-cover").all()[:3]
        assert [round(cover.bounding_box()["width"], -1) for cover in covers] == [120, 170, 360]
        style = page.locator(".offer").first.evaluate("each => ({...getComputedStyle(each)})")
        assert style["color"] == "rgb(255, 0, 0)" and "data:image/png" in style["backgroundImage"]
