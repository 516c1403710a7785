"""Fill those of oTree's admin pages whose own content is wrong for a study.

Each function named `..._page` takes oTree's view and the context that oTree has prepared for its
template. It returns the page to show instead, or None where oTree's own page is right.
"""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from otree import database
from otree.export import get_custom_export_functions
from otree.models import Session
from otree.session import SESSION_CONFIGS_DICT
from otree.templating import render
from starlette.responses import Response

from recommender_core.files.layout import APPS
from study_pages.admin.rooms import sessions_for
from study_pages.configs import is_study
from study_pages.links import Link, is_study_room, link_to, panel_of, room_may_serve
from study_pages.production import missing_settings
from study_pages.responses import RENDERER
from study_pages.sessions import kind_of

Context = dict[str, Any]
AdminPage = Callable[[Any, Context], Response | None]

_APP_WITH_EXPORTS = "consent"
_COMPLETE_EXPORT = "custom_export"


def render_in_frame(
    frame: str, context: Context, body: str, title: str = "", **values: Any
) -> Response:
    """Render the template `body` with `values`, inside the menus of the template `otree_FRAME`.

    Jinja renders the body, because oTree's template language escapes nothing.
    """
    html = RENDERER.template(f"study_pages/admin/{body}.html", **values)
    return render(f"study_pages/admin/otree_{frame}.html", context | {"body": html, "title": title})


# Links and rooms


def session_links_page(view: Any, context: Context) -> Response | None:
    """Show a session's tab "Links": the one link to hand out, and the slots."""
    session = view.session
    if session.is_demo or not is_study(session.config):
        return None
    return render_in_frame("tab", context, "links", link=link_to(session), slots=_slots_of(session))


def empty_room_page(view: Any, context: Context) -> Response | None:
    """Show a study's empty room: a form for a new session, and sessions that could be put back."""
    if not is_study_room(view.room):
        return None
    name = view.room.name
    config = SESSION_CONFIGS_DICT[name]
    context["configs"] = [config]
    context["form"].session_config.choices = [(name, config["display_name"])]
    panel = panel_of(name) if config.get("prolific", True) else None
    return render_in_frame(
        "new_session",
        context,
        "empty_room",
        f"Room: {name}",
        link=Link(f"/room/{name}", panel),
        room=name,
        earlier=[(session, kind_of(session)) for session in sessions_for(view.room)],
        csrf_field=context["csrftoken"],
    )


def open_room_page(view: Any, context: Context) -> Response | None:
    """Show a study's room while it holds a session."""
    room = view.room
    if not is_study_room(room):
        return None
    session = room.get_session()
    return render_in_frame(
        "page",
        context,
        "open_room",
        f"Room: {room.name}",
        room=room.name,
        session=session,
        kind=kind_of(session),
        is_served=room_may_serve(room.name, session.config["name"]),
        link=link_to(session),
        slots=_slots_of(session),
        csrf_field=context["csrftoken"],
    )


def _slots_of(session: Session) -> list[Any]:
    return session.pp_set.order_by("id_in_session").with_entities("code", "label", "visited").all()


# Downloads


@dataclass(frozen=True)
class Downloads:
    """Downloads holds the addresses of the exports that the admin offers."""

    complete: str
    tables: dict[str, str]
    """Each table can also be downloaded by itself. The keys are the tables' names."""
    wide: str
    """This is oTree's own export, with one row per slot."""


def study_downloads(session_code: str = "") -> Downloads:
    """Return the addresses of one session's exports or, without a code, those of all sessions."""

    def address(route: str, **query: str) -> str:
        if session_code:
            query["session_code"] = session_code
        return f"/api/{route}?{urlencode(query)}"

    by_function = {
        name: address("export_app_custom", app=_APP_WITH_EXPORTS, function_name=name)
        for name in get_custom_export_functions(_APP_WITH_EXPORTS)
    }
    complete = by_function.pop(_COMPLETE_EXPORT)
    tables = {name.removeprefix(f"{_COMPLETE_EXPORT}_"): url for name, url in by_function.items()}
    return Downloads(complete, tables, wide=address("export_wide"))


def session_data_page(view: Any, context: Context) -> Response | None:
    """Show a session's tab "Data", with the downloads of that session."""
    if not is_study(view.session.config):
        return None
    downloads = study_downloads(view.session.code)
    return render_in_frame("tab", context, "session_data", downloads=downloads)


def all_data_page(view: Any, context: Context) -> Response:
    """Show the page "Data": the downloads of all studies, and of any apps of the researcher's."""
    tables = [*context["app_table"], *context["custom_export_table"]]
    others = [table for table in tables if table["app_name"] not in APPS]
    if others:
        others += context["other_exports"]
    downloads = study_downloads()
    return render_in_frame("page", context, "data", "Data", downloads=downloads, others=others)


# The server


def server_check_page(view: Any, context: Context) -> Response:
    """Show the page "Server Check", which says whether this server is fit for real participants."""
    url = database.engine.url
    return render_in_frame(
        "page",
        context,
        "server_check",
        "Server Check",
        missing=missing_settings(os.environ),
        warnings=list(server_warnings()),
        backend=url.get_backend_name(),
        database=url.database,
    )


def server_warnings() -> Iterator[str]:
    """Yield a warning for each thing about this server that could lose or spoil a study's data."""
    if database.IN_MEMORY:
        yield (
            "This is devserver: it keeps its data in memory, and a crash loses them. Serve real "
            "participants with the Procfile's command."
        )
        return
    codes = [
        session.code
        for session in database.dbq(Session)
        if session._vars.get("devserver") and kind_of(session) == "real"
    ]
    if codes:
        yield (
            f"These sessions were made under devserver, and count as real: {', '.join(codes)}. "
            "If they were rehearsals, delete them."
        )
    is_on_heroku = "DYNO" in os.environ
    if is_on_heroku and database.engine.url.get_backend_name() == "sqlite":
        yield "Heroku wipes SQLite's file at every restart. Add a PostgreSQL database."
