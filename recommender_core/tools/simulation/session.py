"""Run a whole session on a simulated clock, so that people overlap as they do on a server."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from functools import partial

import numpy as np

from recommender_core.analysis.sample import Sample
from recommender_core.experiment.duration import page_estimate
from recommender_core.experiment.plan.assignment import PlaceCounter
from recommender_core.experiment.plan.cells import Cell, cells_of
from recommender_core.experiment.plan.timeline import step_and_repeat
from recommender_core.experiment.procedure.procedure import Procedure
from recommender_core.experiment.records import ACTIVE, Recommendation
from recommender_core.experiment.run import Run
from recommender_core.models.random_draws import generator_for
from recommender_core.study import Study
from recommender_core.tools.simulation.export_file import START, SimulatedVisit, export_of
from recommender_core.tools.simulation.person import SimulatedPerson
from recommender_core.tools.simulation.pick_effects import LikedList, PickEffects
from recommender_core.tools.simulation.plantable import CausalLink
from recommender_core.tools.simulation.population import Deviations, Population
from recommender_core.tools.simulation.quantities import PickedNumberQuantity
from recommender_core.tools.simulation.recorded_causes import recorded_causes
from recommender_core.tools.simulation.scenario import LossRates, Scenario
from recommender_core.tools.simulation.tastes import tastes_of

_READING_SECONDS = 25
_SECONDS_PER_ANSWER = 5
_PEOPLE_TO_FIT_PICK_EFFECTS = 200
_SEED_OFFSET = 2**32
"""Adding this to a seed gives one that no command takes, and so gives other people."""


class Session:
    """A Session takes simulated people through a study's real procedure and screens."""

    def __init__(self, study: Study, scenario: Scenario, seed: int) -> None:
        """`scenario` must have its defaults filled in."""
        self._study = study
        self._seed = seed
        self._procedure = Procedure(study)
        self._population = Population(study, scenario)
        self._tastes = tastes_of(study, scenario.rating_sd or 1)
        self._pick_effects = self._fit_pick_effects()
        self._recorded: dict[str, dict[CausalLink, Deviations]] = {}
        self._held_for: dict[int, Mapping[str, float]] = {}
        """The places that were held when each person was assigned, by the person's number."""

    def run(self, participants: int, cells: Sequence[Cell] = ({},)) -> Iterator[SimulatedVisit]:
        """Let so many people arrive, and yield each visit as it ends.

        If `cells` are given, people are forced into them in turn instead of being assigned.
        """
        self._recorded, self._held_for = {}, {}
        if self._population.recorded_links and participants:
            first_run = export_of(self._study, self._run_once(participants, cells))
            self._recorded = recorded_causes(self._population, Sample(first_run))
        yield from self._run_once(participants, cells)

    def _run_once(self, participants: int, cells: Sequence[Cell]) -> Iterator[SimulatedVisit]:
        stale_after = self._study.plan.assignment.stale_after_minutes
        places = PlaceCounter(stale_after, page_estimate(self._procedure))
        rng = generator_for(self._seed, "arrivals")
        arrivals = arrival_times(self._population.scenario, participants, rng)
        # The queue holds everyone's next moment. Whoever's moment is the earliest goes on.
        queue = [
            (time, number, self._visit(number + 1, time, cells[number % len(cells)], places))
            for number, time in enumerate(arrivals)
        ]
        while queue:
            _, number, visit = heapq.heappop(queue)
            outcome = next(visit)
            if isinstance(outcome, SimulatedVisit):
                yield outcome
            else:
                heapq.heappush(queue, (outcome, number, visit))

    def _visit(
        self, number: int, now: datetime, forced: Cell, places: PlaceCounter
    ) -> Iterator[datetime | SimulatedVisit]:
        """Take one person through the study, pausing before each page is sent.

        It yields the time at which each page will be sent, and at last the finished visit.
        """
        rng = generator_for(self._seed, f"person {number}")
        run = self._start(number, now, forced, rng)
        recorded = self._recorded.get(run.person.participant, {})
        respondent = SimulatedPerson(
            self._population, self._tastes, self._pick_effects, run, rng, recorded
        )
        pace = rng.lognormal(0, 0.3)
        page_names = list(self._procedure.sequence.pages)
        visit = SimulatedVisit(run.person)
        pages_sent = 0
        while run.person.status == ACTIVE:
            if self._population.recorded_links:
                # Another answer in the second run must not change the draws of later pages.
                rng = respondent.rng = generator_for(self._seed, f"page {pages_sent} of {number}")
            screen, page_visit = self._procedure.at(run)
            if respondent.leaves(screen, page_names):
                break
            values = self._procedure.simulate(run, respondent)
            planted = respondent.planted_seconds(page_visit)
            seconds = planted / screen.pages if planted else _seconds_on_page(values, pace, rng)
            now += timedelta(seconds=seconds)
            yield now
            places_held = partial(self._places_held, number, places, now)
            visit.rows += self._procedure.submit(run, values, now, places_held)
            places.note(run.person)
            pages_sent += 1
        yield visit

    def _places_held(
        self, number: int, places: PlaceCounter, now: datetime, stratum: str
    ) -> Mapping[str, float]:
        """Return the places held in each cell. A second run gets the first's, and so its cells."""
        if number not in self._held_for:
            self._held_for[number] = places.held(stratum, now)
        return self._held_for[number]

    def _start(self, number: int, now: datetime, forced: Cell, rng: np.random.Generator) -> Run:
        """Start the run of the person with this number, under made-up IDs."""
        run = self._procedure.start(
            participant=f"s{self._seed}n{number:05d}",
            session=f"simulated{self._seed}",
            session_kind="simulated",
            language=self._study.plan.languages[0],
            seed=int(rng.integers(2**31)),
            now=now,
            forced=forced,
        )
        # These are as long as Prolific's IDs, which are hexadecimal and so cannot look the same.
        run.person.prolific_pid = f"simulated{self._seed:010d}{number:05d}"
        run.person.prolific_study_id = f"simulatedstudy{self._seed:010d}"
        run.person.prolific_session_id = f"simvisit0{self._seed:010d}{number:05d}"
        return run

    def _fit_pick_effects(self) -> dict[str, PickEffects]:
        """Fit the effects on picked items, by step, to the lists of a session without effects."""
        population = self._population
        quantities = population.quantities
        picked = [q for q in quantities.by_name.values() if isinstance(q, PickedNumberQuantity)]
        moved = [quantity for quantity in picked if population.effects_on(quantity)]
        if not moved:
            return {}
        # A number that a hypothesis reads must not move along by accident, so it is fitted too.
        tested = {quantities.quantity_for(name) for name in quantities.named_by_hypotheses}
        fitted = [quantity for quantity in picked if quantity in tested or quantity in moved]
        visits = simulate_without_effects(
            self._study, population.scenario, _PEOPLE_TO_FIT_PICK_EFFECTS, self._seed
        )
        by_step = {}
        for step in dict.fromkeys(quantity.steps[0] for quantity in moved):
            examples = [each for visit in visits for each in self._lists_shown(visit, step)]
            of_step = [quantity for quantity in fitted if step in quantity.steps]
            by_step[step] = PickEffects(of_step, self._study.catalogue, examples)
        return by_step

    def _lists_shown(self, visit: SimulatedVisit, step: str) -> Iterator[LikedList]:
        """Yield each list that a person saw in this step, with their likings."""
        likings = self._tastes.likings_of(visit.person.seed, visit.person.group)
        lists = defaultdict(list)
        for row in visit.rows:
            if isinstance(row, Recommendation) and step_and_repeat(str(row.step))[0] == step:
                lists[row.step, str(row.recommender)].append(row.item)
        for (_, recommender), items in lists.items():
            yield LikedList(recommender, items, likings[self._tastes.rows(items)])


