"""Make the rows of the tables that the oTree admin offers, and that the simulator imitates.

Each column belongs to the export format that introduced it. A later format's columns come after
the others, so that scripts which rely on positions go on working.
"""

import csv
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from recommender_core.experiment.description import Description
from recommender_core.experiment.records import ROW_TYPES, Participant, columns_of
from recommender_core.experiment.run import Run
from recommender_core.files.tables.writing import as_text

FORMAT = 3
"""The format of the complete export, which its last row states in the column `value`."""
STUDY_TABLE = "study"
END_TABLE = "end"
CANARY = {"item": "007", "text": "Größe", "rating": 3.5, "predicted": 1.234567}
"""The last row also holds these values, which a spreadsheet spoils first if it spoils any."""
_PART_LENGTH = 8000
"""A part of a description of this length fits a spreadsheet's cell, even when quoted again."""

Record = Mapping[str, Any]
"""A Record is one stored row, by column."""


def columns_up_to(last_format: int) -> list[str]:
    """Return the columns that the complete export has in this format."""
    columns = ["table"]
    for export_format in range(1, last_format + 1):
        for record_type in (Participant, *ROW_TYPES):
            columns += columns_of(record_type, [export_format])
    return list(dict.fromkeys(columns))


COLUMNS = columns_up_to(FORMAT)
REQUIRED_COLUMNS = columns_up_to(1)
"""A complete export of any format has these columns."""


def tidy_table(record_type: type, records: Iterable[Record]) -> Iterator[list[Any]]:
    """Yield the header and the rows of one table. Each record names its participant and study."""
    first, later = _first_and_later_columns(record_type)
    columns = ["participant", "study", *(name for name in first if name != "at"), "at", *later]
    yield columns
    for record in records:
        yield _cells(record, columns)


def participant_table(runs: Sequence[Run]) -> Iterator[list[Any]]:
    """Yield the header and a row for each participant, with scale scores and between factors."""
    first, later = _first_and_later_columns(Participant)
    scales = sorted({scale for run in runs for scale in run.memory.scores})
    all_factors = dict.fromkeys(factor for run in runs for factor in run.cell)
    factors = [factor for factor in all_factors if factor not in first]
    yield [*first, *map(score_column, scales), *later, *factors]
    for run in runs:
        person = {name: getattr(run.person, name) for name in (*first, *later)}
        scores = [run.memory.scores.get(scale) for scale in scales]
        yield [*_cells(person, first), *scores, *_cells(person | run.cell, [*later, *factors])]


def score_column(questionnaire: str) -> str:
    return f"score_{questionnaire}"


def complete_table(
    descriptions: Iterable[Description], tables: Mapping[str, Iterable[Record]]
) -> Iterator[list[Any]]:
    """Yield the complete export: all tables under one header, told apart by the column `table`.

    It starts with the description of each version of each study, and ends with a row that counts
    the others.
    """
    yield COLUMNS
    count = 0
    for description in descriptions:
        for record in _description_records(description):
            count += 1
            yield _cells(record, COLUMNS)
    data_columns = COLUMNS[1:]
    for table, records in tables.items():
        for record in records:
            count += 1
            yield [table, *_cells(record, data_columns)]
    yield _cells({"table": END_TABLE, "value": FORMAT, "position": count, **CANARY}, COLUMNS)


def write_complete_table(
    descriptions: Iterable[Description], tables: Mapping[str, Iterable[Record]], path: Path
) -> None:
    """Write the complete export to a file, cell by cell as oTree writes a custom export."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        for row in complete_table(descriptions, tables):
            # Most cells are empty, and skipping those saves a call for each.
            writer.writerow([None if cell is None else _as_otree_writes(cell) for cell in row])


def join_description(parts: Iterable[str]) -> str:
    """Return the JSON of a description, given the `text` of its rows in the order of `position`."""
    return "".join(json.loads(part)[0] for part in parts)


def _description_records(description: Description) -> Iterator[Record]:
    """Yield the rows that hold a description's JSON in numbered parts."""
    text = description.to_json()
    for position, start in enumerate(range(0, len(text), _PART_LENGTH), start=1):
        yield {
            "table": STUDY_TABLE,
            "study": description.name,
            "study_fingerprint": description.study_fingerprint,
            "model_fingerprint": description.model_fingerprint,
            "position": position,
            # As ASCII inside a list, a part survives a spreadsheet's encodings and trimming.
            "text": json.dumps([text[start : start + _PART_LENGTH]]),
        }


def _first_and_later_columns(record_type: type) -> tuple[list[str], list[str]]:
    """Return the record's columns that every format has, and the others."""
    return columns_of(record_type, [1]), columns_of(record_type, range(2, FORMAT + 1))


def _cells(record: Record, columns: Sequence[str]) -> list[Any]:
    """Return the record's value for each column, with texts made safe for a spreadsheet."""
    cells = map(record.get, columns)
    return [as_text(cell) if isinstance(cell, str) else cell for cell in cells]


def _as_otree_writes(cell: Any) -> Any:
    if isinstance(cell, str):
        return cell.replace("\n", " ").replace("\r", " ")
    if isinstance(cell, bool):
        return int(cell)
    return cell
