"""Work out the link that a researcher hands out, and the room through which it leads.

Each study has a room of its own name. The room's link stays the same from session to session, and
leads to whichever session is in the room. `admission` handles the people who follow a link.
"""

from typing import NamedTuple

from otree.models import Session
from otree.room import BaseRoom
from otree.session import SESSION_CONFIGS_DICT

from recommender_core.errors import InputError
from recommender_core.experiment.plan.panel import Panel
from study_pages.configs import is_study
from study_pages.sessions import procedure_for_newcomers, uses_panel
from study_pages.versions.choosing import last_known_version


class Link(NamedTuple):
    """A Link is the address to which participants are sent, without the server's name."""

    path: str
    panel: Panel | None
    """The panel adds its parameters to the path. A session in a lab has none."""

    def __str__(self) -> str:
        if self.panel is None:
            return self.path
        return self.path + self.panel.link_query()


def link_to(session: Session) -> Link:
    """Return the link of the session's room or, if it is in none, the session's own link."""
    name = session.config["name"]
    room = session.get_room()
    if room and room_may_serve(room.name, name):
        path = f"/room/{room.name}"
    else:
        path = f"/join/{session._anonymous_code}"
    return Link(path, panel_of(name, session) if uses_panel(session) else None)


def panel_of(name: str, session: Session | None = None) -> Panel:
    """Return the study's panel, or Prolific if no version of the study can be read."""
    try:
        if session is None:
            return last_known_version(name).panel
        procedure, _ = procedure_for_newcomers(session)
        return procedure.study.panel
    except InputError:
        return Panel(type="prolific")


def room_may_serve(room_name: str, config_name: str) -> bool:
    """Return whether a session with this config may be in this room.

    A study's room takes only that study. A room that a researcher has added takes anything.
    """
    return room_name == config_name or not _is_named_after_a_study(room_name)


def is_study_room(room: BaseRoom) -> bool:
    """Return whether the room is a study's own, or holds a session of some study."""
    if _is_named_after_a_study(room.name):
        return True
    session = room.get_session()
    return session is not None and is_study(session.config)


def _is_named_after_a_study(room_name: str) -> bool:
    return is_study(SESSION_CONFIGS_DICT.get(room_name, {}))