def arrival_times(scenario: Scenario, count: int, rng: np.random.Generator) -> list[datetime]:
    """Draw the times at which so many people arrive, independently of each other."""
    seconds = rng.exponential(3600 / scenario.arrivals_per_hour, count).cumsum()
    return [START + timedelta(seconds=second) for second in seconds.tolist()]


def simulate_without_effects(
    study: Study, scenario: Scenario, count: int, seed: int
) -> list[SimulatedVisit]:
    """Simulate at least `count` people who all finish, evenly over the cells, with no effects.

    They are other people than those of a Session with the same seed.
    """
    shares = dict(scenario.shares)
    groups = study.plan.groups
    if groups:  # Whoever is in neither group would be excluded.
        given = shares[groups.question]
        shares[groups.question] = {label: max(given.get(label, 0), 0.01) for label in groups.labels}
    no_losses = LossRates(**dict.fromkeys(LossRates.model_fields, 0))
    changes = {"rates": no_losses, "dropouts": (), "effects": (), "shares": shares}
    cells = cells_of(study.factors)
    session = Session(study, scenario.model_copy(update=changes), seed + _SEED_OFFSET)
    return list(session.run(math.ceil(count / len(cells)) * len(cells), cells))


def _seconds_on_page(values: Mapping[str, str], pace: float, rng: np.random.Generator) -> float:
    """Draw how long someone of this pace takes over a page on which they send these values."""
    timed = [int(ms) / 1000 for name, ms in values.items() if name.startswith("ms_")]
    untimed = _READING_SECONDS
    if not timed:
        untimed += _SECONDS_PER_ANSWER * len(values)
    return sum(timed) + untimed * pace * rng.lognormal(0, 0.3)
