"""Second tabs, lost connections, Back and refused pages."""

import pytest

from recommender_core.files.project import create_project
from tests.experiment.screens.examples import study_with
from tests.support.browsing import KeyboardUser, MouseUser, TouchUser, serious_violations
from tests.support.visitor import Visitor


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    create_project(folder)
    study_with(folder / "studies" / "long", ['{ type = "choices", sets = 40 }'])
    texts = [f'{{ name = "text_{n}", type = "text", text = "Text {n}" }}' for n in (1, 2, 3)]
    study_with(folder / "studies" / "reading", texts)
    return folder


@pytest.fixture
def arrive(server, browser):
    """In the browser at a page that was reached quickly, without one."""
    users = []

    def at(page, kind=MouseUser, study="courses", **settings):
        link = server.room_link(study, server.open_session(study, 1, **settings))
        users.append(kind.opening_at(page, browser, link))
        return users[-1]

    yield at
    for user in users:
        user.page.context.close()
        assert not user.script_errors


def second_tab(user, asleep):
    """A tab that the browser has put to sleep hears nothing of the others."""
    tab = user.page.context.new_page()
    if asleep:
        tab.add_init_script("addEventListener('storage', e => e.stopImmediatePropagation())")
    tab.goto(user.page.url)
    return tab


def answered(page):
    return page.locator("input:checked").evaluate_all("all => all.map(input => input.name)")


def test_two_tabs_keep_each_others_answers(arrive):
    user = arrive("Suggestions")
    awake, asleep = second_tab(user, False), second_tab(user, True)
    for number in range(1, 6):
        user.page.locator(f"[name=q{number}]").first.click()
    asleep.locator("[name=q6]").first.click()
    user.page.reload()
    assert answered(user.page) == [f"q{number}" for number in range(1, 7)]
    awake.wait_for_selector("[name=q6]:checked")
    assert answered(awake) == answered(user.page)


def test_two_tabs_keep_each_others_choices_and_a_whole_ranking(arrive):
    user = arrive("Choices")
    awake, asleep = second_tab(user, False), second_tab(user, True)
    for _ in range(3):
        user.answer_visible_questions()
        user.press_continue()
    awake.get_by_text("Choice 4 of 10").wait_for()
    asleep.locator("[name=choice_1]").first.click()
    user.page.reload()
    assert "Choice 4 of 10" in user.page.locator("legend:visible").inner_text()

    user = arrive("Ranking")
    awake, asleep, shown = second_tab(user, False), second_tab(user, True), user.titles()
    user.move_first_row_down(3)
    awake.wait_for_selector("#ranking li:nth-child(4) [name=rank_1]", state="attached")
    moved = user.titles()
    asleep.locator("[name=confirm]").click()
    user.page.reload()
    assert user.titles() == moved != shown
    asleep.locator("#ranking li").nth(2).locator("button").first.click()
    user.page.reload()
    assert user.titles() == [shown[0], shown[2], shown[1], *shown[3:]]


def test_another_device_goes_on_in_the_middle_of_a_later_page_of_choices(server, browser):
    link = server.room_link("long", server.open_session("long", 1))
    phone = TouchUser(browser, Visitor(link).submit().submit().submit().url)
    for number in range(21, 36):
        phone.page.get_by_text(f"Choice {number} of 40").wait_for()
        phone.page.locator(".option:visible").first.tap()
        phone.press_continue()
    phone.page.get_by_text("Choice 36 of 40").wait_for()
    phone.page.wait_for_function("!actionQueue.length")
    laptop = MouseUser(browser, link)
    assert "Choice 36 of 40" in laptop.page.locator("legend:visible").inner_text()


def test_declining_leaves_one_thing_to_do(arrive):
    user = arrive("Welcome", TouchUser)
    user.page.locator("[value=no]").tap()
    user.send()
    assert user.page.locator("main a").count() == 1
    assert "enter this code" not in user.page.locator("main").inner_text()


def test_of_someone_under_age_only_the_reason_is_kept(server, arrive):
    user = arrive("AboutYou")
    user.page.locator("[type=radio]").first.click()
    user.page.locator("input.number").fill("16")
    user.press_continue()
    user.page.get_by_text("Please check your answers").wait_for()
    user.page.reload()  # It does not bring the question back.
    user.send()
    own = {
        table: [row for row in server.table(table) if row["participant"] == user.code]
        for table in ("participants", "answers", "events")
    }
    assert [(row["status"], row["group"]) for row in own["participants"]] == [("screened_out", "")]
    assert own["answers"] == []
    assert [row["term"] for row in own["events"] if row["term"]] == ["age"]
    assert user.page.evaluate("localStorage.length") == 0


