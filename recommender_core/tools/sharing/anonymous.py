"""An export from which nobody can be traced, and which gives the same results."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import pandas as pd

from recommender_core.analysis.export.tables import RECORDS, Export, kinds_of
from recommender_core.analysis.export.writer import write_complete_table
from recommender_core.experiment.records import timestamp
from recommender_core.tools.sharing.secrets import Secrets

FIRST_ARRIVAL = datetime(2000, 1, 1, tzinfo=UTC)
BETWEEN_ARRIVALS = timedelta(minutes=1)
PRIVATE = ("prolific_pid", "prolific_study_id", "prolific_session_id", "completion_code", "seed")
"""Emptied. A test fails for a new column until someone decides whether it belongs here."""


def write_anonymous(export: Export, path: Path, secrets: Secrets, *, with_text: bool) -> None:
    """With `with_text`, typed answers stay, less any of the secrets."""
    people = export.participants
    # Analyses sort by code, so the new codes sort as the old did. The old were random.
    codes = _renamed(sorted(people["participant"]), "p")
    by_arrival = people.assign(arrived_at=export.first_seen).sort_values(
        ["arrived_at", "participant"]
    )
    shifts = {
        code: FIRST_ARRIVAL + place * BETWEEN_ARRIVALS - datetime.fromisoformat(arrived)
        for place, (code, arrived) in enumerate(by_arrival[["participant", "arrived_at"]].values)
        if arrived
    }
    frames = {record.table: getattr(export, record.table) for record in RECORDS}
    frames["participants"] = people.drop(columns=list(PRIVATE)).assign(
        session=people["session"].map(_renamed(by_arrival["session"].unique().tolist(), "s"))
    )
    frames["answers"] = export.answers.assign(
        text=_answer_texts(export, secrets if with_text else None)
    )
    tables = {
        record.table: _records(frames[record.table], kinds_of(record), codes, shifts)
        for record in RECORDS
    }
    write_complete_table(map(secrets.removed_from_description, export.descriptions), tables, path)


def _renamed(names: list[str], prefix: str) -> dict[str, str]:
    width = len(str(len(names)))
    return {name: f"{prefix}{number:0{width}}" for number, name in enumerate(names, start=1)}


def _answer_texts(export: Export, free_text: Secrets | None) -> list[str]:
    pairs = zip(export.chosen_options, export.answers["text"], strict=True)
    return [option or (free_text.removed_from(text) if free_text else "") for option, text in pairs]


def _records(
    frame: pd.DataFrame,
    kinds: Mapping[str, type],
    codes: Mapping[str, str],
    shifts: Mapping[str, timedelta],
) -> list[dict[str, Any]]:
    """Each person's times move together, so that durations and the order of arrival stay."""
    kept = [name for name in kinds if name in frame]
    times = [name for name in kept if name == "at" or name.endswith("_at")]
    records = []
    for row in frame[kept].to_dict("records"):
        for name in (name for name in times if row[name]):
            row[name] = timestamp(datetime.fromisoformat(row[name]) + shifts[row["participant"]])
        row["participant"] = codes[row["participant"]]
        present = {name: value for name, value in row.items() if not pd.isna(value)}
        records.append({name: kinds[name](value) for name, value in present.items()})
    return records
