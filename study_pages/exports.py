"""Read the stored rows for the downloads that oTree calls custom exports.

oTree calls each export with the players of the sessions that were chosen, and writes the rows that
it yields to a CSV file. consent/__init__.py gives the exports their names.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import sqlalchemy as sql
from otree.database import dbq
from otree.models import BasePlayer, Session

from recommender_core.analysis.export import writer
from recommender_core.errors import InputError
from recommender_core.experiment.description import Description
from recommender_core.experiment.records import ROW_TYPES, Condition, Participant, columns_of
from recommender_core.migrations import migrate_description, server_data
from study_pages.storage import execute, run_from
from study_pages.tables import PARTICIPANTS, ROWS, VERSIONS
from study_pages.versions.on_disk import served_study

CsvRows = Iterator[list[Any]]
Players = Sequence[BasePlayer]


def export_everything(players: Players) -> CsvRows:
    """Return the complete export: every table, and the description of each version of the study."""
    session_ids = _session_ids(players)
    query = sql.select([VERSIONS.c.description]).where(VERSIONS.c.session_id.in_(session_ids))
    texts = dict.fromkeys(text for (text,) in execute(query.order_by(VERSIONS.c.id)))
    # Several sessions may have met the same version, perhaps under other labels. The last counts.
    descriptions = {
        (each.name, each.study_fingerprint, each.model_fingerprint): each
        for each in map(migrate_description, texts)
    }
    tables = {Participant.table: _stored_people(session_ids)}
    for record in ROW_TYPES:
        tables[record.table] = _stored_rows(record, session_ids)
    return writer.complete_table(map(_with_current_labels, descriptions.values()), tables)


def _with_current_labels(stored: Description) -> Description:
    """Return a version with the labels of the served study, if that is still the same design.

    Rewording a label makes no new version, so the database keeps the labels of the launch.
    """
    with suppress(InputError):
        study = served_study(stored.name)
        if study.fingerprint == stored.study_fingerprint:
            return stored.with_labels(study.plan.labels)
    return stored


def export_participants(players: Players) -> CsvRows:
    """Return one row per participant, with their scale scores and their assigned levels."""
    runs = [run_from(person) for person in _stored_people(_session_ids(players))]
    return writer.participant_table(runs)


def export_conditions(players: Players) -> CsvRows:
    """Return the table `conditions`, which lists the levels that each participant has met."""
    session_ids = _session_ids(players)
    rows = list(_stored_rows(Condition, session_ids))
    return writer.tidy_table(
        Condition, server_data.complete_conditions(rows, _stored_people(session_ids))
    )


def export_of(record: type) -> Callable[[Players], CsvRows]:
    """Return a function that exports the table of one class of row, such as Answer."""

    def export_table(players: Players) -> CsvRows:
        return writer.tidy_table(record, _stored_rows(record, _session_ids(players)))

    return export_table


def _session_ids(players: Players) -> set[int]:
    return {player.session_id for player in players}


def _stored_people(session_ids: set[int]) -> Iterator[server_data.StoredRow]:
    """Yield the row of each participant in these sessions, in the order of their slots."""
    sessions = dbq(Session).filter(Session.id.in_(session_ids))
    session_vars = {session.id: session._vars for session in sessions}
    query = PARTICIPANTS.select().where(PARTICIPANTS.c.session_id.in_(session_ids))
    for person in execute(query.order_by(PARTICIPANTS.c.participant_id)):
        yield server_data.complete_person(dict(person), session_vars[person["session_id"]])


def _stored_rows(record: type, session_ids: set[int]) -> Iterator[server_data.StoredRow]:
    """Yield one table's rows in these sessions, each with its participant's code and study."""
    table = ROWS[record]
    columns = [PARTICIPANTS.c.participant, PARTICIPANTS.c.study]
    columns += [table.c[name] for name in columns_of(record)]
    joined = table.join(PARTICIPANTS, table.c.participant_id == PARTICIPANTS.c.participant_id)
    query = (
        sql.select(columns).select_from(joined).where(PARTICIPANTS.c.session_id.in_(session_ids))
    )
    names = [column.name for column in columns]
    for row in execute(query.order_by(table.c.participant_id, table.c.id)):
        yield dict(zip(names, row, strict=True))
