"""Studies on other catalogues than the bundled ones."""

import pandas as pd
from PIL import Image

from tests.support.browsing import MouseUser, TouchUser, is_accessible_and_blank
from tests.support.server import Server
from tests.support.studies import copy_study
from tests.support.visitor import Visitor

MARKUP = "<script>alert(1)</script> <img src=x onerror=alert(2)> \"&amp;' *{count}* {{ 7 * 7 }}"


def test_a_study_trained_on_real_choices(project, browser, recstudy, shared_data, monkeypatch):
    monkeypatch.chdir(project)
    data = shared_data / "course_choices"
    assert recstudy("new", "real", "--from", "courses", "--items", data / "items.csv").status == 0
    assert recstudy("train", "real", "--choices", data / "choices.csv").status == 0

    with Server(project) as server:
        refusal = server.try_session("real", force_recommender="debiased")
        assert not refusal.ok
        assert "needs each training user's group" in refusal.text
        session = server.open_session("real", 2)
        first, second = server.start_links(session)
        user = MouseUser(browser, first).go_to("Questions").skip_to("End")
        assert "standard system" in user.page.locator("main").inner_text()
        # Cells are balanced within each gender, so this person gives the same one as the first.
        assert "standard system" in Visitor(second).finish(q1="female").text
        people = server.table("participants", session)
    assert {person["cell"] for person in people} == {"biased/no", "biased/yes"}
    assert {(p["status"], p["model_simulated"]) for p in people} == {("completed", "0")}


def test_markup_in_a_catalogue_shows_as_text_and_images_show(project, browser):
    folder = copy_study("courses", project / "studies" / "markup")
    items = pd.read_csv(folder / "items.csv", dtype=str)
    items["title"] = MARKUP + " " + items["item"]
    items.assign(description=MARKUP, image="a dot.png").to_csv(folder / "items.csv", index=False)
    (folder / "images").mkdir()
    Image.new("RGB", (40, 30), "teal").save(folder / "images" / "a dot.png")
    pages_with_items = []

    def inspect(user):
        is_accessible_and_blank(user)
        if titles := user.titles():
            pages_with_items.append(user.name)
            assert all(title.startswith(MARKUP) for title in titles)
            assert user.page.locator(".item-description").first.inner_text() == MARKUP
            widths = user.page.locator("img").evaluate_all("all => all.map(i => i.naturalWidth)")
            assert set(widths) == {40}

    with Server(project) as server:
        link = server.start_links(server.open_session("markup", 1))[0]
        TouchUser(browser, link, viewport={"width": 360, "height": 1600}).go_to("End", inspect)
        for hidden in ("study.toml", "../study.toml", "%2e%2e/study.toml", "model.npz"):
            assert server.api("GET", f"/static/study-images/markup/{hidden}").status_code == 404
    assert pages_with_items == ["Practice", "Choices", "Ranking", "Suggestions"]
