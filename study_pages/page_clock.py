"""A stopwatch for the time that a person spends on their current page.

It runs from when the server has the page ready until the person's next request arrives. So it
stands still while a recommender works, and while a request waits for oTree's one lock. Otherwise
a slow arm would look like one in which people take longer.
"""

import time
from datetime import datetime
from typing import Any

from otree.models import Participant
from starlette.requests import Request

from recommender_core.experiment.screens.option_values import was_opened_before_upgrade
from recommender_core.experiment.screens.run import Run
from study_pages.request_body import ARRIVED_AT

_KEY = "page_clock"


class PageClock:
    """It is kept in oTree's participant, whose row each request writes anyway."""

    def __init__(self, participant: Participant, run: Run, request: Request) -> None:
        self._participant, self._arrived_at = participant, request.scope[ARRIVED_AT]
        if _KEY not in self._vars:
            # An earlier release noted only when it had stored the page before.
            last_page = datetime.fromisoformat(run.person.last_seen_at).timestamp()
            self._vars[_KEY] = 0.0, last_page if was_opened_before_upgrade(run) else None

    @property
    def _vars(self) -> Any:
        # oTree notices a change only by this access, so the dictionary must not be kept.
        return self._participant.vars

    def stop(self) -> float:
        """Stop as of this request's arrival, and return the seconds so far."""
        seconds, running_since = self._vars[_KEY]
        if running_since is not None:
            seconds += max(self._arrived_at - running_since, 0)
        self._vars[_KEY] = seconds, None
        return seconds

    def start(self) -> None:
        """Run from now on. The time that this request has taken is left out."""
        self._vars[_KEY] = self.stop(), time.time()

    def leave_out_request(self) -> None:
        """For a redirect, after which the clock runs on if it ran before."""
        _, running_since = self._vars[_KEY]
        if running_since is not None:
            self.start()

    def reset(self) -> None:
        self._vars[_KEY] = 0.0, None
