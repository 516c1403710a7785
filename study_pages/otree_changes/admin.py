"""Leave in oTree's admin only the controls that work for a study. Other apps keep them all."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import otree
from otree.database import db
from otree.models import Session
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from study_pages.admin import erasure, pages, rooms
from study_pages.configs import is_study
from study_pages.otree_changes.patching import replace, require, wrap

Handler = Callable[..., Response]
# These views would spend slots, or act on payoffs that no study has.
_REMOVED_VIEWS = (
    "views.admin:AdvanceSession.inner_dispatch",
    "views.admin:SessionDataAjax.inner_dispatch",
    "views.admin:SessionMonitorAskForPresenceIcons.inner_dispatch",
    "views.mturk:MTurkCreateHIT.inner_dispatch",
    "views.mturk:MTurkSessionPayments.inner_dispatch",
    "views.mturk:MTurkExpireHIT.inner_dispatch",
    "views.mturk:PayMTurk.inner_dispatch",
    "views.mturk:RejectMTurk.inner_dispatch",
    "views.participant:MTurkStart.get",
)
# These tabs would count finished people as in progress, and show everyone a payoff of 0.
_REPLACED_BY_REPORT = ("SessionMonitor", "SessionPayments")
# Merely opening one of these takes every slot.
_ONLY_FOR_DEMOS = ("SessionSplitScreen", "SessionDemoGridView")
_PAYMENT_FIELDS = ("participation_fee", "real_world_currency_per_point")
_PAGES_BY_VIEW = {
    "views.admin:SessionStartLinks": pages.session_links_page,
    "views.admin:SessionData": pages.session_data_page,
    "views.room:RoomWithoutSession": pages.empty_room_page,
    "views.room:RoomWithSession": pages.open_room_page,
    "views.export:ExportIndex": pages.all_data_page,
    "views.admin:ServerCheck": pages.server_check_page,
}


def apply() -> None:
    _override_templates()
    for target in _REMOVED_VIEWS:
        wrap(target, _not_found_for_studies)
    for view in _REPLACED_BY_REPORT:
        wrap(f"views.admin:{view}.get", lambda get: _redirecting_to_report(get, also_in_demos=True))
    for view in _ONLY_FOR_DEMOS:
        wrap(
            f"views.admin:{view}.get", lambda get: _redirecting_to_report(get, also_in_demos=False)
        )
    for view, page in _PAGES_BY_VIEW.items():
        _replace_content(view, page)
    replace("views.admin:AdminReport.post", _post_to_report)
    wrap("channels.consumers:WSDeleteSessions.send_json", _after_removing_leftovers)
    wrap("session:SessionConfig.editable_field_html", _without_payment_fields)
    # Server Check would ask PyPI for a newer oTree, while holding the lock.
    replace("views.admin:get_installed_and_pypi_version", dict)


def _override_templates() -> None:
    """Make oTree look for its templates in admin/otree first.

    A template there extends oTree's own under the name `templates/otree/NAME`.
    """
    ours = Path(pages.__file__).parent
    package = Path(otree.__file__).parent
    for template in ours.glob("otree/**/*.html"):
        if not (package / "templates" / template.relative_to(ours)).is_file():
            raise SystemExit(f"This oTree has no template {template.relative_to(ours)}.")
    folders = list(require("templating.loader:ibis_loader.dirs"))
    folders.insert(folders.index(package / "templates"), ours)
    replace("templating.loader:ibis_loader.dirs", (*folders, package))


def _post_to_report(view: Any, request: Request, code: str) -> Response:
    """Answer either of the Report tab's forms. oTree has checked the login and the CSRF token."""
    if "room" in view.get_post_data():
        return rooms.put_into_room(view)
    return erasure.answer_erasure_form(view, code)


def _after_removing_leftovers(confirm: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap oTree's confirmation that sessions are deleted, so that nothing is left by then."""

    async def send_json(consumer: Any, reply: object) -> None:
        erasure.remove_leftovers()
        await confirm(consumer, reply)

    return send_json


def _not_found_for_studies(original: Handler) -> Handler:
    """Wrap a view, so that it answers 404 for a study's session."""

    def handle(view: Any, request: Request) -> Response:
        if is_study(db.get_or_404(Session, code=request.path_params["code"]).config):
            raise HTTPException(404)
        return original(view, request)

    return handle


def _redirecting_to_report(original: Handler, *, also_in_demos: bool) -> Handler:
    """Wrap the view of a tab, so that a study's session shows its Report tab instead."""

    def get(view: Any, request: Request, code: str) -> Response:
        if is_study(view.session.config) and (also_in_demos or not view.session.is_demo):
            # The split screen asks for its frame without menus.
            query = "?scrsplit=true" if "scrsplit" in request.query_params else ""
            response = view.redirect("AdminReport", code=code)
            response.headers["Location"] += query
            return response
        return original(view, request, code=code)

    return get


def _replace_content(view_name: str, page: pages.AdminPage) -> None:
    """Make oTree's view show what `page` returns, unless that is None."""

    def decorate(original: Handler) -> Handler:
        def render_to_response(view: Any, context: pages.Context) -> Response:
            response = page(view, context)
            return original(view, context) if response is None else response

        return render_to_response

    wrap(f"{view_name}.render_to_response", decorate)


def _without_payment_fields(original: Callable[..., str]) -> Callable[..., str]:
    """Wrap the form for a new session, so that a study's has no fields for oTree's payoffs."""

    def field_html(config: Any, field: str) -> str:
        return "" if is_study(config) and field in _PAYMENT_FIELDS else original(config, field)

    return field_html
