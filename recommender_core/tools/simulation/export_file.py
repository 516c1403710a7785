"""Turn simulated visits into the export that the oTree admin would give."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from recommender_core.analysis.export.tables import Export
from recommender_core.analysis.export.writer import write_complete_table
from recommender_core.experiment.description import Description
from recommender_core.experiment.records import ROW_TYPES, Participant, Row, columns_of
from recommender_core.study import Study

START = datetime(2030, 1, 1, 9, tzinfo=UTC)
"""The simulated clock starts at this time."""
EXPORT_NAME = f"consent_custom_export_{START:%Y-%m-%d}.csv"


@dataclass
class SimulatedVisit:
    """A SimulatedVisit holds what the server would have stored about one person."""

    person: Participant
    rows: list[Row] = field(default_factory=list)


def tables_of(visits: Iterable[SimulatedVisit]) -> dict[str, Iterator[dict[str, Any]]]:
    """Return the records of each of the export's tables, with people in order of arrival."""
    ordered = sorted(visits, key=lambda visit: visit.person.participant)

    def records(kind: type) -> Iterator[dict[str, Any]]:
        columns = columns_of(kind)
        for visit in ordered:
            owner = {"participant": visit.person.participant, "study": visit.person.study}
            for row in (visit.person, *visit.rows):
                if type(row) is kind:
                    record = owner.copy()
                    for column in columns:
                        record[column] = getattr(row, column)
                    yield record

    return {kind.table: records(kind) for kind in (Participant, *ROW_TYPES)}


def export_of(study: Study, visits: Iterable[SimulatedVisit]) -> Export:
    """Return the export of these visits, without writing and reading a file."""
    tables = {name: list(rows) for name, rows in tables_of(visits).items()}
    return Export.from_records([Description.of(study)], tables)


def write_export(study: Study, visits: Iterable[SimulatedVisit], path: Path) -> None:
    write_complete_table([Description.of(study)], tables_of(visits), path)
