"""A study's link: who gets a place, who resumes, and who is turned away."""

from typing import Any, NamedTuple

import sqlalchemy as sql
from otree.models import Participant, Session
from otree.room import BaseRoom
from otree.session import SESSION_CONFIGS_DICT
from otree.views.participant import get_participant_by_cookies
from starlette.requests import Request
from starlette.responses import Response

from recommender_core.errors import InputError
from recommender_core.experiment import records
from recommender_core.experiment.plan.identity import (
    ID_COLUMNS,
    Ids,
    Query,
    given_id,
    ids_in,
    label_for,
    link_parameters,
)
from recommender_core.experiment.plan.panel import Panel
from recommender_core.study import Study
from study_pages import storage
from study_pages.configs import is_study
from study_pages.enrolment import (
    enrol,
    kind_of,
    language_of,
    procedure_for_newcomers,
    uses_prolific,
)
from study_pages.proof import own_address, to_own_page
from study_pages.responses import RENDERER, html_page, unavailable
from study_pages.returning import way_back
from study_pages.tables import PARTICIPANTS
from study_pages.versions import last_known

_slot, _person = Participant.__table__.c, PARTICIPANTS.c
_EARLIER_PART = (
    sql.select([_person.participant, _person.language, _person.prolific_session_id])
    .where(_slot.label == sql.bindparam("label"))
    .where(_slot.id == _person.participant_id)
    .where(_person.study == sql.bindparam("study"))
    .where(_person.session_kind == "real")
    .where(_person.consented_at.isnot(None))
)


class Link(NamedTuple):
    """What participants are sent to."""

    path: str
    panel: Panel | None

    def __str__(self) -> str:
        return self.path + (self.panel.link_query() if self.panel else "")


def panel_of(name: str, session: Session | None = None) -> Panel:
    """Prolific's, if no version of the study can be read."""
    try:
        return (procedure_for_newcomers(session)[0].study if session else last_known(name)).panel
    except InputError:
        return Panel(type="prolific")


def link_to(session: Session) -> Link:
    """Its room's, or else its own."""
    room, name = session.get_room(), session.config["name"]
    if room and may_serve(room.name, name):
        path = f"/room/{room.name}"
    else:
        path = f"/join/{session._anonymous_code}"
    return Link(path, panel_of(name, session) if uses_prolific(session) else None)


def _names_a_study(room_name: str) -> bool:
    return is_study(SESSION_CONFIGS_DICT.get(room_name, {}))


def may_serve(room_name: str, config_name: str) -> bool:
    """A room that a researcher has added to settings.py may serve anything."""
    return room_name == config_name or not _names_a_study(room_name)


def is_study_room(room: BaseRoom) -> bool:
    if _names_a_study(room.name):
        return True
    session = room.get_session()
    return session is not None and is_study(session.config)


def _query(request: Request) -> Query:
    return link_parameters(request.query_params.multi_items())


def _ids(query: Query, panel: Panel) -> Ids:
    return ids_in(query, panel.id_parameter, panel.service)


def enter_room(request: Request, room: BaseRoom) -> Response:
    session = room.get_session()
    # A database may hold another study's session here. Only those who began it get back in.
    if session and not may_serve(room.name, session.config["name"]):
        person_id = _ids(_query(request), panel_of(room.name, session))["prolific_pid"]
        if not (person_id and _slot_of(session, person_id)):
            session = None
    return enter(request, room.name, session)


def enter_unknown_room(request: Request, name: str) -> Response:
    """A room goes with its study's folder, but those who began there still have their pages."""
    unknown = Response("There is no such study. Please check the link.", status_code=404)
    return way_back(name, _query(request)) or unknown


def needs_id(slot: Participant) -> bool:
    """Whether this slot's own link must bring an ID, because it would earn a panel's reward."""
    is_free = not (slot.visited or slot._is_bot)
    return is_free and is_study(slot.session.config) and _is_paid(slot.session)


def enter(
    request: Request, name: str, session: Session | None, slot: Participant | None = None
) -> Response:
    """The one way in. A newcomer gets `slot` if it is named, or else the session's next one."""
    query = _query(request)
    try:
        if session is None:
            study = last_known(name)
            known = way_back(name, query, only_with_code=True)
            known = known or _repeat_notice(study, _ids(query, study.panel))
            return known or _closed(study, "", "not_open")
        return _admit(request, query, session, procedure_for_newcomers(session)[0].study, slot)
    except InputError as error:
        return way_back(name, query, session) or unavailable(error)


def _admit(
    request: Request, query: Query, session: Session, study: Study, slot: Participant | None
) -> Response:
    ids = _ids(query, study.panel)
    if person_id := ids["prolific_pid"]:
        participant = _slot_of(session, person_id)
        if participant is None and _is_paid(session) and (no := _repeat_notice(study, ids)):
            return no
        free = session.pp_set.filter_by(visited=False).order_by("id")
        participant = participant or slot or free.first()
    elif uses_prolific(session) or given_id(query, study.panel.id_parameter):
        # Their link may be from before the study changed its panel or parameter.
        known = way_back(study.name, query, session) or _begun_without_id(request, session)
        return known or _closed(study, language_of(session), "missing_id")
    else:
        participant = _at_this_computer(request, session)
    if participant is None:
        return _closed(study, language_of(session), "full")
    participant.initialize(person_id)
    if storage.load_run(participant.id) is None:
        enrol(participant, ids)
    return to_own_page(participant)


def _slot_of(session: Session, person_id: str) -> Any:
    # A database may hold labels with the rest of the link glued on.
    glued = _slot.label.startswith(label_for(f"{person_id}?prolific_pid="), autoescape=True)
    slots = session.pp_set
    return slots.filter_by(label=label_for(person_id)).first() or slots.filter(glued).first()


def _begun_without_id(request: Request, session: Session) -> Response | None:
    """Releases before 0.3.0 admitted people by a cookie alone. They keep their own pages."""
    code = request.session.get(f"session_{session.code}_participant")
    slot = code and session.pp_set.filter_by(code=code, visited=True, label=None).first()
    return to_own_page(slot) if slot else None


def _at_this_computer(request: Request, session: Session) -> Any:
    """The one whom the cookie names, or once they have left, the next to sit down."""
    participant = get_participant_by_cookies(session, request.session)
    run = participant and storage.load_run(participant.id)
    if run and run.person.finished_at:
        del request.session[f"session_{session.code}_participant"]
        return get_participant_by_cookies(session, request.session)
    return participant


def _is_paid(session: Session) -> bool:
    return kind_of(session) == "real" and uses_prolific(session)


def refusal_of_repeat(session: Session, person: records.Participant) -> Response | None:
    ids = {column: getattr(person, column) for column in ID_COLUMNS}
    return _repeat_notice(last_known(person.study), ids) if _is_paid(session) else None


def _repeat_notice(study: Study, ids: Ids) -> Response | None:
    """For someone who consented in a real session of this study."""
    wanted = {"label": label_for(ids["prolific_pid"] or ""), "study": study.name}
    if (earlier := storage.execute(_EARLIER_PART, wanted).first()) is None:
        return None
    code, language, submission = earlier
    # Within one submission on the panel, they still need their own pages to finish and be paid.
    if submission == ids["prolific_session_id"]:
        return _closed(study, language, "started", own_address(Participant.objects_get(code=code)))
    return _closed(study, language, "took_part")


def _closed(study: Study, language: str, reason: str, link: str = "") -> Response:
    texts = study.texts.get(language) or study.texts[study.plan.languages[0]]
    return html_page(RENDERER.notice(texts, reason, link, study.panel))
