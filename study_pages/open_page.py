"""Keep track of the page that a person has open: their time on it, and forms that come twice.

These notes are kept in the `vars` of oTree's participant, whose row each request writes anyway.
"""

import hashlib
import re
import time
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from otree.models import Participant
from starlette.requests import Request

from recommender_core.experiment.records import SCREENED_OUT
from recommender_core.experiment.run import Run
from study_pages.middleware import ARRIVED_AT

_CLOCK = "page_clock"
"""This entry holds the seconds counted so far, and since when the clock runs, or else None."""
_LAST_FORM = "last_page_sent"
"""This entry holds a digest of the answers on the page that was stored last."""
_HAS_UNSAVED_ANSWERS = "has_unsaved_answers"

_NOT_AN_ANSWER = re.compile(r"step|away|pasted|openings|answers_checked|ms_\w+|played_\d+")
"""A page's scripts measure these fields, so they differ each time that the page is sent."""


class PageClock:
    """A PageClock is a stopwatch for the time that a person spends on their current page.

    It runs from when the server has the page ready until the person's next request arrives. So it
    stands still while a recommender works, and while a request waits for oTree's one lock.
    Otherwise a slow arm would look like one in which people take longer.
    """

    def __init__(self, participant: Participant, run: Run, request: Request) -> None:
        self._participant = participant
        self._request_arrived_at = request.scope[ARRIVED_AT]
        if _CLOCK in self._vars:
            return
        self.reset()
        if run.memory.has_basic_page:
            # Such a page was sent without a clock, so its time counts from the page before it.
            self._vars[_CLOCK] = 0.0, datetime.fromisoformat(run.person.last_seen_at).timestamp()

    @property
    def _vars(self) -> Any:
        # oTree notices a change only by this access, so the dictionary must not be kept.
        return self._participant.vars

    def stop(self) -> float:
        """Stop the clock as of this request's arrival, and return the seconds so far."""
        seconds, running_since = self._vars[_CLOCK]
        if running_since is not None:
            seconds += max(self._request_arrived_at - running_since, 0)
        self._vars[_CLOCK] = seconds, None
        return seconds

    def start(self) -> None:
        """Let the clock run from this moment. The time that this request took is left out."""
        self._vars[_CLOCK] = self.stop(), time.time()

    def leave_out_request(self) -> None:
        """Leave out the time that a redirect took. The clock runs on only if it ran before."""
        _, running_since = self._vars[_CLOCK]
        if running_since is not None:
            self.start()

    def reset(self) -> None:
        """Stop the clock and set it to zero, for the next page."""
        self._vars[_CLOCK] = 0.0, None


def remember_stored_form(participant: Participant, run: Run, form: Mapping[str, str]) -> None:
    """Remember the form that has just been stored, so that a copy of it is recognised."""
    if run.person.status == SCREENED_OUT:
        # A few short answers can be guessed from their digest, and those who are screened out are
        # promised that none is kept.
        participant.vars[_LAST_FORM] = None
    else:
        participant.vars[_LAST_FORM] = _digest(form)


def note_unsaved_answers(participant: Participant, run: Run, form: Mapping[str, str]) -> None:
    """Note if this form brings other answers to a page that has been stored already.

    That happens in a second tab, or after the server's reply was lost. The first answers stand, and
    the next page says so. The same answers sent twice, as by a double click, need no notice.
    """
    is_for_current_page = form.get("step", run.token) == run.token
    if is_for_current_page or not _answers_in(form):
        return
    if _digest(form) != participant.vars.get(_LAST_FORM):
        participant.vars[_HAS_UNSAVED_ANSWERS] = True


def pop_unsaved_notice(participant: Participant) -> bool:
    """Return whether the page must say that answers were not saved. Only one page says it."""
    return bool(participant.vars.pop(_HAS_UNSAVED_ANSWERS, False))


def _answers_in(form: Mapping[str, str]) -> list[tuple[str, str]]:
    return sorted(
        (name, value)
        for name, value in form.items()
        if value and not _NOT_AN_ANSWER.fullmatch(name)
    )


def _digest(form: Mapping[str, str]) -> str:
    content = ascii((form["step"], _answers_in(form)))
    return hashlib.sha256(content.encode()).hexdigest()[:16]
