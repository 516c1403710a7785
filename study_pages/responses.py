"""The HTML responses that participants get."""

import hmac
import logging
from pathlib import Path

from otree import settings
from starlette.responses import HTMLResponse

from recommender_core.experiment.procedure.rendering import Renderer
from study_pages.studies import is_production

MEDIA_PATH = "study-media"


def public_image_name(study: str, image: str) -> str:
    """What the browser asks for. The file's own name could tell the condition.

    The server's secret goes into it, because a plain hash could be matched to a guessed name.
    """
    signature = hmac.new(settings.SECRET_KEY.encode(), f"image {study}/{image}".encode(), "sha256")
    return signature.hexdigest()[:32] + Path(image).suffix.lower()


RENDERER = Renderer(
    Path.cwd(),
    image_url=lambda study, name: f"/{MEDIA_PATH}/{study}/{public_image_name(study, name)}",
    media_url=lambda study, name: f"/{MEDIA_PATH}/{study}/{name}",
)
_HEADERS = {
    # The back button must fetch the current page, not show an old one.
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self' data: 'unsafe-inline' 'unsafe-eval'",
    # A page's address is the participant's key.
    "Referrer-Policy": "no-referrer",
}


def html_page(html: str, status: int = 200) -> HTMLResponse:
    return HTMLResponse(html, status_code=status, headers=_HEADERS)


def unavailable(cause: object) -> HTMLResponse:
    """For a study that cannot be loaded, and so has no texts of its own to offer."""
    logging.getLogger(__name__).error("A participant met a study that cannot run:\n%s", cause)
    shown = "" if is_production() else str(cause)
    return html_page(RENDERER.template("consent/Unavailable.html", cause=shown), 503)
