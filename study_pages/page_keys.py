"""Let a visitor prove that they are the participant, before the last page shows its reward.

The participant code in a page's address is no proof, because it also stands in tables that
researchers share. So someone who came with an ID gets a secret key, when they enter by their link
and while they are at work. The key travels both in the address, for browsers that block cookies,
and in a cookie, for addresses that have lost their query. Without it, they can type their ID.
"""

import hmac

from otree import settings
from otree.models import Participant
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from recommender_core.experiment import records
from recommender_core.experiment.plan.participant_ids import label_for
from recommender_core.migrations import server_data

_KEY_PARAMETER = "key"
_KEY_COOKIE = "recstudy_key"
_COOKIE_SECONDS = 30 * 24 * 3600


def is_proven(request: Request, person: records.Participant) -> bool:
    """Return whether the request brings the person's key. Someone without an ID needs none."""
    if not person.prolific_pid:
        return True
    key = _key_of(person.participant).encode()
    offered = request.query_params.get(_KEY_PARAMETER, ""), request.cookies.get(_KEY_COOKIE, "")
    return any(hmac.compare_digest(each.encode(), key) for each in offered)


def is_own_id(typed: str, person: records.Participant) -> bool:
    """Return whether a visitor without the key has typed this person's ID."""
    own_label = label_for(person.prolific_pid or "")
    typed_label = label_for(typed)
    return own_label == typed_label or own_label.startswith(
        server_data.overlong_label_prefix(typed_label)
    )


def own_address(participant: Participant) -> str:
    """Return the address of the participant's current page, with their key if they have one."""
    address: str = participant._url_i_should_be_on()
    if participant.label:
        return f"{address}?{_KEY_PARAMETER}={_key_of(participant.code)}"
    return address


def with_key_cookie(response: Response, participant: Participant) -> Response:
    """Set the cookie with the participant's key on the response, and return the response."""
    if participant.label:
        code = participant.code
        response.set_cookie(
            _KEY_COOKIE, _key_of(code), _COOKIE_SECONDS, path=f"/p/{code}/", httponly=True
        )
    return response


def redirect_to_own_page(participant: Participant) -> Response:
    """Send the visitor to the participant's page, and hand them the key.

    Call this only for a visitor who is known to be this participant.
    """
    redirect = RedirectResponse(own_address(participant), status_code=302)
    return with_key_cookie(redirect, participant)


def _key_of(participant_code: str) -> str:
    message = f"page {participant_code}".encode()
    return hmac.new(settings.SECRET_KEY.encode(), message, "sha256").hexdigest()[:20]
