"""People who were in a study under a release finish on today's server, as they would have."""

import itertools
import re
import sqlite3
from collections import defaultdict
from contextlib import closing
from types import SimpleNamespace

import psycopg2
import pytest

from recommender_core.analysis.export import read_export
from recommender_core.files.project import create_project
from tests.release.frozen import (
    CHANGED_BY_A_CORRECTED_DEFAULT,
    RELEASE,
    RELEASES,
    SECOND_RELEASE,
    put_studies_into,
    recorded,
    unpacked,
)
from tests.release.returning import POSTS, RELOADS, Returner, go_on, last_page, link_of
from tests.support.fixtures import project
from tests.support.postgres import Postgres, binaries
from tests.support.server import Server, rows_of
from tests.support.studies import ROOT

__all__ = ["project"]
pytestmark = pytest.mark.outside

ROW_TABLES = ("choices", "recommendations", "ratings", "answers", "events")
TABLES_OF_FORMAT_2 = ("conditions", "scores", "measures")
LENGTH_OF_THE_SHORTEST_DEBRIEF = 250
WITHOUT_COUNTS = ("courses", "from_ratings")
"""Nothing in these says how many people met an item, so their lists have no popularity today."""
NEWER_MEASURES = re.compile(r"stereotypy|mean\..+")
PLUGIN = "own"
"""This recommender of `from_texts` is a plug-in."""
CLOCK = {"at", "consented_at", "last_seen_at", "finished_at"}
COMPUTED = ("predicted", "item_mean", "score_biased", "score_debiased", "score", "value")


@pytest.fixture(scope="module", params=RELEASES, ids=lambda release: release.name)
def release(request):
    return request.param


def tables_of(release):
    return ROW_TABLES if release == RELEASE else ROW_TABLES + TABLES_OF_FORMAT_2


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def database(request, project, release):
    name = request.param
    if name == "sqlite":
        file = project / "db.sqlite3"
        file.write_bytes(unpacked("sqlite/db.sqlite3", release))
        tables = "SELECT name FROM sqlite_master WHERE type = 'table'"
        yield SimpleNamespace(
            name=name, settings={}, connect=lambda: sqlite3.connect(file), tables=tables
        )
        return
    if not binaries():
        pytest.skip("needs PostgreSQL's initdb")
    with Postgres() as postgres:
        postgres.query(unpacked("postgresql/dump.sql", release).decode())
        yield SimpleNamespace(
            name=name,
            settings={"DATABASE_URL": postgres.url()},
            connect=lambda: psycopg2.connect(postgres.url()),
            tables="SELECT tablename FROM pg_tables WHERE schemaname = 'public'",
        )


def contents_of(database):
    """Return every table's rows, by primary key."""
    contents = {}
    with closing(database.connect()) as connection:
        cursor = connection.cursor()
        cursor.execute(database.tables)
        for (table,) in cursor.fetchall():
            cursor.execute(f'SELECT * FROM "{table}"')
            names = [column[0] for column in cursor.description]
            rows = [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]
            contents[table] = {row.get("id", row[names[0]]): row for row in rows}
    return contents


@pytest.fixture(scope="module")
def upgrade(project, database, release):
    """Today's server starts on the release's database, and everyone goes on."""
    put_studies_into(project, release)
    seen = SimpleNamespace(name=database.name, released=contents_of(database), journeys={})
    seen.people = recorded(f"{database.name}/people.json", release)
    seen.studies = list(dict.fromkeys(person["study"] for person in seen.people))
    with Server(project, **database.settings) as server:
        seen.server = server
        seen.first_export = server.download()
        seen.started = contents_of(database)
        for person in seen.people:
            if person["way"]:
                seen.journeys[person["id"]] = go_on(server, person)
        seen.final_export = server.download()
        seen.finished = contents_of(database)
        yield seen


def assert_kept(old_rows, new_rows, table):
    for key, row in old_rows.items():
        assert key in new_rows, f"{table} lost {row}"
        assert {column: new_rows[key][column] for column in row} == row, table


def test_starting_the_server_changes_no_stored_value(upgrade):
    assert len(upgrade.released) > 20
    for table, rows in upgrade.released.items():
        assert_kept(rows, upgrade.started[table], table)


