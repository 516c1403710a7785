"""Links, rooms and logins, on a project where a researcher has added an app and a room."""

import asyncio
import json
import socket
import sqlite3

import psutil
import pytest
import requests
import websockets
from websockets.exceptions import ConnectionClosed

from recommender_core.files.project import create_project
from tests.support.server import Server, over_socket, rows_of, run_otree
from tests.support.visitor import Visitor

OWN_APP = """
from otree.api import *
class C(BaseConstants):
    NAME_IN_URL, PLAYERS_PER_GROUP, NUM_ROUNDS = "game", None, 1
class Subsession(BaseSubsession): pass
class Group(BaseGroup): pass
class Player(BasePlayer): pass
class Play(Page): pass
page_sequence = [Play]
"""
OWN_SETTINGS = """
SESSION_CONFIGS.append({"name": "game", "app_sequence": ["game"], "num_demo_participants": 1})
ROOMS.append({"name": "lab", "display_name": "Lab"})
"""


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    return tmp_path_factory.mktemp("volume") / "x.db"


@pytest.fixture(scope="module")
def server(project, database):
    (project / "game").mkdir()
    (project / "game/__init__.py").write_text(OWN_APP)
    (project / "game/Play.html").write_text("{{ block content }}Play{{ endblock }}")
    with (project / "settings.py").open("a") as settings:
        settings.write(OWN_SETTINGS)
    hosted = {"DATABASE_URL": f"sqlite:///{database}", "SENTRY_DSN": "http://key@127.0.0.1:9/1"}
    # Whether or not the developer has it installed.
    (project / "sitecustomize.py").write_text("import sys; sys.modules['sentry_sdk'] = None")
    with Server(project, PYTHONPATH=str(project), **hosted) as running:
        yield running


def query(database, statement, *values):
    connection = sqlite3.connect(database)
    with connection:
        rows = connection.execute(statement, values).fetchall()
    connection.close()
    return rows


def slots_used(database):
    return query(database, "SELECT COUNT(*) FROM otree_participant WHERE visited")[0][0]


def test_the_hosts_settings_are_honoured_or_reported(server, project, database):
    session = server.open_session("courses", 1)
    assert (session,) in query(database, "SELECT code FROM otree_session")
    assert (project / "db.sqlite3").stat().st_size == 0
    assert "sentry-sdk is not installed" in server.log.read_text()
    assert str(database) in server.admin().get(f"{server.url}/server_check").text


@pytest.mark.parametrize(
    ("file", "message"),
    [("", "names no file"), ("/gone/x.db", "cannot be opened"), ("/x.db", "move that file there")],
)
def test_a_database_file_that_would_lose_data_is_refused(tmp_path, file, message):
    create_project(tmp_path)
    if file == "/x.db":
        query(tmp_path / "db.sqlite3", "CREATE TABLE otree_session AS SELECT 1 AS id")
    result = run_otree(tmp_path, "create_session", "courses", 1, DATABASE_URL=f"sqlite://{file}")
    assert result.returncode != 0 and message in result.stderr


def test_no_control_and_no_request_but_get_spends_a_slot(server, database):
    session, admin = server.open_session("courses", 4), server.admin()
    wide = server.api("GET", f"/api/sessions/{session}", json={}).json()["session_wide_url"]
    links = [server.room_link("courses", "new"), wide, f"{wide}?participant_label=new"]
    links += [server.start_links(session)[0], f"{server.url}/browser_bot_start"]
    bots = {"session_config_name": "courses", "num_participants": 1, "case_number": None}
    assert server.api("POST", "/create_browser_bots_session", json=bots).ok
    before = slots_used(database)
    for link in links:
        assert requests.head(link, allow_redirects=True).status_code == 200
        for method in ("POST", "PUT", "PATCH", "DELETE", "OPTIONS"):
            assert requests.request(method, link).status_code in (400, 405)
    server.api("POST", "/close_browser_bots_session")

    assert advance(server, admin, session).status_code == 404
    for route in ("MTurkStart", "MTurkCreateHIT", "MTurkSessionPayments", "session_data"):
        address = f"{server.url}/{route}/{session}?assignmentId=a&workerId=w"
        assert admin.get(address).status_code == 404, route
    for tab in ("Monitor", "Payments", "SplitScreen", "DemoGridView"):
        assert "/AdminReport/" in admin.get(f"{server.url}/Session{tab}/{session}").url
    assert slots_used(database) == before
    assert Visitor(links[0]).page == "Welcome" and slots_used(database) == before + 1


