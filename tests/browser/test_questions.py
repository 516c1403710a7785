"""Sliders and multiple choices on a real server: by touch, by keyboard and without scripts."""

import pytest

from recommender_core.files.project import create_project
from tests.support.browsing import KeyboardUser, TouchUser, is_accessible_and_blank
from tests.support.surveys import asking, multiple, slider, text, write_survey
from tests.support.visitor import Visitor

QUESTIONS = {
    "share": slider(0, 100, 5, labels=["Never", "Always"]),
    "pets": multiple("cat", "dog", "fish", at_most=2, shuffle=True),
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    create_project(folder)
    for name, language in (("asking", "en"), ("arabic", "ar")):
        steps, files = [asking(*QUESTIONS), text("end")], {f"texts/{language}.toml": ""}
        write_survey(folder / "studies" / name, steps, QUESTIONS, files, languages=[language])
    return folder


def arrive(server, browser, kind, study="asking", **context):
    session = server.open_session(study, 1)
    link = Visitor(server.room_link(study, session)).submit().url
    return kind(browser, link, **context), session


def stored(server, session):
    return [row["value"] or row["text"] for row in server.table("answers", session)]


def tap_slider(page, share_from_left):
    line = page.get_by_role("slider")
    box = line.bounding_box()
    line.tap(position={"x": 14 + share_from_left * (box["width"] - 28), "y": box["height"] / 2})


def test_a_slider_is_unanswered_until_it_is_tapped_and_survives_a_reload(server, browser):
    user, session = arrive(server, browser, TouchUser)
    page = user.page
    is_accessible_and_blank(user)
    for pet in ("Fish", "Dog", "Cat"):
        page.get_by_label(pet).tap()
    user.press_continue()
    page.locator(".slider .error").wait_for()
    assert page.locator("fieldset .error").inner_text() == "Select up to 2."
    tap_slider(page, 0.5)  # The browser's own thumb rests here, so it reports no change.
    page.get_by_label("Dog").tap()
    assert page.locator(".error").count() == 0
    order = page.locator(".option").all_inner_texts()
    page.reload()
    assert page.locator(".reading").inner_text() == "50"
    assert page.locator(".option").all_inner_texts() == order
    user.send()
    assert stored(server, session) == ["50.0", "cat|fish"]
    assert not user.script_errors


def test_scrolling_across_a_slider_gives_no_answer(server, browser):
    user, _ = arrive(server, browser, TouchUser, viewport={"width": 360, "height": 400})
    page = user.page
    box = page.get_by_role("slider").bounding_box()
    x, y = box["x"] + 40, box["y"] + box["height"] / 2
    user.swipe((x, y), (x, y - 150))
    page.wait_for_function("scrollY > 0")
    assert page.locator("[name=q1]").input_value() == ""
    tap_slider(page, 0.25)
    assert page.locator("[name=q1]").input_value() == "25"


def test_both_are_answered_by_keyboard(server, browser):
    user, session = arrive(server, browser, KeyboardUser)
    line = user.page.get_by_role("slider")
    user.tab_to(line)
    assert line.get_attribute("aria-valuetext") == "No answer yet"
    for key in ("ArrowLeft", "ArrowLeft", "ArrowLeft"):
        user.page.keyboard.press(key)
    user.tab_to(user.page.get_by_label("Dog"))
    user.page.keyboard.press("Space")
    user.send()
    assert stored(server, session) == ["40.0", "dog"]


def test_a_slider_runs_from_the_right_in_arabic(server, browser):
    user, _ = arrive(server, browser, TouchUser, "arabic")
    page = user.page
    tap_slider(page, 0.1)
    assert page.locator(".reading").inner_text() == "90"
    low, high = (page.get_by_text(end, exact=True).bounding_box() for end in ("Never", "Always"))
    assert high["x"] < low["x"]


def test_without_scripts_the_number_is_typed(server, browser):
    user, session = arrive(server, browser, TouchUser, java_script_enabled=False)
    page = user.page
    assert page.get_by_role("slider").count() == 0
    page.get_by_role("textbox").fill("33")
    page.get_by_label("Cat").tap()
    user.send()
    assert "in steps of 5" in page.locator(".slider .error").inner_text()
    page.get_by_role("textbox").fill("35")
    user.send()
    assert stored(server, session) == ["35.0", "cat"]
