"""Answer the requests in which an open page sends actions, such as a choice, a like or a search.

oTree's own route costs ten times as much as the work itself, so this one passes it by. It takes
oTree's lock, and commits before it replies: an action that was acknowledged is stored.

    200  All actions are stored.          409  The person is no longer on that page.
    422  Some were refused, and the       413  The request is too large.
         others are stored.               429  They come too fast. The browser tries again.
    400  The request is malformed.        503  The study cannot run just now.
"""

import logging
import time
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from otree import middleware as otree_middleware
from otree.database import session_scope
from pydantic import ValidationError
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from recommender_core.errors import InputError
from recommender_core.experiment.procedure.actions import ActionRequest, take_actions
from recommender_core.experiment.procedure.procedure import Procedure
from recommender_core.experiment.procedure.rendering import ACTIONS_PATH
from recommender_core.experiment.run import Run
from study_pages import storage
from study_pages.middleware import Middleware
from study_pages.plugin_calls import outside_the_lock, wait_for_plugin
from study_pages.responses import RENDERER
from study_pages.versions.choosing import procedure_for_run

MAX_REQUEST_BYTES = 32_000
MAX_AT_ONCE = 300
"""So many actions may come in a burst, as from a phone that has been offline."""
MAX_PER_SECOND = 20
_LONGEST_WAIT_SECONDS = 2
_REQUEST_COUNTS_AS = 2
"""A request costs the server more than an action in it does, even if it holds none."""


class _Allowance:
    """An _Allowance is how many actions one participant may send now. It fills up over time."""

    def __init__(self) -> None:
        self._left = float(MAX_AT_ONCE)
        self._counted_at = time.monotonic()

    def spend(self, actions: int) -> bool:
        """Take so many from the allowance, or return False if it does not hold them."""
        now = time.monotonic()
        self._left = min(self._left + MAX_PER_SECOND * (now - self._counted_at), MAX_AT_ONCE)
        self._counted_at = now
        if actions > self._left:
            return False
        self._left -= actions
        return True


@lru_cache(maxsize=10_000)
def _allowance_of(participant_code: str) -> _Allowance:
    return _Allowance()


def with_actions_first(call: Middleware) -> Middleware:
    """Wrap oTree's middleware, so that actions never reach it. Their body has been read already."""

    async def route(middleware: Any, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and scope["path"].startswith(ACTIONS_PATH):
            response = await _response_to(scope, receive)
            await response(scope, receive, send)
        else:
            await call(middleware, scope, receive, send)

    return route


async def _response_to(scope: Scope, receive: Receive) -> Response:
    """Refuse what can be refused without the database, and hand the rest on under the lock."""
    if scope["method"] != "POST":
        return Response(status_code=405, headers={"Allow": "POST"})
    code = scope["path"].removeprefix(ACTIONS_PATH)
    body = (await receive())["body"]
    if len(body) > MAX_REQUEST_BYTES:
        return Response(status_code=413)
    try:
        request = ActionRequest.model_validate_json(body)
    except ValidationError:
        return Response(status_code=400)
    if not _allowance_of(code).spend(_REQUEST_COUNTS_AS + len(request.actions)):
        return Response(status_code=429, headers={"Retry-After": "3"})
    if not request.actions:  # The page is waiting for a plug-in, and gets its news soonest so.
        await wait_for_plugin(code, _LONGEST_WAIT_SECONDS)
    async with otree_middleware.lock2:
        with session_scope():
            return _store_and_reply(code, request)


def _store_and_reply(code: str, request: ActionRequest) -> Response:
    """Store the new actions, and redraw the page once for all of them if any asks for that."""
    stored = storage.row_of_participant(code)
    if stored is None:
        return Response(status_code=404)
    run = storage.run_from(stored)
    if not request.is_for_open_page(run):
        return Response(status_code=409)
    try:
        procedure = procedure_for_run(storage.kept_session(run.person.session), run)
    except InputError as error:
        logging.getLogger(__name__).error("An action met a study that cannot run:\n%s", error)
        return Response(status_code=503)

    now = datetime.now(UTC)
    receipt = take_actions(procedure, run, request, now)
    must_redraw = not procedure.is_prepared(run)
    if must_redraw:
        with outside_the_lock(run, procedure):
            procedure.prepare(run, now)
    if receipt.taken or must_redraw:
        storage.save_actions(run, receipt.rows, stored)
        if run.person.study_changed:
            storage.note_version(procedure.study, stored["session_id"])
    return JSONResponse(_news(procedure, run, request), 422 if receipt.refused else 200)


def _news(procedure: Procedure, run: Run, request: ActionRequest) -> dict[str, Any]:
    """Return what the page needs to show the stored state. actions.js reads it."""
    screen, visit = procedure.at(run)
    news: dict[str, Any] = {"values": screen.saved_values(visit)}
    if run.failure:
        news["paused"] = True
    elif not procedure.is_prepared(run):
        news["waiting"] = True
    elif request.redraws != run.memory.redraws:
        news["redraws"] = run.memory.redraws
        news["fragment"] = RENDERER.fragment(procedure, run)
    return news
