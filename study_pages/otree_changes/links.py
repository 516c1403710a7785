"""The links that give out slots. oTree's pass on one parameter, and spend a slot on anything."""

from collections.abc import Callable
from typing import Any

from otree.database import db
from otree.models import Participant, Session
from otree.room import ROOM_DICT
from starlette.requests import Request
from starlette.responses import Response

from recommender_core.experiment.plan.identity import clean_id, label_for
from study_pages.configs import is_study
from study_pages.entry import enter, enter_room, enter_unknown_room, is_study_room, needs_id
from study_pages.otree_changes.patching import replace, wrap

Handler = Callable[[Any, Request], Response]
_ENTRY_VIEWS = (
    "AssignVisitorToRoom",
    "SessionWideLink",
    "InitializeParticipant",
    "BrowserBotStartLink",
    "MTurkStart",
)


def apply() -> None:
    wrap("views.participant:AssignVisitorToRoom.get", _through_room)
    wrap("views.participant:SessionWideLink.get", _through_session_link)
    wrap("views.participant:InitializeParticipant.get", _through_slot_link)
    for view in _ENTRY_VIEWS:
        wrap(f"views.participant:{view}.get", _idle_on_head)
    # oTree's pages and exports print a label unescaped.
    wrap("views.participant:get_participant_by_label", _by_inert_label)
    replace("models:Participant.set_label", _set_inert_label)


def _through_room(original: Handler) -> Handler:
    def get(view: Any, request: Request) -> Response:
        room = ROOM_DICT.get(request.path_params["room_name"])
        if room is None:
            return enter_unknown_room(request, request.path_params["room_name"])
        return enter_room(request, room) if is_study_room(room) else original(view, request)

    return get


def _through_session_link(original: Handler) -> Handler:
    def get(view: Any, request: Request) -> Response:
        session = db.get_or_404(Session, _anonymous_code=request.path_params["anonymous_code"])
        # A demo's bare link gives the next slot each time, to try several cells in one browser.
        if not is_study(session.config) or (session.is_demo and not request.query_params):
            return original(view, request)
        return enter(request, session.config["name"], session)

    return get


def _through_slot_link(original: Handler) -> Handler:
    def get(view: Any, request: Request) -> Response:
        slot = db.get_or_404(Participant, code=request.path_params["code"])
        if not needs_id(slot):
            return original(view, request)
        return enter(request, slot.session.config["name"], slot.session, slot)

    return get


def _idle_on_head(original: Handler) -> Handler:
    """Link checkers send HEAD, which Starlette hands to `get`. It refuses the other methods."""

    def get(view: Any, request: Request) -> Response:
        if request.method != "GET":
            return Response(media_type="text/html", headers={"Cache-Control": "no-store"})
        return original(view, request)

    return get


def _inert(typed: str | None) -> str | None:
    person_id = clean_id(typed)
    return label_for(person_id) if person_id else None


def _by_inert_label(original: Callable[..., Any]) -> Callable[..., Any]:
    return lambda session, typed: original(session, _inert(typed))


def _set_inert_label(participant: Any, typed: str | None) -> None:
    participant.label = _inert(typed) or participant.label
