"""Observed ratings."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from recommender_core.data.choices import UNKNOWN_ITEM
from recommender_core.data.column_names import ITEM, RATING, TIME, USER
from recommender_core.data.leaving_out import within_catalogue, without_people
from recommender_core.data.long_table import read_long_table
from recommender_core.data.table import Table
from recommender_core.errors import InputError

COLUMNS = ("user", "item", "rating")
ALIASES = USER | ITEM | RATING


@dataclass(frozen=True, eq=False)
class Ratings:
    """One entry per rating. `user` and `item` are indices into `users` and `items`."""

    users: tuple[str, ...]
    items: tuple[str, ...]
    user: NDArray[np.intp]
    item: NDArray[np.intp]
    value: NDArray[np.float64]
    notes: tuple[str, ...] = ()
    """For the researcher: what was left out or changed, and why."""
    simulated: bool = False
    known_by: NDArray[np.intp] | None = None
    """Where a study dealt the items at random: how many raters of each had met it before."""

    def of_users(self, users: NDArray[np.intp]) -> Self:
        """The others keep their numbers, and have no ratings."""
        kept = np.isin(self.user, users)
        return replace(self, user=self.user[kept], item=self.item[kept], value=self.value[kept])

    def on_scale(self, scale: tuple[float, float]) -> Self:
        """If any rating lies outside `scale`, their range is mapped linearly onto it."""
        lowest, highest = self.value.min(), self.value.max()
        if (scale[0] <= lowest and highest <= scale[1]) or lowest == highest:
            return self
        note = (
            f"The ratings run from {lowest:g} to {highest:g}, and were mapped linearly onto the "
            f"study's scale of {scale[0]:g} to {scale[1]:g}."
        )
        value = np.interp(self.value, (lowest, highest), scale)
        return replace(self, value=value, notes=(*self.notes, note))


def read_ratings(path: Path, items: Sequence[str], leave_out: Collection[str] = ()) -> Ratings:
    """From a file of any size, on any scale."""
    table = read_long_table(path, COLUMNS, ALIASES, ["simulated"])
    simulated = table.marked_simulated
    table, people = without_people(table, leave_out)
    table, outside = within_catalogue(_rated(table), items)
    table, repeats = _latest(table)
    notes = (*people, *outside, *repeats)
    return replace(ratings_from(table, items), notes=notes, simulated=simulated)


def ratings_from(table: Table, items: Sequence[str]) -> Ratings:
    table = _rated(table)
    user, users = table.coded("user")
    item = table.indices("item", items, UNKNOWN_ITEM)
    table.refuse_repeats(user * len(items) + item, "The user {user} rates item {item} twice.")
    return Ratings(tuple(users), tuple(items), user, item, table.numbers("rating"))


def _rated(table: Table) -> Table:
    """A row with an empty rating counts as not rated."""
    table = table.where(table.frame["rating"] != "")
    if not len(table):
        raise InputError("There are no ratings in this table.", file=table.path)
    return table


def _latest(table: Table) -> tuple[Table, list[str]]:
    """Of a user's ratings of one item, the latest, as far as a column of times tells."""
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
    """Numbers or ISO dates. Any other spelling is ambiguous, and counts as unknown."""
    cells = pd.Series(table.text("timestamp"), table.frame.index)
    numbers = pd.to_numeric(cells, errors="coerce")
    if numbers.notna().any():
        return numbers
    return pd.to_datetime(cells, format="ISO8601", errors="coerce", utc=True)
