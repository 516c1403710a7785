"""Keep a participant waiting for a plug-in, without holding oTree's lock.

A request for a page waits here for a moment while a plug-in works for its participant. If the page
then needs a further result, its reply is held back, and the request is made again once that has
come. So nobody sees the waiting page of a fast plug-in. If that page is shown after all, its script
asks here when the result has come.
"""

import asyncio
import re
import time
from functools import partial
from typing import Any

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from study_pages.middleware import Middleware
from study_pages.plugin_calls import EVENT_LOOP, kept_waiting_page, wait_for_plugin
from study_pages.responses import html_page

STILL_WAITING = 202
"""This is the status of the waiting page, and of the reply that tells its script to ask again."""
_SECONDS_BEFORE_WAITING_PAGE = 2.0
_SECONDS_PER_POLL = 15.0
"""Hosts cut off a request that has had no reply for 30 seconds."""
_POLL_HEADER = "x-waiting"
_PAGE_ADDRESS = re.compile(r"/p/(\w+)/")
_WAITER_IS_BOT = "recstudy.waiter_is_bot"


def hold_reply(scope: Scope, is_bot: bool) -> None:
    """Mark the reply to this GET as the waiting page. A bot waits without getting it."""
    scope[_WAITER_IS_BOT] = is_bot


def with_waiting_outside(call: Middleware) -> Middleware:
    """Wrap oTree's middleware, so that requests wait for plug-ins before they reach its lock."""

    async def wait_or_call(middleware: Any, scope: Scope, receive: Receive, send: Send) -> None:
        EVENT_LOOP.set(asyncio.get_running_loop())
        page = scope.get("method") == "GET" and _PAGE_ADDRESS.match(scope["path"])
        if not page:
            await call(middleware, scope, receive, send)
        elif _POLL_HEADER in Headers(scope=scope):
            is_over = await wait_for_plugin(page[1], _SECONDS_PER_POLL)
            await Response(status_code=204 if is_over else STILL_WAITING)(scope, receive, send)
        else:
            await _send_page(partial(call, middleware), page[1], scope, receive, send)

    return wait_or_call


async def _send_page(otree: ASGIApp, code: str, scope: Scope, receive: Receive, send: Send) -> None:
    """Send this participant's page as soon as it can be made, or the waiting page after a while."""
    held: list[Message] = []

    async def send_or_hold(message: Message) -> None:
        if _WAITER_IS_BOT in attempt:
            held.append(message)
        else:
            await send(message)

    give_up_at = time.monotonic() + _SECONDS_BEFORE_WAITING_PAGE
    await wait_for_plugin(code, _SECONDS_BEFORE_WAITING_PAGE)
    if html := kept_waiting_page(code):
        await html_page(html, STILL_WAITING)(scope, receive, send)
        return
    while True:
        attempt = dict(scope)  # Each pass through oTree writes to the scope.
        held.clear()
        await otree(attempt, receive, send_or_hold)
        if _WAITER_IS_BOT not in attempt:
            return
        seconds = None if attempt[_WAITER_IS_BOT] else give_up_at - time.monotonic()
        if (seconds is not None and seconds <= 0) or not await wait_for_plugin(code, seconds):
            break
    for message in held:
        await send(message)