def test_going_on_changes_no_stored_answer_and_nobody_who_had_left(upgrade, release):
    for name in (*tables_of(release), "versions"):
        table = f"recstudy_{name}"
        assert_kept(upgrade.released[table], upgrade.finished[table], table)
    table = "recstudy_participants"
    left = {key: row for key, row in upgrade.released[table].items() if row["finished_at"]}
    assert len({row["status"] for row in left.values()}) == 4
    assert_kept(left, upgrade.finished[table], table)


@pytest.mark.parametrize("way", [POSTS, RELOADS])
def test_they_see_what_the_release_would_have_shown(upgrade, way):
    people = [person for person in upgrade.people if person["way"] == way]
    assert {person["study"] for person in people} == set(upgrade.studies)
    for person in people:
        if person["study"] not in CHANGED_BY_A_CORRECTED_DEFAULT:
            assert upgrade.journeys[person["id"]] == person["shown"], person["id"]


def test_those_who_met_a_corrected_default_midway_are_marked(upgrade):
    before = upgrade.released["recstudy_participants"]
    for key, person in upgrade.finished["recstudy_participants"].items():
        was_midway = not before[key]["finished_at"]
        has_changed = person["study"] in CHANGED_BY_A_CORRECTED_DEFAULT
        assert person["finished_at"], person["prolific_pid"]
        assert bool(person["study_changed"]) == (was_midway and has_changed), person["prolific_pid"]


def test_everyone_gets_their_debrief_and_code(upgrade):
    for person in upgrade.people:
        page, expected = last_page(upgrade.server, person), person["last_page"]
        assert page["participant"] == expected["participant"]
        if expected["codes"] != ["PLACEHOLDER_2"]:  # Those who decline may need no code.
            assert page["codes"] == expected["codes"], person["id"]
        if "addresses" in expected:
            assert page["addresses"] == expected["addresses"], person["id"]
        if expected["codes"] != ["PLACEHOLDER_1"]:
            continue
        # The papers' studies word their whole debrief. In the others, defaults were corrected.
        if person["study"].startswith(("courses", "jokes")):
            assert page["debrief"] == expected["debrief"], person["id"]
        else:
            own_words = expected["debrief"][:LENGTH_OF_THE_SHORTEST_DEBRIEF]
            assert page["debrief"].startswith(own_words), person["id"]


def by_person(export, columns, release=RELEASE):
    """Return the rows of the release's tables in its own columns, by table and participant."""
    found = defaultdict(list)
    for row in rows_of(export):
        if row["table"] in ("participants", *tables_of(release)):
            if row["table"] == "recommendations" and release == RELEASE:
                row["recommender"] = ""  # New to this table, though the participants had it.
            found[row["table"], row["participant"]].append({name: row[name] for name in columns})
    return found


def header_of(export):
    return export.decode("utf-8-sig").splitlines()[0].split(",")


def test_the_export_holds_the_old_rows_in_the_old_columns(upgrade, release):
    released = unpacked(f"{upgrade.name}/export.csv", release)
    columns = header_of(released)
    assert header_of(upgrade.first_export)[: len(columns)] == columns
    now = by_person(upgrade.first_export, columns, release)
    expected = by_person(released, columns, release)
    assert now.keys() == expected.keys()
    for key, rows in expected.items():
        assert now[key] == rows, key


def comparable(rows, study):
    """Return the rows without what depends on the clock, or on how choices are split into pages."""
    rows = [row for row in rows if not NEWER_MEASURES.fullmatch(row.get("measure", ""))]
    if study in WITHOUT_COUNTS:
        rows = [row for row in rows if row.get("measure") != "popularity"]
    if study in CHANGED_BY_A_CORRECTED_DEFAULT:  # Each page notes the version that took it.
        rows = [row for row in rows if row["event"] != "other_version"]
    for row in rows:
        if row["event"] == "submitted":
            row["response_ms"] = ""
            row["screen"] = re.sub(r"^choices.*", "choices", row["screen"])
        for name in CLOCK:
            row[name] = bool(row[name])
        for name in row.keys() & COMPUTED:
            row[name] = row[name] and float(row[name])
    kept = []
    for row, same in itertools.groupby(rows):
        kept += [row] if row["screen"] == "choices" else same
    return kept


