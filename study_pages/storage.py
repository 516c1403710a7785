"""Load and save runs and their rows.

Everything here happens inside the transaction of oTree's request, which is committed before the
reply is sent. So a page is stored whole or not at all.
"""

import json
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any

import sqlalchemy as sql
from otree.database import db
from otree.models import Participant, Session
from sqlalchemy.ext import baked

from recommender_core.analysis.export.writer import score_column
from recommender_core.experiment import records
from recommender_core.experiment.description import Description
from recommender_core.experiment.records import Row, columns_of
from recommender_core.experiment.run import Memory, Run
from recommender_core.files.tables.writing import as_text
from recommender_core.migrations import migrate_run
from recommender_core.study import Study
from study_pages.configs import COPIED_COLUMNS, factor_field
from study_pages.tables import PARTICIPANTS, ROWS, VERSIONS

_PERSON_COLUMNS = columns_of(records.Participant)
_ROW_COLUMNS = {record: columns_of(record) for record in ROWS}

# Compiling a statement costs more than running it, so each is built once and cached.
_COMPILED_STATEMENTS = sql.util.LRUCache(100)
_THIS_PERSON = PARTICIPANTS.c.participant_id == sql.bindparam("owner")
_LOAD_RUN = PARTICIPANTS.select().where(_THIS_PERSON)
_slot = Participant.__table__.c
_FIND_BY_CODE = PARTICIPANTS.select().where(
    PARTICIPANTS.c.participant_id
    == sql.select([_slot.id]).where(_slot.code == sql.bindparam("code")).as_scalar()
)
_FIND_SLOT = baked.bakery()(
    lambda database: database.query(Participant).filter(Participant.code == sql.bindparam("code"))
)
_INSERT_RUN = PARTICIPANTS.insert()
_UPDATE_RUN = PARTICIPANTS.update().where(_THIS_PERSON)
_INSERT_ROWS = {record: table.insert() for record, table in ROWS.items()}
_FIND_VERSION = (
    sql.select([VERSIONS.c.id])
    .where(VERSIONS.c.session_id == sql.bindparam("owner"))
    .where(VERSIONS.c.fingerprints == sql.bindparam("version"))
)


def execute(statement: Any, *parameters: Any) -> Any:
    """Run an SQLAlchemy statement in the current request's transaction."""
    connection = db._db.connection().execution_options(compiled_cache=_COMPILED_STATEMENTS)
    return connection.execute(statement, *parameters)


def find_slot(code: str) -> Participant | None:
    """Return oTree's participant with this code, if there is one."""
    return _FIND_SLOT(db._db).params(code=code).one_or_none()


@lru_cache(maxsize=256)
def kept_session(code: str) -> Any:
    """Return those columns of a session that name its study and mode. These never change."""
    columns = Session.id, Session.code, Session.config, Session._vars
    return db.query(*columns).filter(Session.code == code).one()


def load_run(participant_id: int) -> Run | None:
    """Return the run of oTree's participant with this ID, or None if nobody has taken the slot."""
    stored = execute(_LOAD_RUN, {"owner": participant_id}).first()
    return None if stored is None else run_from(stored)


def row_of_participant(code: str) -> Any:
    """Return the row of PARTICIPANTS with this participant code, or None if there is none."""
    return execute(_FIND_BY_CODE, {"code": code}).first()


def runs_of(session_id: int) -> list[Run]:
    """Return the runs of everybody who has arrived in the session."""
    query = PARTICIPANTS.select().where(PARTICIPANTS.c.session_id == session_id)
    return [run_from(stored) for stored in execute(query)]


def run_from(stored: Any) -> Run:
    """Build a Run from a row of the table PARTICIPANTS."""
    person = records.Participant(**{name: stored[name] for name in _PERSON_COLUMNS})
    read_versions = partial(_versions_met, stored["session_id"])
    memory = migrate_run(person, json.loads(stored["memory"]), read_versions)
    return Run(person, Memory.from_stored(memory))


def insert_run(run: Run, participant_id: int, session_id: int) -> None:
    """Store the run of someone who has just arrived."""
    owners = {"participant_id": participant_id, "session_id": session_id}
    execute(_INSERT_RUN, _column_values(run) | owners)


def save_page(run: Run, rows: Sequence[Row], participant_id: int) -> None:
    """Store the run as it is after a page, and append the rows that the page has produced.

    If the page has screened the person out, their answers to the pages before it are deleted.
    """
    execute(_UPDATE_RUN, _column_values(run) | {"owner": participant_id})
    if run.person.status == records.SCREENED_OUT:
        for record, table in ROWS.items():
            if record not in records.KEPT_OF_SCREENED_OUT:
                execute(table.delete().where(table.c.participant_id == participant_id))
    _append(rows, participant_id)


def save_actions(run: Run, rows: Sequence[Row], stored: Any) -> None:
    """Store the few columns of the row `stored` that actions have changed, and their rows."""
    values = _column_values(run)
    changed = {name: values[name] for name in values if values[name] != stored[name]}
    owner = stored["participant_id"]
    execute(_UPDATE_RUN, changed | {"memory": values["memory"], "owner": owner})
    _append(rows, owner)


def _append(rows: Sequence[Row], participant_id: int) -> None:
    for record, insert in _INSERT_ROWS.items():
        columns = _ROW_COLUMNS[record]
        values = [
            {name: getattr(row, name) for name in columns} | {"participant_id": participant_id}
            for row in rows
            if type(row) is record
        ]
        if values:
            execute(insert, values)


def _column_values(run: Run) -> dict[str, Any]:
    values = {name: getattr(run.person, name) for name in _PERSON_COLUMNS}
    values["memory"] = json.dumps(run.memory.to_stored())
    return values


def copy_to_otree(run: Run, participant: Participant) -> None:
    """Copy the person's IDs, conditions and scores to where oTree's wide export finds them."""
    values = {field: getattr(run.person, column) for field, column in COPIED_COLUMNS.items()}
    values |= {score_column(name): score for name, score in run.memory.scores.items()}
    values |= {factor_field(factor): level for factor, level in run.cell.items()}
    for field, value in values.items():
        if isinstance(value, str):
            values[field] = as_text(value)
    participant.vars.update(values)


def note_version(study: Study, session_id: int) -> None:
    """Store the description of this version of the study, if the session has not met it before."""
    if execute(_FIND_VERSION, {"owner": session_id, "version": study.version}).first() is None:
        description = Description.of(study).to_json()
        execute(
            VERSIONS.insert(),
            {"session_id": session_id, "fingerprints": study.version, "description": description},
        )


def _versions_met(session_id: int) -> list[tuple[str, str]]:
    """Return the name and description of each version that the session has met, in that order."""
    query = VERSIONS.select().where(VERSIONS.c.session_id == session_id).order_by(VERSIONS.c.id)
    return [(row.fingerprints, row.description) for row in execute(query)]
