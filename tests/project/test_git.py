"""What `git add -A` takes along in a new project."""

import shutil
import subprocess
from pathlib import Path

from recommender_core.files.project import create_project

DOWNLOADS = [
    "consent_custom_export-2030-01-01.csv",
    "consent_custom_export_participants-2030-01-01 (1).csv",
    "all_apps_wide-2030-01-01.csv",
    "PageTimes-2030-01-01.csv",
    "prolific_export_5f3abc.csv",
    "data/renamed.CSV",
    "data/renamed.xlsx",
    *(f"data/renamed.{ending}" for ending in ("csv.gz", "csv.xz", "csv.bz2", "7z", "parquet")),
    "studies/courses/pilot.csv",
    "studies/courses/plugins/consent_custom_export-2030-01-01.csv",
    "_static/all_apps_wide-2030-01-01.csv",
    *("study.dump", "backup.sql", "study.sqlite3", "study.db", "db.sqlite3-journal"),
    *("server.log", ".env"),
]
OWN = ["studies/courses/plugins/weights.csv", "_static/game/words.csv", ".python-version"]


def files_in(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def added_by_git():
    subprocess.run(["git", "init", "-q"], check=True)
    subprocess.run(["git", "-c", "core.excludesFile=", "add", "-A"], check=True)
    return set(subprocess.check_output(["git", "ls-files"], text=True).splitlines())


def test_git_takes_the_project_and_no_download(tmp_path, monkeypatch):
    create_project(tmp_path)
    monkeypatch.chdir(tmp_path)
    project = files_in(tmp_path)
    for name in (*DOWNLOADS, *OWN):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()
    assert added_by_git() == project | set(OWN)


def test_git_takes_no_results_wherever_they_are_written(tmp_path, monkeypatch, recstudy):
    create_project(tmp_path)
    monkeypatch.chdir(tmp_path)
    project, rules = files_in(tmp_path), Path(".gitignore").read_text()
    assert recstudy("simulate", "courses", "--participants", 12, "--out", "trial").status == 0
    export = next(Path("trial").glob("*.csv")).rename("export.csv")
    shutil.rmtree("trial")
    assert recstudy("analyse", export, "--out", "first look").status == 0
    for out in ("May [final]", "studies/courses", "."):
        assert recstudy("payments", export, "--out", out).status == 0
    Path("May [final]").rename("moved")
    assert added_by_git() == project
    assert Path(".gitignore").read_text().startswith(rules)
