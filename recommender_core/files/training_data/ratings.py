"""Read observed ratings, and leave out the rows that training cannot use."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from recommender_core.errors import InputError
from recommender_core.files.arrays import Counts, Floats, Rows
from recommender_core.files.tables.long_table import read_long_table
from recommender_core.files.tables.reading import MISSING, Table
from recommender_core.files.training_data.choices import UNKNOWN_ITEM
from recommender_core.files.training_data.column_names import ITEM, RATING, TIME, USER
from recommender_core.files.training_data.leaving_out import (
    note_on_garbled_users,
    within_catalogue,
    without_people,
)
from recommender_core.files.training_data.rating_codes import Scale, refuse_codes

COLUMNS = ("user", "item", "rating")
ALIASES = USER | ITEM | RATING


@dataclass(frozen=True, eq=False)
class Ratings:
    """Each array has an entry per rating. `user` and `item` index `users` and `items`."""

    users: tuple[str, ...]
    items: tuple[str, ...]
    user: Rows
    item: Rows
    value: Floats
    notes: tuple[str, ...] = ()
    """The notes tell the researcher what was left out or changed, and why."""
    simulated: bool = False
    known_by: Counts | None = None
    """If a study dealt the items at random, this counts each one's raters who knew it before."""
    scale: Scale | None = None
    """The lowest and the highest possible rating are known only if the researcher named them."""

    def of_users(self, users: Rows) -> Self:
        """Return only these users' ratings. All users keep their indices."""
        kept = np.isin(self.user, users)
        return replace(self, user=self.user[kept], item=self.item[kept], value=self.value[kept])

    def on_scale(self, scale: Scale) -> Self:
        """Return the ratings mapped linearly from their own scale onto `scale`.

        If their own is not known, they are mapped from their range, and only if it exceeds `scale`.
        """
        lowest, highest = self.scale or (self.value.min(), self.value.max())
        is_inside = scale[0] <= lowest and highest <= scale[1]
        if self.scale == scale or (is_inside and not self.scale) or lowest == highest:
            return self
        note = (
            f"The ratings run from {lowest:g} to {highest:g}, and were mapped linearly onto the "
            f"study's scale of {scale[0]:g} to {scale[1]:g}."
        )
        value = np.interp(self.value, (lowest, highest), scale)
        return replace(self, value=value, notes=(*self.notes, note), scale=scale)


def read_ratings(
    path: Path,
    items: Sequence[str],
    leave_out: Collection[str] = (),
    scale: Scale | None = None,
    study_scale: Scale | None = None,
) -> Ratings:
    """Read the ratings of the catalogue's `items` from a file, without the users in `leave_out`.

    With the file's `scale`, numbers outside it are left out. Without, a number that seems to stand
    for "not rated" is refused, unless the ratings span exactly the `study_scale`.
    """
    table = read_long_table(path, COLUMNS, ALIASES, ["simulated"])
    simulated = table.marked_simulated
    table, people = without_people(table, leave_out)
    table, missing = _without_missing(table)
    table, outside = within_catalogue(_without_empty_ratings(table), items)
    table, beyond = _within_scale(table, scale)
    table, repeats = _only_latest(table)
    ratings = ratings_from(table, items)
    zeros = [] if scale else refuse_codes(table, ratings.value, study_scale)
    notes = (*people, *missing, *outside, *beyond, *repeats, *zeros, *note_on_garbled_users(table))
    return replace(ratings, notes=notes, simulated=simulated, scale=scale)


def _without_missing(table: Table) -> tuple[Table, list[str]]:
    """Return the rows whose rating is not a word such as NA, and a note on the others."""
    words = [cell for cell in table.frame["rating"].cat.categories if cell.lower() in MISSING]
    kept = table.where(~table.frame["rating"].isin(words)) if words else table
    if len(kept) == len(table):
        return table, []
    return kept, [f"Left out {len(table) - len(kept):,} row(s) whose rating is {words[0]}."]


def _within_scale(table: Table, scale: Scale | None) -> tuple[Table, list[str]]:
    """Return the rows whose rating lies on the scale, if one is known, and a note on the others."""
    if scale is None:
        return table, []
    values = table.numbers("rating")
    inside = (scale[0] <= values) & (values <= scale[1])
    if inside.all():
        return table, []
    found = f"outside {scale[0]:g} to {scale[1]:g}, such as {values[np.argmin(inside)]:g}"
    if not inside.any():
        raise InputError(f"Every rating is {found}. Correct --scale.", file=table.path)
    return table.where(inside), [f"Left out {np.count_nonzero(~inside):,} rating(s) {found}."]


def ratings_from(table: Table, items: Sequence[str]) -> Ratings:
    """Return the ratings in a table. An unknown item or a repeated rating is an error here."""
    table = _without_empty_ratings(table)
    user, users = table.coded("user")
    item = table.indices("item", items, UNKNOWN_ITEM)
    table.refuse_repeats(user * len(items) + item, "The user {user} rates item {item} twice.")
    return Ratings(tuple(users), tuple(items), user, item, table.numbers("rating"))


def _without_empty_ratings(table: Table) -> Table:
    """Return the rows that have a rating. An empty cell means that the item was not rated."""
    table = table.where(table.frame["rating"] != "")
    if not len(table):
        raise InputError("There are no ratings in this table.", file=table.path)
    return table


def _only_latest(table: Table) -> tuple[Table, list[str]]:
    """Keep only a user's latest rating of an item, if a column of times tells which that is."""
    user, item = table.frame["user"].cat, table.frame["item"].cat
    pairs = user.codes.to_numpy(np.int64) * len(item.categories) + item.codes.to_numpy()
    ordered = np.sort(pairs)
    repeated = np.isin(pairs, ordered[1:][ordered[1:] == ordered[:-1]])
    if not repeated.any():
        return table, []
    rows = table.frame.index[repeated]
    # Times are the costliest column, so they are read only for these rows.
    timed = read_long_table(table.path, COLUMNS, ALIASES | TIME, ["timestamp"], rows)
    if "timestamp" not in timed:
        return table, []
    found = timed.frame.assign(timestamp=_times(timed))
    latest = found.groupby(["user", "item"], observed=True)["timestamp"].transform("max")
    kept = found[~(found["timestamp"] < latest)].drop_duplicates()
    dropped = rows.difference(kept.index)
    note = f"Left out {len(dropped):,} rating(s) of an item that the same user rated again."
    return table.where(~table.frame.index.isin(dropped)), [note]


def _times(table: Table) -> pd.Series:
    """Return the times as numbers or ISO dates. Any other spelling is ambiguous, so is unknown."""
    cells = pd.Series(table.text("timestamp"), table.frame.index)
    numbers = pd.to_numeric(cells, errors="coerce")
    if numbers.notna().any():
        return numbers
    return pd.to_datetime(cells, format="ISO8601", errors="coerce", utc=True)
