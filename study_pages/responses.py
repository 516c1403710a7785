"""Build the HTTP responses that participants get: pages, notices and redirects."""

import logging
from pathlib import Path

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import HTMLResponse
from starlette.types import Message, Scope, Send

from recommender_core.experiment.procedure.rendering import Renderer
from recommender_core.study import Study
from study_pages.media import clip_address, image_address
from study_pages.production import is_production

RENDERER = Renderer(Path.cwd(), image_url=image_address, media_url=clip_address)
_PAGE_HEADERS = {
    # The back button must fetch the current page, not show an old one.
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self' data: 'unsafe-inline' 'unsafe-eval'",
    # A page's address holds the participant's key.
    "Referrer-Policy": "no-referrer",
}


def html_page(html: str, status: int = 200) -> HTMLResponse:
    """Return the HTML with the headers that every participant's page needs."""
    return HTMLResponse(html, status_code=status, headers=_PAGE_HEADERS)


def notice_page(study: Study, language: str, reason: str, link: str = "") -> HTMLResponse:
    """Return the page which tells a visitor why they cannot start, in the text `closed.REASON`.

    If the study lacks the `language`, the page is in its first language.
    """
    if language not in study.texts:
        language = study.plan.languages[0]
    return html_page(RENDERER.notice(study, language, reason, link))


def unavailable_page(cause: object) -> HTMLResponse:
    """Log why a study cannot run, and return a page that asks the participant to try again.

    The page uses none of the study's texts, since the study may not even load.
    """
    logging.getLogger(__name__).error("A participant met a study that cannot run:\n%s", cause)
    shown_cause = "" if is_production() else str(cause)
    return html_page(RENDERER.template("consent/Unavailable.html", cause=shown_cause), 503)


def adapt_redirects(scope: Scope, send: Send) -> Send:
    """Return a `send` function that changes each redirect from a page, oTree's own included.

    The redirect keeps the request's query, which holds the participant's key. And if a script has
    sent the form, the status becomes 204: a script cannot read a redirect, and following one would
    render the next page twice.
    """

    async def adapted_send(message: Message) -> None:
        if message.get("status") == 302:
            headers = MutableHeaders(scope=message)
            query = scope["query_string"].decode("latin-1")
            if query and "?" not in headers["location"]:
                headers["location"] += f"?{query}"
            if Headers(scope=scope).get("x-redirect") == "by-script":
                message["status"] = 204
        await send(message)

    return adapted_send
