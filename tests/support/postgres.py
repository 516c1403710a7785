"""Run a PostgreSQL of the tests' own, on loopback."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg2

from tests.support.server import reserve_port


def binaries():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    found = shutil.which("initdb") or (debian and debian[-1])
    return Path(found).parent if found else None


class Postgres:
    def __init__(self):
        self.port = reserve_port(self)
        self.folder = Path(tempfile.mkdtemp(prefix="recstudy-postgres-"))
        # PostgreSQL refuses to run as root.
        self._user = "postgres" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(self.folder, self._user)

    def url(self, database="postgres"):
        return f"postgresql://tests@127.0.0.1:{self.port}/{database}"

    def _run(self, program, *arguments):
        command = [binaries() / program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, user=self._user, cwd=self.folder, check=True, capture_output=True)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder}"
        self._run("pg_ctl", "-w", "-l", self.folder / "log", "-o", options, "start")

    def crash(self):
        self._run("pg_ctl", "-w", "-m", "immediate", "stop")

    def query(self, statement, database="postgres"):
        connection = psycopg2.connect(self.url(database))
        connection.autocommit = True
        try:
            cursor = connection.cursor()
            cursor.execute(statement)
            return cursor.fetchall() if cursor.description else None
        finally:
            connection.close()

    def new_database(self, name):
        self.query(f"CREATE DATABASE {name}")
        return self.url(name)

    def __enter__(self):
        self._run("initdb", "-U", "tests", "-A", "trust", "-E", "UTF8", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self.folder)