@pytest.mark.parametrize("fault", ["offline", "server down"])
def test_a_page_that_cannot_be_sent_stays_and_says_so(arrive, fault):
    user = arrive("AboutYou")
    user.answer_visible_questions()
    if fault == "offline":
        user.page.context.set_offline(True)
    else:
        user.page.route("**/AboutYou/**", lambda route: route.fulfill(status=502), times=1)
    user.press_continue()
    assert "your answers are still here" in user.page.get_by_role("alert").inner_text()
    assert user.page.locator("input.number").input_value() == "34"
    user.page.context.set_offline(False)
    requests = []
    user.page.on("request", lambda request: requests.append(request.method))
    user.send()
    assert (user.name, requests) == ("Practice", ["POST", "GET"])


def test_back_after_a_refused_page_leads_to_the_current_one(arrive):
    user = arrive("AboutYou")
    user.send()
    assert user.page.locator(".error").count() == 2
    user.complete_page()
    user.page.go_back()
    assert user.page.locator("h1").inner_text() == "A practice round"


def test_the_summary_names_counts_and_links_and_no_mark_outlives_its_answer(arrive):
    user = arrive("Suggestions", TouchUser)
    page = user.page
    user.send()
    links, count = page.locator("#problems a"), page.locator(".question").count()
    assert page.locator("#problems .count").inner_text() == f"Left to check: {count}"
    assert len(set(links.all_inner_texts())) == count == page.locator(".error").count()
    assert links.first.inner_text().startswith(user.titles()[0][:20])
    assert page.locator("legend").first.inner_text()[:20] in links.first.inner_text()
    assert page.evaluate("document.activeElement.id") == "problems"
    assert serious_violations(page) == []

    links.nth(11).tap()
    assert page.evaluate("document.activeElement.name") == "q12"
    option = page.locator("[name=q12]").first
    assert 0 < option.bounding_box()["y"] < 740
    option.tap()
    assert 0 < option.bounding_box()["y"] < 740
    assert page.locator("#problems .count").inner_text() == f"Left to check: {count - 1}"
    assert links.count() == page.locator(".error").count() == count - 1
    page.reload()
    assert (answered(page), page.locator("#error-q12").count()) == (["q12"], 0)
    assert 0 < option.bounding_box()["y"] < 740


def test_after_back_an_unanswered_page_opens_at_its_top(arrive):
    user = arrive("AboutYou", TouchUser, "jokes")
    user.complete_page()
    for _ in range(2):
        user.page.evaluate("document.querySelectorAll('[type=radio]').forEach(r => r.click())")
        user.send()
        assert user.page.evaluate("scrollY") == 0
    user.page.evaluate("scrollTo(0, 3000)")
    user.page.go_back()
    user.page.wait_for_timeout(200)  # A browser restores the position after the page has loaded.
    assert (user.name, user.page.evaluate("scrollY"), answered(user.page)) == ("Ratings", 0, [])


def test_an_item_moves_four_places_by_taps_on_one_spot_or_by_its_number(arrive):
    user = arrive("Ranking", TouchUser)
    stop_the_clock(user)
    first, *others = user.titles()
    arrow = user.page.locator("#ranking button").nth(1).bounding_box()
    spot = arrow["x"] + arrow["width"] / 2, arrow["y"] + arrow["height"] / 2
    for _ in range(4):
        user.page.touchscreen.tap(*spot)
    assert user.titles() == [*others[:4], first, *others[4:]]
    user.page.clock.run_for(3000)
    user.page.touchscreen.tap(*spot)
    assert user.titles()[:5] == [others[1], others[0], *others[2:4], first]
    user.page.locator("#ranking select").nth(4).select_option("9")
    assert user.titles().index(first) == 8
    assert user.page.locator("[name=rank_1]").input_value() == "9"


def centre_of(control):
    control.scroll_into_view_if_needed()
    box = control.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def stop_the_clock(user):
    user.page.clock.install()
    user.page.clock.pause_at(user.page.evaluate("Date.now() / 1000") + 3600)


def test_right_after_a_press_the_arrow_beside_it_moves_its_own_item(arrive):
    user = arrive("Ranking", TouchUser)
    stop_the_clock(user)
    first, second, third, *_ = user.titles()
    down = user.page.locator("#ranking li").nth(1).locator("button").last.bounding_box()
    user.page.touchscreen.tap(down["x"] + 8, down["y"] + down["height"] / 2)
    assert user.titles()[:3] == [first, third, second]
    user.page.touchscreen.tap(down["x"] - 12, down["y"] + down["height"] / 2)
    assert user.titles()[:3] == [third, first, second]


