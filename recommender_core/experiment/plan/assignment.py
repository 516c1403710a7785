"""Assign participants to cells so that the cells stay balanced when some people drop out.

A newcomer is drawn into one of the cells that hold the fewest *places*. Someone who has finished
holds a whole place in their cell. Someone who is still at work holds a fraction of a place, namely
their chance of finishing, which falls the longer they stay idle. So a cell that loses people is
filled up again, without waiting for a time-out.
"""

import itertools
import statistics
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from recommender_core.experiment.plan.cells import Cell
from recommender_core.experiment.records import ACTIVE, COMPLETED, Participant

_EVEN_ODDS_AT = 1 / 8
"""The chance of finishing is one half after this share of `stale_after_minutes` has passed idly."""
_STEEPNESS = 4
"""The larger this exponent is, the more abruptly the chance falls around that moment."""
_SHORT_PAGE_MINUTES = 1.5
"""The chance of finishing falls slowly enough at first to cover a page of this length."""
_SLOW_PERSON = 3
"""Someone may take this many times as long as usual over a page, and still be at work."""
MAX_ALLOWANCE_MINUTES = 180
"""However long a page is, any time on it beyond this many minutes counts as idle."""
_TIMES_REMEMBERED = 51
"""The usual length of a page is the median of this many recent times."""

PageEstimate = Callable[[str, str], float]
"""Such a function takes the names of a cell and a page, and returns the minutes to expect."""


def draw_least_filled_cell(
    factors: Mapping[str, Sequence[str]],
    held: Mapping[str, float],
    rng: np.random.Generator,
    orders: Collection[str] = (),
) -> Cell:
    """Draw one of the cells that hold the fewest places. `held` counts the places by cell name.

    `orders` names those of the `factors` that only counterbalance an order. They are drawn
    afterwards, one by one, so the arms stay as even as they would be without any orders.
    """
    factor_names = tuple(factors)
    filled = [
        (_cell_named(name, factor_names), places)
        for name, places in held.items()
        if name is not None
    ]

    arms = {name: levels for name, levels in factors.items() if name not in orders}
    chosen = _draw_levels(arms, {}, filled, rng)
    for name in orders:
        chosen |= _draw_levels({name: factors[name]}, chosen, filled, rng)
    return chosen


@lru_cache(maxsize=4096)
def _cell_named(name: str, factors: tuple[str, ...]) -> Cell:
    """Return the cell that `cell_name` gives this name. It is shared, so do not change it."""
    return dict(zip(factors, name.split("/"), strict=False))


def _draw_levels(
    factors: Mapping[str, Sequence[str]],
    chosen: Cell,
    filled: Sequence[tuple[Cell, float]],
    rng: np.random.Generator,
) -> Cell:
    """Draw the levels of `factors` that are rarest among people who share the levels `chosen`.

    A tie goes to the levels that are rarest among all people, and then to chance. `filled` pairs
    each cell with the places that it holds.
    """
    among_all = dict.fromkeys(itertools.product(*factors.values()), 0.0)
    among_chosen = dict(among_all)
    for cell, places in filled:
        levels = tuple([cell.get(name, "") for name in factors])
        if levels not in among_all:
            continue
        among_all[levels] += places
        if chosen.items() <= cell.items():
            among_chosen[levels] += places

    # Without rounding, the fractions would break every tie and leave nothing to chance.
    counts = {each: (round(among_chosen[each]), round(among_all[each])) for each in among_all}
    fewest = min(counts.values())
    tied = [levels for levels, count in counts.items() if count == fewest]
    return dict(zip(factors, tied[rng.integers(len(tied))], strict=True))


