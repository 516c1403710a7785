"""Read users' own rankings of a few items."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recommender_core.errors import InputError
from recommender_core.files.arrays import Floats, Rows
from recommender_core.files.tables.reading import Table
from recommender_core.files.training_data.choices import UNKNOWN_ITEM

COLUMNS = ("user", "item", "rank")
MAX_RANK = 1000


@dataclass(frozen=True, eq=False)
class Rankings:
    """Each array has an entry per ranked item. Users and items are indexed as in the choices."""

    user: Rows
    item: Rows
    rank: Floats
    """A rank of 1 is the best. Ties are allowed."""


def rankings_from(table: Table, users: Sequence[str], items: Sequence[str]) -> Rankings:
    """Return the rankings in a table. `users` and `items` are those of the choices."""
    if not len(table):
        raise InputError("There are no rankings in this table.", file=table.path)
    user = table.indices("user", users, "Add this user's choices, or remove the ranking.")
    item = table.indices("item", items, UNKNOWN_ITEM)
    rank = table.numbers("rank")
    table.refuse_repeats(user * len(items) + item, "The user {user} ranks item {item} twice.")
    outside = (rank < 1) | (rank > MAX_RANK)
    if outside.any():
        raise table.error(np.argmax(outside), f"`rank` must be from 1, the best, to {MAX_RANK}.")
    return Rankings(user, item, rank)
