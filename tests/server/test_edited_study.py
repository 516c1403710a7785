"""A study's folder that changes under a production server, and across its restarts."""

import shutil
import sqlite3
from types import SimpleNamespace

import pytest
import requests
from bs4 import BeautifulSoup

from recommender_core.analysis.export import read_export
from recommender_core.files.project import create_project
from tests.support.server import Server
from tests.support.studies import ROOT, copy_study, edit_toml
from tests.support.visitor import Visitor

PICTURE = (ROOT / "docs/images/displays.png").read_bytes()


def append_item(folder):
    items = folder / "items.csv"
    last = items.read_text("utf-8").splitlines()[-1]
    items.write_text(f"{items.read_text('utf-8')}new{last.replace(',', ',New ', 2)}\n", "utf-8")


def add_pictures(folder):
    header, *rows = (folder / "items.csv").read_text("utf-8").splitlines()
    lines = [f"{header},image", *(f"{row},course.png" for row in rows)]
    (folder / "items.csv").write_text("\n".join(lines) + "\n", "utf-8")
    (folder / "images").mkdir()
    (folder / "images/course.png").write_bytes(PICTURE)


def reword(folder):
    edit_toml(folder / "texts/en.toml", {"survey.title": "Reworded"})


def restructure(folder):
    reword(folder)
    edit_toml(folder / "questionnaires/future_use.toml", {"questions.0.name": "renamed"})
    edit_toml(folder / "texts/en.toml", {"debrief.title": "Another design"})


EDITS = {
    "reworded": reword,
    "relabelled": lambda folder: edit_toml(folder / "study.toml", {"item": "lesson"}),
    "restructured": restructure,
    "item_added": append_item,
    "model_removed": lambda folder: (folder / "model.npz").unlink(),
    "language_removed": lambda folder: edit_toml(folder / "study.toml", {"languages": ["de"]}),
    "removed": shutil.rmtree,
    "broken_no_copy": lambda folder: (folder / "study.toml").write_text("["),
    "removed_no_copy": shutil.rmtree,
    "copied_late": lambda folder: None,
}


@pytest.fixture(scope="module")
def edited(tmp_path_factory):
    """A study per edit, each with someone midway and someone finished before it and a restart."""
    project = tmp_path_factory.mktemp("edited")
    create_project(project)
    for name in EDITS:
        add_pictures(copy_study("courses", project / "studies" / name))
    with Server(project) as server:
        studies = {
            name: SimpleNamespace(
                session=server.open_session(name, 4),
                midway=Visitor(server.room_link(name, "midway")).go_to("Choices"),
                finished=Visitor(server.room_link(name, "finished")).finish(),
                folder=project / "studies" / name,
            )
            for name in EDITS
        }
    # A database can lack the copy of a study, if it was made before copies were kept.
    with sqlite3.connect(project / "db.sqlite3") as database:
        database.execute("DELETE FROM recstudy_snapshots WHERE study LIKE '%cop%'")
    database.close()
    for name, edit in EDITS.items():
        edit(studies[name].folder)
    with server:
        yield server, studies


def report(server, session):
    page = server.admin().get(f"{server.url}/AdminReport/{session}")
    return BeautifulSoup(page.text, "html.parser").select_one("#monitor").get_text()


@pytest.mark.parametrize("name", EDITS)
def test_whoever_has_finished_gets_their_code_by_address_and_by_link(edited, name):
    server, studies = edited
    finished = studies[name].finished
    for address in (finished.url, server.room_link(name, "finished")):
        again = Visitor(address)
        assert again.soup.select_one(".code").get_text() == "PLACEHOLDER_1"
        assert again.text == finished.text or name.endswith("no_copy")


@pytest.mark.parametrize(
    "name", ["restructured", "item_added", "model_removed", "language_removed", "removed"]
)
def test_whoever_cannot_go_on_with_the_edit_gets_the_version_they_began_with(edited, name):
    server, studies = edited
    study = studies[name]
    assert "1 participant(s) are served an older version" in report(server, study.session)
    person = Visitor(server.room_link(name, "midway"))
    assert person.html == study.midway.html
    assert requests.get(server.url + person.soup.img["src"]).content == PICTURE
    assert "Your views" in person.go_to("Questions").text
    assert "Thank you for taking part" in person.finish().text
    assert server.table("participants", study.session)[0]["study_changed"] == "0"
    assert "renamed" not in {row["question"] for row in server.table("answers", study.session)}


def test_new_wording_reaches_those_who_are_midway(edited):
    server, studies = edited
    assert "older version" not in report(server, studies["reworded"].session)
    assert "Reworded" in studies["reworded"].midway.go_to("Questions").text


def test_a_new_label_is_no_edit_and_reaches_the_export(edited, tmp_path):
    server, studies = edited
    study = studies["relabelled"]
    study.midway.go_to("Questions")
    (tmp_path / "export.csv").write_bytes(server.download(session=study.session))
    export = read_export(tmp_path / "export.csv")
    assert [each.plan.labels.items for each in export.descriptions] == ["lessons"]
    assert not export.participants["study_changed"].any()


def test_newcomers_get_the_edit_if_it_works_and_else_the_last_version_that_did(edited):
    server, studies = edited
    assert "Another design" in Visitor(server.room_link("restructured", "new")).finish().text
    assert Visitor(server.room_link("item_added", "new")).finish().page == "End"
    assert "until this is mended" in report(server, studies["item_added"].session)
    assert not server.try_session("item_added", room=False).ok


def test_without_any_version_those_midway_wait(edited):
    server, _ = edited
    assert Visitor(server.room_link("broken_no_copy", "midway")).response.status_code == 503


def test_a_session_without_a_copy_gets_one_when_the_server_meets_it(edited):
    server, studies = edited
    study = studies["copied_late"]
    study.midway.open(study.midway.url)
    restructure(study.folder)
    assert "edited after the server read it" in report(server, study.session)
    server.open_session("copied_late", 1, room=False)
    assert "Your views" in study.midway.go_to("Questions").text
    assert "1 participant(s) are served an older version" in report(server, study.session)


def test_forms_and_new_sessions_follow_the_disk(edited):
    server, _ = edited
    folder, admin = server.project / "studies/courses", server.admin()
    model = (folder / "model.npz").read_bytes()

    def labelled_pilot():
        pages = ("create_session", "room_without_session/courses")
        forms = [BeautifulSoup(admin.get(f"{server.url}/{p}").text, "html.parser") for p in pages]
        return ["pilot" in form.select_one("option[value=courses]").get_text() for form in forms]

    def new_mode():
        session = server.open_session("courses", 1, room=False)
        first_page = Visitor(server.start_links(session)[0]).text
        return server.table("participants", session)[0]["mode"], "Reworded" in first_page

    (folder / "model.npz").unlink()
    assert new_mode() == ("pilot", False)
    assert labelled_pilot() == [True, True]
    (folder / "model.npz").write_bytes(model)
    assert labelled_pilot() == [False, False]
    assert new_mode() == ("experiment", False)
    edit_toml(folder / "texts/en.toml", {"consent.title": "Reworded"})
    assert new_mode() == ("experiment", True)
