"""An export of the tests' own pauses between two tables, while a participant sends a page."""

import time
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from recommender_core.files.project import create_project
from tests.support.server import Server, over_socket, rows_of
from tests.support.visitor import Visitor

PAUSING_EXPORT = """

def custom_export_pausing(players):
    import pathlib, time
    for row in exports.export_everything(players):
        yield row
        if row[0] == "participants" and not pathlib.Path("paused").exists():
            pathlib.Path("paused").touch()
            while not pathlib.Path("resume").exists():
                time.sleep(0.01)
"""


@pytest.mark.parametrize("database", ["postgresql", "sqlite"])
def test_an_export_is_one_moment_and_spoils_no_page(tmp_path, postgres, database):
    create_project(tmp_path)
    with (tmp_path / "consent/__init__.py").open("a") as app:
        app.write(PAUSING_EXPORT)
    settings = {"DATABASE_URL": postgres.url()} if database == "postgresql" else {}
    with Server(tmp_path, **settings) as server, ThreadPoolExecutor(2) as pool:
        server.open_session("jokes", 1)
        person = Visitor(server.room_link("jokes", "busy")).go_to("Ratings")
        before = server.download()
        export = pool.submit(server.download, "custom_export_pausing")
        while not (tmp_path / "paused").exists() and not export.done():
            time.sleep(0.01)
        page = pool.submit(person.submit)
        # PostgreSQL serves the page meanwhile. On SQLite's one connection, it must wait.
        served, _ = wait([page], timeout=30 if settings else 1)
        (tmp_path / "resume").touch()
        assert bool(served) == bool(settings)
        assert export.result() == before
        assert page.result().response.ok and len(server.table("ratings")) == 10

        request = {"app_name": "consent", "is_custom": True}
        by_socket = over_socket(server, "export", request, server.admin())["data"]
        assert rows_of(by_socket.encode()) == rows_of(server.download())
