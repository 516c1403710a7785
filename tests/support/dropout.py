"""Simulate people who arrive at a study, of whom some leave: by default a fifth of one cell."""

import heapq
from collections import Counter
from datetime import timedelta

import numpy as np

from recommender_core.experiment.plan.assignment import PlaceCounter, draw_least_filled_cell
from recommender_core.experiment.plan.cells import cell_name, cells_of
from recommender_core.experiment.records import ACTIVE, COMPLETED, Participant, timestamp
from tests.support.studies import START

FACTORS = {"recommender": ("biased", "debiased"), "intervention": ("no", "yes")}
ARRIVALS, STUDY_MINUTES, PAGES, STALE_MINUTES = 800, 10, 10, 30
LONG_PAGE = PAGES // 2


def spread(minutes_apart, seed, rule="chance", long_page=0):
    """Return the largest difference between finished cells within one of two equal strata."""
    by_stratum = finishers(minutes_apart, seed, rule, long_page)
    return max(int(np.ptp(counts)) for counts in by_stratum)


def with_ten_minute_page(launch_minutes, seed, rule="chance", foreseen=True):
    """Return how many people finish each of two arms, of which the second has the long page.

    Two hundred people arrive, and a tenth of each arm leaves early.
    """
    design = {"factors": {"page": ("short", "long")}, "strata": 1, "arrivals": 200}
    (counts,) = finishers(
        launch_minutes / 200, seed, rule, 9, foreseen=foreseen, abandoning=(0.1, 0.1), **design
    )
    return counts


def finishers(
    minutes_apart,
    seed,
    rule="chance",
    long_page=0,
    *,
    foreseen=True,
    factors=FACTORS,
    strata=2,
    arrivals=ARRIVALS,
    abandoning=(0.2, 0, 0, 0),
):
    """Return, for each stratum, how many people finished in each cell.

    With `minutes_apart` None, each person has finished or gone stale before the next arrives.
    The rule is the server's ("chance"), the same without regard to the page ("blind"), a whole
    place until stale ("whole"), or "random". `long_page` adds so many minutes to one page of the
    last cell, which the study's estimate knows of if it is `foreseen`. `abandoning` has each
    cell's share of people who leave.
    """
    cells = [cell_name(cell) for cell in cells_of(factors)]

    def estimate(cell, page):
        """Return the minutes that the study expects this page to take."""
        is_long = foreseen and rule != "blind" and (cell, page) == (cells[-1], str(LONG_PAGE))
        if is_long:
            return STUDY_MINUTES / PAGES + long_page
        return STUDY_MINUTES / PAGES

    rng = np.random.default_rng(seed)
    places = PlaceCounter(STALE_MINUTES, estimate)
    gaps = rng.exponential(minutes_apart, arrivals) if minutes_apart else [1000] * arrivals
    people = []

    def visit(number, minute):
        """Take one person through the study, and yield the time of each page before it is sent."""
        stratum = str(rng.integers(strata))
        now = START + timedelta(minutes=minute)
        held = {}
        if rule in ("chance", "blind"):
            held = places.held(stratum, now)
        elif rule == "whole":
            held = _whole_places(people, stratum, now)
        cell = cell_name(draw_least_filled_cell(factors, held, rng))
        person = Participant(participant=str(number), stratum=stratum, cell=cell)
        people.append(person)
        # People differ in pace, and pages in length.
        pace = rng.lognormal(-0.05, 0.3)
        minutes = STUDY_MINUTES / PAGES * pace * rng.lognormal(-0.18, 0.6, PAGES)
        if cell == cells[-1]:
            minutes[LONG_PAGE] += long_page
        share = abandoning[cells.index(cell)]
        abandons = share > 0 and rng.random() < share
        sent = rng.integers(PAGES) if abandons else PAGES
        for page, at in enumerate([minute, *(minute + minutes.cumsum()[:sent]).tolist()]):
            if page:
                yield at
            person.status = COMPLETED if page == PAGES else ACTIVE
            # A page that nobody else meets has no times to go by.
            person.screen = f"{number}/{page}" if rule == "blind" else str(page)
            person.last_seen_at = timestamp(START + timedelta(minutes=at))
            places.note(person)

    # The queue holds each person's next event, so that all pages are sent in the order of time.
    queue = [(at, number, visit(number, at)) for number, at in enumerate(np.cumsum(gaps).tolist())]
    while queue:
        _, number, pages = heapq.heappop(queue)
        at = next(pages, None)
        if at is not None:
            heapq.heappush(queue, (at, number, pages))
    finished = Counter((p.stratum, p.cell) for p in people if p.status == COMPLETED)
    return [[finished[str(stratum), cell] for cell in cells] for stratum in range(strata)]


def _whole_places(people, stratum, now):
    """Count, for each cell, everyone in the stratum who has finished or has not gone stale."""
    fresh = timestamp(now - timedelta(minutes=STALE_MINUTES))
    return Counter(
        person.cell
        for person in people
        if person.stratum == stratum
        and (person.status == COMPLETED or person.last_seen_at >= fresh)
    )
