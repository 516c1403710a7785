"""Loading and saving runs, inside the transaction of oTree's request."""

import json
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import sqlalchemy as sql
from otree.database import db

from recommender_core.experiment import records
from recommender_core.experiment.description import Description
from recommender_core.experiment.records import Participant, Row, columns_of
from recommender_core.experiment.screens.run import Run
from recommender_core.migrations import runs
from recommender_core.study import Study
from study_pages.tables import PARTICIPANTS, ROWS, VERSIONS

_PERSON = columns_of(Participant)
_COLUMNS = {record: columns_of(record) for record in ROWS}
_person = PARTICIPANTS.c
_THIS_PERSON = _person.participant_id == sql.bindparam("owner")
_LOAD = PARTICIPANTS.select().where(_THIS_PERSON)
_INSERT = PARTICIPANTS.insert()
_UPDATE = PARTICIPANTS.update().where(_THIS_PERSON)
_APPEND = {record: table.insert() for record, table in ROWS.items()}
_VERSION_KNOWN = (
    sql.select([VERSIONS.c.id])
    .where(VERSIONS.c.session_id == sql.bindparam("owner"))
    .where(VERSIONS.c.fingerprints == sql.bindparam("version"))
)
_described = lru_cache(maxsize=8)(Description.from_json)
# Compiling a statement costs more than running it.
_COMPILED = sql.util.LRUCache(100)


def execute(statement: Any, *parameters: Any) -> Any:
    connection = db._db.connection().execution_options(compiled_cache=_COMPILED)
    return connection.execute(statement, *parameters)


def run_from(stored: Any) -> Run:
    person = Participant(**{name: stored[name] for name in _PERSON})
    memory = json.loads(stored["memory"])
    if not runs.is_released(memory):
        return Run(person, memory)
    met = None if person.finished_at else _version_met(person, stored["session_id"])
    return runs.upgraded(person, memory, met)


def _version_met(person: Participant, session_id: int) -> Description | None:
    """The one that they began with, or after an edit the last that their session met."""
    query = VERSIONS.select().where(VERSIONS.c.session_id == session_id).order_by(VERSIONS.c.id)
    noted = list(execute(query))
    own = [row for row in noted if row.fingerprints.startswith(f"{person.study_fingerprint}/")]
    candidates = noted if person.study_changed or not own else own
    return _described(candidates[-1].description) if candidates else None


def load_run(participant_id: int) -> Run | None:
    stored = execute(_LOAD, {"owner": participant_id}).first()
    return None if stored is None else run_from(stored)


def runs_of(session_id: int) -> list[Run]:
    return list(
        map(run_from, execute(PARTICIPANTS.select().where(_person.session_id == session_id)))
    )


def _values(run: Run) -> dict[str, Any]:
    return {name: getattr(run.person, name) for name in _PERSON} | {
        "memory": json.dumps(run.memory)
    }


def insert_run(run: Run, participant_id: int, session_id: int) -> None:
    execute(_INSERT, _values(run) | {"participant_id": participant_id, "session_id": session_id})


def save_page(run: Run, rows: Sequence[Row], participant_id: int) -> None:
    execute(_UPDATE, _values(run) | {"owner": participant_id})
    if run.person.status == records.SCREENED_OUT:
        for table in (
            t for record, t in ROWS.items() if record not in records.KEPT_OF_SCREENED_OUT
        ):
            execute(table.delete().where(table.c.participant_id == participant_id))
    for record, statement in _APPEND.items():
        names = _COLUMNS[record]
        values = [
            {name: getattr(row, name) for name in names} | {"participant_id": participant_id}
            for row in rows
            if type(row) is record
        ]
        if values:
            execute(statement, values)


def note_version(study: Study, session_id: int) -> None:
    """Keep the description of each version of the study that a session meets."""
    if execute(_VERSION_KNOWN, {"owner": session_id, "version": study.version}).first() is None:
        description = Description.of(study).to_json()
        execute(
            VERSIONS.insert(),
            {"session_id": session_id, "fingerprints": study.version, "description": description},
        )
