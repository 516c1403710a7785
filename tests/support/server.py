"""Run a real oTree server on loopback, in a project of its own."""

import asyncio
import compileall
import csv
import functools
import io
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import weakref
from pathlib import Path
from urllib.parse import quote

import requests
import websockets

ROOT = Path(__file__).parents[2]
PASSWORD = "a password for tests"
REST_KEY = "a-rest-key-for-tests"
PRODUCTION = {
    "OTREE_PRODUCTION": "1",
    "OTREE_AUTH_LEVEL": "STUDY",
    "OTREE_ADMIN_PASSWORD": PASSWORD,
    "OTREE_SECRET_KEY": "a secret key for tests",
    "OTREE_REST_KEY": REST_KEY,
}


def environment(binaries=Path(sys.executable).parent, **extra):
    """Return the environment without the developer's oTree settings, and so their database."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("OTREE_", "DATABASE_URL"))}
    return kept | {"PATH": f"{binaries}{os.pathsep}{os.environ['PATH']}"} | extra


def lend_bytecode(project):
    """Give a project the checkout's compiled code, which each server would otherwise make anew."""
    for cache in _compiled_code():
        copy = project / cache.relative_to(ROOT)
        if copy.parent.is_dir() and not copy.exists():
            shutil.copytree(cache, copy)


@functools.cache
def _compiled_code():
    """Compile the code that the server runs, and return the folders that hold the result."""
    folders = []
    for package in (ROOT / "recommender_core", ROOT / "study_pages"):
        compileall.compile_dir(package, quiet=1)
        folders += package.rglob("__pycache__")
    return folders


def run_otree(project, *arguments, **extra):
    """Run an `otree` command in the project, with `extra` added to its environment."""
    lend_bytecode(project)
    return subprocess.run(
        ["otree", *map(str, arguments)],
        cwd=project,
        env=environment(**extra),
        capture_output=True,
        text=True,
        timeout=300,
        stdin=subprocess.DEVNULL,
    )


def reserve_port(owner):
    """Return a port that the system gives to nobody else for as long as `owner` exists.

    A port that is merely free now may go to another worker while its server starts or restarts.
    The socket that holds it never listens, so the owner's server can still take the port.
    """
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    # BSD and macOS let two sockets share a port only if their addresses differ.
    holder.bind(("", 0))
    weakref.finalize(owner, holder.close)
    return holder.getsockname()[1]


class Server:
    """A Server runs the Procfile's command in production mode, or else `otree devserver`."""

    def __init__(self, project, *, development=False, **extra):
        lend_bytecode(project)
        self.project, self.port = project, reserve_port(self)
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = project / f"server-{self.port}.log"
        web = (project / "Procfile").read_text().splitlines()[0].removeprefix("web:").split()
        self._command = ["otree", "devserver"] if development else web
        self._environment = environment(**({} if development else PRODUCTION) | extra)
        self.database_url = extra.get("DATABASE_URL", f"sqlite:///{project / 'db.sqlite3'}")

    def start(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [*self._command, f"127.0.0.1:{self.port}"],
                cwd=self.project,
                env=self._environment,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        deadline = time.monotonic() + 90
        while self.process.poll() is None and time.monotonic() < deadline:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return self
            time.sleep(0.1)
        if self.process.poll() is None:
            self.kill()
        raise AssertionError(f"The server did not start:\n{self.log.read_text()}")

    def kill(self):
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    __enter__ = start

    def __exit__(self, *_):
        self.kill()

    def api(self, method, path, **options):
        headers = {"otree-rest-key": REST_KEY}
        return requests.request(method, self.url + path, headers=headers, timeout=600, **options)

    def try_session(self, study, slots=8, room=True, **settings):
        request = {
            "session_config_name": study,
            "num_participants": slots,
            "modified_session_config_fields": settings,
        }
        return self.api(
            "POST", "/api/sessions", json=request | ({"room_name": study} if room else {})
        )

    def open_session(self, study, slots=8, room=True, **settings):
        """Create a session, by default in the study's room, and return its code."""
        response = self.try_session(study, slots, room, **settings)
        assert response.ok, response.text + self.log.read_text()[-3000:]
        return response.json()["code"]

    def room_link(self, study, person):
        return f"{self.url}/room/{study}?PROLIFIC_PID={quote(person)}&STUDY_ID=s1&SESSION_ID=x1"

    def start_links(self, session, ids=True):
        """Return each slot's own link, by default with an ID that nobody else has."""
        people = self.api("GET", f"/api/sessions/{session}", json={}).json()["participants"]
        links = [f"{self.url}/InitializeParticipant/{person['code']}" for person in people]
        if not ids:
            return links
        return [f"{link}?participant_label={session}-{n}" for n, link in enumerate(links)]

    def download(self, function="custom_export", session=None):
        query = {"app": "consent", "function_name": function, "session_code": session}
        response = self.api("GET", "/api/export_app_custom", params=query)
        assert response.ok, self.log.read_text()[-3000:]
        return response.content

    def table(self, name, session=None):
        return rows_of(self.download(f"custom_export_{name}", session))

    def wide(self, session=None):
        return rows_of(
            self.api("GET", "/api/export_wide", params={"session_code": session}).content
        )

    def admin(self):
        """Return an HTTP session that is logged in as the admin."""
        client = requests.Session()
        page = client.get(f"{self.url}/login").text
        token = page.split('name="csrftoken" value="')[1].split('"')[0]
        login = {"username": "admin", "password": PASSWORD, "csrftoken": token}
        assert "/login" not in client.post(f"{self.url}/login", data=login).url
        return client


def rows_of(content):
    return list(csv.DictReader(io.StringIO(content.decode())))


def over_socket(server, path, message, client=None):
    """Send a message over a WebSocket as the admin's pages do, with the login of `client`."""
    cookies = "; ".join(f"{k}={v}" for k, v in client.cookies.items()) if client else ""

    async def exchange():
        address = f"ws://127.0.0.1:{server.port}/{path}"
        options = {"extra_headers": {"Cookie": cookies}, "max_size": None, "ping_interval": None}
        async with websockets.connect(address, **options) as connection:
            await connection.send(json.dumps(message))
            return json.loads(await asyncio.wait_for(connection.recv(), 300))

    return asyncio.run(exchange())
