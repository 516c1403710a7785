"""Measure how often the title search finds a MovieLens film, and how long it takes.

The queries are made from the real titles by rule, with planted typos. They are not what people
typed. This takes about a minute.
"""

import re
import string
import sys
import time
import unicodedata
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.measuring import cpu_seconds, verdict
from recommender_core.experiment.content.title_search import TitleIndex
from recommender_core.files.catalogue import MAX_ITEMS
from tests.support.data_sets import DATA, MISSING

QUERIES = 1000
FIRST_PAGE = 12
"""The step `favourites` shows so many results at once, unless a study says otherwise."""
rng = np.random.default_rng(0)


def films_by_popularity() -> list[str]:
    folder = DATA / "movielens_small"
    if not folder.is_dir():
        raise SystemExit(f"This benchmark {MISSING}.")
    films = pd.read_csv(folder / "movies.csv")
    counts = films["movieId"].map(pd.read_csv(folder / "ratings.csv")["movieId"].value_counts())
    order = counts.fillna(0).sort_values(ascending=False, kind="stable").index
    return films["title"][order].tolist()


def as_spoken(title: str) -> str:
    """Turn "Misérables, Les (1995)" into "les miserables"."""
    name = re.sub(r"^(.*), (The|An?|L[ea]s?|Der|Die|Das|El|Il)$", r"\2 \1", title.split(" (")[0])
    in_ascii = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return " ".join(re.sub(r"[^\w ]", "", in_ascii.lower().replace("-", " ")).split())


def with_typo(kind: str) -> Callable[[str], str]:
    """Return a function that plants one typo at any place of a query, spaces included."""

    def plant(query: str) -> str:
        place = rng.integers(max(len(query) - (kind == "swap"), 1))
        before, rest = query[:place], query[place:]
        letter = rng.choice([other for other in string.ascii_lowercase if other != rest[:1]])
        changed = {
            "wrong": letter + rest[1:],
            "missing": rest[1:],
            "extra": letter + rest,
            "swap": rest[1:2] + rest[:1] + rest[2:],
        }
        return before + changed[kind]

    return plant


def unfinished(query: str) -> str:
    """Leave out the second half of the last word."""
    return query[: len(query) - len(query.rpartition(" ")[2]) // 2]


TYPOS = {
    "A wrong letter": with_typo("wrong"),
    "A letter left out": with_typo("missing"),
    "A letter too many": with_typo("extra"),
    "Two letters swapped": with_typo("swap"),
}
WAYS_TO_TYPE: dict[str, Callable[[str], str]] = {
    "As spoken": lambda query: query,
    "Without its article": lambda query: re.sub(r"^(the|an?) ", "", query),
    "Words in reverse order": lambda query: " ".join(reversed(query.split())),
    "Last word unfinished": unfinished,
    **TYPOS,
    "Unfinished, and a swap": lambda query: with_typo("swap")(unfinished(query)),
}


def scan(lowered: Sequence[str], query: str) -> list[int]:
    """This is the baseline: the titles that contain the query, whatever their case."""
    return [position for position, title in enumerate(lowered) if query in title]


def measure_hits(titles: list[str]) -> bool:
    """Print how often a film drawn at random comes first, and how often on the first page."""
    index, lowered = TitleIndex(titles), [title.lower() for title in titles]
    wanted = rng.choice(len(titles), QUERIES, replace=False)
    print(f"{QUERIES:,} of {len(titles):,} films    first  first page  by substring")
    rates = {}
    for name, way in WAYS_TO_TYPE.items():
        hits = []
        for film in wanted:
            query = way(as_spoken(titles[film]))
            found = index.search(query)
            pages = found[:1], found[:FIRST_PAGE], scan(lowered, query)[:FIRST_PAGE]
            hits.append([film in page for page in pages])
        first, on_page, by_substring = np.mean(hits, axis=0)
        print(f"{name:<24}{first:6.3f}{on_page:12.3f}{by_substring:14.3f}")
        rates[name] = on_page
    worst = min(rates[name] for name in TYPOS)
    return verdict("On the first page, with the hardest kind of typo", worst, at_least=0.95)


def milliseconds(work: Callable[[str], object], query: str) -> float:
    """Return the least of three times, which leaves out what other processes cause."""
    times = []
    for _ in range(3):
        started = time.perf_counter()
        work(query)
        times.append(time.perf_counter() - started)
    return 1000 * min(times)


def large_catalogues(titles: list[str]) -> dict[str, list[str]]:
    """Return catalogues of the largest size: the films repeated, and three simulated hard ones."""
    frequencies = 1 / np.arange(1, 3001)
    characters = rng.choice(3000, (MAX_ITEMS, 10), p=frequencies / frequencies.sum()) + 0x4E00
    return {
        "Films": (titles * 3)[:MAX_ITEMS],
        "All alike": [f"Simulated feature film number {n}" for n in range(MAX_ITEMS)],
        "Chinese characters": ["".join(map(chr, title)) for title in characters],
        "Long texts": [" ".join(titles[n % 9000 : n % 9000 + 20]) for n in range(MAX_ITEMS)],
    }


HARD_QUERIES = [
    "t",
    "the",
    "the a an and der die das le la les",
    " ".join(string.ascii_lowercase),
    "th te to ta st se sa ma me mo an in of on 19 20",
    "ther thes them thel thet theb 1990 1991 2000 2001",
    "simulxted featuer flim nubmer 1",
    "international extraordinary adventures frankenstein christmas documentary",
    "a" * 100,
]


def measure_times(titles: list[str]) -> bool:
    """Print the times among 20,000 titles, beside that of a scan for a substring."""
    print("\nTimes in ms          build  median   worst    scan")
    ratios = []
    for name, catalogue in large_catalogues(titles).items():
        building = cpu_seconds(partial(TitleIndex, catalogue))
        index, lowered = TitleIndex(catalogue), [title.lower() for title in catalogue]
        typed = [with_typo("swap")(title[:100]) for title in rng.choice(catalogue, 300)]
        times = [milliseconds(index.search, query) for query in [*typed, *HARD_QUERIES]]
        scanning = milliseconds(partial(scan, lowered), "matrix")
        figures = 1000 * building, np.median(times), max(times), scanning
        print(f"{name:<18}" + "".join(f"{figure:8.2f}" for figure in figures))
        ratios.append(max(times) / scanning)
    return verdict("Slowest search among the films / a scan for a substring", ratios[0], at_most=4)


if __name__ == "__main__":
    films = films_by_popularity()
    sys.exit(not all([measure_hits(films), measure_times(films)]))
