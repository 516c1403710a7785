"""Keep a participant waiting for a plug-in, without holding oTree's lock.

A page that needs a plug-in's result answers with the waiting page. That reply is held back for a
moment here, and if the result comes in time, the request is made again. So nobody sees the waiting
page of a fast plug-in. If it is shown, its script asks here when the result has come.
"""

import asyncio
import time
from typing import Any, NamedTuple

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import Message, Receive, Scope, Send

from study_pages.middleware import Middleware
from study_pages.plugin_calls import EVENT_LOOP, wait_for_plugin

STILL_WAITING = 202
"""This is the status of the waiting page, and of the reply that tells its script to ask again."""
_SECONDS_BEFORE_WAITING_PAGE = 2.0
_SECONDS_PER_POLL = 15.0
"""Hosts cut off a request that has had no reply for 30 seconds."""
_POLL_HEADER = "x-waiting-for"
_WAITER = "recstudy.waiter"


class _Waiter(NamedTuple):
    participant_code: str
    is_bot: bool


def hold_reply(scope: Scope, participant_code: str, is_bot: bool) -> None:
    """Mark the reply to this GET as the waiting page. A bot waits without getting it."""
    scope[_WAITER] = _Waiter(participant_code, is_bot)


def with_waiting_outside(call: Middleware) -> Middleware:
    """Wrap oTree's middleware, so that requests wait for plug-ins before they reach its lock."""

    async def wait_or_call(middleware: Any, scope: Scope, receive: Receive, send: Send) -> None:
        EVENT_LOOP.set(asyncio.get_running_loop())
        if scope["type"] != "http" or scope["method"] != "GET":
            await call(middleware, scope, receive, send)
        elif code := Headers(scope=scope).get(_POLL_HEADER):
            is_over = await wait_for_plugin(code, _SECONDS_PER_POLL)
            await Response(status_code=204 if is_over else STILL_WAITING)(scope, receive, send)
        else:
            await call_until_ready(middleware, scope, receive, send)

    async def call_until_ready(middleware: Any, scope: Scope, receive: Receive, send: Send) -> None:
        held: list[Message] = []
        give_up_at = None

        async def send_or_hold(message: Message) -> None:
            if _WAITER in attempt:
                held.append(message)
            else:
                await send(message)

        while True:
            attempt = dict(scope)  # Each pass through oTree writes to the scope.
            held.clear()
            await call(middleware, attempt, receive, send_or_hold)
            if _WAITER not in attempt:
                return
            code, is_bot = attempt[_WAITER]
            give_up_at = give_up_at or time.monotonic() + _SECONDS_BEFORE_WAITING_PAGE
            seconds = None if is_bot else give_up_at - time.monotonic()
            if (seconds is not None and seconds <= 0) or not await wait_for_plugin(code, seconds):
                break
        for message in held:
            await send(message)

    return wait_or_call
