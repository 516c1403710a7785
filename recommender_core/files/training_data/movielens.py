"""Convert MovieLens (Harper and Konstan 2015) into a catalogue, ratings and users."""

import html
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from recommender_core.errors import InputError
from recommender_core.files.catalogue import ANY_LANGUAGE, Catalogue, Item, write_catalogue
from recommender_core.files.tables.long_table import write_long_table
from recommender_core.files.tables.reading import Table
from recommender_core.files.tables.writing import write_table
from recommender_core.files.training_data import groups
from recommender_core.files.training_data.downloads import is_archive, members_of
from recommender_core.files.training_data.movielens_layouts import (
    FILE_NAMES,
    GENRES_100K,
    read_tables,
)
from recommender_core.files.training_data.ratings import COLUMNS

CITATION = (
    "F. Maxwell Harper and Joseph A. Konstan, The MovieLens Datasets: History and Context, ACM "
    "Transactions on Interactive Intelligent Systems 5(4), 2015, doi:10.1145/2827872"
)
TERMS = (
    "GroupLens's terms: for research, with that citation; no commercial use without permission, "
    "and no claim of endorsement. The data set's README says whether you may redistribute it, "
    "which includes these files."
)
_GENDERS = {"F": "female", "M": "male"}
_NO_GENRES = ("", "unknown", "(no genres listed)", "IMAX")
_YEAR = re.compile(r"\((\d{4})(?:[-–]\d{0,4})?\)(?!.*\(\d{4})")
_ARTICLE_LAST = re.compile(
    r"(^|(?<=\())(a\.k\.a\. )?([^()]+), (The|An?|L[ae]s?|L'|Une?|Il|El|Los|Der|Die|Das)(?= \(|\)|$)"
)


@dataclass(frozen=True, eq=False)
class MovieLens:
    """MovieLens holds the most rated films of that data set, with their ratings and raters."""

    catalogue: Catalogue
    ratings: Table
    """Only the catalogue's films are rated here, in MovieLens's own stars."""
    users: list[str]
    genders: Mapping[str, str]
    """Genders are by user. Most editions of the data set have none."""
    notes: list[str]

    def write(self, folder: Path) -> None:
        """Write items.csv, ratings.csv and, if there are genders, users.csv."""
        write_catalogue(self.catalogue, folder / "items.csv")
        write_long_table(folder / "ratings.csv", self.ratings, COLUMNS)
        if self.genders:
            write_table(folder / "users.csv", groups.COLUMNS, self.genders.items())


def read_movielens(path: Path, top: int) -> MovieLens:
    """Read the `top` most rated films with all their ratings, from GroupLens's zip or folder."""
    if path.is_file() and not is_archive(path):
        raise InputError("Name the folder that holds this file, or GroupLens's zip.", file=path)
    with members_of(path, lambda file: file.name in FILE_NAMES) as members:
        ratings, films, people = read_tables(path, members)
    _check_stars(ratings)
    films.refuse_repeats(films.coded("item")[0], "The film {item} has two rows.")
    cure = f"It is not in {films.path.name}, which may be cut off. Download the data set again."
    film = ratings.indices("item", list(films.text("item")), cure)
    chosen, notes = _most_rated(films, np.bincount(film, minlength=len(films)), top)
    ratings = ratings.where(np.isin(np.arange(len(films)), list(chosen))[film])
    users = ratings.coded("user")[1]
    genders = {} if people is None else _genders(people, users)
    return MovieLens(Catalogue(list(chosen.values())), ratings, users, genders, notes)


def _check_stars(ratings: Table) -> None:
    """Check that every rating lies on MovieLens's scale."""
    stars = ratings.numbers("rating")
    outside = (stars < 0.5) | (stars > 5)
    if outside.any():
        position = np.argmax(outside)
        message = f"MovieLens's ratings run from 0.5 to 5; found {stars[position]:g}."
        raise ratings.error(position, message)


def _most_rated(films: Table, counts: np.ndarray, top: int) -> tuple[dict[int, Item], list[str]]:
    """Return the `top` films by their position in `films`, most rated first, and any notes.

    Of two films with one title, only the more rated one is kept.
    """
    rows = films.frame.to_dict("records")
    chosen: dict[int, Item] = {}
    titles = {"", "unknown"}
    skipped = []
    for position in np.argsort(-counts, kind="stable").tolist():
        if len(chosen) == top or not counts[position]:
            break
        item = _item_of(rows[position])
        if item.titles[ANY_LANGUAGE] in titles:
            skipped.append(item.id)
        else:
            chosen[position] = item
            titles.add(item.titles[ANY_LANGUAGE])
    if not chosen:
        raise InputError("No rated film has a title.", file=films.path)
    notes = []
    if skipped:
        notes.append(
            f"Left out {len(skipped):,} film(s), such as {skipped[0]}, with no title or with the "
            "title and year of a more rated film."
        )
    if len(chosen) < top:
        notes.append(f"There are only {len(chosen):,} rated films, fewer than --top {top}.")
    return chosen, notes


def _item_of(row: Mapping[str, str]) -> Item:
    """Turn a film's row into an item, whose category is its first genre."""
    if "genres" in row:
        listed = row["genres"].split("|")
    else:
        listed = [genre for genre in GENRES_100K if row[genre] == "1"]
    genres = [genre for genre in listed if genre not in _NO_GENRES]
    title = _ARTICLE_LAST.sub(_article_first, html.unescape(row["title"]))
    year = _YEAR.search(title)
    return Item(
        id=row["item"],
        titles={ANY_LANGUAGE: title},
        category=genres[0] if genres else "",
        cells={"year": year[1] if year else "", "genres": "|".join(genres)},
    )


def _article_first(found: re.Match[str]) -> str:
    """Turn `Matrix, The` into `The Matrix`, which is how people know the film."""
    _, alias, name, article = found.groups("")
    space = "" if article.endswith("'") else " "
    return f"{alias}{article}{space}{name}"


def _genders(people: Table, users: list[str]) -> dict[str, str]:
    """Return the gender of each of the `users`, from the data set's table of people."""
    people.refuse_repeats(people.coded("user")[0], "The user {user} has two rows.")
    labels = np.array(list(_GENDERS.values()))
    found = labels[people.indices("gender", list(_GENDERS), "MovieLens has F and M.")]
    genders = dict(zip(people.text("user"), found.tolist(), strict=True))
    for user in users:
        if user not in genders:
            message = f"The user {user} is missing, so it may be cut off. Download it again."
            raise InputError(message, file=people.path)
    return {user: genders[user] for user in users}
