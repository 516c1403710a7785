"""Assignment on a real database, and what the admin's report says of it."""

import sqlite3
from collections import Counter

import requests

from recommender_core.files.project import create_project
from tests.support.admin import report_of, rows
from tests.support.server import Server, over_socket
from tests.support.studies import copy_study, edit_toml
from tests.support.visitor import Visitor


def test_abandoned_places_are_refilled_and_the_report_counts_them(server, project):
    server.open_session("courses", 3, test_run=True, force_recommender="biased")
    for number in range(3):
        Visitor(server.room_link("courses", f"trial{number}")).finish(q1="female")
    session = server.open_session("courses", 30)

    def arrive(name, page, gender="female"):
        return Visitor(server.room_link("courses", name)).go_to(page, q1=gender)

    for number in range(8):
        arrive(f"first{number}", "Choices")
    people = server.table("participants", session)
    assert sorted(Counter(person["cell"] for person in people).values()) == [2, 2, 2, 2]
    for person in (person for person in people if person["cell"] != "debiased/yes"):
        arrive(person["prolific_pid"], "End")
    with sqlite3.connect(project / "db.sqlite3") as database:
        database.execute(
            "UPDATE recstudy_participants SET last_seen_at = '2000-01-01T00:00:00.000Z' "
            "WHERE status = 'active'"
        )
    arrive("second0", "End"), arrive("second1", "End"), arrive("man", "Ranking", "male")
    Visitor(server.room_link("courses", "declines")).submit(consent="no")

    report = report_of(server.admin(), server, session)
    cells = {(stratum, cell): counts for stratum, cell, *counts in rows(report, "strata")[1:]}
    assert [counts[0] for (stratum, _), counts in cells.items() if stratum == "female"] == ["2"] * 4
    assert cells["female", "debiased / yes"] == ["2", "0", "2", "0"]
    progress = dict(rows(report, "progress"))
    wanted = {"Arrived": "12", "Completed": "8", "Declined consent": "1", "Slots left": "18 of 30"}
    assert progress.items() >= wanted.items()
    assert 0 <= float(progress["Median minutes to complete"]) < 2
    funnel = {step: counts for step, *counts in rows(report, "funnel")}
    assert funnel["consent"] == ["12", "", "0", "0", "1"]
    assert funnel["choices"] == ["11", "", "0", "2", "0"]
    assert funnel["ranking"] == ["9", "", "1", "0", "0"] and funnel["completed"][0] == "8"
    text = report.get_text()
    assert text.strip().startswith("Not safe to launch")
    assert (
        "/room/courses?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID=" in text
    )
    assert "demo model" in text and "placeholder codes" in text and "consent.body" in text
    assert not any(word in text for word in ("devserver", "quality", "satisfaction", "sexism"))


def test_a_deleted_session_leaves_nothing_for_the_next_one_to_inherit(server):
    session = server.open_session("courses", 1)
    gone = Visitor(server.room_link("courses", "erased")).finish()
    assert over_socket(server, "delete_sessions", [session], server.admin()) == "ok"
    session = server.open_session("courses", 1)
    assert Visitor(server.room_link("courses", "erased")).page == "Welcome"
    assert gone.code.encode() not in server.download()
    assert server.table("answers", session) == []


def test_devserver_warns_reports_a_broken_study_and_serves_the_others(tmp_path):
    create_project(tmp_path)
    broken = copy_study("courses", tmp_path / "studies" / "broken")
    edit_toml(broken / "study.toml", {"steps.4.stes": 3})
    with Server(tmp_path, development=True) as server:
        assert "did you mean `sets`" in server.log.read_text()
        assert "did you mean `sets`" in server.try_session("broken").text
        assert Visitor(server.room_link("broken", "p")).response.status_code == 503
        session = server.open_session("courses", 2)
        person = Visitor(server.room_link("courses", "p")).go_to("Choices")
        assert "a crash loses them" in report_of(requests, server, session).get_text()

        edit_toml(tmp_path / "studies/courses/texts/en.toml", {"survey.title": "Reworded"})
        assert "Reworded" in person.go_to("Questions").text
        assert "has changed" in report_of(requests, server, session).get_text()
        assert server.table("participants", session)[0]["study_changed"] == "1"
        assert server.download().count(b"\nstudy,") >= 2
