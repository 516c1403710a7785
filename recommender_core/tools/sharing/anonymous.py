"""Write an export from which nobody can be traced, and which still gives the same results."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import pandas as pd

from recommender_core.analysis.export.tables import RECORDS, Export, column_types
from recommender_core.analysis.export.writer import write_complete_table
from recommender_core.analysis.free_text import has_notes_by_plugin
from recommender_core.experiment.records import timestamp
from recommender_core.tools.sharing.secrets import Secrets

FIRST_ARRIVAL = datetime(2000, 1, 1, tzinfo=UTC)
BETWEEN_ARRIVALS = timedelta(minutes=1)
PRIVATE = ("prolific_pid", "prolific_study_id", "prolific_session_id", "completion_code", "seed")
"""These columns are emptied. A test fails for a new one until someone decides if it is private."""


def write_anonymous(export: Export, path: Path, secrets: Secrets, *, with_text: bool) -> None:
    """Write the export with new codes and made-up times, and without its private columns.

    With `with_text`, free text stays, less any of the secrets. That is typed answers, searches, and
    the notes of a study in which a plug-in writes them: those can quote any answer, even one that
    is withheld.
    """
    people = export.participants
    # Analyses sort by code, so the new codes sort as the old did. The old were random.
    codes = _numbered_names(sorted(people["participant"]), "p")
    by_arrival = people.assign(arrived_at=export.first_seen)
    by_arrival = by_arrival.sort_values(["arrived_at", "participant"])
    sessions = _numbered_names(by_arrival["session"].unique().tolist(), "s")
    # Each person's times move together, so that durations and the order of arrival stay.
    time_shifts = {}
    for position, (code, arrived) in enumerate(by_arrival[["participant", "arrived_at"]].values):
        if arrived:
            new_arrival = FIRST_ARRIVAL + position * BETWEEN_ARRIVALS
            time_shifts[code] = new_arrival - datetime.fromisoformat(arrived)

    frames = {record.table: getattr(export, record.table) for record in RECORDS}
    frames["participants"] = people.drop(columns=list(PRIVATE)).assign(
        session=people["session"].map(sessions)
    )

    def published(free_text: str) -> str:
        return secrets.remove_from(free_text) if with_text else ""

    for table in ("answers", "interactions"):
        rows = frames[table]
        texts = zip(export.chosen_options(rows), rows["text"], strict=True)
        frames[table] = rows.assign(text=[option or published(text) for option, text in texts])
    if has_notes_by_plugin(export):
        listed = export.recommendations
        frames["recommendations"] = listed.assign(note=listed["note"].map(published))
    tables = {
        record.table: _anonymous_records(
            frames[record.table], column_types(record), codes, time_shifts
        )
        for record in RECORDS
    }
    write_complete_table(map(secrets.remove_from_description, export.descriptions), tables, path)


def _numbered_names(names: list[str], prefix: str) -> dict[str, str]:
    """Return a new name for each, such as p01, p02 and so on, that sorts in the same order."""
    width = len(str(len(names)))
    return {name: f"{prefix}{number:0{width}}" for number, name in enumerate(names, start=1)}


def _anonymous_records(
    frame: pd.DataFrame,
    types: Mapping[str, type],
    codes: Mapping[str, str],
    time_shifts: Mapping[str, timedelta],
) -> list[dict[str, Any]]:
    """Return a table's rows as they are stored, with new codes and shifted times."""
    columns = [name for name in types if name in frame]
    time_columns = [name for name in columns if name == "at" or name.endswith("_at")]
    records = []
    for row in frame[columns].to_dict("records"):
        for name in time_columns:
            if row[name]:
                time = datetime.fromisoformat(row[name])
                row[name] = timestamp(time + time_shifts[row["participant"]])
        row["participant"] = codes[row["participant"]]
        present = {name: value for name, value in row.items() if not pd.isna(value)}
        records.append({name: types[name](value) for name, value in present.items()})
    return records
