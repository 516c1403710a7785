"""Read the list of people who withdrew, and leave out their rows and those of unknown items."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import chain, zip_longest
from pathlib import Path

import numpy as np
import pandas as pd

from recommender_core.errors import InputError
from recommender_core.files.garbled_text import note_on_garbled
from recommender_core.files.tables.cells import WORKBOOKS, decode, possible_grids, read_bytes
from recommender_core.files.tables.header import MissingColumns, clean
from recommender_core.files.tables.reading import Table, near_miss, read_table
from recommender_core.files.training_data.column_names import USER

_ID_COLUMNS = ("prolific_pid", "prolific_id", "participant_id", "participant", "user", "id", "pid")
_MAX_NAMED = 5


def read_ids(path: Path) -> set[str]:
    """Return the IDs in a table's column of IDs or, if no header names one, in the whole file."""
    for column in _ID_COLUMNS:
        try:
            table = read_table(path, [column], USER)
        except MissingColumns:
            continue
        except InputError:  # A list need not be a table: it may be empty, or ragged.
            break
        _refuse_flags(table)
        _refuse_all_submissions(table)
        names = [name for name in _ID_COLUMNS if name in table]
        without_gaps = [name for name in names if all(table.text(name))]
        _, ids = table.coded(without_gaps[0] if without_gaps else names[0])
        return set(ids)
    return _ids_without_header(path)


def _ids_without_header(path: Path) -> set[str]:
    """Return every cell of a plain list of IDs, apart from a remark that stands beside them all."""
    rows = []
    if path.suffix.lower() in WORKBOOKS:
        for sheet in possible_grids(path):
            rows += sheet.cells().to_numpy().tolist()
    else:
        rows = [re.split(r"[,;\t|]", line) for line in decode(read_bytes(path)).splitlines()]
    rows = [[clean(cell.strip(' "')) for cell in row] for row in rows if any(row)]
    columns = list(zip_longest(*rows, fillvalue=""))
    # The same word beside every ID, such as `withdrew`, is a remark.
    with_ids = [column for column in columns if len(set(column)) > 1 or len(column) == 1]
    if not with_ids:
        with_ids = columns[:1]
    return set(chain.from_iterable(with_ids)) - {""}


def _refuse_flags(table: Table) -> None:
    """Refuse a list of everyone with a column that says who withdrew: all would be left out."""
    for name in table.frame:
        if not re.search("withdr|exclu|leave|drop|revok", name):
            continue
        cells = table.frame[name].str.lower()
        says_no = cells.isin(("0", "no", "false", "n"))
        if says_no.any():
            position = np.argmax(says_no)
            message = (
                f"`{name}` is {cells.iloc[position]} here, but everyone in this file would be "
                "left out. Keep only the rows of those to leave out."
            )
            raise table.error(position, message)


def _refuse_all_submissions(table: Table) -> None:
    """Refuse Prolific's own file, which lists everyone and not only those who withdrew."""
    if "submission_id" not in table or "status" not in table:
        return
    cells = table.frame.apply(lambda column: column.str.upper().str.replace("_", " "))
    stays = cells["status"].isin(("APPROVED", "AWAITING REVIEW"))
    stays &= ~(cells == "CONSENT REVOKED").any(axis=1)
    if stays.any():
        message = (
            "This submission on Prolific stands, but everyone in this file would be left out. Use "
            "the withdrawn.txt that `recstudy payments EXPORT --prolific FILE` writes. If you do "
            "mean all these people, keep only the column of their IDs."
        )
        raise table.error(np.argmax(stays), message)


def unmatched_ids(leave_out: Collection[str], known: Iterable[str]) -> list[str]:
    """Return the IDs to leave out that are not among the `known` ones in any letter case."""
    folded = {name.casefold() for name in known}
    return sorted(name for name in leave_out if name.casefold() not in folded)


def note_on_unmatched_ids(leave_out: Collection[str], known: Iterable[str]) -> list[str]:
    """Return a note on the IDs to leave out that match nobody, or no note if all match."""
    strangers = unmatched_ids(leave_out, known)
    if not strangers:
        return []
    named = ", ".join(strangers[:_MAX_NAMED])
    if len(strangers) > _MAX_NAMED:
        named += ", …"
    return [f"{len(strangers):,} of the IDs to leave out match nobody: {named:.300}"]


def without_people(table: Table, leave_out: Collection[str]) -> tuple[Table, list[str]]:
    """Return the rows of the users who are not in `leave_out`, and notes for the researcher."""
    if not leave_out:
        return table, []
    codes, users = table.coded("user")
    folded = {name.casefold() for name in leave_out}
    named = np.array([user.casefold() in folded for user in users], dtype=bool)
    if len(table) and named.all():
        raise InputError("--leave-out names every user in this table.", file=table.path)
    notes = [f"Left out {named.sum():,} user(s) on request."] if named.any() else []
    return table.where(~named[codes]), notes + note_on_unmatched_ids(leave_out, users)


def note_on_garbled_users(table: Table) -> list[str]:
    """Return a note if a user's ID looks garbled. One user may then count as two, or two as one."""
    return note_on_garbled("user", table.frame["user"].array.categories.tolist())


def within_catalogue(table: Table, items: Sequence[str]) -> tuple[Table, list[str]]:
    """Return the rows about the catalogue's items, and notes for the researcher."""
    codes, names = table.coded("item")
    known = pd.Index(names, dtype=object).isin(items)
    if known.all():
        return table, []
    outside = [name for name, inside in zip(names, known, strict=True) if not inside]
    hint = near_miss(outside, items)
    if not known.any():
        message = (
            f"No row is about an item of the catalogue: this table has IDs such as "
            f"`{outside[0]:.100}`, and the catalogue such as `{items[0]}`.{hint} "
            "Use the same IDs in both."
        )
        raise InputError(message, file=table.path)
    kept = table.where(known[codes])
    note = (
        f"Left out {len(table) - len(kept):,} of {len(table):,} rows, about {len(outside):,} "
        f"item(s) that are not in the catalogue, such as `{outside[0]:.100}`.{hint}"
    )
    return kept, [note]
