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
from recommender_core.experiment.records import ACTIVE, Interaction, Recommendation, Row, timestamp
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
from recommender_core.tools.simulation.scenario import Effect, LossRates, Scenario
from recommender_core.tools.simulation.study_quantities import quantities_of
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
            leaves = respondent.leaves(screen, page_names)
            acted = self._procedure.act_out(run, respondent, now)
            if leaves:
                visit.rows += _timed(_cut_short(acted, rng), now)
                break
            values = self._procedure.simulate(run, respondent)
            if planted := respondent.planted_seconds(page_visit):
                seconds = planted / screen.pages
            else:
                seconds = _seconds_acting(acted) + _seconds_on_page(values, pace, rng)
            visit.rows += _timed(acted, now, within=seconds)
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
        picked = _picked_numbers(population)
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


def _picked_numbers(population: Population) -> list[PickedNumberQuantity]:
    quantities = population.quantities.by_name.values()
    return [each for each in quantities if isinstance(each, PickedNumberQuantity)]


def count_visits(study: Study, scenario: Scenario, participants: int) -> int:
    """Return how many times a Session of so many people takes somebody through the screens."""
    population = Population(study, scenario)
    moves_picks = any(map(population.effects_on, _picked_numbers(population)))
    runs = 2 if population.recorded_links else 1
    return runs * participants + (_PEOPLE_TO_FIT_PICK_EFFECTS if moves_picks else 0)


def arrival_times(scenario: Scenario, count: int, rng: np.random.Generator) -> list[datetime]:
    """Draw the times at which so many people arrive, independently of each other."""
    seconds = rng.exponential(3600 / scenario.arrivals_per_hour, count).cumsum()
    return [START + timedelta(seconds=second) for second in seconds.tolist()]


def simulate_without_effects(
    study: Study, scenario: Scenario, count: int, seed: int
) -> list[SimulatedVisit]:
    """Simulate at least `count` people who all finish, evenly over the cells, with no effects.

    Only the effects on answers that steer are kept, since those decide what people meet. They are
    other people than those of a Session with the same seed.
    """
    shares = dict(scenario.shares)
    groups = study.plan.groups
    if groups:  # Whoever is in neither group would be excluded.
        given = shares[groups.question]
        shares[groups.question] = {label: max(given.get(label, 0), 0.01) for label in groups.labels}
    no_losses = LossRates(**dict.fromkeys(LossRates.model_fields, 0))
    effects = _effects_that_steer(study, scenario.effects)
    changes = {"rates": no_losses, "dropouts": (), "effects": effects, "shares": shares}
    cells = cells_of(study.factors)
    session = Session(study, scenario.model_copy(update=changes), seed + _SEED_OFFSET)
    return list(session.run(math.ceil(count / len(cells)) * len(cells), cells))


def _effects_that_steer(study: Study, effects: Sequence[Effect]) -> tuple[Effect, ...]:
    """Return the effects on answers that steer, and those on whatever moves these answers."""
    quantities = quantities_of(study)
    quantity_for = quantities.quantity_for
    moved = {quantity_for(each.outcome) for each in effects if quantities.steers(each.outcome)}
    for _ in effects:
        causes = [each.per for each in effects if quantity_for(each.outcome) in moved]
        moved |= {quantity_for(cause) for cause in causes if cause}
    return tuple(each for each in effects if quantity_for(each.outcome) in moved)


def _cut_short(acted: list[Row], rng: np.random.Generator) -> list[Row]:
    """Return the rows of the first few actions on a page, for someone who leaves on it."""
    ends = [place + 1 for place, row in enumerate(acted) if isinstance(row, Interaction)]
    return acted[: rng.choice([0, *ends])]


def _seconds_acting(acted: list[Row]) -> float:
    """Return the time from showing a page to the last of these actions."""
    times = [row.response_ms or 0 for row in acted if isinstance(row, Interaction)]
    return max(times, default=0) / 1000


def _timed(acted: list[Row], shown_at: datetime, within: float = math.inf) -> list[Row]:
    """Give the rows of a page's actions their times, and return them.

    If the page takes less time than its actions, because its time is planted, they are hurried.
    """
    seconds = _seconds_acting(acted)
    factor = within / seconds if seconds > within else 1
    for row in reversed(acted):  # An action's other rows come before its own.
        if isinstance(row, Interaction):
            row.response_ms = int(factor * (row.response_ms or 0))
            seconds = row.response_ms / 1000
        row.at = timestamp(shown_at + timedelta(seconds=min(seconds, within)))
    return acted


def _seconds_on_page(values: Mapping[str, str], pace: float, rng: np.random.Generator) -> float:
    """Draw how long someone of this pace takes over a page on which they send these values."""
    timed = [int(ms) / 1000 for name, ms in values.items() if name.startswith("ms_")]
    untimed = _READING_SECONDS
    if not timed:
        untimed += _SECONDS_PER_ANSWER * len(values)
    return sum(timed) + untimed * pace * rng.lognormal(0, 0.3)
