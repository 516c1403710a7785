"""The admin's pages that have our content. Each gives None where oTree's own page is right."""

import os
from collections.abc import Callable
from typing import Any

from otree import database
from otree.models import Session
from otree.session import SESSION_CONFIGS_DICT
from otree.templating import render
from starlette.responses import Response

from recommender_core.files.layout import APPS
from study_pages.admin.downloads import study_downloads
from study_pages.admin.rooms import sessions_for
from study_pages.admin.server import server_warnings
from study_pages.configs import is_study
from study_pages.enrolment import kind_of
from study_pages.entry import Link, is_study_room, link_to, may_serve, panel_of
from study_pages.production import missing_settings
from study_pages.responses import RENDERER

Context = dict[str, Any]
Page = Callable[[Any, Context], Response | None]


def framed(frame: str, context: Context, body: str, title: str = "", **values: Any) -> Response:
    """Jinja renders the body, with escaping, and oTree the menus around it."""
    html = RENDERER.template(f"study_pages/admin/{body}.html", **values)
    return render(f"study_pages/admin/otree_{frame}.html", context | {"body": html, "title": title})


def _slots(session: Session) -> list[Any]:
    return session.pp_set.order_by("id_in_session").with_entities("code", "label", "visited").all()


def session_links(view: Any, context: Context) -> Response | None:
    session = view.session
    if session.is_demo or not is_study(session.config):
        return None
    return framed("tab", context, "links", link=link_to(session), slots=_slots(session))


def session_data(view: Any, context: Context) -> Response | None:
    if not is_study(view.session.config):
        return None
    return framed("tab", context, "session_data", downloads=study_downloads(view.session.code))


def empty_room(view: Any, context: Context) -> Response | None:
    name = view.room.name
    if not is_study_room(view.room):
        return None
    config = SESSION_CONFIGS_DICT[name]
    context["configs"] = [config]
    context["form"].session_config.choices = [(name, config["display_name"])]
    link = Link(f"/room/{name}", panel_of(name) if config.get("prolific", True) else None)
    return framed(
        "new_session",
        context,
        "empty_room",
        f"Room: {name}",
        link=link,
        room=name,
        earlier=[(session, kind_of(session)) for session in sessions_for(view.room)],
        csrf_field=context["csrftoken"],
    )


def open_room(view: Any, context: Context) -> Response | None:
    room = view.room
    if not is_study_room(room):
        return None
    session = room.get_session()
    return framed(
        "page",
        context,
        "open_room",
        f"Room: {room.name}",
        room=room.name,
        session=session,
        kind=kind_of(session),
        is_served=may_serve(room.name, session.config["name"]),
        link=link_to(session),
        slots=_slots(session),
        csrf_field=context["csrftoken"],
    )


def data(view: Any, context: Context) -> Response:
    tables = [*context["app_table"], *context["custom_export_table"]]
    of_other_apps = [table for table in tables if table["app_name"] not in APPS]
    if of_other_apps:
        of_other_apps += context["other_exports"]
    downloads = study_downloads()
    return framed("page", context, "data", "Data", downloads=downloads, others=of_other_apps)


def server_check(view: Any, context: Context) -> Response:
    url = database.engine.url
    return framed(
        "page",
        context,
        "server_check",
        "Server Check",
        missing=missing_settings(os.environ),
        warnings=list(server_warnings()),
        backend=url.get_backend_name(),
        database=url.database,
    )
