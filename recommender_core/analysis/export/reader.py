"""Reading the complete export, and refusing one that was damaged on its way."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from recommender_core.analysis.export.tables import RECORDS, Export, kinds_of
from recommender_core.analysis.export.writer import (
    CANARY,
    END_TABLE,
    FORMAT,
    REQUIRED_COLUMNS,
    STUDY_TABLE,
    columns_up_to,
)
from recommender_core.errors import InputError
from recommender_core.experiment.description import Description
from recommender_core.experiment.records import ROW_TYPES, Participant
from recommender_core.files.tables.header import MissingColumns
from recommender_core.files.tables.long_table import read_long_table
from recommender_core.files.tables.reading import Table
from recommender_core.migrations import migrate_description

RIGHT_DOWNLOAD = (
    "In the oTree admin, open Data and click “Download the complete export”. A server without "
    "that button lists it as “consent (custom_export)”."
)
_AGAIN = "Download the export again, and use it without saving it in a spreadsheet."
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z")


def read_export(path: Path) -> Export:
    """`path` is the download, or a folder that holds it."""
    table = _in_folder(path) if path.is_dir() else export_table(path)
    _check_whole(table)
    table.indices("table", [STUDY_TABLE, END_TABLE, *(r.table for r in RECORDS)], _AGAIN)
    frames = {record.table: _frame(table, record) for record in RECORDS}
    people = table.where(table.frame["table"] == Participant.table)
    people.refuse_repeats(people.text("participant"), "Participant {participant} has two rows.")
    _check_times(people)
    rows = table.where(table.frame["table"].isin([record.table for record in ROW_TYPES]))
    rows.indices("participant", list(people.text("participant")), _AGAIN)
    descriptions = _descriptions(table)
    people.indices("study", list({description.name for description in descriptions}), _AGAIN)
    return Export.from_frames(descriptions, frames)


def export_table(path: Path) -> Table:
    try:
        return read_long_table(path, REQUIRED_COLUMNS, {}, columns_up_to(FORMAT))
    except MissingColumns as error:
        if "table" in error.found and "participant" in error.found:
            missing = next(column for column in REQUIRED_COLUMNS if column not in error.found)
            raise _column_gone(missing, path) from None
        message = f"This is not recstudy's complete export. {RIGHT_DOWNLOAD}"
        raise MissingColumns(message, path, error.found) from None
    except InputError as error:
        if error.place or not path.is_file():
            raise
        message = f"{error.message} Is it the right file? {RIGHT_DOWNLOAD}"
        raise InputError(message, file=path) from None


def _column_gone(column: str, path: Path) -> InputError:
    return InputError(f"The column `{column}` is gone. {_AGAIN}", file=path)


def _in_folder(folder: Path) -> Table:
    found = []
    for path in sorted(folder.iterdir()):
        if path.name.startswith(("~$", ".")):  # Excel's lock files, and macOS's metadata.
            continue
        if path.suffix.lower() in (".csv", ".tsv", ".xlsx") and path.stat().st_size:
            try:
                found.append(export_table(path))
            except MissingColumns:
                continue
    if not found:
        raise InputError(f"There is no complete export here. {RIGHT_DOWNLOAD}", file=folder)
    if len(found) > 1:
        names = ", ".join(table.path.name for table in found)
        raise InputError(f"There are several exports here ({names}). Name one.", file=folder)
    return found[0]


def _check_whole(table: Table) -> None:
    end = table.where(table.frame["table"] == END_TABLE)
    if len(end) != 1:
        damage = "two exports were joined" if len(end) else "its last row is gone, so it was cut"
        raise InputError(f"This export is damaged: {damage}. {_AGAIN}", file=table.path)
    for column, original in CANARY.items():
        if (found := end.text(column)[0]).replace(",", ".") != str(original):
            damage = f"the check value {original} in `{column}` became {found or 'empty'}"
            raise end.error(0, f"A spreadsheet has changed this export: {damage}. {_AGAIN}")
    if end.numbers("value")[0] > FORMAT:
        raise InputError("A newer recstudy wrote this export. Upgrade recstudy.", file=table.path)
    for column in columns_up_to(int(end.numbers("value")[0])):
        if column not in table.frame:
            raise _column_gone(column, table.path)
    if (counted := int(end.numbers("position")[0])) != len(table) - 1:
        damage = f"it had {counted:,} rows and now has {len(table) - 1:,}"
        cure = "To drop participants, use --leave-out."
        raise InputError(f"This export is damaged: {damage}. {_AGAIN} {cure}", file=table.path)


def _check_times(people: Table) -> None:
    for column in (name for name in kinds_of(Participant) if name.endswith("_at")):
        for position, time in enumerate(people.text(column)):
            if time and not _TIMESTAMP.fullmatch(time):
                damage = f"the time in `{column}` became {time:.40}"
                raise people.error(
                    position, f"A spreadsheet has changed this export: {damage}. {_AGAIN}"
                )


def _frame(table: Table, record: Any) -> pd.DataFrame:
    rows = table.where(table.frame["table"] == record.table)
    columns = {}
    for name, kind in kinds_of(record).items():
        if name not in rows.frame:
            blank = pd.Series("" if kind is str else np.nan, pd.RangeIndex(len(rows)))
            columns[name] = blank.astype(object if kind is str else float)
        elif kind is str:
            columns[name] = pd.Series(rows.text(name), dtype=object)
        else:
            columns[name] = (rows.flags if kind is bool else rows.numbers)(name, required=False)
    return pd.DataFrame(columns)


def _descriptions(table: Table) -> tuple[Description, ...]:
    rows = table.where(table.frame["table"] == STUDY_TABLE)
    parts: dict[tuple[str, ...], dict[float, str]] = {}
    keys = map(rows.text, ("study", "study_fingerprint", "model_fingerprint"))
    for position, text, *key in zip(
        rows.numbers("position"), rows.text("text"), *keys, strict=True
    ):
        parts.setdefault(tuple(key), {})[position] = text
    try:
        return tuple(
            migrate_description("".join(json.loads(p[n])[0] for n in sorted(p)))
            for p in parts.values()
        )
    except (ValueError, LookupError, TypeError):
        message = f"The study's description in this export is damaged. {_AGAIN}"
        raise InputError(message, file=table.path) from None
