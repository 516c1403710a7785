"""Wrap the middleware in which oTree takes its one lock and opens a request's transaction.

Each function here takes that middleware's `__call__`, and returns one that does something first.
`otree_changes` installs them.
"""

import time
from collections.abc import Awaitable, Callable
from typing import Any

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import Message, Receive, Scope, Send

MAX_BODY_BYTES = 500_000
ARRIVED_AT = "recstudy.arrived_at"
"""Under this key, a request's scope says when it came in, before any wait for the lock."""
Middleware = Callable[[Any, Scope, Receive, Send], Awaitable[None]]


def with_body_read_first(call: Middleware) -> Middleware:
    """Read a request's whole body before the lock is taken, and refuse a malformed request.

    Otherwise a phone that stalls in mid-upload would stall every other participant.
    """

    async def read_and_call(middleware: Any, scope: Scope, receive: Receive, send: Send) -> None:
        scope[ARRIVED_AT] = time.time()
        if scope["type"] == "http" and _is_malformed(scope):
            refusal = PlainTextResponse("This request cannot be accepted.", status_code=400)
            return await refusal(scope, receive, send)
        if scope["type"] != "http" or scope["method"] != "POST":
            return await call(middleware, scope, receive, send)

        body = await _read_body(receive)
        if body is None:
            return None
        if len(body) > MAX_BODY_BYTES:
            refusal = PlainTextResponse("This is too much text. Please go back.", status_code=413)
            return await refusal(scope, receive, send)
        unread = [{"type": "http.request", "body": body}]

        async def receive_body_again() -> Message:
            return unread.pop() if unread else await receive()

        return await call(middleware, scope, receive_body_again, send)

    return read_and_call


def _is_malformed(scope: Scope) -> bool:
    """Return whether this is a request that no page sends, and that oTree would fail on."""
    is_multipart = Headers(scope=scope).get("content-type", "").lower().startswith("multipart")
    return "\0" in scope["path"] or (is_multipart and scope["path"].startswith("/p/"))


async def _read_body(receive: Receive) -> bytes | None:
    """Return a request's body, or None if its sender has gone.

    Of an overlong body, just enough is kept to show that. The rest is read and dropped, so that the
    sender still gets the reply.
    """
    body = bytearray()
    while True:
        message = await receive()
        if message["type"] == "http.disconnect":
            return None
        if len(body) <= MAX_BODY_BYTES:
            body += message.get("body", b"")
        if not message.get("more_body", False):
            return bytes(body)


def with_caching_forbidden(call: Middleware) -> Middleware:
    """Forbid browsers and proxies to keep a reply, since admin pages and downloads hold IDs.

    It covers every route but the static files, so that no new route can be forgotten.
    """

    async def call_and_mark(middleware: Any, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Cache-Control"] = "no-store"
            await send(message)

        is_static = scope.get("path", "").startswith("/static/")
        await call(middleware, scope, receive, send if is_static else send_marked)

    return call_and_mark
