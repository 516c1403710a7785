"""Measure what an action costs the server, beside a page of bare oTree, and that none is lost.

The study has 20,000 titles, of which 2,000 can be recommended, and 20 rounds of lists with
likes and controls. This takes about 10 minutes. Name parts to run only those: cpu, load, kills.
"""

import random
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from itertools import cycle
from pathlib import Path
from statistics import fmean

import numpy as np
import pandas as pd

from benchmarks.capacity import Site
from benchmarks.crowd import STUDY_SECONDS, Crowd
from benchmarks.informative_study import run_command
from benchmarks.measuring import verdict
from benchmarks.search import films_by_popularity
from recommender_core.files.project import create_project
from tests.support.interactive import RECOMMENDERS, STEERED, TUNING, actions_after_a_kill
from tests.support.postgres import Postgres
from tests.support.server import Server

NAME, TITLES, POOL, DIMENSIONS, ROUNDS = "responsive", 20_000, 2000, 32, 20
GENRES = [
    "Action",
    "Animation",
    "Comedy",
    "Documentary",
    "Drama",
    "Romance",
    "Science_fiction",
    "Thriller",
]
QUERIES = ("the matrx", "star wars", "amelie", "godfater", "love", "the", "pulp ficton", "toy sto")
_LIST = f'{STEERED}, length = 6, fresh = true, react = ["like", "dislike"]'
_STUDY = f"""
format = 2
title = "A load test"
languages = ["en", "de"]
steps = [
    {{ type = "consent" }},
    {{ type = "assign" }},
    {{ type = "favourites" }},
    {{ rounds = {ROUNDS}, steps = [{{ {_LIST} }}] }},
]
[card]
facts = ["genres"]
{RECOMMENDERS}
"""


def add_study(project: Path) -> None:
    """Write and train the study. Its titles are those of MovieLens, and sequels of them."""
    rng, folder = np.random.default_rng(0), project / "studies" / NAME
    (folder / "questionnaires").mkdir(parents=True)
    (folder / "questionnaires/tuning.toml").write_text(TUNING, "utf-8")
    (folder / "study.toml").write_text(_STUDY)
    films = films_by_popularity()
    items = pd.DataFrame(index=pd.RangeIndex(TITLES, name="item"))
    items["title"] = [f"{films[n % len(films)]}{' II' * (n // len(films))}" for n in items.index]
    items["pool"] = np.where(items.index < POOL, "recommendation", "elicitation")
    items["genres"] = ["|".join(rng.choice(GENRES, 2, replace=False)) for _ in items.index]
    items["description"] = "A made-up description, about as long as those of real films are. " * 3
    items["popularity"] = TITLES - items.index
    items.to_csv(folder / "items.csv")
    vectors = pd.DataFrame(rng.normal(size=(TITLES, DIMENSIONS)), items.index)
    vectors.assign(bias=rng.normal(size=TITLES)).to_csv(project / "vectors.csv")
    run_command(project, f"train {NAME} --vectors vectors.csv --simulated")


class Player:
    """A Player is a person who has come to one round, and acts there. Round 0 is the search."""

    finished = False

    def __init__(self, site: Site, round_number: int) -> None:
        self._person = site.newcomer()
        self._reactions = cycle(("like", "dislike"))
        self._varieties = cycle(f"{tenths / 10:g}" for tenths in range(1, 11))
        for page in range(round_number + 2):
            for item in "123456" if page > 2 else ():
                self.react(item)
            self._person.step()

    def react(self, item: str = "1") -> None:
        """Give the item another reaction than it has, so that there is something to store."""
        self._person.send_action("react", item, next(self._reactions), f"react_{item}")

    def adjust(self) -> None:
        reply = self._person.send_action("adjust", value=next(self._varieties), field="q1")
        assert "item-title" in reply

    def search(self) -> None:
        assert "item-title" in self._person.send_action("search", value=random.choice(QUERIES))

    step = react
    """This is what a Crowd has its people do."""


