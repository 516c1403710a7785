"""How a running session is going. Nothing here is an outcome."""

import math
import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from recommender_core.experiment.plan.assignment import cell_name, cells_of
from recommender_core.experiment.plan.places import PageLengths, Unfinished, chance_of_finishing
from recommender_core.experiment.procedure.arrivals import Arrivals, arrivals_of
from recommender_core.experiment.procedure.page_lengths import page_estimate
from recommender_core.experiment.procedure.procedure import Procedure
from recommender_core.experiment.records import ACTIVE, COMPLETED, ERASED, EXPERIMENT, Participant
from recommender_core.experiment.run import Run

STALE = "stale"
_ENOUGH_FOR_A_RATE = 10


@dataclass(frozen=True)
class FunnelStep:
    name: str
    for_some: bool
    """Whether only some cells see it. The others count as having got this far."""
    reached: int
    here: Counter[str]
    """The states of those who have got no further."""


@dataclass(frozen=True)
class CellCount:
    name: str
    states: Counter[str]
    planned: int | None
    expected: int
    """Those who finished, and the others by their chance to."""

    @property
    def to_open(self) -> int:
        return max((self.planned or 0) - self.expected, 0)


@dataclass(frozen=True)
class Overview:
    consented: int
    states: Counter[str]
    """By status, with the active split into active and stale."""
    arrivals: Arrivals | None
    funnel: list[FunnelStep]
    cells: list[CellCount]
    """Of the between factors. Like `strata`, they count all sessions of the sample."""
    sample_states: Counter[str]
    """As `states`, for all sessions of the sample."""
    strata: dict[tuple[str, str], Counter[str]]
    """States by stratum and by cell with its orders: what assignment balances."""
    second_attempts: int
    failed_attention: int
    median_minutes: float | None
    study_changed: bool
    paused: Counter[str]
    """People whose next page could not be made, by the failure."""

    @property
    def places_to_open(self) -> int:
        return sum(cell.to_open for cell in self.cells)

    @property
    def is_filled(self) -> bool:
        planned = [cell for cell in self.cells if cell.planned]
        return bool(planned) and all(c.states[COMPLETED] >= (c.planned or 0) for c in planned)

    @property
    def arrivals_needed(self) -> int:
        """To fill those places, if as many drop out as so far."""
        states = self.sample_states
        settled = states.total() - states[ACTIVE] - states[ERASED]
        if states[COMPLETED] < _ENOUGH_FOR_A_RATE:
            return self.places_to_open
        return math.ceil(self.places_to_open * settled / states[COMPLETED])


class _Standing(NamedTuple):
    """How one person stands at the moment of the report."""

    run: Run
    state: str
    chance: float
    """Of finishing."""


def overview_of(
    runs: Sequence[Run],
    procedure: Procedure,
    now: datetime,
    elsewhere: Sequence[Run] = (),
    lengths: PageLengths | None = None,
) -> Overview:
    """`runs` are the session's, and `elsewhere` those of the sample's other sessions.

    Without `lengths`, pages are taken to be as long as the study's own estimate says.
    """
    lengths = lengths or PageLengths(page_estimate(procedure))
    stale_after = procedure.study.plan.assignment.stale_after_minutes
    sample = [_standing(run, now, stale_after, lengths) for run in (*runs, *elsewhere)]
    assigned = [s for s in sample if s.run.person.cell is not None and s.state != ERASED]
    states = [standing.state for standing in sample[: len(runs)]]
    people = [run.person for run in runs if run.person.status != ERASED]
    minutes = [_minutes(person) for person in people if person.status == COMPLETED]
    return Overview(
        consented=sum(person.consented_at is not None for person in people),
        states=Counter(states),
        arrivals=arrivals_of(people),
        funnel=_funnel(runs, states, procedure),
        cells=_cells(assigned, procedure),
        sample_states=Counter(standing.state for standing in sample),
        strata=_strata(assigned, procedure),
        second_attempts=sum(person.comprehension_attempts > 1 for person in people),
        failed_attention=sum(person.attention_failed > 0 for person in people),
        median_minutes=statistics.median(minutes) if minutes else None,
        study_changed=any(map(procedure.differs_for, people)),
        paused=Counter(run.failure for run in runs if run.failure),
    )


def _standing(run: Run, now: datetime, stale_after: float, lengths: PageLengths) -> _Standing:
    person = run.person
    if person.status != ACTIVE:
        return _Standing(run, person.status, person.status == COMPLETED)
    chance = chance_of_finishing(Unfinished.of(person), now, stale_after, lengths)
    return _Standing(run, ACTIVE if chance else STALE, chance)


def _minutes(person: Participant) -> float:
    start, end = (datetime.fromisoformat(str(t)) for t in (person.arrived_at, person.finished_at))
    return (end - start).total_seconds() / 60


def _funnel(runs: Sequence[Run], states: list[str], procedure: Procedure) -> list[FunnelStep]:
    sequence = procedure.sequence
    steps = {page.placed.name: page.placed.step for page in sequence.pages.values()}
    here: dict[str, Counter[str]] = {name: Counter() for name in steps}
    for run, state in zip(runs, states, strict=True):
        if state not in (COMPLETED, ERASED):
            # A step that an edit has removed stands last.
            here.setdefault(_last_step(run, procedure), Counter())[state] += 1
    funnel, reached = [], len(states) - states.count(ERASED)
    for name, stopped in here.items():
        for_some = name in steps and bool(steps[name].when)
        funnel.append(FunnelStep(name, for_some, reached, stopped))
        reached -= stopped.total()
    return funnel


def _last_step(run: Run, procedure: Procedure) -> str:
    person, sequence = run.person, procedure.sequence
    if person.status == ACTIVE:
        page = sequence.pages.get(person.screen)
        return page.placed.name if page else person.screen
    if run.memory.last_step:
        return run.memory.last_step
    # The first release noted no step, and had one place for each exit.
    ending = (screen.name for screen in sequence.screens if person.status in screen.exits)
    return next(ending, sequence.placed[1].name)


def _cells(assigned: list[_Standing], procedure: Procedure) -> list[CellCount]:
    plan, is_experiment = procedure.study.plan, procedure.mode == EXPERIMENT
    names = [cell_name(cell) for cell in cells_of(plan.between if is_experiment else {})]
    sample = plan.assignment.planned_sample if is_experiment else None
    planned = dict.fromkeys(names, math.ceil(sample / len(names)) if sample else None)
    counts: dict[str, Counter[str]] = {name: Counter() for name in names}
    expected = dict.fromkeys(names, 0.0)
    for run, state, chance in assigned:
        name = cell_name({f: level for f, level in run.cell.items() if f not in plan.orders})
        counts.setdefault(name, Counter())[state] += 1
        expected[name] = expected.get(name, 0) + chance
    return [CellCount(n, counts[n], planned.get(n), round(expected[n])) for n in counts]


def _strata(assigned: list[_Standing], procedure: Procedure) -> dict[tuple[str, str], Counter[str]]:
    strata = sorted({str(standing.run.person.stratum) for standing in assigned})
    names = [cell_name(cell) for cell in cells_of(procedure.factors)]
    counts: dict[tuple[str, str], Counter[str]] = {(s, n): Counter() for s in strata for n in names}
    for run, state, _ in assigned:
        counts.setdefault((str(run.person.stratum), str(run.person.cell)), Counter())[state] += 1
    return counts
