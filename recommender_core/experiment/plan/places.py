"""How many places each cell holds: those who finished, and the others by their chance to."""

import statistics
from collections import Counter, defaultdict, deque
from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

from recommender_core.experiment.records import ACTIVE, COMPLETED, Participant

_EVEN_ODDS_AT = 1 / 8
"""As a share of `stale_after_minutes`."""
_STEEPNESS = 4
_SHORT_PAGE_MINUTES = 1.5
"""The chance of finishing falls slowly enough at first to cover a page of this length."""
_SLOW_PERSON = 3
"""So many times as long as usual, someone may take over a page and still be at work."""
MAX_ALLOWANCE_MINUTES = 180
_TIMES_REMEMBERED = 51

Estimate = Callable[[str, str], float]
"""The minutes that a page should take, from the name of a cell and the name of the page."""


class PageLengths:
    """How long each page takes in each cell, so that someone on a long page is not thought gone.

    The estimate serves before anyone has sent the page. People's own times show what it cannot
    know, such as a video that may be skipped or a task that takes thought.
    """

    def __init__(self, estimate: Estimate) -> None:
        self._estimate = estimate
        self._times: dict[tuple[str, str], deque[float]] = {}

    def note(self, cell: str, page: str, minutes: float) -> None:
        """Record that someone took so long over the page."""
        self._times.setdefault((cell, page), deque(maxlen=_TIMES_REMEMBERED)).append(minutes)

    def allowance(self, cell: str, page: str) -> float:
        """The minutes on this page that do not count as idle. A short page has none."""
        estimated = self._estimate(cell, page)
        # With the estimate among the times, one person's break does not make a page long. And the
        # first to send a long page are those who skipped it, so their times cannot shorten it.
        observed = statistics.median_low([estimated, *self._times.get((cell, page), ())])
        beyond_short = max(estimated, observed, _SHORT_PAGE_MINUTES) - _SHORT_PAGE_MINUTES
        return min(_SLOW_PERSON * beyond_short, MAX_ALLOWANCE_MINUTES)


class Unfinished(NamedTuple):
    """Where someone is who has neither finished nor been sent away."""

    cell: str
    page: str
    since: str
    """When they sent the page before it."""

    @classmethod
    def of(cls, person: Participant) -> "Unfinished":
        return cls(person.cell or "", person.screen, person.last_seen_at)

    def minutes_until(self, now: datetime) -> float:
        return (now - datetime.fromisoformat(self.since)).total_seconds() / 60


def chance_of_finishing(
    person: Unfinished, now: datetime, stale_after_minutes: float, lengths: PageLengths
) -> float:
    """By default 99% after one idle minute, 50% after nearly four, and 5% after eight.

    It is a rule of thumb, and knows nothing of anyone's answers.
    """
    idle_minutes = max(person.minutes_until(now) - lengths.allowance(person.cell, person.page), 0)
    if idle_minutes > stale_after_minutes:
        return 0
    return 1 / (1 + (idle_minutes / (_EVEN_ODDS_AT * stale_after_minutes)) ** _STEEPNESS)


class Places:
    """A session's places in memory, for a simulation. The server asks its database instead."""

    def __init__(
        self, stale_after_minutes: float, estimate: Estimate = lambda cell, page: 0
    ) -> None:
        self._stale_after_minutes = stale_after_minutes
        self._lengths = PageLengths(estimate)
        self._finished: dict[str | None, Counter[str]] = defaultdict(Counter)
        self._unfinished: dict[str, Unfinished] = {}
        """By participant."""
        self._not_stale: dict[str | None, set[str]] = defaultdict(set)
        """By stratum, so that those who left long ago cost no time."""

    def note(self, person: Participant) -> None:
        """After each page that the person sends, in the order of time."""
        if person.cell is None:
            return
        if before := self._unfinished.pop(person.participant, None):
            minutes = before.minutes_until(datetime.fromisoformat(person.last_seen_at))
            self._lengths.note(before.cell, before.page, minutes)
        self._not_stale[person.stratum].discard(person.participant)
        if person.status == ACTIVE:
            self._unfinished[person.participant] = Unfinished.of(person)
            self._not_stale[person.stratum].add(person.participant)
        elif person.status == COMPLETED:
            self._finished[person.stratum][person.cell] += 1

    def held(self, stratum: str, now: datetime) -> dict[str, float]:
        """How many are expected to finish, by cell."""
        held: dict[str, float] = dict(self._finished[stratum])
        for participant in sorted(self._not_stale[stratum]):
            person = self._unfinished[participant]
            chance = chance_of_finishing(person, now, self._stale_after_minutes, self._lengths)
            held[person.cell] = held.get(person.cell, 0) + chance
            if not chance:
                self._not_stale[stratum].remove(participant)
        return held
