"""Count from the database how full each cell is, so that a newcomer can be assigned.

`recommender_core/experiment/plan/assignment.py` explains places, and draws the cell. The count
covers all the sessions that recruit one sample, because a second session tops up the first.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import cache, lru_cache

import sqlalchemy as sql
from otree.database import dbq
from otree.models import Session

from recommender_core.experiment import records
from recommender_core.experiment.duration import page_estimate
from recommender_core.experiment.plan.assignment import (
    MAX_ALLOWANCE_MINUTES,
    PageLengths,
    UnfinishedPerson,
    chance_of_finishing,
)
from recommender_core.experiment.procedure.procedure import Procedure
from recommender_core.migrations import migrate_description
from study_pages.sessions import kind_of, language_of, uses_panel
from study_pages.storage import execute
from study_pages.tables import PARTICIPANTS, ROWS, VERSIONS

_EVENTS = ROWS[records.Event]
_person = PARTICIPANTS.c
_event = _EVENTS.c
_IN_SESSIONS = _person.session_id.in_(sql.bindparam("sessions", expanding=True))
_IN_STRATUM = _IN_SESSIONS & (_person.stratum == sql.bindparam("within"))
_COUNT_FINISHED = (
    sql.select([_person.cell, sql.func.count()])
    .where(_IN_STRATUM & (_person.status == records.COMPLETED))
    .group_by(_person.cell)
)
_LIST_UNFINISHED = (
    sql.select([_person.cell, _person.screen, _person.last_seen_at])
    .where(_IN_STRATUM & (_person.status == records.ACTIVE) & _person.cell.isnot(None))
    .where(_person.last_seen_at >= sql.bindparam("since"))
)
_LIST_PAGE_TIMES = (
    sql.select([_event.id, _person.cell, _event.screen, _event.response_ms])
    .select_from(_EVENTS.join(PARTICIPANTS, _event.participant_id == _person.participant_id))
    .where(_IN_SESSIONS & (_event.event == "submitted") & _event.response_ms.isnot(None))
    .where(_event.id > sql.bindparam("after"))
    .order_by(_event.id)
)


def places_held(
    session: Session, procedure: Procedure, now: datetime, stratum: str
) -> dict[str, float]:
    """Return how many people of this stratum are expected to finish, by cell name."""
    sessions = _sessions_balanced_together(session)
    lengths = page_lengths(sessions, procedure)
    stale_after = procedure.study.plan.assignment.stale_after_minutes
    wanted = {"sessions": [each.id for each in sessions], "within": stratum}
    held: dict[str, float] = dict(execute(_COUNT_FINISHED, wanted).fetchall())
    # Whoever has been silent since before this time has no chance left, and need not be read.
    since = records.timestamp(now - timedelta(minutes=stale_after + MAX_ALLOWANCE_MINUTES))
    for row in execute(_LIST_UNFINISHED, wanted | {"since": since}):
        person = UnfinishedPerson(*row)
        chance = chance_of_finishing(person, now, stale_after, lengths)
        held[person.cell] = held.get(person.cell, 0) + chance
    return held


def sessions_of_sample(session: Session) -> list[Session]:
    """Return the sessions that share this one's planned sample, itself included.

    Those are the study's real sessions of the same experiment. A test or a demo stands alone.
    """
    if kind_of(session) != "real":
        return [session]
    sample = []
    for other in dbq(Session).filter_by(is_demo=False).order_by(Session.id):
        if other.config["name"] != session.config["name"] or kind_of(other) != "real":
            continue
        if _experiment_of(other.code) == _experiment_of(session.code):
            sample.append(other)
    return sample


def _sessions_balanced_together(session: Session) -> list[Session]:
    """Return the sample's sessions that have this one's language, and its setting: panel or lab."""
    setting = language_of(session), uses_panel(session)
    sample = sessions_of_sample(session)
    return [other for other in sample if (language_of(other), uses_panel(other)) == setting]


@cache
def _experiment_of(session_code: str) -> tuple[object, ...]:
    """Return a value that is equal for two sessions of a study if they run the same experiment.

    It tells apart a pilot, a rehearsal under devserver, and a design with other cells.
    """
    session = Session.objects_get(code=session_code)
    versions = sql.select([VERSIONS.c.description]).where(VERSIONS.c.session_id == session.id)
    first_version = execute(versions.order_by(VERSIONS.c.id).limit(1)).scalar()
    factors = migrate_description(first_version).factors if first_version else {}
    return session._vars["mode"], bool(session._vars.get("devserver")), list(factors.items())


def page_lengths(sessions: Sequence[Session], procedure: Procedure) -> PageLengths:
    """Return how long the pages take, by the study's estimate and the times in these sessions."""
    # The key is made of codes, because SQLite gives a deleted session's ID to the next one.
    reader = _page_time_reader(tuple(session.code for session in sessions), procedure)
    reader.read_new_times(sessions)
    return reader.lengths


class _PageTimeReader:
    """This reader takes in each stored page time once, so that assignment stays quick."""

    def __init__(self, procedure: Procedure) -> None:
        self.lengths = PageLengths(page_estimate(procedure))
        self._last_row_read = 0

    def read_new_times(self, sessions: Sequence[Session]) -> None:
        wanted = {"sessions": [session.id for session in sessions], "after": self._last_row_read}
        for row_id, cell, page, milliseconds in execute(_LIST_PAGE_TIMES, wanted):
            self.lengths.note(cell or "", page, milliseconds / 60_000)
            self._last_row_read = row_id


@lru_cache(maxsize=16)
def _page_time_reader(session_codes: tuple[str, ...], procedure: Procedure) -> _PageTimeReader:
    """Return the same reader each time for the same sessions and version of the study."""
    return _PageTimeReader(procedure)