def advance(server, admin, session):
    page = admin.get(f"{server.url}/sessions").text
    token = page.split('name="csrftoken" value="')[1].split('"')[0]
    form = {"csrftoken": token, "advancemode": "all"}
    return admin.post(f"{server.url}/AdvanceSession/{session}", form)


def test_a_glued_id_is_the_same_person_as_the_clean_one(server, database):
    session = server.open_session("courses", 3)
    glued = f"{server.url}/room/courses?participant_label=5f3?PROLIFIC_PID=5f3&STUDY_ID=s"
    code = Visitor(glued).code
    assert Visitor(server.room_link("courses", "5f3")).code == code
    (row,) = server.table("participants", session)
    assert (row["prolific_pid"], row["prolific_study_id"]) == ("5f3", "s")

    stored_glued = "5f3%3Fprolific_pid%3D5f3"
    query(database, "UPDATE otree_participant SET label = ? WHERE code = ?", stored_glued, code)
    assert Visitor(glued).code == code
    assert Visitor(server.room_link("courses", "5f")).code != code


def test_a_studys_room_takes_no_other_study_and_a_refusal_leaves_no_session(server):
    session, admin = server.open_session("jokes", 1), server.admin()
    before = server.api("GET", "/api/sessions").json()
    request = {"session_config_name": "courses", "num_participants": 1}
    for more, message in [
        ({"room_name": "jokes"}, "only the study jokes"),
        ({"room_name": "jokse"}, "no such room"),
        ({"is_mturk": True}, "MTurk"),
    ]:
        refusal = server.api("POST", "/api/sessions", json=request | more)
        assert refusal.status_code == 400 and message in refusal.text
    form = {"session_config": "courses", "num_participants": "1", "room_name": "jokes"}
    assert "only the study jokes" in over_socket(server, "create_session", form, admin)["error"]
    assert server.api("GET", "/api/sessions").json() == before
    assert session in admin.get(f"{server.url}/room_with_session/jokes").text


def test_the_command_line_fills_the_right_room_only(tmp_path):
    create_project(tmp_path)
    refusal = run_otree(tmp_path, "create_session", "courses", 1, "--room", "jokes")
    assert refusal.returncode == 1 and refusal.stderr.startswith("The room jokes serves only")
    run_otree(tmp_path, "create_session", "courses", 1, "--room", "courses")
    rooms = "SELECT room_name FROM otree_session s LEFT JOIN otree_roomtosession ON session_id=s.id"
    assert query(tmp_path / "db.sqlite3", rooms) == [("courses",)]


def test_a_stored_session_in_the_wrong_room_admits_only_those_who_began(server, database):
    server.open_session("courses", 2)
    began = Visitor(server.room_link("courses", "began")).submit()
    query(database, "DELETE FROM otree_roomtosession WHERE room_name = 'jokes'")
    query(database, "UPDATE otree_roomtosession SET room_name='jokes' WHERE room_name='courses'")
    assert Visitor(server.room_link("jokes", "began")).url == began.url
    assert "not open" in Visitor(server.room_link("jokes", "newcomer")).text
    assert "admits nobody new" in server.admin().get(f"{server.url}/room_with_session/jokes").text


def test_a_session_whose_room_is_gone_keeps_its_pages(server, database):
    session = server.open_session("courses", 1)
    query(database, "UPDATE otree_roomtosession SET room_name='gone' WHERE room_name='courses'")
    assert server.api("GET", "/api/sessions").ok
    assert "/join/" in server.admin().get(f"{server.url}/SessionStartLinks/{session}").text


