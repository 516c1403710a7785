"""Read each of the three layouts in which GroupLens ships MovieLens into the same three tables."""

from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from recommender_core.errors import InputError
from recommender_core.files.tables import long_table
from recommender_core.files.tables.cells import CellGrid
from recommender_core.files.tables.header import Header
from recommender_core.files.tables.reading import Table
from recommender_core.files.training_data import ratings
from recommender_core.files.training_data.column_names import ITEM
from recommender_core.files.training_data.downloads import Member

GENRES_100K = [
    "unknown",
    "Action",
    "Adventure",
    "Animation",
    "Children's",
    "Comedy",
    "Crime",
    "Documentary",
    "Drama",
    "Fantasy",
    "Film-Noir",
    "Horror",
    "Musical",
    "Mystery",
    "Romance",
    "Sci-Fi",
    "Thriller",
    "War",
    "Western",
]
"""The 100K set has a column of 0 or 1 for each of these genres."""


class MovieLensFile(NamedTuple):
    """A MovieLensFile names one file. If it has no header, it gives its separator and columns."""

    name: str
    separator: str = ""
    columns: Sequence[str] = ()


class MovieLensLayout(NamedTuple):
    """A MovieLensLayout names the files of one edition of the data set."""

    ratings: MovieLensFile
    films: MovieLensFile
    users: MovieLensFile | None = None


_RATED = ("user", "item", "rating", "timestamp")
LAYOUTS = (
    # 20M, 25M, 32M, latest and latest-small
    MovieLensLayout(MovieLensFile("ratings.csv"), MovieLensFile("movies.csv")),
    # 1M, and 10M, which has no users.dat
    MovieLensLayout(
        MovieLensFile("ratings.dat", "::", _RATED),
        MovieLensFile("movies.dat", "::", ("item", "title", "genres")),
        MovieLensFile("users.dat", "::", ("user", "gender", "age", "occupation", "zip")),
    ),
    # 100K
    MovieLensLayout(
        MovieLensFile("u.data", "\t", _RATED),
        MovieLensFile("u.item", "|", ("item", "title", "date", "video", "address", *GENRES_100K)),
        MovieLensFile("u.user", "|", ("user", "age", "gender", "occupation", "zip")),
    ),
)
FILE_NAMES = {file.name for file in chain.from_iterable(LAYOUTS) if file}


class MovieLensTables(NamedTuple):
    """MovieLensTables holds the data set's tables, with our names for their columns."""

    ratings: Table
    films: Table
    users: Table | None


def read_tables(source: Path, members: list[Member]) -> MovieLensTables:
    """Read the ratings, the films and any users from the files of the download `source`."""
    layout, folder = _layout_of(source, {member.path for member in members})
    files = {member.path.name: member for member in members if member.path.parent == folder}
    film_columns = layout.films.columns or ("item", "title", "genres")
    films = _read_file(files, layout.films, film_columns, ITEM)
    users = None
    if layout.users and layout.users.name in files:
        users = _read_file(files, layout.users, ("user", "gender"), {})
    return MovieLensTables(
        _read_file(files, layout.ratings, ratings.COLUMNS, ratings.ALIASES), films, users
    )


def _layout_of(source: Path, paths: set[Path]) -> tuple[MovieLensLayout, Path]:
    """Return the layout of the one data set among these files, and the folder that holds it."""
    found = []
    for layout in LAYOUTS:
        for path in sorted(paths):
            if path.name == layout.ratings.name and path.with_name(layout.films.name) in paths:
                found.append((layout, path.parent))
    if len(found) > 1:
        names = " and ".join(str(folder / layout.ratings.name) for layout, folder in found)
        raise InputError(f"There are several data sets here: {names}. Name one.", file=source)
    if not found:
        pairs = ", or ".join(f"{each.ratings.name} and {each.films.name}" for each in LAYOUTS)
        only = f" There is only {', '.join(sorted({p.name for p in paths}))}." if paths else ""
        message = f"MovieLens has {pairs}.{only} Name GroupLens's zip, or its unpacked folder."
        raise InputError(message, file=source)
    return found[0]


def _read_file(
    files: Mapping[str, Member],
    file: MovieLensFile,
    wanted: Sequence[str],
    aliases: Mapping[str, str],
) -> Table:
    """Read the `wanted` columns of one file. The separator `::` is replaced by a tab first."""
    member = files[file.name]
    header = None
    with member.open() as stream:
        blocks = long_table.blocks_of_lines(member.path, stream, member.size)
        if file.columns:
            separator = file.separator.replace("::", "\t")
            blocks = (
                block.replace(file.separator.encode(), separator.encode()) for block in blocks
            )
            names = list(file.columns)
            header = Header(CellGrid(None, [names], pd.DataFrame, separator), 0, names)
        tables = long_table.tables_in_blocks(member.path, blocks, wanted, aliases, wanted, header)
        table = long_table.join_tables(list(tables))
    if not len(table):
        raise InputError("This file has no rows. Download the data set again.", file=member.path)
    return table
