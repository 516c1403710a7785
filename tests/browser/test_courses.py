import pytest

from tests.support.browsing import (
    KeyboardUser,
    MouseUser,
    TouchUser,
    is_accessible_and_blank,
    serious_violations,
)


@pytest.fixture
def link(server):
    return server.start_links(server.open_session("courses", 1, force_intervention="yes"))[0]


def rows_of(server, table, user):
    return [row for row in server.table(table) if row["participant"] == user.code]


@pytest.mark.parametrize(
    ("kind", "language", "trigger"),
    [(MouseUser, "en", "hover"), (TouchUser, "de", "tap"), (KeyboardUser, "en", "focus")],
)
def test_the_study_can_be_completed(server, browser, kind, language, trigger):
    session = server.open_session("courses", 1, language=language, force_intervention="yes")
    user = kind(browser, server.start_links(session)[0]).go_to("End", is_accessible_and_blank)

    assert user.page.locator("html").get_attribute("lang") == language
    assert [row["status"] for row in rows_of(server, "participants", user)] == ["completed"]
    picked = [row for row in rows_of(server, "choices", user) if row["chosen"] == "1"]
    assert [row["position"] for row in picked[1:]] == ["2"] * 10
    assert all(int(row["response_ms"]) > 0 for row in picked)
    ranks = [row["rank_given"] for row in rows_of(server, "recommendations", user)]
    assert ranks[:10] == ["4", "1", "2", "3", "5", "6", "7", "8", "9", "10"]
    openings = [(e["event"], e["term"]) for e in rows_of(server, "events", user) if e["term"]]
    assert openings == [(f"tooltip_{trigger}", "ai"), (f"tooltip_{trigger}", "stereotypes")]
    assert user.page.evaluate("localStorage.length") == 0


def test_a_reload_keeps_stimuli_and_answers(server, browser, link):
    user = MouseUser.opening_at("Choices", browser, link)
    for index in (3, 0, 2):
        user.select(user.page.locator("input[type=radio]:visible"), index)
        user.press_continue()
    fourth = user.titles()
    user.page.reload()
    assert user.titles() == fourth
    assert "Choice 4 of 10" in user.page.locator("legend:visible").inner_text()

    user.go_to("Ranking").move_first_row_down(2)
    order = user.titles()
    user.page.reload()
    assert user.titles() == order
    user.send()
    user.select(user.page.locator("input[name=q2]"), 4)
    user.page.reload()
    assert user.page.locator("input:checked").evaluate_all("all => all.map(i => i.value)") == ["5"]
    stored = [row["position"] for row in rows_of(server, "choices", user) if row["chosen"] == "1"]
    assert stored[1:4] == ["4", "1", "3"]


def test_nothing_untouched_counts_as_an_answer(browser, link):
    user = MouseUser.opening_at("Choices", browser, link)
    first = user.titles()
    user.press_continue()
    assert user.titles() == first
    assert user.page.locator(".error").inner_text() == "Please answer this question."

    user.go_to("Ranking").send()
    assert "You have not moved anything" in user.page.locator(".error").inner_text()
    assert serious_violations(user.page) == []
    user.press(user.page.locator("input[name=confirm]"))
    user.send()
    user.select(user.page.locator("input[name=q1]"), 2)
    user.send()
    assert user.page.locator(".error").count() == 20
    assert user.page.locator("input:checked").get_attribute("name") == "q1"
    assert user.page.evaluate("document.activeElement.id") == "problems"
    assert serious_violations(user.page) == []


def test_a_swipe_over_the_ranking_scrolls_the_page(browser, link):
    user = TouchUser.opening_at("Ranking", browser, link)
    order = user.titles()
    user.swipe((180, 600), (180, 400))
    assert user.page.evaluate("scrollY") > 50
    assert user.titles() == order
    user.press(user.page.locator("#ranking li").last.locator("button").first)
    assert user.titles()[-2:] == order[:-3:-1]


def test_the_back_button_leads_to_the_current_page(browser, link):
    user = MouseUser(browser, link).go_to("Practice")
    user.page.go_back()
    assert user.name == "Practice"


def test_the_study_works_without_scripts(browser, link):
    user = MouseUser(browser, link, java_script_enabled=False).go_to("Information")
    assert user.page.locator(".tip:visible").count() == 2
    user.send()
    user.page.locator("input[name=rank_1]").fill("2")
    user.page.locator("input[name=rank_2]").fill("1")
    user.send()
    assert user.go_to("End").page.locator(".code").is_visible()
