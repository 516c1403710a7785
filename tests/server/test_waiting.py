"""Requests that wait or come twice: whose time is stored, and which answers."""

import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from itertools import pairwise

import pytest

from tests.experiment.screens.examples import QUESTIONNAIRES, study_with
from tests.support.server import Server
from tests.support.visitor import Visitor

STEPS = [
    '{ name = "first", type = "questions", ask = "person" }',
    '{ name = "second", type = "questions", ask = "liking" }',
    '{ type = "choices", sets = 1 }',
    '{ name = "offer", type = "list", length = 2, pick = true }',
]
ARM = """
groups = { question = "gender", labels = ["female", "male"] }
recommenders.mine = { type = "logit", debias = { method = "stalling" } }
"""
GENDER = """
[[questions]]
name = "gender"
type = "choice"
text = { en = "Your gender", de = "Ihr Geschlecht" }
options = { female = { en = "Woman", de = "Frau" }, male = { en = "Man", de = "Mann" } }
"""
# Unlike a plug-in, a de-biasing method runs under oTree's lock.
METHOD = """
import time
from pathlib import Path


def stalling(model, users, settings):
    while Path("stall").exists():
        Path("stalling").touch()
        time.sleep(0.02)
    return model.base.scores(users.base)
"""
STALL_SECONDS = 1.5
NOT_SAVED = "were not saved"


@pytest.fixture(scope="module")
def server(project):
    files = {"methods.py": METHOD, "questionnaires/person.toml": QUESTIONNAIRES["person"] + GENDER}
    settings = study_with(project / "studies/own", STEPS, ARM, files=files) / "study.toml"
    # The group must be known before assignment.
    assign = '{ type = "assign" },\n'
    text = settings.read_text().replace(assign, "")
    settings.write_text(text.replace(STEPS[1], assign + STEPS[1]))
    with Server(project) as running:
        yield running


def people_on_the_first_page(server, count):
    session = server.open_session("own", count)
    links = [server.room_link("own", f"{session}{number}") for number in range(count)]
    return session, [Visitor(link).submit() for link in links]


def seconds_on(step, person, events):
    """The stored time on a page, and the time from the page before being stored to this one."""
    pages = [e for e in events if (e["participant"], e["event"]) == (person.code, "submitted")]
    before, own = next(pair for pair in pairwise(pages) if pair[1]["step"] == step)
    passed = datetime.fromisoformat(own["at"]) - datetime.fromisoformat(before["at"])
    return int(own["response_ms"]) / 1000, passed.total_seconds()


def test_no_wait_for_the_server_counts_as_time_on_a_page(server, project):
    session, people = people_on_the_first_page(server, 7)
    slow, sending, reloading, refused, going_back, replaying, reader = people
    slow.submit().submit()
    (project / "stall").touch()
    with ThreadPoolExecutor(6) as pool:
        pool.submit(slow.submit)
        while not (project / "stalling").exists():
            time.sleep(0.02)
        pool.submit(sending.submit)
        pool.submit(reloading.open, reloading.url)
        pool.submit(refused.submit, q1="")
        pool.submit(going_back.open, going_back.seen[0][0])
        pool.submit(replaying.post, {"step": "0"})
        time.sleep(STALL_SECONDS)
        (project / "stall").unlink()
    reader.open(reader.url)
    for person in (slow, reloading, refused, going_back, replaying, reader):
        person.submit()

    events = server.table("events", session)
    for person in (slow, sending, reloading, refused, going_back, replaying):
        step = "offer" if person is slow else "first"
        stored, passed = seconds_on(step, person, events)
        assert 0 < stored < passed - STALL_SECONDS / 2, people.index(person)
    # They had the page before them all along, and their reload forgets none of that.
    assert seconds_on("first", reader, events)[0] > STALL_SECONDS


def test_changed_answers_to_a_stored_page_are_not_swallowed_in_silence(server):
    session, (person,) = people_on_the_first_page(server, 1)
    # The second page has the address of the first, the list has another, and then comes the end.
    for field, changed in (("q1", "77"), ("q1", "5"), ("pick", "2")):
        if person.page == "Choices":
            person.submit()
        address, sent = person.url, person.answers() | {field: "30" if changed == "77" else "1"}
        person.post(sent)
        next_page, stored = person.url, server.download(session=session)
        for again, is_told in (({"away": "900"}, False), ({field: changed}, True)):
            person.url = address
            person.post(sent | again)
            assert (person.url, NOT_SAVED in person.text) == (next_page, is_told)
        person.open(person.url)
        assert NOT_SAVED not in person.text
        assert server.download(session=session) == stored
    assert person.page == "End"
