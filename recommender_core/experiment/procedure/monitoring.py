"""Sum up how a running session is going, for the admin's Report tab.

Nothing here is an outcome, so watching it cannot bias the decision to stop. The template
consent/monitor.html reads the attributes of these classes by name.
"""

import math
import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import product
from typing import NamedTuple

from recommender_core.experiment.duration import page_estimate
from recommender_core.experiment.plan.assignment import (
    PageLengths,
    UnfinishedPerson,
    chance_of_finishing,
)
from recommender_core.experiment.plan.cells import cell_name, cells_of
from recommender_core.experiment.procedure.procedure import Procedure
from recommender_core.experiment.records import ACTIVE, COMPLETED, ERASED, EXPERIMENT, Participant
from recommender_core.experiment.run import Run

STALE = "stale"
"""This is the state of someone who is active by their status, but has been idle for too long."""
_ENOUGH_FOR_A_RATE = 10
"""The rate of dropout is used once so many people have completed."""
_MOST_PERIODS = 48
_FEWEST_PERIODS = 12
_PERIOD_SECONDS = {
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
    """A Period is one bar in the chart of arrivals."""

    start: datetime
    arrived: int = 0
    completed: int = 0
    """How many of those who arrived in this period have completed."""


@dataclass(frozen=True)
class Arrivals:
    """Arrivals counts when a session's people arrived, in periods few enough to draw."""

    length: str
    """The length of each period in words, such as "5 minutes"."""
    periods: list[Period]


@dataclass(frozen=True)
class FunnelStep:
    """A FunnelStep says how many people reached a step, and how many have got no further."""

    name: str
    for_some: bool
    """Whether only some cells see the step. The others count as having got this far."""
    reached: int
    here: Counter[str]
    """The states of those who have got no further."""


@dataclass(frozen=True)
class CellCount:
    """A CellCount says how full one cell is."""

    name: str
    states: Counter[str]
    planned: int | None
    expected: int
    """The number who have finished, plus each of the others by their chance of finishing."""

    @property
    def to_open(self) -> int:
        return max((self.planned or 0) - self.expected, 0)


@dataclass(frozen=True)
class Overview:
    """An Overview holds all the figures of the Report tab.

    A person's state is their status, except that the active are split into active and stale.
    """

    consented: int
    states: Counter[str]
    """How many of this session's people are in each state."""
    arrivals: Arrivals | None
    funnel: list[FunnelStep]
    cells: list[CellCount]
    """The cells of the between factors, counted over all sessions of the sample."""
    sample_states: Counter[str]
    """How many people are in each state, in all sessions of the sample."""
    strata: dict[tuple[str, str], Counter[str]]
    """The sample's states by stratum and by cell with its orders, which assignment balances."""
    second_attempts: int
    failed_attention: int
    median_minutes: float | None
    study_changed: bool
    paused: Counter[str]
    """How many people each failure keeps from their next page."""

    @property
    def places_to_open(self) -> int:
        return sum(cell.to_open for cell in self.cells)

    @property
    def is_filled(self) -> bool:
        """Whether a sample is planned, and every cell has its share of completions."""
        reached = [cell.states[COMPLETED] >= cell.planned for cell in self.cells if cell.planned]
        return bool(reached) and all(reached)

    @property
    def arrivals_needed(self) -> int:
        """The arrivals that it takes to fill the places to open, if as many drop out as so far."""
        states = self.sample_states
        if states[COMPLETED] < _ENOUGH_FOR_A_RATE:
            return self.places_to_open
        settled = states.total() - states[ACTIVE] - states[ERASED]
        return math.ceil(self.places_to_open * settled / states[COMPLETED])


class _Standing(NamedTuple):
    """A _Standing says how one person stands at the moment of the report."""

    run: Run
    state: str
    chance_of_finishing: float


def overview_of(
    runs: Sequence[Run],
    procedure: Procedure,
    now: datetime,
    elsewhere: Sequence[Run] = (),
    lengths: PageLengths | None = None,
) -> Overview:
    """Sum up a session's `runs`. Those `elsewhere` belong to the sample's other sessions.

    Without `lengths`, pages are taken to be as long as the study's own estimate says.
    """
    lengths = lengths or PageLengths(page_estimate(procedure))
    stale_after = procedure.study.plan.assignment.stale_after_minutes
    standings = [_standing(run, now, stale_after, lengths) for run in (*runs, *elsewhere)]
    in_session = standings[: len(runs)]
    assigned = [
        each for each in standings if each.run.person.cell is not None and each.state != ERASED
    ]
    people = [run.person for run in runs if run.person.status != ERASED]
    minutes = [_minutes_taken(person) for person in people if person.status == COMPLETED]
    return Overview(
        consented=sum(1 for person in people if person.consented_at is not None),
        states=Counter(standing.state for standing in in_session),
        arrivals=count_arrivals(people),
        funnel=_count_by_step(in_session, procedure),
        cells=_count_by_cell(assigned, procedure),
        sample_states=Counter(standing.state for standing in standings),
        strata=_count_by_stratum(assigned, procedure),
        second_attempts=sum(1 for person in people if person.comprehension_attempts > 1),
        failed_attention=sum(1 for person in people if person.attention_failed > 0),
        median_minutes=statistics.median(minutes) if minutes else None,
        study_changed=any(map(procedure.differs_for, people)),
        paused=Counter(run.failure for run in runs if run.failure),
    )


def _standing(run: Run, now: datetime, stale_after: float, lengths: PageLengths) -> _Standing:
    person = run.person
    if person.status != ACTIVE:
        return _Standing(run, person.status, 1 if person.status == COMPLETED else 0)
    chance = chance_of_finishing(UnfinishedPerson.of(person), now, stale_after, lengths)
    return _Standing(run, ACTIVE if chance else STALE, chance)


def _minutes_taken(person: Participant) -> float:
    start = datetime.fromisoformat(person.arrived_at)
    end = datetime.fromisoformat(str(person.finished_at))
    return (end - start).total_seconds() / 60


def count_arrivals(people: Sequence[Participant]) -> Arrivals | None:
    """Count the arrivals in the shortest periods that are few enough to draw."""
    if not people:
        return None
    times = [int(datetime.fromisoformat(person.arrived_at).timestamp()) for person in people]
    span = max(times) - min(times)
    fitting = (name for name, seconds in _PERIOD_SECONDS.items() if span < _MOST_PERIODS * seconds)
    length = next(fitting, "30 days")
    seconds = _PERIOD_SECONDS[length]
    first = min(times) // seconds
    count = max(max(times) // seconds - first + 1, _FEWEST_PERIODS)
    periods = [Period(datetime.fromtimestamp((first + n) * seconds, UTC)) for n in range(count)]
    for person, time in zip(people, times, strict=True):
        period = periods[time // seconds - first]
        period.arrived += 1
        if person.status == COMPLETED:
            period.completed += 1
    return Arrivals(length, periods)


def _count_by_step(standings: list[_Standing], procedure: Procedure) -> list[FunnelStep]:
    """Count who has reached each step. A step that an edit has removed stands last."""
    steps = {page.placed.name: page.placed.step for page in procedure.sequence.pages.values()}
    standings = [standing for standing in standings if standing.state != ERASED]
    stopped_at: dict[str, Counter[str]] = {name: Counter() for name in steps}
    for run, state, _ in standings:
        if state != COMPLETED:
            stopped_at.setdefault(_furthest_step(run, procedure), Counter())[state] += 1
    funnel = []
    reached = len(standings)
    for name, stopped in stopped_at.items():
        for_some = name in steps and bool(steps[name].when)
        funnel.append(FunnelStep(name, for_some, reached, stopped))
        reached -= stopped.total()
    return funnel


def _furthest_step(run: Run, procedure: Procedure) -> str:
    """Return the step that a participant is on, or the one that sent them away."""
    person = run.person
    if person.status != ACTIVE and run.memory.last_step:
        return run.memory.last_step
    page = procedure.sequence.pages.get(person.screen)
    return page.placed.name if page else person.screen


def _count_by_cell(assigned: list[_Standing], procedure: Procedure) -> list[CellCount]:
    """Count the people in each cell of the between factors. A pilot has one cell and no plan."""
    plan = procedure.study.plan
    is_experiment = procedure.mode == EXPERIMENT
    names = [cell_name(cell) for cell in cells_of(plan.between if is_experiment else {})]
    sample_size = plan.assignment.planned_sample if is_experiment else None
    planned = dict.fromkeys(names, math.ceil(sample_size / len(names)) if sample_size else None)
    states: dict[str, Counter[str]] = {name: Counter() for name in names}
    expected = dict.fromkeys(names, 0.0)
    for run, state, chance in assigned:
        between = {factor: level for factor, level in run.cell.items() if factor not in plan.orders}
        name = cell_name(between)
        states.setdefault(name, Counter())[state] += 1
        expected[name] = expected.get(name, 0) + chance
    return [
        CellCount(name, states[name], planned.get(name), round(expected[name])) for name in states
    ]


def _count_by_stratum(
    assigned: list[_Standing], procedure: Procedure
) -> dict[tuple[str, str], Counter[str]]:
    """Count the states in each stratum and cell, also where a cell is still empty."""
    strata = sorted({str(standing.run.person.stratum) for standing in assigned})
    names = [cell_name(cell) for cell in cells_of(procedure.factors)]
    counts: dict[tuple[str, str], Counter[str]] = {key: Counter() for key in product(strata, names)}
    for run, state, _ in assigned:
        counts.setdefault((str(run.person.stratum), str(run.person.cell)), Counter())[state] += 1
    return counts
