"""`otree zip`, with the start-up hook that installing recstudy adds."""

import os
import shutil
import sqlite3
import tarfile

import pytest

from recommender_core.analysis.export.writer import COLUMNS
from recommender_core.files.project import create_project
from tests.support.server import run_otree
from tests.support.studies import ROOT, copy_study

EXPORT = ",".join(COLUMNS)
OWN = {
    "game/__init__.py": "read_csv('game/stimuli.csv'); analyse('export.csv')",
    "game/stimuli.csv": "word\nsoup",
    "game/Play.html": "",
    "_static/game/ball.PNG": "",
    "studies/dishes/methods.py": 'WEIGHTS = folder / "weights.csv"',
    "studies/dishes/weights.csv": "item,weight",
    "studies/dishes/images/soup.jpg": "",
    "studies/dishes/displays/smileys.html": "",
    "studies/dishes/plugins/weights_de.csv": "item,weight",
    ".python-version": "3.13\n",
}
PRIVATE = {
    "payments/approve.txt": "5f3abc",
    "paid in May/statuses.csv": "5f3abc",
    "results/report.html": "",
    "renamed.csv": EXPORT,
    "demographics.xlsx": "",
    "study.dump": "PGDMP",
    "server.log": "GET /room/courses?PROLIFIC_PID=5f3abc",
    "game/export.csv": EXPORT,
    "consent/approve.txt": "5f3abc",
    "studies/dishes/choices.csv": "participant,set,item,chosen",
    "studies/dishes/results/report.html": "",
    "studies/dishes/texts/backup.csv": EXPORT,
    "studies/dishes/plugins/backup.csv": EXPORT,
}


@pytest.mark.outside
def test_the_archive_holds_the_project_and_no_participants_data(tmp_path):
    lab = tmp_path / "lab"
    create_project(lab)
    copy_study("courses", lab / "studies/dishes")
    project = {path.relative_to(lab).as_posix() for path in lab.rglob("*") if path.is_file()}
    for name, text in (OWN | PRIVATE).items():
        (lab / name).parent.mkdir(parents=True, exist_ok=True)
        (lab / name).write_text(text)
    sqlite3.connect(lab / "backup.sqlite3").execute("CREATE TABLE people (id)").connection.close()

    shutil.copy(ROOT / "scripts/recstudy_zip.pth", tmp_path)
    (tmp_path / "sitecustomize.py").write_text(f"import site; site.addsitedir({str(tmp_path)!r})")
    result = run_otree(lab, "zip", PYTHONPATH=f"{tmp_path}{os.pathsep}{ROOT}")
    assert result.returncode == 0, result.stderr
    with tarfile.open(lab / "lab.otreezip") as archive:
        packed = {entry.name for entry in archive if entry.isfile()}
        assert archive.extractfile(".python-version").read() == b"3.13\n"
    assert (lab / ".python-version").read_text() == "3.13\n"
    served = {name for name in project if not name.startswith("designs/")}  # For `recstudy new`.
    assert packed == served | set(OWN)
    assert result.stdout.count("Left out: payments\n") == 1