def test_a_researchers_own_app_and_room_keep_otrees_admin(server):
    def open_in_lab(name):
        request = {"session_config_name": name, "num_participants": 1, "room_name": "lab"}
        return server.api("POST", "/api/sessions", json=request).json()["code"]

    session, admin = open_in_lab("game"), server.admin()
    assert "/game/Play/" in requests.get(f"{server.url}/room/lab?welcome_page_ok=1").url
    monitor = admin.get(f"{server.url}/SessionMonitor/{session}").text
    assert "Advance slowest" in monitor and "/SessionPayments/" in monitor
    assert advance(server, admin, session).text == "ok"
    assert "/api/export_app?app=game" in admin.get(f"{server.url}/ExportIndex").text
    open_in_lab("jokes")
    assert Visitor(server.room_link("lab", "guest")).page == "Welcome"


def test_logout_ends_a_copied_cookie_for_pages_downloads_and_sockets(server):
    session = server.open_session("courses", 2)
    admin, colleague, copy = server.admin(), server.admin(), requests.Session()
    copy.cookies.update(admin.cookies)
    cookie = {"Cookie": f"session={admin.cookies['session']}"}
    download = f"{server.url}/api/export_app_custom?app=consent"
    assert copy.get(download).content == server.download()

    async def with_sockets_open_at_logout():
        address = f"ws://127.0.0.1:{server.port}"
        async with (
            websockets.connect(f"{address}/delete_sessions", extra_headers=cookie) as deleting,
            websockets.connect(
                f"{address}/session_monitor/{session}", extra_headers=cookie
            ) as feed,
        ):
            await feed.recv()
            admin.get(f"{server.url}/logout")
            Visitor(server.room_link("courses", "after_logout"))
            await deleting.send(json.dumps([session]))
            await feed.send("{}")
            for connection in (deleting, feed):
                with pytest.raises(ConnectionClosed):
                    await asyncio.wait_for(connection.recv(), 30)

    asyncio.run(with_sockets_open_at_logout())
    with pytest.raises(ConnectionClosed):
        over_socket(server, "export", {}, copy)
    assert requests.get(download, headers=cookie).status_code == 403
    for page in ("ExportWide", "sessions", f"AdminReport/{session}", "logout"):
        assert requests.get(f"{server.url}/{page}", headers=cookie).url.endswith("/login")
    assert b"after_logout" in colleague.get(download).content


def test_an_upload_that_stalls_holds_up_nobody_else(server):
    server.open_session("courses", 2)
    person = Visitor(server.room_link("courses", "in_a_tunnel"))
    body = f"step={person.answers()['step']}&consent=yes"
    head = f"POST {person.url.removeprefix(server.url)} HTTP/1.1\r\nHost: 127.0.0.1\r\n"
    head += f"Content-Type: application/x-www-form-urlencoded\r\nContent-Length: {len(body)}\r\n"
    with socket.create_connection(("127.0.0.1", server.port), timeout=30) as phone:
        phone.sendall(f"{head}\r\n{body[:5]}".encode())
        assert Visitor(server.room_link("courses", "at_home")).submit().page == "AboutYou"
        phone.sendall(body[5:].encode())
        assert b"/AboutYou/" in phone.recv(4096)


def test_the_lookups_of_each_page_use_an_index(server, database):
    for table, condition, index in [
        ("otree_participant", "label = 'a'", "recstudy_labels"),
        ("otree_participant", "session_id = 1 AND visited = 0 ORDER BY id", "recstudy_free_slots"),
        ("survey_player", "participant_id = 1", "survey_player_participant"),
    ]:
        plan = query(database, f"EXPLAIN QUERY PLAN SELECT * FROM {table} WHERE {condition}")
        assert index in str(plan)


def test_the_timeout_process_does_not_stay(server):
    # It is started before the server listens, and never reaped.
    (child,) = psutil.Process(server.process.pid).children()
    assert child.status() == psutil.STATUS_ZOMBIE


def test_otrees_own_exports_say_where_a_person_was(server):
    server.open_session("courses", 1)
    person = Visitor(server.room_link("courses", "timed")).submit()
    times = rows_of(server.admin().get(f"{server.url}/ExportPageTimes").content)
    sent = [row for row in times if row["participant_code"] == person.code][-1]
    assert (sent["app_name"], sent["page_name"], sent["page_index"]) == ("consent", "Welcome", "1")
    (now,) = (row for row in server.wide() if row["participant.code"] == person.code)
    assert now["participant._current_page_name"] == person.page != "Welcome"
