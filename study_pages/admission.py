"""Answer a study's link: admit a newcomer, let someone resume, or turn a visitor away.

oTree creates a session with a fixed number of empty participants, which are called *slots* here.
A newcomer takes a slot, which is labelled with their panel ID, so the same link later leads back to
the same slot. `otree_changes/entry_links.py` sends each of oTree's links here. Start with `enter`.
"""

import secrets
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import Any
from urllib.parse import unquote

import sqlalchemy as sql
from otree.database import IN_MEMORY, dbq
from otree.models import Participant, Session
from otree.room import BaseRoom
from otree.views.participant import get_participant_by_cookies
from starlette.requests import Request
from starlette.responses import Response

from recommender_core.errors import InputError
from recommender_core.experiment import records
from recommender_core.experiment.plan.panel import PROLIFIC, SERVICES, Panel, ids_in
from recommender_core.experiment.plan.participant_ids import (
    ID_COLUMNS,
    LinkParameters,
    PanelIds,
    clean_id,
    given_id,
    label_for,
    link_parameters,
)
from recommender_core.experiment.run import Run
from recommender_core.experiment.screens.parts.way_back import has_way_back
from recommender_core.migrations import server_data
from recommender_core.study import Study
from study_pages import storage
from study_pages.configs import is_study
from study_pages.links import panel_of, room_may_serve
from study_pages.page_keys import own_address, redirect_to_own_page
from study_pages.responses import notice_page, unavailable_page
from study_pages.sessions import (
    forced_levels,
    is_paid,
    kind_of,
    language_of,
    procedure_for_newcomers,
    uses_panel,
)
from study_pages.tables import PARTICIPANTS
from study_pages.versions.choosing import last_known_version

_SUBMISSION_COLUMNS = ("prolific_study_id", "prolific_session_id")
_MAX_PARAMETERS_TRIED = 12

_slot = Participant.__table__.c
_person = PARTICIPANTS.c
_FIND_CONSENTED_VISIT = (
    sql.select([_person.participant, _person.language, _person.prolific_session_id])
    .where(_slot.label == sql.bindparam("label"))
    .where(_slot.id == _person.participant_id)
    .where(_person.study == sql.bindparam("study"))
    .where(_person.session_kind == "real")
    .where(_person.consented_at.isnot(None))
)


# The ways in


def enter(
    request: Request, name: str, session: Session | None, slot: Participant | None = None
) -> Response:
    """Answer a visitor who has followed a link to the study of this name.

    `session` is None if the study's room is empty. A newcomer gets `slot` if the link names one,
    and otherwise the session's next free slot.
    """
    parameters = _parameters_of(request)
    try:
        if session is None:
            return _answer_while_closed(name, parameters)
        procedure, _ = procedure_for_newcomers(session)
        return _admit(request, parameters, session, procedure.study, slot)
    except InputError as error:
        return _resume_by_link(name, parameters, session) or unavailable_page(error)


def enter_room(request: Request, room: BaseRoom) -> Response:
    """Answer a visitor who has followed a room's link."""
    session = room.get_session()
    # If the room holds another study's session, it is closed to all but those who began there.
    if session and not room_may_serve(room.name, session.config["name"]):
        ids = _panel_ids(_parameters_of(request), panel_of(room.name, session))
        person_id = ids["prolific_pid"]
        if not person_id or _slot_of(session, person_id) is None:
            session = None
    return enter(request, room.name, session)


def enter_unknown_room(request: Request, name: str) -> Response:
    """Answer the link of a room that does not exist, perhaps because its study was removed.

    Those who began that study still get to their own pages.
    """
    if resumed := _resume_by_link(name, _parameters_of(request)):
        return resumed
    return Response("There is no such study. Please check the link.", status_code=404)


def slot_needs_id(slot: Participant) -> bool:
    """Return whether this slot's own link must bring an ID, because it would earn a reward."""
    is_free = not slot.visited and not slot._is_bot
    return is_free and is_study(slot.session.config) and is_paid(slot.session)


def _parameters_of(request: Request) -> LinkParameters:
    return link_parameters(request.query_params.multi_items())


def _panel_ids(parameters: LinkParameters, panel: Panel) -> PanelIds:
    return ids_in(parameters, panel.id_parameter, panel.service)


def _answer_while_closed(name: str, parameters: LinkParameters) -> Response:
    """Say that the study is not open, unless the visitor has taken part already."""
    study = last_known_version(name)
    if resumed := _resume_by_link(name, parameters, only_with_way_back=True):
        return resumed
    if notice := _notice_of_repeat(study, _panel_ids(parameters, study.panel)):
        return notice
    return notice_page(study, study.plan.languages[0], "not_open")


# Newcomers


def _admit(
    request: Request,
    parameters: LinkParameters,
    session: Session,
    study: Study,
    named_slot: Participant | None,
) -> Response:
    """Find the visitor's slot in an open session, and send them to its page if there is one."""
    ids = _panel_ids(parameters, study.panel)
    person_id = ids["prolific_pid"]
    if person_id:
        slot = _slot_of(session, person_id)
        if slot is None:
            if is_paid(session) and (notice := _notice_of_repeat(study, ids)):
                return notice
            slot = named_slot or session.pp_set.filter_by(visited=False).order_by("id").first()
    elif uses_panel(session) or given_id(parameters, study.panel.id_parameter):
        return _answer_without_id(request, parameters, session, study)
    else:
        slot = _slot_at_lab_computer(request, session)

    if slot is None:
        return notice_page(study, language_of(session), "full")
    slot.initialize(person_id)
    if storage.load_run(slot.id) is None:
        start_run(slot, ids)
    return redirect_to_own_page(slot)


