import re
import subprocess
import sys

import pytest
import requests
from websockets.exceptions import ConnectionClosed

from recommender_core.analysis.export import read_export
from study_pages.production import missing_settings
from tests.support.server import PRODUCTION, environment, over_socket, run_otree
from tests.support.visitor import Visitor

LIST_ROUTES = """
import otree.main; otree.main.setup()
from otree.urls import routes
print(*(route.path for route in routes if type(route).__name__ == "Route"))
"""
FOR_PARTICIPANTS = (
    "/p/",
    "/room/",
    "/join/",
    "/InitializeParticipant/",
    "/OutOfRange",
    "/MTurkSta",
)


@pytest.mark.parametrize("setting", [name for name in PRODUCTION if name != "OTREE_REST_KEY"])
def test_each_missing_setting_is_named(setting):
    assert missing_settings(PRODUCTION) == []
    (missing,) = missing_settings({k: v for k, v in PRODUCTION.items() if k != setting})
    assert missing.startswith(f"{setting}=")


@pytest.mark.parametrize("command", ["prodserver", "prodserver1of2"])
def test_the_server_refuses_to_start_with_an_open_admin(project, command):
    settings = PRODUCTION | {"OTREE_AUTH_LEVEL": "DEMO"}
    result = run_otree(project, command, "127.0.0.1:0", **settings)
    assert result.returncode != 0
    assert "OTREE_AUTH_LEVEL=STUDY" in result.stderr


def test_without_a_login_no_route_gives_data(server, project):
    session = server.open_session("courses", 1)
    person = Visitor(server.room_link("courses", "secret_person")).finish()
    listing = [sys.executable, "-c", LIST_ROUTES]
    paths = subprocess.check_output(listing, cwd=project, env=environment(), text=True).split()
    paths = [path for path in paths if not path.startswith(FOR_PARTICIPANTS)]
    assert len(paths) > 40
    admin, told_the_admin = server.admin(), 0
    for path in paths:
        url = server.url + re.sub(r"{\w+}", session, path.replace("{room_name}", "courses"))
        for method in ("GET", "POST"):
            reply = requests.request(method, url, params={"app": "consent"})
            assert "secret_person" not in reply.text and person.code not in reply.text, path
            if path.startswith("/api/"):
                assert reply.status_code in (403, 405), path
        if path.startswith(("/Session", "/Export", "/session")):
            told_the_admin += person.code in admin.get(url).text
    assert told_the_admin >= 2


def test_without_a_login_a_socket_neither_exports_nor_deletes(server):
    session = server.open_session("courses", 1)
    Visitor(server.room_link("courses", "another"))
    for path, message in {"export": {}, "delete_sessions": [session]}.items():
        with pytest.raises(ConnectionClosed):
            over_socket(server, path, message)
    assert len(server.table("participants", session)) == 1


FORGERIES = {
    "courses": {
        "Welcome": [{"consent": "maybe"}, {"consent": "yes\0"}, {"consent": "y" * 1_000_000}],
        "AboutYou": [{"q2": value} for value in ("NaN", "inf", "1e2", "121", "3\0", "9" * 60_000)],
        "Choices": [{"choice_10": "c002"}, {"ms_3": "-1"}, {"ms_3": "NaN"}, {"choice_1": ""}],
        "Information": [{"openings": "3:hover:1"}, {"openings": "1:tap:1 " * 501}],
        "Ranking": [{"rank_1": "2", "rank_2": "2"}, {"rank_1": "11"}, {"rank_1": "NaN"}],
        "Suggestions": [{"q21": "8"}, {"q21": "0"}, {"q21": "3.5"}],
    },
    "jokes": {
        "Ratings": [{"rating_10": "3.25"}, {"rating_10": "nan"}, {"heard_10": "perhaps"}],
        "MoreRatings": [{"rating_5": "5.5"}, {"rating_5": "\0"}],
    },
}


@pytest.mark.parametrize("study", FORGERIES)
def test_a_forged_submission_is_refused_and_leaves_no_trace(server, study):
    forced = {"force_intervention": "yes"} if study == "courses" else {}
    session = server.open_session(study, 1, **forced)
    person = Visitor(server.room_link(study, session))
    for page, forgeries in FORGERIES[study].items():
        person.go_to(page)
        before = server.download(session=session)
        for forged in forgeries:
            reply = requests.post(person.url, person.answers() | forged)
            assert reply.status_code == 413 or (reply.ok and 'role="alert"' in reply.text), forged
        for body in (b"\xff\xfe=%ff%00", b"step=" + person.answers()["step"].encode() + b"&\xff=1"):
            headers = {"content-type": "application/x-www-form-urlencoded"}
            if page != "Information":  # It has no required field.
                assert requests.post(person.url, body, headers=headers).status_code < 500
        headers = {"content-type": "multipart/form-data"}
        assert requests.post(person.url, b"xx", headers=headers).status_code == 400
        assert requests.get(person.url.replace(person.code, "a%00")).status_code == 400
        assert server.download(session=session) == before
    person.finish()


@pytest.mark.parametrize("name", ["=1+1", "<img src=x onerror=alert(1)>", "-2+3", "Größe", "04567"])
def test_an_id_stays_text_in_the_admin_and_in_every_export(server, tmp_path, name):
    session = server.open_session("courses", 1)
    person = Visitor(server.room_link("courses", name)).finish()
    admin = server.admin()
    for page in (
        "SessionStartLinks",
        "SessionMonitor",
        "SessionData",
        "SessionPayments",
        "AdminReport",
    ):
        reply = admin.get(f"{server.url}/{page}/{session}")
        assert reply.ok and "<img src=x" not in reply.text, page
    for rows in (server.wide(session), server.table("participants", session)):
        assert not [cell for cell in rows[0].values() if cell.startswith(("=", "-", "+", "@"))]
    (tmp_path / "export.csv").write_bytes(server.download(session=session))
    people = read_export(tmp_path / "export.csv").participants
    assert people[["participant", "prolific_pid"]].values.tolist() == [[person.code, name]]
