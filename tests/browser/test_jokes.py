import io

import numpy as np
import pytest
from PIL import Image

from recommender_core.models.rating.settings import DisplaySettings, RatingTask
from recommender_core.study import load_study
from tests.support.browsing import (
    KeyboardUser,
    TouchUser,
    is_accessible_and_blank,
    serious_violations,
)
from tests.support.studies import ROOT, WITHOUT_HYPOTHESES, copy_study, edit_toml

JOKES = load_study(ROOT / "studies" / "jokes")
STYLES = "".join(
    (ROOT / "study_pages/templates" / name).read_text() for name in ("page.css", "ratings.css")
)


@pytest.fixture(scope="module")
def project(project):
    short = copy_study("jokes", project / "studies" / "short")
    counts = {f"steps.4.{condition}": 1 for condition in ("accurate", "control", "low_perturbed")}
    edit_toml(
        short / "study.toml",
        WITHOUT_HYPOTHESES | counts | {"steps.3.initial": 3, "steps.4.high_perturbed": 0},
    )
    return project


@pytest.mark.parametrize(
    ("kind", "study", "language", "count"),
    [(TouchUser, "jokes", "de", 80), (KeyboardUser, "short", "en", 16)],
)
def test_the_study_can_be_completed(server, browser, kind, study, language, count):
    session = server.open_session(study, 1, language=language, force_display="star_numeric")
    inspected = set()

    def inspect(user):
        if (heading := user.page.locator("h1").inner_text()) not in inspected:
            inspected.add(heading)
            is_accessible_and_blank(user)

    kind(browser, server.room_link(study, session)).go_to("End", inspect)
    ratings = server.table("ratings", session)
    assert [row["rating"] for row in ratings] == ["1.5"] * count
    assert all(int(row["response_ms"]) > 0 for row in ratings)
    assert {row["heard_before"] for row in ratings if row["condition"] == "initial"} == {"0"}
    assert len(inspected) == 7


@pytest.fixture(scope="module")
def draw(browser):
    page = browser.new_page(viewport={"width": 360, "height": 200})

    def drawn(display, value, language):
        scale = RatingTask(), DisplaySettings()
        html = JOKES.displays[display].draw(value, JOKES.texts[language], *scale).html
        head = f'<html lang="{language}"><title>A display</title><style>{STYLES}</style>'
        page.set_content(f'{head}<main class="drawing" style="padding: 0 20px">{html}</main>')
        return page

    yield drawn
    page.close()


def painted(page):
    """The pixels in the accent colour, and the box of the picture."""
    pixels = np.array(Image.open(io.BytesIO(page.screenshot())).convert("RGB")).astype(int)
    return abs(pixels - (0x1F, 0x5C, 0x85)).sum(axis=2) < 60, page.locator(
        "svg"
    ).first.bounding_box()


EACH_LANGUAGE = pytest.mark.parametrize("language", ["en", "de"])


@EACH_LANGUAGE
@pytest.mark.parametrize(
    ("display", "value", "span"),
    [
        ("graphic_precise", 1, (0, 0)),
        ("graphic_precise", 3, (0.5, 0.5)),
        ("graphic_precise", 3.5, (0.625, 0.625)),
        ("graphic_precise", 5, (1, 1)),
        ("graphic_vague", 1, (0, 0.1)),
        ("graphic_vague", 3, (0.4, 0.6)),
        ("graphic_vague", 5, (0.9, 1)),
    ],
)
def test_a_bar_is_marked_in_the_right_place_and_names_no_number(
    draw, language, display, value, span
):
    page = draw(display, value, language)
    pixels, bar = painted(page)
    columns = np.flatnonzero(pixels.any(axis=0))
    assert (columns[[0, -1]] - bar["x"]) / bar["width"] == pytest.approx(span, abs=0.012)
    assert not any(sign.isdigit() for sign in page.locator("main").aria_snapshot())


@EACH_LANGUAGE
@pytest.mark.parametrize("display", ["star_only", "star_numeric"])
def test_stars_are_filled_up_to_the_value(draw, language, display):
    areas = {value: painted(draw(display, value, language))[0].sum() for value in (1, 3, 3.5, 5)}
    assert [area / areas[1] for area in areas.values()] == pytest.approx(list(areas), abs=0.05)


@EACH_LANGUAGE
@pytest.mark.parametrize(("value", "up"), [(1, False), (2.9, False), (3, True), (5, True)])
def test_the_thumb_points_up_from_the_threshold(draw, language, value, up):
    page = draw("binary", value, language)
    pixels, box = painted(page)
    # The fist is the heavy end, and lies below a raised thumb.
    assert (np.nonzero(pixels)[0].mean() > box["y"] + box["height"] / 2) == up
    words = {"en": ("Thumb down", "Thumb up"), "de": ("Daumen runter", "Daumen hoch")}
    assert page.get_by_role("img").get_attribute("aria-label") == words[language][up]


@pytest.mark.parametrize(
    ("display", "language", "texts"),
    [
        ("numeric_precise", "en", ["1.0 (out of 5)", "3.0 (out of 5)", "5.0 (out of 5)"]),
        ("numeric_precise", "de", ["1,0 (von 5)", "3,0 (von 5)", "5,0 (von 5)"]),
        (
            "numeric_vague",
            "en",
            [f"between {r} (out of 5)" for r in ("1.0 and 1.4", "2.6 and 3.4", "4.6 and 5.0")],
        ),
        (
            "numeric_vague",
            "de",
            [f"zwischen {r} (von 5)" for r in ("1,0 und 1,4", "2,6 und 3,4", "4,6 und 5,0")],
        ),
        ("star_numeric", "de", ["1,0", "3,0", "5,0"]),
        ("star_only", "en", ["", "", ""]),
    ],
)
def test_numbers_are_written_in_the_language(draw, display, language, texts):
    assert [draw(display, v, language).locator("main").inner_text() for v in (1, 3, 5)] == texts


@pytest.mark.parametrize("display", JOKES.displays)
def test_each_display_is_accessible_and_equally_tall(draw, display):
    page = draw(display, 3.4, "de")
    assert serious_violations(page) == []
    assert page.locator("main").bounding_box()["height"] == 52
    assert ("3,4" in page.locator("main").aria_snapshot()) == (
        display in ("numeric_precise", "star_numeric")
    )


def test_ten_stars_and_their_number_fit_a_phone(browser, tmp_path):
    folder = copy_study("jokes", tmp_path / "wide")
    edit_toml(folder / "study.toml", {"steps.3.maximum": 10, "steps.3.step": 1})
    study = load_study(folder, with_model=False)
    page = browser.new_page(viewport={"width": 300, "height": 200})
    scale = RatingTask(maximum=10, step=1), DisplaySettings()
    html = study.displays["star_numeric"].draw(4.4, study.texts["de"], *scale).html
    page.set_content(f'<style>{STYLES}</style><main class="drawing">{html}</main>')
    number = page.locator("strong").bounding_box()
    assert number["x"] + number["width"] <= 300 and number["height"] < 30
