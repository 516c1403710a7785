"""The places that each cell holds, over all the sessions that recruit one sample."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import cache, lru_cache

import sqlalchemy as sql
from otree.database import dbq
from otree.models import Session

from recommender_core.experiment import records
from recommender_core.experiment.description import Description
from recommender_core.experiment.plan.places import (
    MAX_ALLOWANCE_MINUTES,
    PageLengths,
    Unfinished,
    chance_of_finishing,
)
from recommender_core.experiment.procedure.page_lengths import page_estimate
from recommender_core.experiment.procedure.procedure import Procedure
from study_pages.enrolment import kind_of, language_of, uses_prolific
from study_pages.storage import execute
from study_pages.tables import PARTICIPANTS, ROWS, VERSIONS

_EVENTS = ROWS[records.Event]
_person, _event = PARTICIPANTS.c, _EVENTS.c
_IN_SESSIONS = _person.session_id.in_(sql.bindparam("sessions", expanding=True))
_IN_STRATUM = _IN_SESSIONS & (_person.stratum == sql.bindparam("within"))
_FINISHED = (
    sql.select([_person.cell, sql.func.count()])
    .where(_IN_STRATUM & (_person.status == records.COMPLETED))
    .group_by(_person.cell)
)
_UNFINISHED = (
    sql.select([_person.cell, _person.screen, _person.last_seen_at])
    .where(_IN_STRATUM & (_person.status == records.ACTIVE) & _person.cell.isnot(None))
    .where(_person.last_seen_at >= sql.bindparam("since"))
)
_PAGE_TIMES = (
    sql.select([_event.id, _person.cell, _event.screen, _event.response_ms])
    .select_from(_EVENTS.join(PARTICIPANTS, _event.participant_id == _person.participant_id))
    .where(_IN_SESSIONS & (_event.event == "submitted") & _event.response_ms.isnot(None))
    .where(_event.id > sql.bindparam("after"))
    .order_by(_event.id)
)


def sessions_of_sample(session: Session) -> list[Session]:
    """This session, and if it is real, the study's other real sessions of the same experiment.

    A second session tops up the first, so they have one planned sample and fill the same cells.
    """
    if kind_of(session) != "real":
        return [session]
    return [
        other
        for other in dbq(Session).filter_by(is_demo=False).order_by(Session.id)
        if other.config["name"] == session.config["name"]
        and kind_of(other) == "real"
        and _experiment_of(other.code) == _experiment_of(session.code)
    ]


@cache
def _experiment_of(session_code: str) -> tuple[object, ...]:
    """What sets a pilot, a rehearsal under devserver or a design with other cells apart."""
    session = Session.objects_get(code=session_code)
    first = sql.select([VERSIONS.c.description]).where(VERSIONS.c.session_id == session.id)
    description = execute(first.order_by(VERSIONS.c.id).limit(1)).scalar()
    factors = Description.from_json(description).factors if description else {}
    return session._vars["mode"], bool(session._vars.get("devserver")), list(factors.items())


def balanced_with(session: Session) -> list[Session]:
    """The sample's sessions in the same language and setting. Each such group is kept even."""
    setting = language_of(session), uses_prolific(session)
    return [s for s in sessions_of_sample(session) if (language_of(s), uses_prolific(s)) == setting]


def places_held(
    session: Session, procedure: Procedure, now: datetime, stratum: str
) -> dict[str, float]:
    """How many people of this stratum are expected to finish, by cell."""
    sessions = balanced_with(session)
    lengths = page_lengths(sessions, procedure)
    stale_after = procedure.study.plan.assignment.stale_after_minutes
    wanted = {"sessions": [each.id for each in sessions], "within": stratum}
    held: dict[str, float] = dict(execute(_FINISHED, wanted).fetchall())
    since = records.timestamp(now - timedelta(minutes=stale_after + MAX_ALLOWANCE_MINUTES))
    for person in map(Unfinished._make, execute(_UNFINISHED, wanted | {"since": since})):
        chance = chance_of_finishing(person, now, stale_after, lengths)
        held[person.cell] = held.get(person.cell, 0) + chance
    return held


class _StoredTimes:
    """Reads each stored page time once, so that an assignment stays quick in a large session."""

    def __init__(self, procedure: Procedure) -> None:
        self.lengths = PageLengths(page_estimate(procedure))
        self._last_read = 0

    def read_new(self, sessions: Sequence[Session]) -> None:
        wanted = {"sessions": [session.id for session in sessions], "after": self._last_read}
        for row_id, cell, page, milliseconds in execute(_PAGE_TIMES, wanted):
            self.lengths.note(cell or "", page, milliseconds / 60_000)
            self._last_read = row_id


@lru_cache(maxsize=16)
def _stored_times(session_codes: tuple[str, ...], procedure: Procedure) -> _StoredTimes:
    """By code, because SQLite gives a deleted session's number to the next one."""
    return _StoredTimes(procedure)


def page_lengths(sessions: Sequence[Session], procedure: Procedure) -> PageLengths:
    """From the study's own estimate, and the times of everyone in these sessions so far."""
    times = _stored_times(tuple(session.code for session in sessions), procedure)
    times.read_new(sessions)
    return times.lengths
