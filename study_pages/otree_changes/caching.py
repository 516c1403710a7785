"""No browser or proxy may keep an admin page or a download: they hold participants' IDs."""

from typing import Any

from starlette.datastructures import MutableHeaders
from starlette.types import Message, Receive, Scope, Send

from study_pages.otree_changes.patching import wrap
from study_pages.request_body import Middleware


def apply() -> None:
    wrap("middleware:CommitTransactionMiddleware.__call__", _never_stored)


def _never_stored(call: Middleware) -> Middleware:
    """It covers every route but the static files, so that no new one can be forgotten."""

    async def marked(middleware: Any, scope: Scope, receive: Receive, send: Send) -> None:
        async def marking_send(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Cache-Control"] = "no-store"
            await send(message)

        is_static = scope.get("path", "").startswith("/static/")
        await call(middleware, scope, receive, send if is_static else marking_send)

    return marked
