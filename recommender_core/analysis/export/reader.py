"""Read the complete export, and refuse one that was damaged on its way."""

import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from recommender_core.analysis.export.tables import RECORDS, Export, column_types
from recommender_core.analysis.export.writer import (
    CANARY,
    COLUMNS,
    END_TABLE,
    FORMAT,
    REQUIRED_COLUMNS,
    STUDY_TABLE,
    columns_up_to,
    join_description,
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
_DOWNLOAD_AGAIN = "Download the export again, and use it without saving it in a spreadsheet."
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z")
_VERSION_COLUMNS = ("study", "study_fingerprint", "model_fingerprint")


def read_export(path: Path) -> Export:
    """Read the complete export. `path` is the downloaded file, or a folder that holds it."""
    table = _find_in_folder(path) if path.is_dir() else export_table(path)
    _check_last_row(table)
    # `Table.indices` refuses any value that is not among the known ones.
    table_names = [STUDY_TABLE, END_TABLE, *(record.table for record in RECORDS)]
    table.indices("table", table_names, _DOWNLOAD_AGAIN)
    parts = {
        record.table: _rows_of(table, [record.table], column_types(record)) for record in RECORDS
    }
    frames = {record.table: _typed_frame(parts[record.table], record) for record in RECORDS}

    people = parts[Participant.table]
    people.refuse_repeats(people.text("participant"), "Participant {participant} has two rows.")
    _check_times(people)
    owners = _rows_of(table, [record.table for record in ROW_TYPES], ["participant"])
    owners.indices("participant", list(people.text("participant")), _DOWNLOAD_AGAIN)
    descriptions = _read_descriptions(table)
    people.indices("study", list({each.name for each in descriptions}), _DOWNLOAD_AGAIN)
    return Export.from_frames(descriptions, frames)


def export_table(path: Path) -> Table:
    """Return the cells of a complete export as text, or raise an InputError for any other file."""
    try:
        return read_long_table(path, REQUIRED_COLUMNS, {}, COLUMNS)
    except MissingColumns as error:
        if "table" in error.found and "participant" in error.found:
            missing = next(column for column in REQUIRED_COLUMNS if column not in error.found)
            raise _missing_column_error(missing, path) from None
        message = f"This is not recstudy's complete export. {RIGHT_DOWNLOAD}"
        raise MissingColumns(message, path, error.found) from None
    except InputError as error:
        if error.place or not path.is_file():
            raise
        message = f"{error.message} Is it the right file? {RIGHT_DOWNLOAD}"
        raise InputError(message, file=path) from None


def _find_in_folder(folder: Path) -> Table:
    """Return the one complete export among the folder's files."""
    found = []
    for path in sorted(folder.iterdir()):
        if path.name.startswith(("~$", ".")):  # Skip Excel's lock files and macOS's metadata.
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


def _rows_of(export: Table, tables: Collection[str], columns: Iterable[str]) -> Table:
    """Return the rows of these tables, with those of the columns that the export has.

    The columns are chosen first, because each table uses only a few of the export's many.
    """
    narrow = export.frame[[name for name in columns if name in export]]
    return Table(export.path, narrow).where(export.frame["table"].isin(tables))


def _check_last_row(table: Table) -> None:
    """Check by its last row that the export is whole, and that no spreadsheet has changed it."""
    end = _rows_of(table, [END_TABLE], [*CANARY, "value", "position"])
    if len(end) != 1:
        damage = "two exports were joined" if len(end) else "its last row is gone, so it was cut"
        raise InputError(f"This export is damaged: {damage}. {_DOWNLOAD_AGAIN}", file=table.path)
    for column, original in CANARY.items():
        found = end.text(column)[0]
        if found.replace(",", ".") != str(original):
            damage = f"the check value {original} in `{column}` became {found or 'empty'}"
            raise end.error(0, _spreadsheet_message(damage))
    export_format = end.numbers("value")[0]
    if export_format > FORMAT:
        raise InputError("A newer recstudy wrote this export. Upgrade recstudy.", file=table.path)
    for column in columns_up_to(int(export_format)):
        if column not in table:
            raise _missing_column_error(column, table.path)
    rows_written = int(end.numbers("position")[0])
    if rows_written != len(table) - 1:
        damage = f"it had {rows_written:,} rows and now has {len(table) - 1:,}"
        cure = f"{_DOWNLOAD_AGAIN} To drop participants, use --leave-out."
        raise InputError(f"This export is damaged: {damage}. {cure}", file=table.path)


def _check_times(people: Table) -> None:
    """Check that no spreadsheet has reformatted the participants' times."""
    time_columns = [name for name in column_types(Participant) if name.endswith("_at")]
    for column in time_columns:
        for position, time in enumerate(people.text(column)):
            if time and not _TIMESTAMP.fullmatch(time):
                damage = f"the time in `{column}` became {time:.40}"
                raise people.error(position, _spreadsheet_message(damage))


def _typed_frame(rows: Table, record_type: type) -> pd.DataFrame:
    """Return one table with its numbers and flags parsed. A column that it lacks is left empty."""
    columns: dict[str, Any] = {}
    for name, column_type in column_types(record_type).items():
        if column_type is str:
            columns[name] = pd.Series(rows.text(name), dtype=object)
        elif name not in rows:
            columns[name] = np.full(len(rows), np.nan)
        elif column_type is bool:
            columns[name] = rows.flags(name, required=False)
        else:
            columns[name] = rows.numbers(name, required=False)
    return pd.DataFrame(columns)


def _read_descriptions(table: Table) -> list[Description]:
    """Put each version's description together from its numbered parts."""
    rows = _rows_of(table, [STUDY_TABLE], [*_VERSION_COLUMNS, "position", "text"])
    versions = zip(*(rows.text(column) for column in _VERSION_COLUMNS), strict=True)
    positions = rows.numbers("position")
    parts_by_version: dict[tuple[str, ...], dict[float, str]] = {}
    for version, position, text in zip(versions, positions, rows.text("text"), strict=True):
        parts_by_version.setdefault(version, {})[position] = text
    descriptions = []
    for parts in parts_by_version.values():
        try:
            text = join_description(parts[position] for position in sorted(parts))
            descriptions.append(migrate_description(text))
        except (ValueError, LookupError, TypeError):
            message = f"The study's description in this export is damaged. {_DOWNLOAD_AGAIN}"
            raise InputError(message, file=table.path) from None
    return descriptions


def _missing_column_error(column: str, path: Path) -> InputError:
    return InputError(f"The column `{column}` is gone. {_DOWNLOAD_AGAIN}", file=path)


def _spreadsheet_message(damage: str) -> str:
    return f"A spreadsheet has changed this export: {damage}. {_DOWNLOAD_AGAIN}"
