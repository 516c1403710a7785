"""Likes, controls, feeds and viewing in a real browser, also offline and on two devices."""

import pytest

from recommender_core.files.project import create_project
from tests.support.browsing import KeyboardUser, MouseUser, TouchUser, serious_violations
from tests.support.interactive import CHOICES, PLAIN, STEERED, film_study
from tests.support.visitor import Visitor

BOTH = 'react = ["like", "dislike"]'
STEPS = {
    "likes": f"{PLAIN}, length = 12, {BOTH}",
    "controls": f'{STEERED}, layout = "carousels", length = 8, pick = true, {BOTH}',
    "feed": f'{PLAIN}, layout = "feed", length = 2, more = 2, {BOTH}',
    "asked_feed": f'{PLAIN}, layout = "feed", length = 2, more = 2, ask = "liking"',
    "rated": f'{PLAIN}, length = 3, react = "rate"',
    "steered": f"{STEERED}, length = 4",
    "compare": f'type = "compare", lists = ["plain", "popular"], length = 30, {BOTH}',
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    create_project(folder)
    for name, step in STEPS.items():
        film_study(folder / "studies" / name, [CHOICES, f"{{ {step} }}"])
    unwatched = [CHOICES, f"{{ {STEPS['likes']} }}"]
    film_study(folder / "studies/unwatched", unwatched, "[quality]\nviewing = false")
    return folder


@pytest.fixture
def arrive(server, browser):
    """Open a study's page in the browser. The user's `rows` reads a table of their session."""
    users = []

    def at(study, kind=TouchUser, page="Suggestions", **context):
        session = server.open_session(study, 1)
        user = kind.opening_at(page, browser, server.room_link(study, session), **context)
        user.rows = lambda table: server.table(table, session)
        users.append(user)
        return user

    yield at
    assert not any(user.script_errors for user in users)


def done_by(user):
    return [row["action"] for row in user.rows("interactions") if row["action"] != "view"]


def measure(user, name):
    return [float(row["value"]) for row in user.rows("measures") if row["measure"] == name]


def ticked(user):
    return user.page.locator(":checked").evaluate_all("all => all.map(box => box.name + box.value)")


def test_each_choice_is_saved_as_it_is_made(arrive, browser):
    phone = arrive("courses", page="Choices")
    laptop = MouseUser(browser, phone.page.url)
    for _ in range(9):
        phone.answer_visible_questions()
        phone.press_continue()
    phone.wait_for_redraw()
    assert "Choice 10 of 10" in MouseUser(browser, phone.page.url).page.inner_text("main")
    # The laptop has stood at the first set. Its late answer is turned down, and it catches up.
    laptop.select(laptop.page.locator("[name=choice_1]"), 3)
    laptop.press_continue()
    laptop.page.get_by_text("Choice 10 of 10").wait_for()
    assert "could not be saved" in laptop.page.inner_text("#action-note")
    laptop.complete_page()
    rows = [row for row in phone.rows("choices") if row["task"] == "choice"]
    assert [row["position"] for row in rows if row["chosen"] == "1"] == ["2"] * 10


def test_what_is_done_offline_is_sent_later_in_order_even_after_the_tab_was_closed(arrive):
    user = arrive("likes")
    context, address = user.page.context, user.page.url
    context.set_offline(True)
    for box in (".like input >> nth=0", ".dislike input >> nth=0", ".like input >> nth=1"):
        user.tick(user.page.locator(box))
    user.page.get_by_text("No connection").wait_for()
    user.page.close()
    assert done_by(user) == []
    context.set_offline(False)
    user.page = context.new_page()
    user.page.goto(address)
    assert ticked(user) == ["react_1dislike", "react_2like"]
    user.wait_for_redraw()
    assert done_by(user) == ["like", "dislike", "like"]


def test_a_lost_reply_doubles_nothing(arrive):
    user = arrive("likes")

    def lose_the_reply(route):
        route.fetch()
        route.abort()

    user.page.route("**/study-actions/*", lose_the_reply, times=1)
    user.tick(user.page.locator(".like input").first)
    user.page.get_by_text("No connection").wait_for()
    user.send()
    assert done_by(user) == ["like"]


def test_a_like_taken_back_on_another_device_is_gone_after_a_reload(arrive, browser):
    phone = arrive("likes")
    phone.tick(phone.page.locator(".like input").first)
    phone.wait_for_redraw()
    laptop = MouseUser(browser, phone.page.url)
    assert ticked(laptop) == ["react_1like"]
    for box in laptop.page.locator(".like input").all()[:2]:
        laptop.tick(box)
    laptop.wait_for_redraw()
    phone.page.reload()
    assert ticked(phone) == ["react_2like"]


def test_only_what_is_on_the_screen_of_a_visible_tab_counts_as_seen(arrive):
    user = arrive("likes")
    page = user.page
    hide = """hidden => {
        Object.defineProperty(document, "hidden", {value: hidden, configurable: true});
        document.dispatchEvent(new Event("visibilitychange"));
    }"""
    user.press(page.locator(".more:visible").first)
    page.wait_for_timeout(300)
    page.evaluate(hide, True)
    page.wait_for_timeout(1500)
    page.evaluate(hide, False)
    page.wait_for_timeout(300)
    with page.expect_navigation():  # This sends the form without scrolling to its button.
        on_page = page.evaluate("() => (form.querySelector('.primary').click(), pageTime() / 1000)")
    seconds = measure(user, "seconds_seen")
    assert 0.6 <= seconds[0] <= on_page - 1.5
    assert seconds[6:] == [0] * 6
    assert sum(measure(user, "opened")) == 1


@pytest.mark.parametrize("kind", [TouchUser, KeyboardUser])
def test_controls_redraw_the_list_and_keep_the_focus(arrive, kind):
    user = arrive("controls", kind)
    at_first = user.titles()
    user.use_controls()
    assert user.titles() != at_first
    assert user.page.evaluate("document.activeElement.name") == "q2"
    assert all("Comedy" in facts for facts in user.page.locator(".item-facts").all_inner_texts())
    assert user.page.locator(".more:visible").count() and serious_violations(user.page) == []
    shown = user.titles()
    user.page.reload()
    assert user.titles() == shown
    user.select(user.page.locator("[name=pick]"), 0)
    user.send()
    lists = {(row["drawing"], row["role"]) for row in user.rows("recommendations")}
    assert sorted(role for _, role in lists) == ["replaced"] * (len(lists) - 1) + ["top"]
    assert len(lists) >= 3


def test_nobody_sends_the_page_for_a_list_that_has_not_come_and_the_wait_is_not_counted(arrive):
    user, held = arrive("controls"), []
    user.select(user.page.locator("[name=pick]"), 0)
    user.page.route("**/study-actions/*", lambda route: held.append(route), times=1)
    user.tick(user.page.locator("#controls [type=checkbox]").nth(2))
    user.press_continue()
    user.page.wait_for_timeout(1000)
    assert user.page.inner_text("#action-note").startswith("One moment")
    held.pop().continue_()
    user.page.get_by_text("The list has just changed").wait_for()
    assert user.name == "Suggestions"
    assert int(user.page.input_value("[name=ms_waited]")) >= 1000


def test_without_scripts_the_controls_have_a_button(arrive):
    user = arrive("controls", MouseUser, java_script_enabled=False)
    at_first = user.titles()
    user.tick(user.page.locator(".like input").first)
    user.tick(user.page.locator("#controls [type=checkbox]").nth(2))
    with user.page.expect_navigation():
        user.page.locator("#controls button").click()
    assert user.titles() != at_first
    assert done_by(user) == ["like", "adjust"]


def test_a_feed_grows_as_it_is_scrolled_and_keeps_its_place(arrive):
    user = arrive("feed")
    page = user.page
    user.tick(page.locator(".like input").first)
    for count in (4, 6):
        page.evaluate("scrollTo(0, document.body.scrollHeight)")
        top = page.evaluate("scrollY")
        page.locator("[data-item]").nth(count - 1).wait_for()
        assert (page.locator("[data-item]").count(), page.evaluate("scrollY")) == (count, top)
    assert ticked(user) == ["react_1like"] and not page.locator("#more-items").count()
    user.send()
    assert done_by(user) == ["like", "more", "more"]
    assert len(user.rows("recommendations")) == 6


def test_an_item_on_both_lists_shows_its_reaction_on_both(arrive):
    user = arrive("compare")
    name = user.page.evaluate(
        """[...form.querySelectorAll(".like input")].map(box => box.name)
            .find((name, place, all) => all.indexOf(name) < place)"""
    )
    user.tick(user.page.locator(f".like [name={name}]").last)
    assert ticked(user) == [f"{name}like"] * 2
    user.send()
    assert sum(measure(user, "liked")) == 2 and done_by(user) == ["like"]
    assert Visitor(user.page.url).page == "End"


def test_a_device_that_is_out_of_date_undoes_nothing(arrive, browser):
    phone = arrive("unwatched")
    phone.tick(phone.page.locator(".like input").first)
    phone.wait_for_redraw()
    laptop = MouseUser(browser, phone.page.url)
    laptop.tick(laptop.page.locator(".dislike input").first)
    laptop.wait_for_redraw()
    phone.send()
    assert done_by(phone) == ["like", "dislike"]
    assert measure(phone, "likes") == [0]


def test_nobody_answers_for_a_list_that_another_device_has_drawn(arrive, browser):
    phone = arrive("steered")
    laptop = MouseUser(browser, phone.page.url)
    laptop.tick(laptop.page.locator("#controls [type=checkbox]").nth(2))
    laptop.wait_for_redraw()
    assert phone.titles() != laptop.titles()
    phone.press_continue()
    phone.page.get_by_text("The list has just changed").wait_for()
    assert phone.titles() == laptop.titles()
    phone.send()
    assert phone.name == "End"


def test_enter_presses_a_like_button_and_does_not_send_the_page(arrive):
    user = arrive("likes", KeyboardUser)
    user.tab_to(user.page.locator(".like input").first)
    user.page.keyboard.press("Enter")
    user.wait_for_redraw()
    assert done_by(user) == ["like"] and Visitor(user.page.url).page == "Suggestions"


def test_a_rating_is_taken_back_by_a_second_press_but_not_by_a_double_click(arrive):
    user = arrive("rated", MouseUser)
    point = user.page.locator(".scale label").nth(4)
    point.dblclick()
    assert ticked(user) == ["react_13"]
    point.click()
    assert ticked(user) == []
    user.send()
    assert done_by(user) == ["rate", "unreact"] and measure(user, "rated") == [0] * 3


def test_continue_is_not_lost_while_a_batch_is_on_its_way(arrive):
    user, held = arrive("feed"), []
    user.page.route("**/study-actions/*", lambda route: held.append(route), times=1)
    user.page.evaluate("scrollTo(0, document.body.scrollHeight)")
    user.page.get_by_text("One moment").wait_for()
    with user.page.expect_navigation():
        user.press_continue()
        held.pop().continue_()
    assert user.name == "End"


def test_a_feed_with_questions_below_it_grows_only_by_its_button(arrive):
    user = arrive("asked_feed")
    user.page.locator("#more-items").scroll_into_view_if_needed()
    user.page.wait_for_timeout(500)
    assert len(user.titles()) == 2
    user.press(user.page.locator("#more-items"))
    user.page.locator("[data-item]").nth(3).wait_for()