def cpu(stack: ExitStack, postgres: Postgres) -> bool:
    """Compare CPU times. The kinds take turns, so that a change in the machine's load meets all."""
    bare, courses = Site(stack, postgres, "bare", 500), Site(stack, postgres, "courses", 500)
    site = Site(stack, postgres, NAME, 100, add_study)
    people = {number: [Player(site, number) for _ in range(20)] for number in (0, 2, ROUNDS)}

    def per_action(act: Callable[[Player], None], number: int) -> float:
        def take_turns() -> None:
            for person in people[number] * 3:
                act(person)

        return site.cpu_seconds(take_turns) / 60

    def per_page() -> float:
        seconds, pages = bare.cpu_per_person(5)
        seconds_of["bare person"].append(seconds)
        return seconds / pages

    kinds: dict[str, Callable[[], float]] = {
        "page": per_page,
        "courses": lambda: courses.cpu_per_person(5)[0],
        "like": partial(per_action, Player.react, 2),
        "late like": partial(per_action, Player.react, ROUNDS),
        "redraw": partial(per_action, Player.adjust, 2),
        "late redraw": partial(per_action, Player.adjust, ROUNDS),
        "search": partial(per_action, Player.search, 0),
    }
    seconds_of: dict[str, list[float]] = {name: [] for name in (*kinds, "bare person")}
    for _ in range(9):
        for name, measure in kinds.items():
            seconds_of[name].append(measure())
    ms = {name: 1000 * fmean(seconds[1:]) for name, seconds in seconds_of.items()}  # One warms up.
    print(", ".join(f"{name} {value:.1f} ms" for name, value in ms.items()))
    ratios = (
        ("One stored action, against a bare page", "like", "page", 0.25),
        ("The same with a list redrawn from 2,000 items", "redraw", "page", 0.5),
        ("One search among 20,000 titles", "search", "page", 0.5),
        ("A participant of courses, against one of bare oTree", "courses", "bare person", 0.42),
        ("A like in round 20, against round 2", "late like", "like", 2),
        ("A redraw in round 20, against round 2", "late redraw", "redraw", 2),
    )
    met = [verdict(name, ms[one] / ms[other], at_most=most) for name, one, other, most in ratios]
    return all(met)


def _most_per_second(crowd: Crowd, start: float) -> float:
    """Raise the rate of steps by a fifth for as long as their p95 stays under 0.3 s."""
    rate, held = start, 0.0
    while rate < 2000:
        load = crowd.work(round(rate * STUDY_SECONDS), 10)
        print(f"  {rate:.0f} a second: p95 {load.p95:.3f} s, {load.errors} errors in {load.steps}")
        if load.p95 >= 0.3 or load.errors:
            break
        held, rate = rate, rate * 1.2
    return held


def load(stack: ExitStack, postgres: Postgres) -> bool:
    """Compare how many actions, and how many bare pages, a server holds per second."""
    site = Site(stack, postgres, NAME, 200, add_study)
    pages = _most_per_second(Crowd(Site(stack, postgres, "bare", 1000).newcomer, 100, 1), 8)
    actions = _most_per_second(Crowd(partial(Player, site, 2), 150, 1), 3 * pages)
    print(f"Held per second: {actions:.0f} actions, {pages:.0f} bare pages")
    return verdict("Actions held per second, against bare pages", actions / pages, at_least=3)


def kills(stack: ExitStack, postgres: Postgres) -> bool:
    """Kill the server ten times on each database, at random moments, and count what is wrong."""
    met = []
    for name, url in (("SQLite", {}), ("PostgreSQL", {"DATABASE_URL": postgres.url()})):
        project = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        create_project(project)
        run_command(project, "new loop --from feedback_loop")
        with Server(project, **url) as server:
            counts = [
                actions_after_a_kill(server, "loop", random.uniform(0, 0.5)) for _ in range(10)
            ]
        acknowledged, lost, doubled = np.sum(counts, axis=0)
        figure = f"{name}: lost or doubled of {acknowledged} acknowledged actions, in 10 kills"
        met.append(verdict(figure, lost + doubled, at_most=0))
    return all(met)


def main(names: list[str]) -> bool:
    met = []
    for part in (cpu, load, kills):
        if not names or part.__name__ in names:
            with ExitStack() as stack:
                met.append(part(stack, stack.enter_context(Postgres())))
    return all(met)


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1:]))
