"""Reading the stored rows for oTree's custom exports."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import sqlalchemy as sql
from otree.database import dbq
from otree.models import BasePlayer, Session

from recommender_core.analysis.export import writer
from recommender_core.experiment.description import Description
from recommender_core.experiment.records import (
    FACTOR_COLUMNS,
    ROW_TYPES,
    Condition,
    Participant,
    columns_of,
)
from study_pages.storage import execute, run_from
from study_pages.tables import PARTICIPANTS, ROWS, VERSIONS

Table = Iterator[list[Any]]
Players = Sequence[BasePlayer]


def _in_sessions(table: sql.Table, players: Players) -> Any:
    return table.c.session_id.in_({player.session_id for player in players})


def _people(players: Players) -> Iterator[dict[str, Any]]:
    """The first release noted `devserver` for a session, and not for each person."""
    sessions = dbq(Session).filter(Session.id.in_({player.session_id for player in players}))
    of_session = {session.id: session._vars.get("devserver") for session in sessions}
    query = PARTICIPANTS.select().where(_in_sessions(PARTICIPANTS, players))
    for person in map(dict, execute(query.order_by(PARTICIPANTS.c.participant_id))):
        if person["devserver"] is None:
            person["devserver"] = of_session[person["session_id"]]
        yield person


def _rows(record: type, players: Players) -> Iterator[dict[str, Any]]:
    table = ROWS[record]
    columns = [PARTICIPANTS.c.participant, PARTICIPANTS.c.study]
    columns += [table.c[name] for name in columns_of(record)]
    joined = table.join(PARTICIPANTS, table.c.participant_id == PARTICIPANTS.c.participant_id)
    query = sql.select(columns).select_from(joined).where(_in_sessions(PARTICIPANTS, players))
    names = [column.name for column in columns]
    for row in execute(query.order_by(table.c.participant_id, table.c.id)):
        yield dict(zip(names, row, strict=True))


def complete(players: Players) -> Table:
    versions = sql.select([VERSIONS.c.description]).where(_in_sessions(VERSIONS, players))
    distinct = dict.fromkeys(text for (text,) in execute(versions.order_by(VERSIONS.c.id)))
    tables: dict[str, Iterator[dict[str, Any]]] = {Participant.table: _people(players)}
    return writer.complete_table(
        map(Description.from_json, distinct),
        tables | {record.table: _rows(record, players) for record in ROW_TYPES},
    )


def participants(players: Players) -> Table:
    return writer.participant_table([run_from(person) for person in _people(players)])


def conditions(players: Players) -> Table:
    """With those whom the first release assigned: it kept their levels in their own row."""
    rows = list(_rows(Condition, players))
    assigned = {row["participant"] for row in rows if not row["step"]}
    for person in (p for p in _people(players) if p["participant"] not in assigned):
        owner = {"participant": person["participant"], "study": person["study"]}
        rows += [owner | {"factor": f, "level": person[f]} for f in FACTOR_COLUMNS if person[f]]
    return writer.tidy_table(Condition, rows)


def tidy(record: type) -> Callable[[Players], Table]:
    return lambda players: writer.tidy_table(record, _rows(record, players))
