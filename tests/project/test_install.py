"""A newcomer's installation, outside the checkout."""

import shutil
import subprocess
import sys
import tarfile
import tomllib
import zipfile
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from recommender_core.files.project import create_project
from tests.support.server import Server, environment
from tests.support.studies import ROOT
from tests.support.visitor import Visitor

pytestmark = pytest.mark.outside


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


def libraries_needed_for(requirements):
    """Return the installed libraries that these requirements bring along, and no others."""
    found, waiting = {}, [(Requirement(line), "") for line in requirements]
    while waiting:
        requirement, extra = waiting.pop()
        if requirement.marker and not requirement.marker.evaluate({"extra": extra}):
            continue
        library = metadata.distribution(requirement.name)
        for own_extra in ("", *requirement.extras):
            if (library.name, own_extra) not in found:
                found[library.name, own_extra] = library
                waiting += [(Requirement(line), own_extra) for line in library.requires or ()]
    return found.values()


@pytest.fixture(scope="module")
def binaries(tmp_path_factory):
    """The programs of a new environment, which holds the package's declared dependencies alone.

    They are links to the developer's copies, because unpacking them again would take a minute.
    `.ci/smoke` installs them from the package index.
    """
    folder = tmp_path_factory.mktemp("environment")
    run(sys.executable, "-m", "venv", "--without-pip", folder, cwd=folder)
    (packages,) = folder.glob("lib/python*/site-packages")
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    for library in libraries_needed_for(declared):
        for name in {file.parts[0] for file in library.files} - {"..", "__pycache__"}:
            if not (packages / name).exists():
                (packages / name).symlink_to(library.locate_file(name))
    _, program = Path(sys.executable).with_name("otree").read_text().split("\n", 1)
    (folder / "bin/otree").write_text(f"#!{folder / 'bin/python'}\n{program}")
    (folder / "bin/otree").chmod(0o755)
    return folder / "bin"


def project_from(wheel, binaries, folder):
    """Install the wheel, and return a project that `recstudy init` then makes."""
    pip = sys.executable, "-m", "pip", "--python", binaries / "python"
    run(*pip, "uninstall", "-y", "recstudy", cwd=folder)
    run(*pip, "install", "--no-index", "--no-compile", wheel, cwd=folder)
    run("recstudy", "init", "lab", cwd=folder, env=environment(binaries))
    return folder / "lab"


def files_in(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_a_package_from_git_makes_the_checkouts_project(source, binaries, tmp_path):
    options = "--no-deps", "--no-build-isolation", "--no-cache-dir"
    run(sys.executable, "-m", "pip", "wheel", *options, f"git+{source.as_uri()}", cwd=tmp_path)
    (wheel,) = tmp_path.glob("*.whl")
    lab = project_from(wheel, binaries, tmp_path)
    create_project(tmp_path / "own")
    assert files_in(lab) == files_in(tmp_path / "own")


def test_an_installed_wheel_makes_a_project_that_runs(source, binaries, tmp_path):
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, cwd=source)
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
