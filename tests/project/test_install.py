"""A newcomer's installation, outside the checkout."""

import shutil
import subprocess
import sys
import tarfile
import zipfile

import pytest

from recommender_core.files.project import create_project
from tests.support.server import Server, environment
from tests.support.studies import ROOT
from tests.support.visitor import Visitor


def run(*command, cwd, env=None, status=0):
    options = {"capture_output": True, "text": True, "stdin": subprocess.DEVNULL, "timeout": 600}
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=env, **options)
    assert done.returncode == status, done.stdout[-2000:] + done.stderr[-3000:]
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A git repository of the working tree, so that uncommitted changes are tested too."""
    folder = tmp_path_factory.mktemp("source")
    ignored = shutil.ignore_patterns(".*", "build", "dist", "tests", "__pycache__", "db.sqlite3")
    shutil.copytree(ROOT, folder, ignore=ignored, dirs_exist_ok=True)
    shutil.copy(ROOT / ".gitignore", folder)
    author = ["-c", "user.name=tests", "-c", "user.email=tests@example.invalid"]
    for step in (["init", "-q"], ["add", "."], [*author, "commit", "-qm", "Snapshot"]):
        run("git", *step, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def binaries(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    run(sys.executable, "-m", "venv", folder, cwd=folder)
    return folder / "bin"


def project_from(package, binaries, folder):
    run(binaries / "pip", "uninstall", "-y", "recstudy", cwd=folder)
    run(binaries / "pip", "install", "--no-compile", package, cwd=folder)
    run("recstudy", "init", "lab", cwd=folder, env=environment(binaries))
    return folder / "lab"


def files_in(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_a_package_from_git_makes_the_checkouts_project(source, binaries, tmp_path):
    lab = project_from(f"git+{source.as_uri()}", binaries, tmp_path)
    create_project(tmp_path / "own")
    assert files_in(lab) == files_in(tmp_path / "own")


def test_an_installed_wheel_makes_a_project_that_runs(source, binaries, tmp_path):
    run(sys.executable, "-m", "build", "--outdir", tmp_path, cwd=source)
    (wheel,) = tmp_path.glob("*.whl")
    assert not [name for name in zipfile.ZipFile(wheel).namelist() if "pycache" in name]
    lab, env = project_from(wheel, binaries, tmp_path), environment(binaries)
    for study in ("courses", "jokes"):
        assert "Bots completed" in run("otree", "test", study, 2, cwd=lab, env=env)
    with Server(lab, development=True, binaries=binaries) as server:
        server.open_session("courses", 1)
        assert Visitor(server.room_link("courses", "p")).finish().page == "End"
    refusal = run("recstudy", "tune", "--choices", "c.csv", cwd=lab, env=env, status=1)
    assert "`train` extra" in refusal

    (lab / "backup.sqlite3").touch()
    run("otree", "zip", cwd=lab, env=env)
    with tarfile.open(lab / "lab.otreezip") as archive:
        assert "backup.sqlite3" not in archive.getnames()
        assert (
            archive.extractfile("requirements.txt").read()
            == (ROOT / "requirements.txt").read_bytes()
        )
        assert {"recommender_core/models/choice/fold_in.py", "studies/jokes/model.npz"} <= set(
            archive.getnames()
        )
