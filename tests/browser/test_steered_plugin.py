"""A slider steers a plug-in that is slow, and the list follows once that has answered."""

from tests.support.interactive import film_study
from tests.support.server import Server
from tests.support.visitor import Visitor

STEP = '{ type = "list", recommender = "mine", length = 3, controls = "tuning" }'
ARM = """
[recommenders.mine]
type = "plugins/mine.py:score"
variety = { answer = "wanted_variety" }
only = { genres = { answer = "wanted_genres" } }
debrief = "Ours."
"""
PLUGIN = """
import time
from pathlib import Path


def score(profile, items, context):
    with open("calls.txt", "a") as calls:
        print(context.settings["variety"], file=calls)
    while Path("stall").exists():
        time.sleep(0.02)
    return [abs(place / len(items) - context.settings["variety"]) for place in range(len(items))]
"""


def test_only_the_last_move_is_asked_for_and_a_reload_waits_too(project, browser):
    film_study(project / "studies/steered", [STEP], ARM, {"plugins/mine.py": PLUGIN})
    with Server(project) as server:
        session = server.open_session("steered", 1)
        person = Visitor(server.room_link("steered", "somebody")).submit()
        page = browser.new_context().new_page()
        page.goto(person.url)
        titles = page.locator(".item-title")
        before = titles.all_inner_texts()

        (project / "stall").touch()
        for key in ("ArrowRight", "ArrowRight", "End"):
            with page.expect_response(lambda reply: "adjust" in (reply.request.post_data or "")):
                page.get_by_role("slider").press(key)
        page.reload()
        assert page.inner_text("h1") == "One moment, please"
        (project / "stall").unlink()
        titles.first.wait_for()
        after = titles.all_inner_texts()
        assert not set(before) & set(after)

        person.open(person.url)
        person.submit()
        roles = [row["role"] for row in server.table("recommendations", session)]
    assert sorted(roles) == ["replaced"] * 3 + ["top"] * 3
    _, _, last = (project / "calls.txt").read_text().split()
    assert float(last) == 1


def test_a_move_from_before_a_reload_is_waited_for(project, browser):
    film_study(project / "studies/reloaded", [STEP], ARM, {"plugins/mine.py": PLUGIN})
    with Server(project) as server:
        server.open_session("reloaded", 1)
        person = Visitor(server.room_link("reloaded", "somebody")).submit()
        page = browser.new_context().new_page()
        page.goto(person.url)
        first_title = page.locator(".item-title").first.inner_text()
        page.context.set_offline(True)
        page.get_by_role("slider").press("End")
        page.get_by_text("No connection").wait_for()
        page.close()

        (project / "stall").touch()
        page.context.set_offline(False)
        page = page.context.new_page()
        page.goto(person.url)
        page.locator("#action-note", has_text="One moment").wait_for()
        (project / "stall").unlink()
        page.get_by_text(first_title).wait_for(state="detached")