def test_what_is_stored_is_what_the_release_would_have_stored(upgrade, release):
    released = unpacked(f"{upgrade.name}/final_export.csv", release)
    columns = header_of(released)
    now = by_person(upgrade.final_export, columns, release)
    expected = by_person(released, columns, release)
    assert now.keys() == expected.keys()
    for (table, code), rows in expected.items():
        study = expected["participants", code][0]["study"]
        if table == "scores" and expected["participants", code][0]["recommender"] != PLUGIN:
            # A plug-in no longer scores the lists of other arms. A list from before still has that.
            rows = [row for row in rows if row["recommender"] != PLUGIN]
            now[table, code] = [row for row in now[table, code] if row["recommender"] != PLUGIN]
        pairs = list(zip(comparable(now[table, code], study), comparable(rows, study), strict=True))
        if study in CHANGED_BY_A_CORRECTED_DEFAULT:
            continue  # They have as many rows, but on other items.
        for stored, row in pairs:
            # The last bits of a computed number differ between machines.
            assert stored == row or stored == pytest.approx(row, abs=1e-5), (table, code)


def test_an_export_of_old_and_new_rows_can_be_read(upgrade, tmp_path):
    (tmp_path / "export.csv").write_bytes(upgrade.final_export)
    export = read_export(tmp_path / "export.csv")
    for study in upgrade.studies:
        expected = {person["id"] for person in upgrade.people if person["study"] == study}
        assert set(export.select(study).participants["prolific_pid"]) == expected


def test_the_other_downloads_keep_their_columns(upgrade, release):
    for name, columns in recorded(f"{upgrade.name}/columns.json", release).items():
        rows = upgrade.server.wide() if name == "wide" else upgrade.server.table(name)
        assert not set(columns) - set(rows[0]), name


def test_a_newcomer_gets_through_an_old_session(upgrade):
    for like in {person["study"]: person for person in upgrade.people}.values():
        newcomer = like | {"id": "newcomer"}
        Returner(link_of(upgrade.server, newcomer), seed=0).finish()
    statuses = [
        p["status"] for p in upgrade.server.table("participants") if p["prolific_pid"] == "newcomer"
    ]
    assert statuses == ["completed"] * len(upgrade.studies)


def test_the_manuals_lines_restore_what_the_second_release_showed(tmp_path):
    manual = (ROOT / "docs/upgrading.md").read_text("utf-8")
    lines = re.search(r"```toml\n(\[recommending\].*?)```", manual, re.DOTALL)[1]
    create_project(tmp_path)
    put_studies_into(tmp_path, SECOND_RELEASE)
    for study in CHANGED_BY_A_CORRECTED_DEFAULT:
        with (tmp_path / "studies" / study / "study.toml").open("a", encoding="utf-8") as file:
            file.write(f"\n{lines}")
    (tmp_path / "db.sqlite3").write_bytes(unpacked("sqlite/db.sqlite3", SECOND_RELEASE))
    with Server(tmp_path) as server:
        for person in recorded("sqlite/people.json", SECOND_RELEASE):
            if person["way"] and person["study"] in CHANGED_BY_A_CORRECTED_DEFAULT:
                assert go_on(server, person) == person["shown"], person["id"]
        assert {person["study_changed"] for person in server.table("participants")} == {"0"}


def test_devserver_opens_the_old_database_too(tmp_path):
    create_project(tmp_path)
    put_studies_into(tmp_path)
    (tmp_path / "db.sqlite3").write_bytes(unpacked("sqlite/db.sqlite3"))
    with closing(sqlite3.connect(tmp_path / "db.sqlite3")) as connection:
        connection.execute("PRAGMA user_version = 6015")  # As the release's devserver marked it.
    released = unpacked("sqlite/export.csv")
    columns = header_of(released)
    person = next(p for p in recorded("sqlite/people.json") if "/Choices/" in p["path"])
    with Server(tmp_path, development=True) as server:
        assert by_person(server.download(), columns) == by_person(released, columns)
        assert go_on(server, person) == person["shown"]
