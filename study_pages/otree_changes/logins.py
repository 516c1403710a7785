"""Make Logout end an admin's login for good.

oTree takes its cookie alone as proof of a login, so a copy of the cookie would outlive Logout. Here
each login also has a token, which counts only while the server remembers it.
"""

import secrets
from collections.abc import Callable
from typing import Any

from otree.common import AUTH_COOKIE_NAME
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import Message, Receive, Scope, Send

from study_pages.middleware import Middleware
from study_pages.otree_changes.patching import replace, wrap

_TOKEN = "recstudy_login"
_POLICY_VIOLATION = 1008  # A WebSocket is closed with this code.
_logins: set[str] = set()
"""These tokens are valid. There is only one process, and a restart ends every login."""


def apply() -> None:
    wrap("views.admin:Login.form_valid", _with_token)
    replace("views.admin:Logout.get", _log_out)
    # Pages, downloads and sockets all pass this layer, just after the cookie has been read.
    wrap("patch:ExceptionMiddleware.__call__", _with_login_checked)
    wrap("channels.consumers:_OTreeAsyncJsonWebsocketConsumer.on_receive", _only_if_admitted)
    wrap("views.export:BaseExport.get", _accepting_admin_login)


def _with_token(log_in: Callable[..., Response]) -> Callable[..., Response]:
    """Wrap the login form, so that a successful login gets a token."""

    def form_valid(view: Any, form: Any) -> Response:
        # A second login in one browser keeps its token, so that Logout ends both.
        token = view.request.session.setdefault(_TOKEN, secrets.token_urlsafe())
        _logins.add(token)
        return log_in(view, form)

    return form_valid


def _log_out(_: Any, request: Request) -> Response:
    _logins.discard(request.session.get(_TOKEN, ""))
    _forget_login(request.session)
    return RedirectResponse(request.url_for("Login"), status_code=302)


def _forget_login(cookie: dict[str, Any]) -> None:
    cookie.pop(_TOKEN, None)
    cookie.pop(AUTH_COOKIE_NAME, None)


def _with_login_checked(call: Middleware) -> Middleware:
    """Wrap a middleware, so that a cookie without a valid token counts as logged out."""

    async def checked(middleware: Any, scope: Scope, receive: Receive, send: Send) -> None:
        cookie = scope.get("session", {})
        if cookie.get(_TOKEN) not in _logins:
            _forget_login(cookie)
        elif scope["type"] == "websocket":
            receive, send = _until_logout(cookie[_TOKEN], receive, send)
        await call(middleware, scope, receive, send)

    return checked


def _until_logout(token: str, receive: Receive, send: Send) -> tuple[Receive, Send]:
    """Return a socket's `receive` and `send`, changed to pass no message after Logout."""

    async def checked_receive() -> Message:
        message = await receive()
        if token in _logins or message["type"] != "websocket.receive":
            return message
        return {"type": "websocket.disconnect", "code": _POLICY_VIOLATION}

    async def checked_send(message: Message) -> None:
        if token in _logins or message["type"] != "websocket.send":
            await send(message)

    return checked_receive, checked_send


def _only_if_admitted(on_receive: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap an admin socket's handler, so that it ignores a visitor who has no login.

    oTree closes such a socket, but would still act on what it had sent.
    """

    async def checked(consumer: Any, websocket: Any, data: Any) -> None:
        if hasattr(consumer, "websocket"):  # oTree sets it only after it has checked the login.
            await on_receive(consumer, websocket, data)

    return checked


def _accepting_admin_login(with_key: Callable[..., Response]) -> Callable[..., Response]:
    """Wrap a REST export, so that a login opens it too. The download buttons link to them."""

    def get(view: Any, request: Request) -> Response:
        if _TOKEN in request.session:
            return view.process_export(request)
        return with_key(view, request)

    return get