class PageLengths:
    """PageLengths knows how long each page takes in each cell, so that a long page is no dropout.

    The study's own estimate serves before anyone has sent the page. People's times then show what
    an estimate cannot know, such as a video that may be skipped or a task that takes thought.
    """

    def __init__(self, estimate: PageEstimate) -> None:
        self._estimate = estimate
        self._times: dict[tuple[str, str], deque[float]] = {}
        self._allowances: dict[tuple[str, str], float] = {}
        """Each assignment asks about everyone at work, so answers are kept until a time is new."""

    def note(self, cell: str, page: str, minutes: float) -> None:
        """Record that someone in this cell took so many minutes over the page."""
        self._times.setdefault((cell, page), deque(maxlen=_TIMES_REMEMBERED)).append(minutes)
        self._allowances.pop((cell, page), None)

    def allowance(self, cell: str, page: str) -> float:
        """Return the minutes on this page that do not count as idle. A short page has none."""
        if (cell, page) not in self._allowances:
            self._allowances[cell, page] = self._work_out_allowance(cell, page)
        return self._allowances[cell, page]

    def _work_out_allowance(self, cell: str, page: str) -> float:
        estimated = self._estimate(cell, page)
        # With the estimate among the times, one person's break does not make a page long.
        observed = statistics.median_low([estimated, *self._times.get((cell, page), ())])
        # The first to send a long page are those who skipped it, so times never shorten a page.
        usual = max(estimated, observed, _SHORT_PAGE_MINUTES)
        return min(_SLOW_PERSON * (usual - _SHORT_PAGE_MINUTES), MAX_ALLOWANCE_MINUTES)


class UnfinishedPerson(NamedTuple):
    """An UnfinishedPerson has been assigned, and has neither finished nor been sent away."""

    cell: str
    page: str
    """The person is on the page of this name."""
    since: str
    """The person sent the previous page at this time."""

    @classmethod
    def of(cls, person: Participant) -> "UnfinishedPerson":
        return cls(person.cell or "", person.screen, person.last_seen_at)

    def minutes_until(self, now: datetime) -> float:
        """Return how long the person has been on their page by `now`."""
        return (now - datetime.fromisoformat(self.since)).total_seconds() / 60


def chance_of_finishing(
    person: UnfinishedPerson, now: datetime, stale_after_minutes: float, lengths: PageLengths
) -> float:
    """Return the chance that the person will finish, judged by how long they have been idle.

    With the default of 30 minutes, it is 99% after one idle minute, 50% after nearly four, and 5%
    after eight. This is a rule of thumb, and it takes no account of anyone's answers.
    """
    idle_minutes = max(person.minutes_until(now) - lengths.allowance(person.cell, person.page), 0)
    if idle_minutes > stale_after_minutes:
        return 0
    return 1 / (1 + (idle_minutes / (_EVEN_ODDS_AT * stale_after_minutes)) ** _STEEPNESS)


class PlaceCounter:
    """A PlaceCounter counts the places of a simulated session in memory.

    The server counts the same from its database, in `study_pages/balancing.py`.
    """

    def __init__(
        self, stale_after_minutes: float, estimate: PageEstimate = lambda cell, page: 0
    ) -> None:
        self._stale_after_minutes = stale_after_minutes
        self._lengths = PageLengths(estimate)
        self._finished: dict[str | None, Counter[str]] = defaultdict(Counter)
        """For each stratum, this counts by cell the people who have finished."""
        self._unfinished: dict[str, UnfinishedPerson] = {}
        """The keys are participant codes."""
        self._not_stale: dict[str | None, set[str]] = defaultdict(set)
        """For each stratum, these participants may still finish. The others cost no more time."""

    def note(self, person: Participant) -> None:
        """Record that the person has just sent a page. Calls must come in the order of time."""
        if person.cell is None:
            return
        if before := self._unfinished.pop(person.participant, None):
            minutes = before.minutes_until(datetime.fromisoformat(person.last_seen_at))
            self._lengths.note(before.cell, before.page, minutes)
        self._not_stale[person.stratum].discard(person.participant)
        if person.status == ACTIVE:
            self._unfinished[person.participant] = UnfinishedPerson.of(person)
            self._not_stale[person.stratum].add(person.participant)
        elif person.status == COMPLETED:
            self._finished[person.stratum][person.cell] += 1

    def held(self, stratum: str, now: datetime) -> dict[str, float]:
        """Return how many people of this stratum are expected to finish, by cell name."""
        held: dict[str, float] = dict(self._finished[stratum])
        for participant in sorted(self._not_stale[stratum]):
            person = self._unfinished[participant]
            chance = chance_of_finishing(person, now, self._stale_after_minutes, self._lengths)
            held[person.cell] = held.get(person.cell, 0) + chance
            if chance == 0:
                self._not_stale[stratum].remove(participant)
        return held
