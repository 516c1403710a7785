"""The route for actions, on a real server: retries, order, other devices, and bad requests."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from recommender_core.experiment.procedure.actions import MAX_PER_REQUEST
from recommender_core.files.project import create_project
from tests.support.interactive import CHOICES, STEERED, Script, film_study
from tests.support.visitor import Visitor, item_titles

SLOW = """
import time

def score(profile, items, context):
    weight = context.settings["weight"]
    with open(context.folder.parent.parent / "calls.txt", "a") as calls:
        print(weight, file=calls)
    time.sleep(1 if weight else 0)
    return [(-1) ** bool(weight) * place for place in range(len(items))]
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    create_project(folder)
    step = f'{{ {STEERED}, length = 4, react = ["like", "dislike"] }}'
    film_study(folder / "studies" / "films", [CHOICES, step])
    tables = """[recommenders.slow]
type = "plugins/slow.py:score"
weight = { answer = "wanted_variety" }
"""
    steps = ['{ type = "list", recommender = "slow", controls = "tuning" }']
    film_study(folder / "studies" / "slow", steps, tables, {"plugins/slow.py": SLOW})
    return folder


def arrive(server, page="Suggestions", study="films"):
    session = server.open_session(study, 1)
    person = Visitor(server.room_link(study, session)).go_to(page)
    return session, person, Script(person)


def log_of(server, session):
    return [row["action"] for row in server.table("interactions", session)]


def test_whoever_changes_devices_at_the_last_choice_keeps_the_nine_before(server):
    session, _, script = arrive(server, "Choices", "courses")
    for number in range(1, 10):
        assert script.send("choose", value=f"option-2:{number}000", field=f"choice_{number}").ok
    elsewhere = Visitor(server.room_link("courses", session))
    assert list(elsewhere.options()) == ["choice_10"]
    # Neither an earlier set nor the last one can be answered by an action now.
    for number in (3, 10):
        reply = script.send("choose", value="option-1:5", field=f"choice_{number}")
        assert reply.status_code == 422
    elsewhere.submit(choice_10="option-4")
    rows = [row for row in server.table("choices", session) if row["task"] == "choice"]
    chosen = [(row["position"], row["response_ms"]) for row in rows if row["chosen"] == "1"]
    assert chosen == [("2", f"{number}000") for number in range(1, 10)] + [("4", "")]
    assert len(rows) == 40


def test_a_retry_counts_once_and_order_is_kept(server):
    session, _, script = arrive(server)
    like, dislike, undo = (script.action("react", 1, value) for value in ("like", "dislike", ""))
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(lambda _: script.post(like).ok, range(4)))
    assert script.post(like, dislike).ok and script.post(dislike, undo).ok
    assert script.post(like).json()["values"]["react_1"] == ""  # It is a late copy.
    assert log_of(server, session) == ["like", "dislike", "unreact"]


def test_a_reload_and_another_device_show_what_is_stored(server):
    session, person, script = arrive(server)
    other = Script(Visitor(server.room_link("films", session)))
    fragment = script.send("adjust", value="option-3", field="q2").json()["fragment"]
    number = fragment.split('data-item="')[1].split('"')[0]
    script.send("react", number, "dislike")
    person.open(person.url)
    assert person.tree.xpath("//input[@checked]/@value") == ["option-3", "dislike"]
    assert all(title in fragment.replace("&#39;", "'") for title in item_titles(person.tree))
    news = other.post().json()
    assert (news["values"]["q2"], news["values"][f"react_{number}"]) == ("option-3", "dislike")
    assert "fragment" in news and "fragment" not in other.post().json()


def test_a_bad_request_is_refused_and_changes_nothing(server):
    session, person, script = arrive(server)
    before = server.download(session=session)
    like = script.action("react", 1, "like")
    statuses = {
        "another page": script.post(like, step="1"),
        "an item that was not shown": script.send("react", 5, "like"),
        "a slider out of range": script.send("adjust", value="1.5", field="q1"),
        "too many at once": script.post(*[like] * (MAX_PER_REQUEST + 1)),
        "too large": script.post(*[like | {"value": "x" * 4000}] * 10),
        "a NUL": script.send("react", 1, "\0"),
        "an unknown key": script.post(like | {"participant": "x"}),
        "no JSON": requests.post(script.address, b"\xff{"),
        "a GET": requests.get(script.address),
        "nobody": requests.post(script.address + "x", json={"step": script.step}),
    }
    expected = [409, 422, 422, 400, 413, 400, 400, 400, 405, 404]
    assert [reply.status_code for reply in statuses.values()] == expected
    assert server.download(session=session) == before
    person.finish()
    assert script.post(like).status_code == 409


def test_actions_that_come_too_fast_are_turned_away_whole_and_can_be_sent_again(server):
    session, _, script = arrive(server)
    sent = 0
    while sent < 20:
        batch = [script.action("view", 1, 200) for _ in range(MAX_PER_REQUEST)]
        if (reply := script.post(*batch)).status_code != 200:
            break
        sent += 1
    assert reply.status_code == 429
    assert len(log_of(server, session)) == sent * MAX_PER_REQUEST >= 250
    time.sleep(int(reply.headers["Retry-After"]))
    assert script.post(*batch).ok
    assert len(log_of(server, session)) == (sent + 1) * MAX_PER_REQUEST


def test_a_control_of_a_slow_plugin_is_stored_at_once_and_its_list_follows(server):
    session, person, script = arrive(server, study="slow")
    news = script.send("adjust", value="1", field="q1").json()
    assert news["waiting"] and log_of(server, session) == ["adjust"]
    while "waiting" in news:
        news = script.post().json()
    assert item_titles(person.tree)[0] not in news["fragment"]
    assert (server.project / "calls.txt").read_text().split().count("1.0") == 1