def test_a_double_tap_on_continue_picks_nothing_in_the_next_set(arrive):
    user = arrive("Choices", TouchUser)
    stop_the_clock(user)
    user.answer_visible_questions()
    # As with a set whose descriptions are longer, an option comes to lie where the button was.
    user.page.add_style_tag(content=".choice-set:nth-child(2) .option { min-height: 260px; }")
    spot = centre_of(user.page.locator("button[type=submit]"))
    for _ in range(2):
        user.page.touchscreen.tap(*spot)
    assert answered(user.page) == ["choice_1"]
    user.page.clock.run_for(1000)
    user.page.touchscreen.tap(*spot)
    assert answered(user.page) == ["choice_1", "choice_2"]


@pytest.mark.parametrize("storage", ["works", "is blocked"])
def test_a_double_tap_on_continue_does_not_skip_the_next_page(arrive, storage):
    user = arrive("Information", TouchUser, "reading")
    if storage == "is blocked":
        user.page.add_init_script("delete window.sessionStorage")
    stop_the_clock(user)
    spot = centre_of(user.page.locator("button[type=submit]"))
    with user.page.expect_navigation():
        user.page.touchscreen.tap(*spot)
    user.page.route("**/Information/**", lambda route: None)  # So a second page would hang.
    user.page.touchscreen.tap(*spot)
    assert user.page.locator("#explanation").inner_text() == "Text 2"
    assert user.page.locator("form.sending").count() == 0


@pytest.mark.parametrize("kind", [TouchUser, KeyboardUser])
def test_a_hanging_request_is_shown_and_can_be_sent_again_but_not_changed(arrive, kind):
    user = arrive("AboutYou", kind)
    page = user.page
    user.answer_visible_questions()
    stop_the_clock(user)
    page.route("**/AboutYou/**", lambda route: None, times=1)
    user.press_continue()
    page.clock.run_for(2000)
    assert "being sent" in page.locator("form").inner_text()
    page.locator("input.number").press("5")
    assert page.locator("input.number").input_value() == "34"
    page.clock.run_for(10_000)
    assert "press the button again" in page.get_by_role("status").inner_text()
    user.send()
    assert user.name == "Practice"


def test_answers_changed_after_a_lost_reply_are_said_to_be_unsaved(arrive):
    user = arrive("AboutYou", TouchUser)
    user.answer_visible_questions()

    def lose_the_reply(route):
        route.fetch()
        route.abort()

    user.page.route("**/AboutYou/**", lose_the_reply, times=1)
    user.press_continue()
    user.page.get_by_text("your answers are still here").wait_for()
    user.page.locator("input.number").fill("43")
    user.send()
    assert user.name == "Practice"
    assert "were not saved" in user.page.get_by_role("alert").inner_text()


def test_a_tooltip_counts_once_it_was_asked_for_or_has_stayed(arrive):
    user = arrive("Information", KeyboardUser, force_intervention="yes")
    page, terms = user.page, user.page.locator(".term")
    stop_the_clock(user)

    def openings():
        return [word[:7] for word in page.locator("[name=openings]").input_value().split()]

    user.tab_to(page.locator("button[type=submit]"))
    terms.first.hover()
    page.mouse.move(0, 0)
    page.clock.run_for(5000)
    assert openings() == []
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Enter")
    assert (openings(), page.locator(".tip:visible").count()) == (["2:focus"], 1)
    page.keyboard.press("Shift+Tab")
    page.clock.run_for(5000)
    terms.last.hover()
    page.clock.run_for(5000)
    assert openings() == ["2:focus", "1:focus", "2:hover"]


def test_the_browsers_own_times_leave_out_the_wait_for_a_refusal(arrive):
    user = arrive("Ratings", TouchUser, "jokes")
    stop_the_clock(user)
    held = []
    user.page.locator("[name=rating_1]").first.tap()
    user.page.route("**/Ratings/**", lambda route: held.append(route), times=1)
    with user.page.expect_request("**/Ratings/**"):
        user.press_continue()
    user.page.clock.run_for(8000)
    held[0].continue_()
    user.page.locator("#problems").wait_for()
    user.page.clock.run_for(1000)
    user.page.locator("[name=rating_2]").first.tap()
    assert user.page.locator("[name=ms_2]").input_value() == "1000"
