"""A whole session on a simulated clock: people overlap, as they do on a server."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import partial

import numpy as np

from recommender_core.experiment.plan.assignment import Cell, cells_of
from recommender_core.experiment.plan.places import Places
from recommender_core.experiment.plan.timeline import step_and_repeat
from recommender_core.experiment.procedure.page_lengths import page_estimate
from recommender_core.experiment.procedure.procedure import Procedure
from recommender_core.experiment.records import ACTIVE, Participant, Recommendation, Row
from recommender_core.experiment.screens.run import Run
from recommender_core.models.choice.choice_sets import generator_for
from recommender_core.study import Study
from recommender_core.tools.simulation.occasions import Floats
from recommender_core.tools.simulation.person import SimulatedPerson
from recommender_core.tools.simulation.population import Population
from recommender_core.tools.simulation.quantities import PickedNumber
from recommender_core.tools.simulation.scenario import LossRates, Scenario
from recommender_core.tools.simulation.tastes import tastes_of
from recommender_core.tools.simulation.tilt import Tilt

START = datetime(2030, 1, 1, 9, tzinfo=UTC)
_READING_SECONDS, _SECONDS_PER_ANSWER = 25, 5
_PEOPLE_TO_CALIBRATE = 200
_OTHER_PEOPLE = 2**32
"""Added to a seed, it gives one that no command takes."""


@dataclass
class SimulatedVisit:
    """What the server would have stored about one person."""

    person: Participant
    rows: list[Row] = field(default_factory=list)


class Session:
    def __init__(self, study: Study, scenario: Scenario, seed: int) -> None:
        self._study, self._seed = study, seed
        self._procedure, self._population = Procedure(study), Population(study, scenario)
        self._tastes = tastes_of(study, scenario.rating_sd or 1)
        self._tilts = self._calibrated_tilts()
        stale_after = study.plan.assignment.stale_after_minutes
        self._places = Places(stale_after, page_estimate(self._procedure))

    def run(self, participants: int, cells: Sequence[Cell] = ({},)) -> Iterator[SimulatedVisit]:
        """Each visit as it ends. People take turns at being forced into `cells`."""
        arrivals = arrival_times(
            self._population.scenario, participants, generator_for(self._seed, "arrivals")
        )
        queue = [
            (at, n, self._visit(n + 1, at, cells[n % len(cells)])) for n, at in enumerate(arrivals)
        ]
        while queue:
            _, number, visit = heapq.heappop(queue)
            if isinstance(step := next(visit), SimulatedVisit):
                yield step
            else:
                heapq.heappush(queue, (step, number, visit))

    def _visit(
        self, number: int, now: datetime, forced: Cell
    ) -> Iterator[datetime | SimulatedVisit]:
        """Yields the time of each submission before making it, and at last the visit."""
        rng = generator_for(self._seed, f"person {number}")
        run, screens = self._start(number, now, forced, rng), list(self._procedure.sequence.pages)
        respondent = SimulatedPerson(self._population, self._tastes, self._tilts, run, rng)
        person, visit, pace = run.person, SimulatedVisit(run.person), rng.lognormal(0, 0.3)
        while person.status == ACTIVE:
            screen, turn = self._procedure.at(run)
            if respondent.leaves(screen, screens):
                break
            values = self._procedure.simulate(run, respondent)
            planted = respondent.seconds(turn)
            seconds = planted / screen.pages if planted else _seconds_to_fill(values, pace, rng)
            now += timedelta(seconds=seconds)
            yield now
            held = partial(self._places.held, now=now)
            visit.rows += self._procedure.submit(run, values, now, held)
            self._places.note(person)
        yield visit

    def _calibrated_tilts(self) -> dict[str, Tilt]:
        """By step, from the lists that people get in a session without effects."""
        population, recorded = self._population, self._population.recorded
        named = {recorded.behind(name) for name in recorded.named_by_hypotheses}
        picked = [q for q in recorded.quantities.values() if isinstance(q, PickedNumber)]
        steps = [quantity.steps[0] for quantity in picked if population.effects_on(quantity)]
        if not steps:
            return {}
        visits = walk_through(self._study, population.scenario, _PEOPLE_TO_CALIBRATE, self._seed)
        steered = [q for q in picked if q in named or population.effects_on(q)]
        return {
            step: Tilt(
                [quantity for quantity in steered if step in quantity.steps],
                self._study.catalogue,
                [offer for visit in visits for offer in self._offers(visit, step)],
            )
            for step in dict.fromkeys(steps)
        }

    def _offers(self, visit: SimulatedVisit, step: str) -> Iterator[tuple[str, list[str], Floats]]:
        liking = self._tastes.of(visit.person.seed, visit.person.group)
        lists = defaultdict(list)
        for row in visit.rows:
            if isinstance(row, Recommendation) and step_and_repeat(str(row.step))[0] == step:
                lists[row.step, str(row.recommender)].append(row.item)
        for (_, recommender), items in lists.items():
            yield recommender, items, liking[self._tastes.rows(items)]

    def _start(self, number: int, now: datetime, forced: Cell, rng: np.random.Generator) -> Run:
        run = self._procedure.start(
            participant=f"s{self._seed}n{number:05d}",
            session=f"simulated{self._seed}",
            session_kind="simulated",
            language=self._study.plan.languages[0],
            seed=int(rng.integers(2**31)),
            now=now,
            forced=forced,
        )
        # As long as Prolific's IDs, which are hexadecimal and so cannot look like these.
        run.person.prolific_pid = f"simulated{self._seed:010d}{number:05d}"
        run.person.prolific_study_id = f"simulatedstudy{self._seed:010d}"
        run.person.prolific_session_id = f"simvisit0{self._seed:010d}{number:05d}"
        return run


def arrival_times(scenario: Scenario, count: int, rng: np.random.Generator) -> list[datetime]:
    seconds = rng.exponential(3600 / scenario.arrivals_per_hour, count).cumsum()
    return [START + timedelta(seconds=second) for second in seconds.tolist()]


def walk_through(study: Study, scenario: Scenario, count: int, seed: int) -> list[SimulatedVisit]:
    """People who all finish, evenly over the cells, with no effect planted."""
    shares, groups = dict(scenario.shares), study.plan.groups
    if groups:
        shares[groups.question] = {
            label: max(shares[groups.question].get(label, 0), 0.01) for label in groups.labels
        }
    nobody_lost = LossRates(**dict.fromkeys(LossRates.model_fields, 0))
    changes = {"rates": nobody_lost, "dropouts": (), "effects": (), "shares": shares}
    cells = cells_of(study.factors)
    session = Session(study, scenario.model_copy(update=changes), seed + _OTHER_PEOPLE)
    return list(session.run(math.ceil(count / len(cells)) * len(cells), cells))


def _seconds_to_fill(values: Mapping[str, str], pace: float, rng: np.random.Generator) -> float:
    timed = [int(ms) / 1000 for name, ms in values.items() if name.startswith("ms_")]
    untimed = _READING_SECONDS + (0 if timed else _SECONDS_PER_ANSWER * len(values))
    return sum(timed) + untimed * pace * rng.lognormal(0, 0.3)
