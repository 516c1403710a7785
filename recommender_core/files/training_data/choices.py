"""Read observed choices: who picked which of the options shown."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from recommender_core.errors import InputError
from recommender_core.files.arrays import Rows
from recommender_core.files.tables.reading import Table

COLUMNS = ("user", "choice_set", "item", "chosen")
MAX_OPTIONS = 30
NO_OPTION = -1
UNKNOWN_ITEM = "Add it to the catalogue, or remove its rows."


@dataclass(frozen=True, eq=False)
class Choices:
    """Each array has an entry per choice set, and holds indices into `users` or `items`."""

    users: tuple[str, ...]
    items: tuple[str, ...]
    user: Rows
    options: Rows
    """Each row has a set's items in the order shown. Smaller sets are padded with NO_OPTION."""
    chosen: Rows
    """Each entry is the item that was picked, and not its place in the set."""

    def __len__(self) -> int:
        return len(self.user)

    def subset(self, keep: NDArray[Any]) -> Self:
        """Return the sets that `keep` selects. Users and items keep their indices."""
        return replace(
            self, user=self.user[keep], options=self.options[keep], chosen=self.chosen[keep]
        )


def choices_from(table: Table, items: Sequence[str]) -> Choices:
    """Return the choices in a table that has one row per option shown.

    `items` are the catalogue's IDs. A set's name need only be unique within its user.
    """
    if not len(table):
        raise InputError("There are no choices in this table.", file=table.path)
    user, users = table.coded("user")
    name, names = table.coded("choice_set")
    item = table.indices("item", items, UNKNOWN_ITEM)
    picked = table.flags("chosen") == 1
    choice_set, _ = pd.factorize(user * len(names) + name)
    table.refuse_repeats(
        choice_set * len(items) + item, "Set {choice_set} of user {user} shows item {item} twice."
    )
    sizes = np.bincount(choice_set)
    picks = np.bincount(choice_set, picked)
    faults = {
        "has no chosen option. Mark one, or remove the set.": picks == 0,
        "has more than one chosen option. Mark exactly one.": picks > 1,
        "has only one option. Add a row for each option that was shown.": sizes == 1,
        f"has more than {MAX_OPTIONS} options, which is the limit.": sizes > MAX_OPTIONS,
    }
    for fault, faulty in faults.items():
        if faulty.any():
            row = np.argmax(faulty[choice_set])
            raise table.error(row, f"Set {names[name[row]]} of user {users[user[row]]} {fault}")

    options = np.full((len(sizes), sizes.max()), NO_OPTION)
    options[choice_set, pd.Series(choice_set).groupby(choice_set).cumcount()] = item
    rows = np.flatnonzero(picked)[np.argsort(choice_set[picked])]
    return Choices(tuple(users), tuple(items), user[rows], options, item[rows])
