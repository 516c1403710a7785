"""Users' own rankings of a few items."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from recommender_core.errors import InputError
from recommender_core.files.tables.reading import Table
from recommender_core.files.training_data.choices import UNKNOWN_ITEM

COLUMNS = ("user", "item", "rank")
MAX_RANK = 1000


@dataclass(frozen=True, eq=False)
class Rankings:
    """One entry per item ranked. Users and items are indexed as in the choices."""

    user: NDArray[np.intp]
    item: NDArray[np.intp]
    rank: NDArray[np.float64]
    """1 is best. Ties are allowed."""


def rankings_from(table: Table, users: Sequence[str], items: Sequence[str]) -> Rankings:
    if not len(table):
        raise InputError("There are no rankings in this table.", file=table.path)
    user = table.indices("user", users, "Add this user's choices, or remove the ranking.")
    item, rank = table.indices("item", items, UNKNOWN_ITEM), table.numbers("rank")
    table.refuse_repeats(user * len(items) + item, "The user {user} ranks item {item} twice.")
    if (outside := (rank < 1) | (rank > MAX_RANK)).any():
        raise table.error(np.argmax(outside), f"`rank` must be from 1, the best, to {MAX_RANK}.")
    return Rankings(user, item, rank)
