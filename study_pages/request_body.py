"""Reading a request's body before oTree takes its one lock.

Otherwise a phone that stalls in mid-upload would stall every other participant.
"""

import time
from collections.abc import Awaitable, Callable
from typing import Any

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import Message, Receive, Scope, Send

MAX_BYTES = 500_000
ARRIVED_AT = "recstudy.arrived_at"
"""The key in a request's scope that says when it came in, before any wait for the lock."""
Middleware = Callable[[Any, Scope, Receive, Send], Awaitable[None]]


def _is_malformed(scope: Scope) -> bool:
    """What no page sends, and oTree would answer with a 500."""
    multipart = Headers(scope=scope).get("content-type", "").lower().startswith("multipart")
    return "\0" in scope["path"] or (multipart and scope["path"].startswith("/p/"))


def with_body_read_first(call: Middleware) -> Middleware:
    async def buffered(middleware: Any, scope: Scope, receive: Receive, send: Send) -> None:
        scope[ARRIVED_AT] = time.time()
        if scope["type"] == "http" and _is_malformed(scope):
            refusal = PlainTextResponse("This request cannot be accepted.", status_code=400)
            return await refusal(scope, receive, send)
        if scope["type"] != "http" or scope["method"] != "POST":
            return await call(middleware, scope, receive, send)
        body, more = bytearray(), True
        while more:
            message = await receive()
            if message["type"] == "http.disconnect":
                return None
            if len(body) <= MAX_BYTES:  # The rest is drained, so that the sender gets the reply.
                body += message.get("body", b"")
            more = message.get("more_body", False)
        if len(body) > MAX_BYTES:
            refusal = PlainTextResponse("This is too much text. Please go back.", status_code=413)
            return await refusal(scope, receive, send)
        pending = [{"type": "http.request", "body": bytes(body)}]

        async def replay() -> Message:
            return pending.pop() if pending else await receive()

        return await call(middleware, scope, replay, send)

    return buffered
