import pytest

from tests.support.studies import copy_study


@pytest.fixture
def studies(tmp_path, monkeypatch):
    """The working directory holds copies of the bundled studies."""
    monkeypatch.chdir(tmp_path)
    for name in ("courses", "jokes"):
        copy_study(name, tmp_path / "studies" / name)
    return tmp_path / "studies"


@pytest.fixture
def empty_project(tmp_path, monkeypatch):
    """The working directory is an empty folder, with nothing beside it."""
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
