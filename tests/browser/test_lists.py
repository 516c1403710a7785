"""Picks, lists side by side and a paid price in a real browser, and in the export."""

import pytest

from tests.experiment.screens.examples import study_with
from tests.support.browsing import PHONE, KeyboardUser, is_accessible_and_blank
from tests.support.server import Server

STEPS = [
    '{ for_each = "style", steps = [{ name = "offer", type = "list", recommender = "liked", '
    'length = 3, fresh = true, pick = true, note = { by = "style", plain = "", '
    'named = "In {category}" } }] }',
    '{ name = "duel", type = "compare", lists = ["liked", "chance"], pick = true, ask = "liking" }',
    '{ name = "pay", type = "price", items = 2, anchors = ["high_artificial", "low_artificial"], '
    'display = "star_numeric", paid = true, delivery = "By post." }',
]
TABLES = """
recommenders = { liked = { type = "popular" }, chance = { type = "random" } }
factors.style = { levels = ["plain", "named"], within = true }
"""


class KeyboardOnPhone(KeyboardUser):
    device = PHONE


@pytest.fixture(scope="module")
def served(project):
    study_with(project / "studies" / "lists", STEPS, TABLES)
    with Server(project) as server:
        yield server


def choose(user, field, index):
    user.select(user.page.locator(f"input[name={field}]"), index)


def send_after_a_reload(user):
    fields = "() => [...new FormData(form)].sort()"
    draft = user.page.evaluate(fields)
    user.page.reload()
    assert user.page.evaluate(fields) == draft
    user.send()


def test_what_is_entered_survives_a_reload_and_is_exported(served, browser):
    session = served.open_session("lists", 1, room=False)
    user = KeyboardOnPhone(browser, served.start_links(session)[0]).go_to("Suggestions")
    page, picked, notes = user.page, [], []
    for _ in range(2):
        picked.append(user.titles()[1])
        notes += page.locator(".note").all_inner_texts()
        choose(user, "pick", 1)
        send_after_a_reload(user)

    first, second = (card.bounding_box() for card in page.locator(".lists li:first-child").all())
    assert first["y"] == second["y"]
    assert first["x"] + first["width"] <= second["x"]
    list_b = user.titles()[5:]
    user.send()
    assert page.locator("form .error").count() == 3
    for field, index in (("q1", 4), ("q2", 3), ("pick", 1)):
        choose(user, field, index)
    send_after_a_reload(user)

    choose(user, "example_1", 1)
    choose(user, "example_2", 2)
    send_after_a_reload(user)
    is_accessible_and_blank(user)
    for field, typed in (("price_1", ".8"), ("price_2", "0,25")):
        user.write(page.locator(f"#{field}"), typed)
    send_after_a_reload(user)
    is_accessible_and_blank(user)
    told = page.locator(".deal dd").last.inner_text()
    user.send()
    assert "None of the predictions that you saw was real" in page.locator("main").inner_text()
    assert not user.script_errors

    def stored(table, **wanted):
        return [row for row in served.table(table, session) if wanted.items() <= row.items()]

    items = (served.project / "studies/lists/items.csv").read_text("utf-8").splitlines()
    lines = {line.partition(",")[0]: line for line in items}
    picks = stored("choices", chosen="1")
    assert all(title in lines[row["item"]] for title, row in zip(picked, picks, strict=True))
    assert all(int(row["response_ms"]) > 0 for row in picks)
    assert [row["note"] for row in stored("recommendations") if row["note"]] == notes != []
    listed = stored("recommendations", step="duel", list="2")
    assert all(title in lines[row["item"]] for title, row in zip(list_b, listed, strict=True))
    assert stored("conditions", step="duel", list="2")[0]["level"] == listed[0]["recommender"]
    assert [float(row["value"]) for row in stored("answers", list="2")] == [5, 4]
    assert [float(row["value"]) for row in stored("measures", measure="picked")] == [0, 1]
    assert [float(row["value"]) for row in stored("measures", measure="price")] == [0.8, 0.25]
    assert [f"${float(row['value']):.2f}" for row in stored("measures", measure="bonus")] == [told]
