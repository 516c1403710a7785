"""Send the links that give out a study's slots to `admission`.

oTree's own views pass on only one parameter of a link, and spend a slot on any visitor. They still
serve the sessions of other apps.
"""

from collections.abc import Callable
from typing import Any

from otree.database import db
from otree.models import Participant, Session
from otree.room import ROOM_DICT
from starlette.requests import Request
from starlette.responses import Response

from recommender_core.experiment.plan.participant_ids import clean_id, label_for
from study_pages.admission import enter, enter_room, enter_unknown_room, slot_needs_id
from study_pages.configs import is_study
from study_pages.links import is_study_room
from study_pages.otree_changes.patching import replace, wrap

LinkHandler = Callable[[Any, Request], Response]
_ENTRY_VIEWS = (
    "AssignVisitorToRoom",
    "SessionWideLink",
    "InitializeParticipant",
    "BrowserBotStartLink",
    "MTurkStart",
)


def apply() -> None:
    wrap("views.participant:AssignVisitorToRoom.get", _room_link)
    wrap("views.participant:SessionWideLink.get", _session_link)
    wrap("views.participant:InitializeParticipant.get", _slot_link)
    for view in _ENTRY_VIEWS:
        wrap(f"views.participant:{view}.get", _ignoring_head_requests)
    # oTree's pages and exports print a label unescaped.
    wrap("views.participant:get_participant_by_label", _looking_up_safe_label)
    replace("models:Participant.set_label", _set_safe_label)


def _room_link(original: LinkHandler) -> LinkHandler:
    """Wrap the view of /room/NAME."""

    def get(view: Any, request: Request) -> Response:
        room = ROOM_DICT.get(request.path_params["room_name"])
        if room is None:
            return enter_unknown_room(request, request.path_params["room_name"])
        return enter_room(request, room) if is_study_room(room) else original(view, request)

    return get


def _session_link(original: LinkHandler) -> LinkHandler:
    """Wrap the view of /join/CODE, the link to a session that needs no room."""

    def get(view: Any, request: Request) -> Response:
        session = db.get_or_404(Session, _anonymous_code=request.path_params["anonymous_code"])
        # A demo's bare link gives the next slot each time, to try several cells in one browser.
        is_bare_demo_link = session.is_demo and not request.query_params
        if not is_study(session.config) or is_bare_demo_link:
            return original(view, request)
        return enter(request, session.config["name"], session)

    return get


def _slot_link(original: LinkHandler) -> LinkHandler:
    """Wrap the view of /InitializeParticipant/CODE, the link to a single slot."""

    def get(view: Any, request: Request) -> Response:
        slot = db.get_or_404(Participant, code=request.path_params["code"])
        if not slot_needs_id(slot):
            return original(view, request)
        return enter(request, slot.session.config["name"], slot.session, slot)

    return get


def _ignoring_head_requests(original: LinkHandler) -> LinkHandler:
    """Wrap a view so that link checkers spend no slot. Starlette hands their HEAD to `get`."""

    def get(view: Any, request: Request) -> Response:
        if request.method != "GET":
            return Response(media_type="text/html", headers={"Cache-Control": "no-store"})
        return original(view, request)

    return get


def _safe_label(typed: str | None) -> str | None:
    """Return the encoded label for an ID, or None if it is missing or a placeholder."""
    person_id = clean_id(typed)
    return label_for(person_id) if person_id else None


def _looking_up_safe_label(original: Callable[..., Any]) -> Callable[..., Any]:
    return lambda session, typed: original(session, _safe_label(typed))


def _set_safe_label(participant: Any, typed: str | None) -> None:
    participant.label = _safe_label(typed) or participant.label
