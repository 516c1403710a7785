"""Make the fixtures of a new release: `python -m tests.release.record FOLDER`, in its checkout."""

import json
import lzma
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from recommender_core.analysis.export import read_export
from recommender_core.analysis.main_tests import main_tests
from recommender_core.study import load_study
from tests.release import frozen, library
from tests.release.record_people import follow, populate
from tests.release.record_studies import DESIGNS, make_studies
from tests.support.postgres import Postgres
from tests.support.server import Server

SUBCOMMANDS = (
    "init,new,upgrade,schema,language,check,preview,import jester,import movielens,train,tune,"
    "evaluate,simulate,power,recruit,payments,analyse,share,adjust"
)
TABLES = "participants choices recommendations ratings answers events conditions scores measures"


def recstudy(*arguments, cwd):
    command = [sys.executable, "-c", "from recommender_core.cli import main; main()"]
    wide = os.environ | {"COLUMNS": "200"}
    return subprocess.check_output([*command, *map(str, arguments)], cwd=cwd, env=wide, text=True)


def save(path, content):
    if not isinstance(content, bytes):
        content = json.dumps(content, indent=1, ensure_ascii=False).encode() + b"\n"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(lzma.compress(content) if path.suffix == ".xz" else content)


def record_studies(project, out):
    make_studies(project, lambda *arguments: recstudy(*arguments, cwd=project))
    shutil.copytree(
        project / "studies", out / "studies", ignore=shutil.ignore_patterns("__pycache__")
    )


def record_database(server, language, dump, out):
    with server:
        people = populate(server, language)
        save(out / "export.csv.xz", server.download())
        columns = {name: list(server.table(name)[0]) for name in TABLES.split()}
        save(out / "columns.json.xz", columns | {"wide": list(server.wide()[0])})
    dump()
    with server:
        follow(server, people)
        save(out / "people.json.xz", people)
        save(out / "final_export.csv.xz", server.download())


def record_sqlite(project, out):
    def dump():
        with closing(sqlite3.connect(project / "db.sqlite3")) as database:
            database.execute("VACUUM")
        save(out / "db.sqlite3.xz", (project / "db.sqlite3").read_bytes())

    record_database(Server(project), "en", dump, out)
    (project / "db.sqlite3").unlink()


def record_postgresql(project, out):
    def dump():
        options = ["--no-owner", "--no-privileges", "--rows-per-insert=500"]
        text = subprocess.check_output(["pg_dump", *options, postgres.url()])
        # Older versions of psql do not know these two commands.
        guards = (b"\\restrict", b"\\unrestrict")
        lines = [line for line in text.splitlines(True) if not line.startswith(guards)]
        save(out / "dump.sql.xz", b"".join(lines))

    with Postgres() as postgres:
        record_database(Server(project, DATABASE_URL=postgres.url()), "de", dump, out)


def record_commands(project, out):
    for name in DESIGNS:
        recstudy("simulate", name, "--participants", 60, "--out", name, cwd=project)
        (export,) = (project / name).glob("*.csv")
        save(out / f"simulated/{name}.csv.xz", export.read_bytes())
    frozen.put_exports_into(project, out)
    results = {"fingerprints": {}, "main_tests": {}, "flags": {}, "files": {}}
    results["library"] = {part: library.results_of(part, project) for part in library.PARTS}
    for name in frozen.studies_of(out):
        results["fingerprints"][name] = load_study(project / "studies" / name).fingerprint
    for name in DESIGNS:
        results["main_tests"][name] = main_tests(read_export(project / f"{name}.csv").select(name))
    for name in SUBCOMMANDS.split(","):
        results["flags"][name] = frozen.flags_in(recstudy(*name.split(), "--help", cwd=project))
    for name, command in frozen.SECOND_COMMANDS.items():
        recstudy(*command.split(), "--out", project / "out" / name, cwd=project)
        results["files"][name] = frozen.files_in(project / "out" / name)
    for name, content in results.items():
        save(out / f"{name}.json", content)


def main(out):
    out.mkdir()  # Fails if the release has its fixtures already.
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch, "project")
        recstudy("init", project, cwd=Path.cwd())
        record_studies(project, out)
        record_sqlite(project, out / "sqlite")
        record_postgresql(project, out / "postgresql")
        record_commands(project, out)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
