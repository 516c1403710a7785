"""Read which of two groups each user of the training data belongs to."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from recommender_core.errors import InputError
from recommender_core.files.arrays import Floats
from recommender_core.files.garbled_text import note_on_garbled
from recommender_core.files.tables.reading import Table, near_miss, read_table
from recommender_core.files.training_data.column_names import GROUP, USER

COLUMNS = ("user", "group")
_INITIALS = {"f": "female", "m": "male"}


@dataclass(frozen=True, eq=False)
class UserGroups:
    """UserGroups holds the two groups that de-biasing compares, and who is in which."""

    labels: tuple[str, str]
    sign: Floats
    """A user has 1 in the first group, -1 in the second, and 0 in neither."""
    notes: tuple[str, ...] = ()
    """The notes tell the researcher of users in neither group, and of labels that look garbled."""


def sign_of(group: str | None, labels: Sequence[str]) -> float:
    """Return 1 for the first of the two labels, -1 for the second, and 0 for anything else."""
    return dict(zip(labels, (1.0, -1.0), strict=False)).get(group or "", 0.0)


def read_users(path: Path) -> Table:
    """Read a table with the columns user and group, under any of their usual names."""
    return read_table(path, COLUMNS, USER | GROUP)


def groups_from(table: Table, users: Sequence[str], labels: Sequence[str] = ()) -> UserGroups:
    """Return the group of each of the `users`, from a table that `read_users` has read.

    With `labels`, users of any other group count in neither. Without, there must be two groups.
    """
    table.refuse_repeats(table.coded("user")[0], "The user {user} has two rows.")
    rows = pd.Index(table.text("user"), dtype=object).get_indexer(list(users))
    if (rows < 0).any():
        absent = users[int(np.argmax(rows < 0))]
        hint = near_miss([absent], list(table.text("user")))
        message = f"The user `{absent}` is in the training data but has no group.{hint} Add a row."
        raise InputError(message, file=table.path)
    listed = table.where(np.isin(np.arange(len(table)), rows))
    _, spellings = listed.coded("group")  # This also refuses an empty cell.
    given = [group.casefold() for group in table.text("group")[rows]]
    if set(_INITIALS.values()) == {label.casefold() for label in labels}:
        given = [_INITIALS.get(group, group) for group in given]
    found = sorted(set(given))
    wanted = [label.casefold() for label in labels] if labels else found
    if len(wanted) > 2:
        message = (
            f"There are {len(found)} groups ({', '.join(found):.200}), and de-biasing compares "
            "two. Name them with --groups; other users then train with no group term."
        )
        raise InputError(message, file=table.path, place=f"row {_first_row_of_rarest(listed)}")
    if len(wanted) < 2 or not set(wanted) <= set(found):
        needs = " and ".join(wanted) if labels else "two groups"
        message = (
            f"De-biasing needs users of {needs}, but there are only: {', '.join(found):.200}. "
            "Correct the labels, or leave the users file out."
        )
        raise InputError(message, file=table.path)
    sign = np.array([sign_of(group, wanted) for group in given])
    notes = note_on_garbled("group", spellings)
    if others := np.count_nonzero(sign == 0):
        notes.append(f"{others} user(s) in neither group train with no group term.")
    return UserGroups((wanted[0], wanted[1]), sign, tuple(notes))


def _first_row_of_rarest(table: Table) -> int:
    """Return the first row of the smallest group, which is the likeliest to be a typing error."""
    groups = pd.Series(table.text("group"), table.frame.index).str.casefold()
    return int((groups == groups.value_counts().idxmin()).idxmax())
