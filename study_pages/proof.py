"""Proof that a visitor is the participant, since the code in an address is also in shared tables.

Someone who came with an ID gets a key while they are at work or when they enter by their link. It
travels in the address, for browsers that block cookies, and in a cookie, for bare addresses.
"""

import hmac

from otree import settings
from otree.models import Participant
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from recommender_core.experiment import records
from recommender_core.experiment.plan.identity import label_for

KEY = "key"
_COOKIE = "recstudy_key"
_COOKIE_SECONDS = 30 * 24 * 3600


def _key_of(code: str) -> str:
    signature = hmac.new(settings.SECRET_KEY.encode(), f"page {code}".encode(), "sha256")
    return signature.hexdigest()[:20]


def _is_key(given: str | None, code: str) -> bool:
    return hmac.compare_digest((given or "").encode(), _key_of(code).encode())


def is_proven(request: Request, person: records.Participant) -> bool:
    given = request.query_params.get(KEY), request.cookies.get(_COOKIE)
    return not person.prolific_pid or any(_is_key(key, person.participant) for key in given)


def is_own_id(typed: str, person: records.Participant) -> bool:
    # A database may hold IDs with the rest of the link glued on.
    own = label_for(person.prolific_pid or "")
    return own == label_for(typed) or own.startswith(label_for(f"{typed.strip()}?prolific_pid="))


def own_address(participant: Participant) -> str:
    address = participant._url_i_should_be_on()
    return f"{address}?{KEY}={_key_of(participant.code)}" if participant.label else address


def with_cookie(response: Response, participant: Participant) -> Response:
    if participant.label:
        code = participant.code
        response.set_cookie(
            _COOKIE, _key_of(code), _COOKIE_SECONDS, path=f"/p/{code}/", httponly=True
        )
    return response


def to_own_page(participant: Participant) -> Response:
    """Only for a visitor who is known to be this participant."""
    return with_cookie(RedirectResponse(own_address(participant), status_code=302), participant)
