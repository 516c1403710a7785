"""Time importing and training on simulated MovieLens ratings, beside pandas' reading of them.

python -m benchmarks.movielens [FOLDER]

A folder keeps the simulated files for the next run.
"""

import multiprocessing
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measuring import RECSTUDY, Cost, cost_of, cpu_seconds, verdict
from recommender_core.files.training_data.movielens_layouts import GENRES_100K

RATINGS = 32_000_000
FILMS = 87_000
TOP = 2000
PER_USER = 160
TASTES = 6
USERS_AT_ONCE = 10_000


def write_movielens(folder: Path, count: int) -> None:
    """Write `count` simulated ratings, of which about four in five fall on the top 2,000 films."""
    rng = np.random.default_rng(0)
    films = np.arange(1, FILMS + 1)
    titles = [f"Simulated film {film} ({1950 + film % 70})" for film in films]
    genres = ["|".join(rng.choice(GENRES_100K[1:], 2, replace=False)) for _ in films]
    movies = pd.DataFrame({"movieId": films, "title": titles, "genres": genres})
    movies.to_csv(folder / "movies.csv", index=False)
    popularity = (films + 350.0) ** -1.85
    popularity /= popularity.sum()
    traits = rng.normal(0, 0.5, (FILMS, TASTES))
    quality = rng.normal(3.5, 0.4, FILMS)
    draft = folder / "ratings.partial"
    draft.write_text("userId,movieId,rating,timestamp\n")
    written = 0
    first_user = 1
    while written < count:
        drawn = rng.choice(FILMS, (USERS_AT_ONCE, PER_USER), p=popularity)
        pairs = np.unique(np.arange(USERS_AT_ONCE)[:, None] * FILMS + drawn)[: count - written]
        user, film = np.divmod(pairs, FILMS)
        tastes = rng.normal(0, 0.5, (USERS_AT_ONCE, TASTES))
        liking = quality[film] + (tastes[user] * traits[film]).sum(axis=1)
        stars = np.clip(np.round(2 * rng.normal(liking, 0.7)) / 2, 0.5, 5)
        times = rng.integers(800_000_000, 1_700_000_000, len(pairs))
        whole, half = np.divmod((2 * stars).astype(int), 2)
        cells = [(first_user + user, ","), (film + 1, ","), (whole, "."), (5 * half, ",")]
        with draft.open("ab") as file:
            file.write(_lines([*cells, (times, "\n")]))
        written += len(pairs)
        first_user += USERS_AT_ONCE
    draft.replace(folder / "ratings.csv")


def _lines(cells: list[tuple[np.ndarray, str]]) -> bytes:
    """Return lines of text from columns of whole numbers, each paired with the mark after it.

    pandas would take minutes to write as many lines.
    """
    columns = []
    for numbers, mark in cells:
        for power in range(len(str(numbers.max())) - 1, -1, -1):
            leading = numbers // 10**power
            digits = (ord("0") + leading % 10).astype(np.uint8)
            if power > 0:
                digits[leading == 0] = 0  # Leading zeros become null bytes, which are dropped.
            columns.append(digits)
        columns.append(np.full(len(numbers), ord(mark), np.uint8))
    characters = np.column_stack(columns)
    return characters[characters > 0].tobytes()


def pandas_seconds(path: Path) -> float:
    return min(cpu_seconds(lambda: pd.read_csv(path)) for _ in range(2))


def main(kept: str = "") -> bool:
    """Return whether time and memory meet their targets. `kept` names a folder for the files."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        source = Path(kept).resolve() if kept else folder / "ml"
        # A child's peak memory starts from its parent's, so the parent stays small.
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            if not (source / "ratings.csv").exists():
                source.mkdir(parents=True, exist_ok=True)
                pool.apply(write_movielens, (source, RATINGS))
            reading = pool.apply(pandas_seconds, (source / "ratings.csv",))

        def recstudy(command: str, *paths: Path) -> Cost:
            return cost_of(RECSTUDY, *command.split(), *paths, cwd=folder, quiet=False)

        importing = recstudy(f"import movielens --top {TOP} --out imported", source)
        recstudy("new films --from popularity --items imported/items.csv")
        training = recstudy("train films --ratings imported/ratings.csv --simulated")
    print("\n            CPU s   wall s  peak GB")
    for name, cost in {"import": importing, "train": training}.items():
        print(f"{name:8}" + "".join(f"{value:9.2f}" for value in cost))
    print(f"pandas  {reading:9.2f}")
    ratio = (importing.cpu_seconds + training.cpu_seconds) / reading
    results = [
        verdict("CPU time of import and train / pandas.read_csv", ratio, at_most=10),
        verdict("Peak memory in GB", max(importing.gigabytes, training.gigabytes), at_most=4),
    ]
    return all(results)


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]))
