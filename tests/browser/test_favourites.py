"""The step `favourites` on a phone, by keyboard, offline, on two devices and without scripts."""

import csv

import pytest
from playwright.sync_api import expect

from tests.support.browsing import PHONE, KeyboardUser, TouchUser, is_accessible_and_blank
from tests.support.server import Server
from tests.support.showcase import write_showcase

LONG_TITLE = "Dr. Strangename, or: How I Learned to <b>Stop</b> " + "Worrying" * 8


class KeyboardOnPhone(KeyboardUser):
    device = PHONE


@pytest.fixture(scope="module")
def served(project):
    steps = {"known": 'type = "favourites", at_least = 2, at_most = 3, per_page = 4'}
    folder = write_showcase(project / "studies" / "films", steps=steps)
    with (folder / "items.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    rows[0] |= {"title": LONG_TITLE, "popularity": "99999"}
    rows[1] |= {"title": "Misérables, Les", "popularity": "0"}
    with (folder / "items.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    with Server(project) as server:
        yield server


@pytest.fixture
def session(served):
    return served.open_session("films", 1, room=False)


@pytest.fixture
def arrive(served, session, browser):
    link = served.start_links(session)[0]
    return lambda kind, **context: kind.opening_at("Choices", browser, link, **context)


def boxes(user):
    return user.page.get_by_role("checkbox")


def ticked(user):
    return user.page.locator("#ticked li")


def until_stored(user):
    user.page.wait_for_function("!actionQueue.length && !delivery")


def tap(user, control):
    """Tap a control once the cover against double taps has gone."""
    expect(user.page.locator(".tap-cover")).to_have_count(0)
    control.tap()


def stored(served, session, table, *columns):
    return [tuple(row[column] for column in columns) for row in served.table(table, session)]


def test_by_keyboard_enter_searches_and_the_focus_is_never_lost(served, session, arrive):
    user = arrive(KeyboardOnPhone, is_mobile=False, has_touch=False)
    page, address = user.page, user.page.url
    is_accessible_and_blank(user)
    user.write(page.get_by_role("searchbox"), "les misreables")
    page.keyboard.press("Enter")
    expect(page.locator("#announcement")).to_have_text("1 found for “les misreables”")
    expect(page.get_by_role("searchbox")).to_be_focused()
    user.press(boxes(user).first)
    expect(ticked(user)).to_have_text(["Misérables, Les"])
    assert page.url == address and page.locator("#problems").count() == 0

    user.press_continue()
    expect(page.locator("#ticked .error")).to_have_text("Please tick 2 to 3.")
    user.press(page.get_by_role("button", name="Show all"))
    expect(page.locator("#results")).to_be_focused()
    user.press(page.get_by_role("button", name="More titles"))
    expect(page.locator("#results")).to_contain_text("Page 2 of 20")
    expect(page.locator("#results")).to_be_focused()
    for box in boxes(user).all()[:3]:
        user.select(box, 0)
        assert box.bounding_box()["y"] + 20 < page.locator("#ticked").bounding_box()["y"]
    expect(page.locator("#tally")).to_have_text("Ticked: 3. No more than 3. Remove one first.")
    expect(boxes(user).nth(2)).not_to_be_checked()
    user.press(page.get_by_role("button", name="Remove Misérables, Les"))
    expect(ticked(user).first.locator("button")).to_be_focused()
    user.send()

    assert not user.script_errors
    actions = [action for (action,) in stored(served, session, "interactions", "action")]
    assert actions[-6:] == ["tick", "browse", "browse", "tick", "tick", "untick"]
    assert stored(served, session, "measures", "measure", "value") == [
        ("ticked", "2.0"),
        ("searches", "1.0"),
    ]


def test_ticks_made_offline_survive_a_reload_and_reach_another_device(served, session, arrive):
    phone = arrive(TouchUser)
    other = arrive(TouchUser)
    phone.page.route("**/study-actions/*", lambda route: route.abort())
    phone.write(phone.page.get_by_role("searchbox"), "strangename")
    expect(phone.page.locator("#action-note")).to_have_attribute("data-state", "offline")
    second = phone.titles()[1]
    for box in boxes(phone).all()[:2]:
        tap(phone, box)
    labels = [LONG_TITLE[:60] + "…", second]
    expect(ticked(phone)).to_have_text(labels)
    phone.page.reload()
    expect(ticked(phone)).to_have_text(labels)
    assert phone.page.evaluate("document.documentElement.scrollWidth") == 360

    phone.page.unroute("**/study-actions/*")
    phone.page.evaluate("dispatchEvent(new Event('online'))")
    expect(phone.page.locator(".item-title")).to_have_text([LONG_TITLE])
    expect(boxes(phone)).to_be_checked()
    third = other.titles()[2]
    tap(other, boxes(other).nth(2))
    expect(ticked(other)).to_have_text([*labels, third])
    expect(other.page.get_by_role("searchbox")).to_have_value("strangename")
    tap(other, ticked(other).first)
    until_stored(other)
    phone.page.reload()
    expect(ticked(phone)).to_have_text([second, third])
    phone.send()
    assert stored(served, session, "choices", "task") == [("favourite",)] * 2
    assert not phone.script_errors + other.script_errors


def test_without_scripts_one_can_search_browse_and_remove(served, session, arrive):
    page = arrive(TouchUser, java_script_enabled=False).page
    page.get_by_role("checkbox").first.check()
    page.get_by_role("button", name="More titles").click()
    expect(page.locator("#results")).to_contain_text("Page 2 of 20")
    page.get_by_role("checkbox").first.check()
    page.get_by_role("searchbox").fill("miserables")
    page.keyboard.press("Enter")
    expect(page.locator(".item-title")).to_have_text(["Misérables, Les"])
    page.get_by_role("button", name="Remove Dr.").click()
    expect(page.locator("#ticked li")).to_have_count(1)
    page.get_by_role("checkbox").check()
    with page.expect_navigation():
        page.get_by_role("button", name="Continue").click()
    assert stored(served, session, "choices", "item")[1:] == [("f02",)]