def start_run(slot: Participant, ids: Mapping[str, str | None] | None = None) -> Run:
    """Start and store the run of a newcomer who has taken this slot. `ids` are from their link."""
    session = slot.session
    procedure, _ = procedure_for_newcomers(session)
    run = procedure.start(
        participant=slot.code,
        session=session.code,
        session_kind="bot" if slot._is_bot else kind_of(session),
        language=language_of(session),
        seed=secrets.randbits(31),
        now=datetime.now(UTC),
        forced=forced_levels(session),
        prolific=uses_panel(session),
    )
    label = unquote(slot.label or "")
    if label and label.isprintable():
        run.person.prolific_pid = label
    for column, value in (ids or {}).items():
        setattr(run.person, column, value)
    run.person.devserver = IN_MEMORY
    storage.note_version(procedure.study, session.id)
    storage.insert_run(run, slot.id, session.id)
    storage.copy_to_otree(run, slot)
    return run


def _slot_at_lab_computer(request: Request, session: Session) -> Any:
    """Return the slot that the browser's cookie names, or a new one once that person has left."""
    slot = get_participant_by_cookies(session, request.session)
    run = storage.load_run(slot.id) if slot else None
    if run and run.person.finished_at:
        del request.session[_cookie_key(session)]
        return get_participant_by_cookies(session, request.session)
    return slot


def _cookie_key(session: Session) -> str:
    """Return the key under which oTree's cookie names the browser's slot in this session."""
    return f"session_{session.code}_participant"


# People who have been here before


def _slot_of(session: Session, person_id: str) -> Any:
    """Return the session's slot that is labelled with this ID, or None."""
    label = label_for(person_id)
    if slot := session.pp_set.filter_by(label=label).first():
        return slot
    is_overlong = _slot.label.startswith(server_data.overlong_label_prefix(label), autoescape=True)
    return session.pp_set.filter(is_overlong).first()


def _answer_without_id(
    request: Request, parameters: LinkParameters, session: Session, study: Study
) -> Response:
    """Say that the link lacks an ID, unless the visitor can be recognised in another way."""
    # Their link may be from before the study changed its panel or its ID parameter.
    if resumed := _resume_by_link(study.name, parameters, session):
        return resumed
    # Whoever holds a slot without a label is known by their cookie, and keeps their pages.
    if code := request.session.get(_cookie_key(session)):
        slot = session.pp_set.filter_by(code=code, visited=True, label=None).first()
        if slot:
            return redirect_to_own_page(slot)
    return notice_page(study, language_of(session), "missing_id")


def _resume_by_link(
    name: str,
    parameters: LinkParameters,
    session: Session | None = None,
    *,
    only_with_way_back: bool = False,
) -> Response | None:
    """Redirect to the visitor's latest run that is in `session` or began with this very link.

    Return None if there is no such run. With `only_with_way_back`, a run counts only if it has
    ended with a code or an address for the panel. This needs nothing of the study, which may be
    broken or gone: each person's link is read by the rules that held when they arrived.
    """
    for slot, run in _runs_named_in(parameters, name):
        service = SERVICES[run.person.panel or PROLIFIC]
        ids = ids_in(parameters, run.memory.id_parameter or service.id_parameter, service)
        if label_for(ids["prolific_pid"] or "") != slot.label:
            continue
        if only_with_way_back and not has_way_back(run):
            continue
        is_same_link = all(getattr(run.person, each) == ids[each] for each in _SUBMISSION_COLUMNS)
        is_in_session = session is not None and slot.session_id == session.id
        if is_same_link or is_in_session:
            return redirect_to_own_page(slot)
    return None


def _runs_named_in(parameters: LinkParameters, name: str) -> Iterator[tuple[Participant, Run]]:
    """Yield the study's runs whose label is the value of any parameter, the newest first."""
    possible_ids = [clean_id(value) for value in parameters.values()]
    labels = [label_for(each) for each in possible_ids if each][:_MAX_PARAMETERS_TRIED]
    slots = dbq(Participant).filter(Participant.label.in_(labels))
    for slot in slots.order_by(Participant.id.desc()):
        run = storage.load_run(slot.id)
        if run is not None and run.person.study == name:
            yield slot, run


def refusal_of_repeat(session: Session, person: records.Participant) -> Response | None:
    """Return a notice if the person, who is about to consent, has done so in another session."""
    if not is_paid(session):
        return None
    ids = {column: getattr(person, column) for column in ID_COLUMNS}
    return _notice_of_repeat(last_known_version(person.study), ids)


def _notice_of_repeat(study: Study, ids: PanelIds) -> Response | None:
    """Return a notice if this ID has consented in any real session of the study, or else None."""
    wanted = {"label": label_for(ids["prolific_pid"] or ""), "study": study.name}
    visit = storage.execute(_FIND_CONSENTED_VISIT, wanted).first()
    if visit is None:
        return None
    code, language, submission_id = visit
    # Within one submission on the panel, they still need their own pages to finish and be paid.
    if submission_id == ids["prolific_session_id"]:
        address = own_address(Participant.objects_get(code=code))
        return notice_page(study, language, "started", address)
    return notice_page(study, language, "took_part")
