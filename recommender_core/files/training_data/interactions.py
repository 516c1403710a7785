"""Read implicit feedback: clicks, plays or purchases."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from recommender_core.errors import InputError
from recommender_core.files.arrays import Floats, Rows
from recommender_core.files.tables.long_table import first_cells, read_long_table
from recommender_core.files.tables.reading import Table
from recommender_core.files.training_data import labels
from recommender_core.files.training_data.choices import UNKNOWN_ITEM
from recommender_core.files.training_data.column_names import COUNT, ITEM, USER
from recommender_core.files.training_data.leaving_out import (
    note_on_garbled_users,
    within_catalogue,
    without_people,
)

COLUMNS = ("user", "item")


@dataclass(frozen=True, eq=False)
class Interactions:
    """Each array has an entry per pair of a user and an item that they interacted with.

    `user` and `item` are indices into `users` and `items`.
    """

    users: tuple[str, ...]
    items: tuple[str, ...]
    user: Rows
    item: Rows
    count: Floats
    """Each pair occurred so many times, which is more than 0."""
    notes: tuple[str, ...] = ()
    """The notes tell the researcher what was left out, and why."""
    simulated: bool = False


def read_interactions(
    path: Path, items: Sequence[str], leave_out: Collection[str] = ()
) -> Interactions:
    """Read the interactions with the catalogue's `items`, without the users in `leave_out`.

    A row is one event, or several if there is a column `count`. Times are not used.
    """
    aliases = USER | ITEM | COUNT
    maybe_labels = labels.possible_labels(first_cells(path, COLUMNS, aliases))
    table = read_long_table(path, COLUMNS, aliases, ["count", "simulated", *maybe_labels])
    simulated = table.marked_simulated
    table, people = without_people(table, leave_out)
    table, unlabelled = labels.only_positive(table, maybe_labels)
    table, uncounted = _with_positive_count(table)
    table, outside = within_catalogue(table, items)
    user, users = table.coded("user")
    pairs = user * len(items) + table.indices("item", items, UNKNOWN_ITEM)
    pairs, count = _summed_by_pair(pairs, table.numbers("count") if "count" in table else None)
    user, item = np.divmod(pairs, len(items))
    notes = (*people, *unlabelled, *uncounted, *outside, *note_on_garbled_users(table))
    return Interactions(tuple(users), tuple(items), user, item, count, notes, simulated)


def _with_positive_count(table: Table) -> tuple[Table, list[str]]:
    """Return the rows whose count is above 0. Shops record a return as a negative quantity."""
    kept = table.where(table.counts("count") > 0) if "count" in table else table
    if not len(kept):
        raise InputError("There are no interactions in this table.", file=table.path)
    if len(kept) == len(table):
        return table, []
    return kept, [f"Left out {len(table) - len(kept):,} row(s) whose count is 0 or less."]


def _summed_by_pair(pairs: Rows, counts: Floats | None) -> tuple[Rows, Floats]:
    """Return the distinct pairs, and each one's sum of `counts`, or else its number of rows."""
    if counts is None:
        distinct, events = np.unique(pairs, return_counts=True)
        return distinct, events.astype(float)
    order = np.argsort(pairs)
    pairs = pairs[order]
    starts = np.flatnonzero(np.append(True, pairs[1:] != pairs[:-1]))
    return pairs[starts], np.add.reduceat(counts[order], starts)
