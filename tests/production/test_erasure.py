"""Erasing a person in the admin, on both databases."""

import io
import sqlite3
import zipfile

import pandas as pd
import pytest
import requests
import sqlalchemy as sql
from bs4 import BeautifulSoup

from tests.support.server import Server, over_socket
from tests.support.visitor import Visitor


@pytest.fixture(scope="module", params=["postgresql", "sqlite"])
def database(request, project, tmp_path_factory):
    """A server, and a function that gives all that its database holds."""
    if request.param == "sqlite":
        file = tmp_path_factory.mktemp("volume") / "study.db"
        with Server(project, DATABASE_URL=f"sqlite:///{file}") as running:
            yield running, file.read_bytes
        with sqlite3.connect(file) as connection:
            assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return
    postgres = request.getfixturevalue("postgres")

    def content():
        tables = postgres.query("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        rows = [row for (table,) in tables for row in postgres.query(f"SELECT * FROM {table}")]
        return repr(
            [[bytes(c) if isinstance(c, memoryview) else c for c in r] for r in rows]
        ).encode()

    yield request.getfixturevalue("server"), content


def submitted(client, url, page, **fields):
    """Send the page's form with its own values, as a browser would."""
    form = page.select_one("#erase, #erasure form")
    values = {}
    for field in form.select("input[type=hidden], input[checked]"):
        values.setdefault(field["name"], []).append(field["value"])
    return BeautifulSoup(client.post(url, values | fields).text, "html.parser")


def test_erasure_leaves_no_trace_but_a_blank_row(database, recstudy, tmp_path, request):
    server, content = database
    server.open_session("jokes", 1)
    earlier = Visitor(server.room_link("jokes", "Forget-Me")).submit()
    session = server.open_session("courses", 3)
    link = server.room_link("courses", "forget-me").replace("x1", "own-submission")
    person = Visitor(link).finish()
    other = Visitor(server.room_link("courses", "stays")).finish()
    kept = [row for row in server.table("answers", session) if row["participant"] == other.code]
    traces = [b"forget-me", b"own-submission", person.code.encode(), earlier.code.encode()]
    admin, url = server.admin(), f"{server.url}/AdminReport/{session}"
    report = BeautifulSoup(admin.get(url).text, "html.parser")

    assert "Nothing was erased" in submitted(admin, url, report, person="<b>nobody").get_text()
    found = submitted(admin, url, report, person=" FORGET-me ")
    assert len(found.select("[name=visit][checked]")) == 2
    confirmed = {"person": "forget-me", "visit": person.code}
    assert "/login" in requests.post(url, confirmed).url
    assert admin.post(url, confirmed).status_code == 403
    assert all(trace in content().lower() for trace in traces)
    assert "2 visit(s) erased" in submitted(admin, url, found).get_text()

    page_times = admin.get(f"{server.url}/ExportPageTimes").content
    assert other.code.encode() in page_times
    everything = content() + server.download() + page_times + admin.get(url).content
    assert [trace for trace in traces if trace in everything.lower()] == []
    assert server.table("answers", session) == kept
    blank = next(row for row in server.table("participants", session) if row["status"] == "erased")
    assert not any(blank[column] for column in ("seed", "group", "arrived_at"))
    assert blank["cell"] and blank["screen"] == "exit"  # For attrition by cell.
    assert requests.get(person.url).status_code == 404
    assert Visitor(f"{server.url}/InitializeParticipant/{blank['participant']}").response.ok
    assert Visitor(other.url).html == other.html

    (tmp_path / "export.csv").write_bytes(server.download())
    out = tmp_path / "results"
    assert (
        recstudy("analyse", tmp_path / "export.csv", "--study", "courses", "--out", out).status == 0
    )
    flow = pd.read_csv(out / "tables/flow.csv").set_index("step")
    assert flow.loc["arrived", "remaining"] == 2 and flow.loc["erased", "excluded"] == 1
    if "postgres" not in request.node.name:
        shared = tmp_path / "shared"
        given = tmp_path / "export.csv", "--study", "courses"
        assert recstudy("share", *given, "--out", shared).status == 0
        assert pd.read_csv(shared / "tables/flow.csv").set_index("step").equals(flow)


def test_no_copy_of_the_studys_folder_keeps_an_export(database, project, request):
    server, content = database
    folder = project / "studies/jokes"
    stored = sql.create_engine(server.database_url, poolclass=sql.pool.NullPool)
    session = server.open_session("jokes", 2)
    person = Visitor(server.room_link("jokes", "in-the-folder")).submit()
    midway = Visitor(server.room_link("jokes", "midway")).submit()
    strays = {
        "export.csv": server.download(),
        "plugins/renamed.txt": server.download().decode().encode("utf-16"),
        "plugins/export.xlsx": b"in-the-folder",
        "paid/in-the-folder.txt": b"in-the-folder",
    }
    for name, data in strays.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(data)
        request.addfinalizer((folder / name).unlink)
    unused = server.open_session("jokes", 1, room=False)

    def copy():
        return bytes(stored.scalar("SELECT archive FROM recstudy_snapshots WHERE study = 'jokes'"))

    def names():
        return set(zipfile.ZipFile(io.BytesIO(copy())).namelist())

    def store_as_release_0_2_did():
        packed = io.BytesIO(copy())
        with zipfile.ZipFile(packed, "a") as archive:
            for name, data in strays.items():
                archive.writestr(name, data)
        update = sql.text("UPDATE recstudy_snapshots SET archive = :new WHERE study = 'jokes'")
        stored.execute(update, new=packed.getvalue())

    needed = names()
    assert needed >= {"study.toml", "items.csv", "model.npz"} and not needed & strays.keys()

    store_as_release_0_2_did()
    admin, url = server.admin(), f"{server.url}/AdminReport/{session}"
    report = BeautifulSoup(admin.get(url).text, "html.parser")
    submitted(admin, url, submitted(admin, url, report, person="in-the-folder"))
    assert b"in-the-folder" not in content() and person.code.encode() not in content()
    assert names() == needed

    store_as_release_0_2_did()
    assert over_socket(server, "delete_sessions", [unused], admin) == "ok"
    assert names() == needed
    assert midway.submit().response.ok
