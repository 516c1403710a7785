"""Every link to a panel's session needs an ID, and the Report tab says where the room leads."""

import sqlite3
from urllib.parse import quote

import pytest
import requests

from tests.support.admin import report_of, send_form
from tests.support.studies import edit_toml
from tests.support.visitor import Visitor


def links_of(server, session):
    found = server.api("GET", f"/api/sessions/{session}", json={}).json()
    return {
        "room": f"{server.url}/room/courses",
        "session": found["session_wide_url"],
        "slot": f"{server.url}/InitializeParticipant/{found['participants'][0]['code']}",
        "page": f"{server.url}/p/{found['participants'][0]['code']}/start/Welcome/1",
    }


def test_no_link_admits_someone_without_an_id(server):
    session = server.open_session("courses", 1)
    for way, link in links_of(server, session).items():
        for query in ("", "?other=1", "?PROLIFIC_PID=" + quote("[RID]"), "?participant_label=XXX"):
            assert "valid participant ID" in Visitor(link + query).text, (way, query)
    assert server.table("participants", session) == []
    assert Visitor(server.room_link("courses", "first")).page == "Welcome"


@pytest.mark.parametrize("way", ["session", "slot"])
def test_each_link_stores_the_ids_and_gives_nobody_a_second_part(server, way):
    query = f"?PROLIFIC_PID=by_{way}&STUDY_ID=s&SESSION_ID=x"
    session = server.open_session("courses", 2)
    person = Visitor(links_of(server, session)[way] + query).submit()
    assert Visitor(server.start_links(session, ids=False)[1] + query).code == person.code
    (row,) = server.table("participants", session)
    assert (row["prolific_pid"], row["prolific_study_id"]) == (f"by_{way}", "s")
    later = links_of(server, server.open_session("courses", 1))[way]
    assert "already taken part" in Visitor(later + query + "2").text


def test_a_lab_and_a_rehearsal_need_no_id(server):
    lab = links_of(server, server.open_session("courses", 3, prolific=False))
    assert [Visitor(lab[way]).page for way in ("slot", "session", "room")] == ["Welcome"] * 3
    rehearsal = links_of(server, server.open_session("courses", 1, test_run=True))
    assert Visitor(rehearsal["slot"]).page == "Welcome"


def test_someone_whom_an_earlier_release_admitted_without_an_id_goes_on(server, project):
    session = server.open_session("courses", 1, prolific=False)
    links = links_of(server, session)
    person = Visitor(links["session"]).submit()
    with_panel = server.open_session("courses", 1)
    with sqlite3.connect(project / "db.sqlite3") as database:
        config = "(SELECT config FROM otree_session WHERE code = ?)"
        update = f"UPDATE otree_session SET config = {config} WHERE code = ?"
        database.execute(update, (with_panel, session))
    database.close()
    for way in ("session", "slot"):
        person.open(links[way])
        assert person.page == "AboutYou"


def test_the_verdict_follows_the_room_and_a_session_can_be_put_back(server):
    admin, session = server.admin(), server.open_session("courses", 4)
    url = f"{server.url}/AdminReport/{session}"

    def verdict():
        return report_of(admin, server, session).select_one("#verdict").get_text()

    assert "room" not in verdict()
    send_form(admin, f"{server.url}/room_with_session/courses", "#close-room")
    assert "The room courses is closed" in verdict()
    send_form(admin, f"{server.url}/room_without_session/courses", f"#put-{session}")
    assert "room" not in verdict()

    rehearsal = server.open_session("courses", 4, test_run=True)
    assert f"holds the test session {rehearsal}" in verdict()
    assert "leave out" in admin.get(f"{server.url}/room_with_session/courses").text
    assert "/login" in requests.post(url, {"room": "courses"}).url
    assert admin.post(url, {"room": "courses"}).status_code == 403
    send_form(admin, url, "#put-into-room")
    assert "room" not in verdict()
    Visitor(server.room_link("courses", "after_all"))
    assert [row["prolific_pid"] for row in server.table("participants", session)] == ["after_all"]


def test_nothing_of_the_admin_may_be_cached(server):
    admin, session = server.admin(), server.open_session("courses", 1)
    tabs = ("AdminReport", "SessionStartLinks", "SessionData", "SessionEditProperties")
    paths = [f"{tab}/{session}" for tab in tabs]
    paths += ["sessions", "room_with_session/courses", "ExportIndex", "ExportPageTimes"]
    paths += ["ExportWide", "api/export_wide", "api/export_app_custom?app=consent"]
    replies = [admin.get(f"{server.url}/{path}") for path in paths]
    replies.append(server.api("GET", f"/api/sessions/{session}", json={}))
    for reply in replies:
        assert reply.ok and reply.headers.get("Cache-Control") == "no-store", reply.url
    assert "Cache-Control" not in admin.get(f"{server.url}/static/otree/css/theme.css").headers


def test_a_study_that_check_objects_to_can_be_rehearsed_but_not_launched(server, project):
    settings = project / "studies/jokes/study.toml"
    edit_toml(settings, {"panel": {"type": "other", "completed": "https://a.example/?rid=XXX"}})
    edit_toml(settings, {"prolific": None})
    refusal = server.try_session("jokes", 1)
    assert refusal.status_code == 400 and "{id}" in refusal.text
    assert server.try_session("jokes", 1, test_run=True).ok
    assert server.try_session("jokes", 1, prolific=False).ok
