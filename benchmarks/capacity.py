"""Measure the server's CPU, load and memory on PostgreSQL, beside a bare oTree app.

This takes about 20 minutes. With the argument `informative`, it only tests 800 people at once with
informative sets, which takes about 6 minutes.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import fmean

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
# This copies the first 20 participants until 9,000 slots are taken.
_FILL = """
INSERT INTO recstudy_participants
  (participant_id, session_id, stratum, cell, status, last_seen_at, memory)
SELECT slot.id, slot.session_id, stratum, cell, done.status, last_seen_at, memory
FROM otree_participant slot
JOIN recstudy_participants done ON done.participant_id = slot.id % 20 + 1
WHERE slot.id BETWEEN 21 AND 9000;
UPDATE otree_participant SET visited = true, label = code WHERE id BETWEEN 21 AND 9000
"""


def _write_bare_project(folder: Path) -> None:
    """Write the baseline: an oTree project whose pages hold nothing but a button."""
    (folder / "bare").mkdir()
    (folder / "_static").mkdir()
    (folder / "bare" / "__init__.py").write_text(_BARE_APP)
    page = "{{ block title }}Step{{ endblock }}{{ block content }}{{ next_button }}{{ endblock }}"
    (folder / "bare" / "Step.html").write_text(page)
    (folder / "settings.py").write_text(_BARE_SETTINGS)


class Site:
    """A Site is a running server with a database of its own and one session."""

    def __init__(
        self,
        stack: ExitStack,
        postgres: Postgres,
        study: str,
        slots: int,
        add_study: Callable[[Path], object] | None = None,
    ) -> None:
        """`add_study` writes the study into the project, unless it is a bundled one."""
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if study == "bare":
            _write_bare_project(folder)
        else:
            create_project(folder)
        if add_study:
            add_study(folder)
        (folder / "Procfile").write_text("web: otree prodserver")
        self.database = f"{study}_{slots}"
        url = postgres.new_database(self.database)
        self.server = stack.enter_context(Server(folder, DATABASE_URL=url))
        self.server.open_session(study, slots)
        query = "welcome_page_ok=1&participant_label" if study == "bare" else "PROLIFIC_PID"
        self.newcomer = partial(Person, self.server.port, f"/room/{study}?{query}={{}}".format)
        self._web = psutil.Process(self.server.process.pid)
        self._postgres = postgres

    def cpu_per_person(self, people: int) -> tuple[float, float]:
        """Send people through the study, and return the CPU seconds and the steps per person."""
        steps: list[int] = []
        seconds = self.cpu_seconds(
            lambda: steps.extend(self.newcomer().finish() for _ in range(people))
        )
        return seconds / people, fmean(steps)

    def cpu_seconds(self, work: Callable[[], object]) -> float:
        """Return the CPU time that the web process and the database spend during the work."""
        query = f"SELECT pid FROM pg_stat_activity WHERE datname = '{self.database}'"
        processes = [self._web, *(psutil.Process(pid) for (pid,) in self._postgres.query(query))]
        before = _cpu_seconds_of(processes)
        work()
        return _cpu_seconds_of(processes) - before

    def peak_megabytes(self) -> float:
        """Return the most memory that the web process has held so far."""
        status = Path(f"/proc/{self._web.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) / 1000


def _cpu_seconds_of(processes: list[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes if process.is_running())


def _most_held(crowd: Crowd, start: int) -> int:
    """Return the most people that the server can serve at once.

    The load rises by a quarter until the server fails, or until it passes 10,000 people.
    """
    people = start
    held = 0
    while people <= 10_000:
        load = crowd.work(people, 30)
        print(f"  {people} people: p95 {load.p95:.2f} s, {load.errors} errors in {load.steps}")
        if not load.held:
            break
        held = people
        people = round(people * 1.25 / 10) * 10
    return held


def main() -> None:
    """Print the CPU time per person, the cost of an export, and the load that the server holds."""
    with ExitStack() as stack:
        postgres = stack.enter_context(Postgres())
        bare = Site(stack, postgres, "bare", 1000)
        small, large = (Site(stack, postgres, "courses", slots) for slots in (1000, 10_000))
        for site in (bare, small, large):
            site.cpu_per_person(20)
        postgres.query(_FILL, large.database)
        # The sites take turns, so that a change in the machine's load meets all three alike.
        rounds: dict[Site, list[tuple[float, float]]] = {bare: [], small: [], large: []}
        for _ in range(8):
            for site, results in rounds.items():
                results.append(site.cpu_per_person(10))
        cpu, steps = {}, {}
        for site, results in rounds.items():
            cpu[site] = fmean(seconds for seconds, _ in results)
            steps[site] = fmean(count for _, count in results)
        print(f"CPU per participant: baseline {cpu[bare]:.3f} s, courses {cpu[small]:.3f} s")
        print(f"  ratio {cpu[small] / cpu[bare]:.2f} (target: at most 0.42)")
        growth = cpu[large] / cpu[small]
        print(f"  at 10,000 slots, 9,000 taken: {growth:.2f} times (target: at most 1.2)")

        small.cpu_per_person(700)
        print(f"Web process after 800: {small.peak_megabytes():.0f} MB (target: under 250)")
        request = {"app_name": "consent", "is_custom": True, "for_excel": True}
        admin = small.server.admin()
        start = time.monotonic()
        lines = over_socket(small.server, "export", request, admin)["data"].count("\n")
        print(f"Export of 800, {lines:,} rows: {time.monotonic() - start:.1f} s (target: a few)")
        print(f"  peak {small.peak_megabytes():.0f} MB (target: under 400)", flush=True)

        loaded = Site(stack, postgres, "courses", 6000)
        crowd = Crowd(loaded.newcomer, 800, steps[small])
        for people in (500, 800):
            load = crowd.work(people, 120)
            print(f"{people} people: p95 {load.p95:.3f} s, {load.errors} errors in {load.steps}")
        print(f"  target: under 1 s and none; peak {loaded.peak_megabytes():.0f} MB", flush=True)
        most = _most_held(crowd, 1500)
        baseline = _most_held(Crowd(bare.newcomer, 100, steps[bare]), 300)
        print(f"Most people held: courses {most}, baseline {baseline}")


def informative(people: int = 800, seconds: int = 120) -> bool:
    """Return whether the server holds so many people at once who choose from informative sets."""
    with ExitStack() as stack:
        site = Site(
            stack,
            stack.enter_context(Postgres()),
            INFORMATIVE,
            3 * people + 10,
            add_informative_study,
        )
        _, steps = site.cpu_per_person(3)
        load = Crowd(site.newcomer, people, steps).work(people, seconds)
    print(f"{steps:.0f} steps per person; {load.errors} errors in {load.steps} steps")
    verdict(f"{people} people at once with informative sets: p95 in s", load.p95, at_most=1)
    return load.held


if __name__ == "__main__":
    if sys.argv[1:] == [INFORMATIVE]:
        sys.exit(not informative())
    main()
