import contextlib
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from recommender_core.files.project import create_project
from recommender_core.study.creating import create_study
from recommender_core.study.folders import design_folders
from tests.support.interactive import actions_after_a_kill
from tests.support.server import Server
from tests.support.visitor import Visitor


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    create_project(folder)
    create_study(folder / "studies" / "feedback_loop", design_folders()["feedback_loop"])
    return folder


def pages_stored(server, session):
    return Counter(e["participant"] for e in server.table("events", session) if not e["term"])


def interrupted_in_mid_study(server, study, interrupt, recover):
    """Six people are submitting pages as fast as they can when `interrupt` strikes."""
    session = server.open_session(study, 6)
    links = [server.room_link(study, f"{session}-{n}") for n in range(6)]
    people = [Visitor(link, seed) for seed, link in enumerate(links)]
    codes, acknowledged = [person.code for person in people], Counter()

    def work(person):
        with contextlib.suppress(requests.RequestException):
            while person.tree.forms:
                sent = person.client.post(person.url, person.answers(), allow_redirects=False)
                if sent.status_code != 302:
                    return
                acknowledged[person.code] += 1
                person.open(person.url)

    with ThreadPoolExecutor(6) as pool:
        working = [pool.submit(work, person) for person in people]
        while acknowledged.total() < 20 and not all(job.done() for job in working):
            time.sleep(0.002)
        interrupt()
    assert 20 <= acknowledged.total() < 48
    recover()

    stored = pages_stored(server, session)
    for code, link in zip(codes, links, strict=True):
        # A page may be stored although its acknowledgement never arrived.
        assert stored[code] - acknowledged[code] in (0, 1)
        assert Visitor(link).finish().code == code
    table, rows = ("choices", 44) if study == "courses" else ("ratings", 80)
    assert Counter(row["participant"] for row in server.table(table, session)) == dict.fromkeys(
        codes, rows
    )


def test_after_kill_9_every_acknowledged_page_is_there_and_everyone_resumes(server):
    interrupted_in_mid_study(server, "courses", server.kill, server.start)


def test_the_same_holds_after_a_crash_of_the_database(server, postgres):
    interrupted_in_mid_study(server, "jokes", postgres.crash, postgres.start)


def test_the_same_holds_on_sqlite(project):
    with Server(project) as server:
        interrupted_in_mid_study(server, "courses", server.kill, server.start)
        assert actions_after_a_kill(server, "feedback_loop")[1:] == (0, 0)


def test_after_kill_9_no_acknowledged_action_is_lost_and_no_retry_counts_twice(server):
    acknowledged, lost, doubled = actions_after_a_kill(server, "feedback_loop")
    assert (lost, doubled) == (0, 0)
    assert 30 <= acknowledged < 6 * 90


@pytest.mark.parametrize(
    ("study", "table", "rows"), [("courses", "choices", 44), ("jokes", "ratings", 80)]
)
def test_double_clicks_other_tabs_and_replays_store_each_answer_once(server, study, table, rows):
    session = server.open_session(study, 1)
    link = server.room_link(study, session)
    person, sent = Visitor(link), []
    while person.page != "End":
        other_tab = Visitor(link, seed=len(sent) + 1)
        sent.append((person.url, person.answers()))
        with ThreadPoolExecutor(3) as pool:
            assert all(pool.map(lambda _: requests.post(*sent[-1]).ok, range(3)))
        before = server.download(session=session)
        other_tab.submit()
        for url, values in sent:
            assert requests.post(url, values).url == other_tab.url
        person.open(sent[0][0])  # The back button.
        assert person.url == other_tab.url
        assert server.download(session=session) == before
    assert pages_stored(server, session) == {person.code: len(sent)}
    assert len(server.table(table, session)) == rows


def test_one_id_that_arrives_many_times_at_once_takes_one_slot(server):
    session = server.open_session("courses", 3)
    with ThreadPoolExecutor(5) as pool:
        people = pool.map(Visitor, [server.room_link("courses", "hasty")] * 5)
    assert (
        len({person.code for person in people}) == len(server.table("participants", session)) == 1
    )


def test_idling_on_the_last_page_does_not_lengthen_the_study(server):
    session = server.open_session("courses", 1)
    person = Visitor(server.room_link("courses", "idler")).finish()
    before = server.table("participants", session)
    person.open(person.url)
    person.post({"step": "9-1"})
    assert person.page == "End"
    assert server.table("participants", session) == before
