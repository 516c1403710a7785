"""Tell whether a study's room leads to a session, and put a session back into its room."""

from collections.abc import Iterator
from typing import Any

from otree.database import dbq
from otree.models import Session
from otree.room import ROOM_DICT, BaseRoom
from starlette.responses import Response

from study_pages.configs import is_study
from study_pages.links import room_may_serve
from study_pages.sessions import kind_of


def room_to_enter(session: Session) -> BaseRoom | None:
    """Return the study's room, if the session could be put there and no room leads to it yet."""
    if session.is_demo or not is_study(session.config):
        return None
    name = session.config["name"]
    current_room = session.get_room()
    if current_room and room_may_serve(current_room.name, name):
        return None
    return ROOM_DICT.get(name)


def sessions_for(room: BaseRoom) -> list[Session]:
    """Return the sessions that could be put into this room, the newest first."""
    sessions = dbq(Session).filter_by(is_demo=False, archived=False).order_by(Session.id.desc())
    return [each for each in sessions if each.config["name"] == room.name and room_to_enter(each)]


def room_warnings(session: Session) -> Iterator[str]:
    """Say what happens to people who follow the study's link, if they do not get this session."""
    room = room_to_enter(session)
    if room is None:
        return
    other = room.get_session()
    if other is None:
        yield f"The room {room.name} is closed, so its link says that the study is not open."
    elif kind_of(other) == "real":
        yield f"The room {room.name} holds the session {other.code}, so its link leads there."
    else:
        yield (
            f"The room {room.name} holds the {kind_of(other)} session {other.code}. Its link leads "
            "there, and analysis and payments would leave those people out."
        )


def put_into_room(view: Any) -> Response:
    """Put the view's session into its study's room, and then show the session's Report tab.

    The button for this is on that tab, and on the page of an empty room.
    """
    session = view.session
    if room := room_to_enter(session):
        if wrong_room := session.get_room():
            wrong_room.set_session(None)
        room.set_session(session)
    return view.redirect("AdminReport", code=session.code)
