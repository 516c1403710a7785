"""The tables that the oTree admin offers, and that the simulator imitates."""

import csv
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from recommender_core.experiment.description import Description
from recommender_core.experiment.records import ROW_TYPES, Participant, columns_of
from recommender_core.experiment.run import Run
from recommender_core.files.tables.writing import as_text

FORMAT = 2
"""In the `value` of the complete export's last row."""
STUDY_TABLE, END_TABLE = "study", "end"


def columns_up_to(last_format: int) -> list[str]:
    """Each format's new columns come after the older ones."""
    columns = ["table"]
    for since in range(1, last_format + 1):
        columns += [c for record in (Participant, *ROW_TYPES) for c in columns_of(record, [since])]
    return list(dict.fromkeys(columns))


COLUMNS = columns_up_to(FORMAT)
REQUIRED_COLUMNS = columns_up_to(1)
CANARY = {"item": "007", "text": "Größe", "rating": 3.5, "predicted": 1.234567}
"""Also in the last row: values that a spreadsheet spoils first, if it spoils any."""

Record = Mapping[str, Any]


def _cells(record: Record, columns: Sequence[str]) -> list[Any]:
    cells = map(record.get, columns)
    return [as_text(cell) if isinstance(cell, str) else cell for cell in cells]


def tidy_table(record_type: type, records: Iterable[Record]) -> Iterator[list[Any]]:
    """One table of rows, with a header. Each record also names its participant and study."""
    released = [column for column in columns_of(record_type, [1]) if column != "at"]
    later = columns_of(record_type, range(2, FORMAT + 1))
    columns = ["participant", "study", *released, "at", *later]
    yield columns
    for record in records:
        yield _cells(record, columns)


def participant_table(runs: Sequence[Run]) -> Iterator[list[Any]]:
    """Participants with their scale scores, and their level of each between factor."""
    released, later = columns_of(Participant, [1]), columns_of(Participant, range(2, FORMAT + 1))
    scales = sorted({scale for run in runs for scale in run.memory.scores})
    factors = list(dict.fromkeys(f for run in runs for f in run.cell if f not in released))
    yield [*released, *map(score_column, scales), *later, *factors]
    for run in runs:
        person = {name: getattr(run.person, name) for name in (*released, *later)}
        scores = map(run.memory.scores.get, scales)
        yield [*_cells(person, released), *scores, *_cells(person | run.cell, [*later, *factors])]


def score_column(questionnaire: str) -> str:
    return f"score_{questionnaire}"


def complete_table(
    descriptions: Iterable[Description], tables: Mapping[str, Iterable[Record]]
) -> Iterator[list[Any]]:
    """Every table under one header; the column `table` tells them apart.

    It starts with each version of each study, in numbered parts, and ends with a row that counts
    the others.
    """
    yield COLUMNS
    count = 0
    for row in _content(descriptions, tables):
        count += 1
        yield row
    yield _cells({"table": END_TABLE, "value": FORMAT, "position": count, **CANARY}, COLUMNS)


def write_complete_table(
    descriptions: Iterable[Description], tables: Mapping[str, Iterable[Record]], path: Path
) -> None:
    """Cell by cell as oTree writes a custom export."""
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = complete_table(descriptions, tables)
        csv.writer(file).writerows([_as_otree_writes(cell) for cell in row] for row in rows)


def _as_otree_writes(cell: Any) -> Any:
    if isinstance(cell, str):
        return cell.replace("\n", " ").replace("\r", " ")
    return int(cell) if isinstance(cell, bool) else cell


def _content(
    descriptions: Iterable[Description], tables: Mapping[str, Iterable[Record]]
) -> Iterator[list[Any]]:
    for description in descriptions:
        version = {
            "table": STUDY_TABLE,
            "study": description.name,
            "study_fingerprint": description.study_fingerprint,
            "model_fingerprint": description.model_fingerprint,
        }
        for position, part in enumerate(_split(description.to_json()), start=1):
            yield _cells(version | {"position": position, "text": part}, COLUMNS)
    for table, records in tables.items():
        for record in records:
            yield [table, *_cells(record, COLUMNS[1:])]


def _split(text: str) -> Iterator[str]:
    for start in range(0, len(text), 8000):
        yield json.dumps([text[start : start + 8000]])
