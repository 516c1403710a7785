"""The places that each cell holds and still needs, on both databases."""

from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest
import sqlalchemy as sql

from recommender_core.experiment.records import timestamp
from tests.experiment.screens.examples import study_with
from tests.support.admin import report_of, rows
from tests.support.server import Server
from tests.support.studies import edit_toml
from tests.support.visitor import Visitor

TABLES = '[factors]\npage = ["a", "b"]\n[assignment]\nplanned_sample = 12\n'
TEN_MINUTES = "word " * 2400


@pytest.fixture(scope="module")
def studies(project):
    for name, second in {"top_up": "Bee", "long": TEN_MINUTES, "slow": "Bee"}.items():
        step = f'{{ type = "text", text = {{ by = "page", a = "Ant", b = "{second}" }} }}'
        (study_with(project / "studies" / name, [step], TABLES) / "model.npz").unlink()


@pytest.fixture(scope="module", params=["postgresql", "sqlite"])
def served(request, project, studies):
    """A server, and its database."""
    url = f"sqlite:///{project / 'places.db'}"
    if request.param == "postgresql":
        url = request.getfixturevalue("postgres").url()
    with Server(project, DATABASE_URL=url) as running:
        yield running, sql.create_engine(url, poolclass=sql.pool.NullPool)


def arrive(server, study, names):
    return [Visitor(server.room_link(study, name)).submit() for name in names]


def let_minutes_pass(database, minutes):
    then = timestamp(datetime.now(UTC) - timedelta(minutes=minutes))
    database.execute(f"UPDATE recstudy_participants SET last_seen_at = '{then}'")


def cells_of(server, session):
    return Counter(person["cell"] for person in server.table("participants", session))


def test_a_top_up_asks_for_the_missing_places_and_fills_the_short_cell(served, project):
    server, database = served
    server.open_session("top_up", 1, test_run=True)
    arrive(server, "top_up", ["rehearsal"])[0].finish()
    first = server.open_session("top_up", 12)
    people = arrive(server, "top_up", "ABCDEFGHIJKL")
    leaving = [person for person in people if "Bee" in person.text][:3]
    for person in set(people) - set(leaving):
        person.finish()
    let_minutes_pass(database, 60)

    top_up, admin = server.open_session("top_up", 6), server.admin()
    report = report_of(admin, server, top_up)
    assert "Open 3 more places" in report.get_text() and first in report.get_text()
    assert "slots are left" not in report.get_text()
    assert [row[:2] for row in rows(report, "cells")[1:]] == [["a", "6"], ["b", "3"]]
    assert dict(rows(report, "progress"))["Arrived"] == "0"
    for person in arrive(server, "top_up", "MNO"):
        person.finish()
    assert cells_of(server, top_up) == {"b": 3}
    assert "Every cell has reached its share" in report_of(admin, server, first).get_text()

    # With other cells it is another experiment, and its new arm must not get all the first people.
    settings = project / "studies/top_up/study.toml"
    written = settings.read_text()
    edit_toml(settings, {"factors.page": ["a", "b", "c"], "steps.2.text.c": "Cat"})
    redesigned = server.open_session("top_up", 6)
    settings.write_text(written)
    assert "Open 12 more places" in report_of(admin, server, redesigned).get_text()


def test_people_on_a_long_text_keep_their_places(served):
    server, database = served
    session = server.open_session("long", 8)
    arrive(server, "long", "ABCD")
    let_minutes_pass(database, 11)
    assert all("Ant" in person.text for person in arrive(server, "long", "EF"))
    let_minutes_pass(database, 35)
    cells = rows(report_of(server.admin(), server, session), "cells")
    assert [row[:4] for row in cells[1:]] == [["a", "0", "0", "4"], ["b", "0", "2", "0"]]


def test_a_page_counts_as_long_once_people_have_taken_long_over_it(served):
    server, database = served
    server.open_session("slow", 20)
    for person in arrive(server, "slow", "ABCD"):
        person.finish()
    in_b = "SELECT participant_id FROM recstudy_participants WHERE cell = 'b' AND study = 'slow'"
    waiting = "UPDATE recstudy_events SET response_ms = 600000"
    database.execute(f"{waiting} WHERE participant_id IN ({in_b})")
    server.open_session("slow", 20)
    arrive(server, "slow", "EFGHIJKL")
    let_minutes_pass(database, 11)
    assert all("Ant" in person.text for person in arrive(server, "slow", "MNOP"))
