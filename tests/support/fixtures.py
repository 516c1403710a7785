"""Provide a project and a running server to each module of tests that asks for them."""

import pytest

from recommender_core.files.project import create_project
from tests.support.server import Server


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Make a copy of the project, so that no test touches a researcher's db.sqlite3."""
    folder = tmp_path_factory.mktemp("project")
    create_project(folder)
    return folder


@pytest.fixture(scope="module")
def server(project):
    with Server(project) as running:
        yield running
