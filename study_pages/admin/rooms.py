"""Whether a study's link leads to a session, and putting a session back into its room."""

from collections.abc import Iterator
from typing import Any

from otree.database import dbq
from otree.models import Session
from otree.room import ROOM_DICT, BaseRoom
from starlette.responses import Response

from study_pages.configs import is_study
from study_pages.enrolment import kind_of
from study_pages.entry import may_serve


def room_to_enter(session: Session) -> BaseRoom | None:
    """The study's room, if the session could be put there and no room leads to it yet."""
    name, room = session.config["name"], session.get_room()
    if session.is_demo or not is_study(session.config) or (room and may_serve(room.name, name)):
        return None
    return ROOM_DICT.get(name)


def sessions_for(room: BaseRoom) -> list[Session]:
    """Those that could be put into this room, the newest first."""
    sessions = dbq(Session).filter_by(is_demo=False, archived=False).order_by(Session.id.desc())
    return [s for s in sessions if s.config["name"] == room.name and room_to_enter(s)]


def room_warnings(session: Session) -> Iterator[str]:
    """What happens to people who follow the study's link, if they do not get this session."""
    if (room := room_to_enter(session)) is None:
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
    """For the button on the Report tab and on an empty room's page."""
    session = view.session
    if room := room_to_enter(session):
        if wrong_room := session.get_room():
            wrong_room.set_session(None)
        room.set_session(session)
    return view.redirect("AdminReport", code=session.code)
