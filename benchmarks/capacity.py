"""The server's CPU, load and memory on PostgreSQL, beside a bare oTree app. About 20 minutes.

With the argument `informative`, only 800 people at once with informative sets, in about 6 minutes.
"""

import sys
import tempfile
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import psutil

from benchmarks.crowd import Crowd, Person
from benchmarks.informative_study import NAME as INFORMATIVE
from benchmarks.informative_study import add_informative_study
from benchmarks.measuring import verdict
from recommender_core.files.project import create_project
from tests.support.postgres import Postgres
from tests.support.server import Server, over_socket

BASELINE_PAGES = 26
_BARE_APP = f"""
from otree.api import *
class C(BaseConstants):
    NAME_IN_URL, PLAYERS_PER_GROUP, NUM_ROUNDS = "bare", None, 1
class Subsession(BaseSubsession): pass
class Group(BaseGroup): pass
class Player(BasePlayer): pass
class Step(Page): pass
page_sequence = [Step] * {BASELINE_PAGES}
"""
_BARE_SETTINGS = """
import os
SESSION_CONFIGS = [dict(name="bare", app_sequence=["bare"], num_demo_participants=1)]
SESSION_CONFIG_DEFAULTS = dict(real_world_currency_per_point=1, participation_fee=0)
ROOMS = [dict(name="bare", display_name="bare")]
LANGUAGE_CODE, REAL_WORLD_CURRENCY_CODE, USE_POINTS = "en", "GBP", False
ADMIN_USERNAME, ADMIN_PASSWORD = "admin", os.environ["OTREE_ADMIN_PASSWORD"]
SECRET_KEY = os.environ["OTREE_SECRET_KEY"]
"""
_FILL = """
INSERT INTO recstudy_participants
  (participant_id, session_id, stratum, cell, status, last_seen_at, memory)
SELECT slot.id, slot.session_id, stratum, cell, done.status, last_seen_at, memory
FROM otree_participant slot
JOIN recstudy_participants done ON done.participant_id = slot.id % 20 + 1
WHERE slot.id BETWEEN 21 AND 9000;
UPDATE otree_participant SET visited = true, label = code WHERE id BETWEEN 21 AND 9000
"""


def _bare_project(folder: Path) -> None:
    (folder / "bare").mkdir()
    (folder / "_static").mkdir()
    (folder / "bare" / "__init__.py").write_text(_BARE_APP)
    page = "{{ block title }}Step{{ endblock }}{{ block content }}{{ next_button }}{{ endblock }}"
    (folder / "bare" / "Step.html").write_text(page)
    (folder / "settings.py").write_text(_BARE_SETTINGS)


class Site:
    """A server with a database of its own and one session."""

    def __init__(self, stack: ExitStack, postgres: Postgres, study: str, slots: int) -> None:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (_bare_project if study == "bare" else create_project)(folder)
        if study == INFORMATIVE:
            add_informative_study(folder)
        (folder / "Procfile").write_text("web: otree prodserver")
        self.database = f"{study}_{slots}"
        url = postgres.new_database(self.database)
        self.server = stack.enter_context(Server(folder, DATABASE_URL=url))
        self.server.open_session(study, slots)
        query = "welcome_page_ok=1&participant_label" if study == "bare" else "PROLIFIC_PID"
        self.newcomer = partial(Person, self.server.port, f"/room/{study}?{query}={{}}".format)
        self._web, self._postgres = psutil.Process(self.server.process.pid), postgres

    def cpu_per_person(self, people: int) -> tuple[float, float]:
        """Seconds in the web process and the database together, and steps per person."""
        query = f"SELECT pid FROM pg_stat_activity WHERE datname = '{self.database}'"
        processes = [self._web, *(psutil.Process(pid) for (pid,) in self._postgres.query(query))]
        before = _cpu(processes)
        steps = sum(self.newcomer().finish() for _ in range(people))
        return (_cpu(processes) - before) / people, steps / people

    def peak_megabytes(self) -> float:
        status = Path(f"/proc/{self._web.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) / 1000


def _cpu(processes: list[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes if process.is_running())


def _most_held(crowd: Crowd, start: int) -> int:
    """Raises the load by a quarter until it fails, and gives up at 10,000."""
    people, held = start, 0
    while people <= 10_000:
        load = crowd.work(people, 30)
        print(f"  {people} people: p95 {load.p95:.2f} s, {load.errors} errors in {load.steps}")
        if not load.held:
            break
        people, held = round(people * 1.25 / 10) * 10, people
    return held


def main() -> None:
    with ExitStack() as stack:
        postgres = stack.enter_context(Postgres())
        bare = Site(stack, postgres, "bare", 1000)
        small, large = (Site(stack, postgres, "courses", slots) for slots in (1000, 10_000))
        for site in (bare, small, large):
            site.cpu_per_person(20)
        postgres.query(_FILL, large.database)
        rounds = [[site.cpu_per_person(10) for site in (bare, small, large)] for _ in range(8)]
        cpu = [sum(one[site][0] for one in rounds) / len(rounds) for site in range(3)]
        steps = [sum(one[site][1] for one in rounds) / len(rounds) for site in range(3)]
        print(f"CPU per participant: baseline {cpu[0]:.3f} s, courses {cpu[1]:.3f} s")
        print(f"  ratio {cpu[1] / cpu[0]:.2f} (target: at most 0.40)")
        print(f"  at 10,000 slots, 9,000 taken: {cpu[2] / cpu[1]:.2f} times (target: at most 1.2)")

        small.cpu_per_person(700)
        print(f"Web process after 800: {small.peak_megabytes():.0f} MB (target: under 250)")
        request = {"app_name": "consent", "is_custom": True, "for_excel": True}
        admin, start = small.server.admin(), time.monotonic()
        lines = over_socket(small.server, "export", request, admin)["data"].count("\n")
        print(f"Export of 800, {lines:,} rows: {time.monotonic() - start:.1f} s (target: a few)")
        print(f"  peak {small.peak_megabytes():.0f} MB (target: under 400)", flush=True)

        loaded = Site(stack, postgres, "courses", 6000)
        crowd = Crowd(loaded.newcomer, 800, steps[1])
        for people in (500, 800):
            load = crowd.work(people, 120)
            print(f"{people} people: p95 {load.p95:.3f} s, {load.errors} errors in {load.steps}")
        print(f"  target: under 1 s and none; peak {loaded.peak_megabytes():.0f} MB", flush=True)
        most = _most_held(crowd, 1500)
        baseline = _most_held(Crowd(bare.newcomer, 100, steps[0]), 300)
        print(f"Most people held: courses {most}, baseline {baseline}")


def informative(people: int = 800, seconds: int = 120) -> bool:
    with ExitStack() as stack:
        site = Site(stack, stack.enter_context(Postgres()), INFORMATIVE, 3 * people + 10)
        _, steps = site.cpu_per_person(3)
        load = Crowd(site.newcomer, people, steps).work(people, seconds)
    print(f"{steps:.0f} steps per person; {load.errors} errors in {load.steps} steps")
    verdict(f"{people} people at once with informative sets: p95 in s", load.p95, at_most=1)
    return load.held


if __name__ == "__main__":
    if sys.argv[1:] == [INFORMATIVE]:
        sys.exit(not informative())
    main()
