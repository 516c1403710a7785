"""Measure how long other people wait for a page while 20 people wait for a plug-in of 5 seconds.

The others take `courses` on the same server, with PostgreSQL. They send the same schedule of pages
twice: alone, and while the 20 ask for one list after another. The plug-in sleeps, as one that asks
a service does. With the argument `spinning`, it keeps a core busy. This takes 3 minutes.
"""

import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median

import psutil

from benchmarks.crowd import Crowd, Person
from benchmarks.measuring import verdict
from recommender_core.files.project import create_project
from tests.experiment.screens.examples import study_with
from tests.support.postgres import Postgres
from tests.support.server import Server
from tests.support.visitor import Visitor

WAITING_PEOPLE = 20
PLUGIN_SECONDS = 5
OTHER_PEOPLE = 500
MEASURED_SECONDS = 60
_STEPS = ['{ rounds = 20, steps = [{ type = "list", length = 5 }] }']
_ARM = '[recommenders]\nslow = { type = "plugins/slow.py:score", debrief = "A slow one." }'
_PLUGIN = """
import time

def score(profile, items, context):
    end = time.monotonic() + {seconds}
    while time.monotonic() < end:
        {meanwhile}
    return context.rng.random(len(items))
"""


def _keep_waiting(server: Server, stop: threading.Event, number: int) -> list[float]:
    """Ask for one list after another as a browser does, and return the seconds that each took."""
    time.sleep(PLUGIN_SECONDS * number / WAITING_PEOPLE)
    person = Visitor(server.room_link("slow", f"waiting{number}"))
    person.waits = False
    waits = []
    while not stop.is_set():
        start = time.monotonic()
        person.submit()
        while person.response.status_code == 202:
            person.client.get(person.url, headers={"X-Waiting": "yes"}, timeout=60)
            person.open(person.url)
        assert person.page == "Suggestions" and person.response.ok, person.text
        waits.append(time.monotonic() - start)
    return waits


def main(is_spinning: bool) -> bool:
    """Print the others' waits, and what the plug-in's own people and its workers took."""
    with ExitStack() as stack:
        project = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        create_project(project)
        meanwhile = "pass" if is_spinning else f"time.sleep({PLUGIN_SECONDS})"
        plugin = _PLUGIN.format(seconds=PLUGIN_SECONDS, meanwhile=meanwhile)
        study_with(project / "studies/slow", _STEPS, _ARM, files={"plugins/slow.py": plugin})
        database = stack.enter_context(Postgres()).new_database("waiting")
        server = stack.enter_context(Server(project, DATABASE_URL=database))
        server.open_session("slow", WAITING_PEOPLE)
        server.open_session("courses", 200)
        newcomer = partial(Person, server.port, "/room/courses?PROLIFIC_PID={}".format)
        crowd = Crowd(newcomer, 40, newcomer().finish())

        alone = crowd.work(OTHER_PEOPLE, MEASURED_SECONDS)
        stop = threading.Event()
        with ThreadPoolExecutor(WAITING_PEOPLE) as threads:
            people = threads.map(partial(_keep_waiting, server, stop), range(WAITING_PEOPLE))
            try:
                time.sleep(PLUGIN_SECONDS)  # By now, all of them are waiting.
                beside = crowd.work(OTHER_PEOPLE, MEASURED_SECONDS)
            finally:
                stop.set()
            waits = [wait for person in people for wait in person]
        children = psutil.Process(server.process.pid).children(recursive=True)
        workers = [child for child in children if child.status() != psutil.STATUS_ZOMBIE]
        memory = [worker.memory_full_info() for worker in workers]
        megabytes = sum(getattr(each, "pss", each.rss) for each in memory) / 1e6

    for name, load in (("alone", alone), (f"while {WAITING_PEOPLE} wait", beside)):
        print(f"Others {name}: p95 {load.p95:.3f} s, {load.errors} errors in {load.steps} pages")
    print(f"{len(waits)} lists took {median(waits):.2f} s each, and at most {max(waits):.2f} s")
    print(f"{len(workers)} worker processes held {megabytes:.0f} MB together")
    name = "Others' p95 while people wait for a plug-in, against without"
    return verdict(name, beside.p95 / alone.p95, at_most=2) and not alone.errors + beside.errors


if __name__ == "__main__":
    sys.exit(not main(is_spinning=sys.argv[1:] == ["spinning"]))
