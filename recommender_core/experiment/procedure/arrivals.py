"""When a session's people arrived, in periods few enough to draw."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from recommender_core.experiment.records import COMPLETED, Participant

_MOST_PERIODS, _FEWEST_PERIODS = 48, 12
_LENGTHS = {
    "minute": 60,
    "5 minutes": 300,
    "15 minutes": 900,
    "hour": 3600,
    "6 hours": 6 * 3600,
    "day": 24 * 3600,
    "week": 7 * 24 * 3600,
    "30 days": 30 * 24 * 3600,
}


@dataclass
class Period:
    start: datetime
    arrived: int = 0
    completed: int = 0
    """Of those who arrived in it."""


@dataclass(frozen=True)
class Arrivals:
    length: str
    periods: list[Period]


def arrivals_of(people: Sequence[Participant]) -> Arrivals | None:
    if not people:
        return None
    times = [int(datetime.fromisoformat(person.arrived_at).timestamp()) for person in people]
    span = max(times) - min(times)
    length = next((n for n, s in _LENGTHS.items() if span < _MOST_PERIODS * s), "30 days")
    seconds = _LENGTHS[length]
    first = min(times) // seconds
    count = max(max(times) // seconds - first + 1, _FEWEST_PERIODS)
    periods = [Period(datetime.fromtimestamp((first + n) * seconds, UTC)) for n in range(count)]
    for person, time in zip(people, times, strict=True):
        period = periods[time // seconds - first]
        period.arrived += 1
        period.completed += person.status == COMPLETED
    return Arrivals(length, periods)
