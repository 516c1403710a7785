"""Who of a simulated study's arrivals gets which cell, and who is included."""

from dataclasses import replace

import numpy as np

from recommender_core.experiment.plan.assignment import cell_name, cells_of, least_filled
from recommender_core.experiment.plan.places import Places
from recommender_core.experiment.records import ACTIVE, COMPLETED, Participant, timestamp
from recommender_core.tools.simulation.occasions import Flags, Labels
from recommender_core.tools.simulation.population import People, Population
from recommender_core.tools.simulation.session import arrival_times


def assign(population: Population, people: People, rng: np.random.Generator) -> Labels:
    """Each person's cell by the live rule; sets `people.levels`.

    Whoever will finish counts as finished at once, and a dropout is last seen on arrival.
    """
    plan, factors, size = population.study.plan, population.study.factors, len(people)
    cells = {cell_name(cell): cell for cell in cells_of(factors)}
    drops_out_in = {
        name: population.drop_out(
            replace(people, levels={f: np.full(size, level, object) for f, level in cell.items()})
        )
        for name, cell in cells.items()
    }
    answers = [people.options[question] for question in plan.assignment.strata]
    places, orders = Places(plan.assignment.stale_after_minutes), list(plan.orders)
    times = arrival_times(population.scenario, size, rng)
    names = np.full(size, next(iter(cells)), object)
    for number in np.flatnonzero(~_leave_early(people)).tolist():
        stratum, now = "/".join(given[number] for given in answers), times[number]
        names[number] = cell = cell_name(
            least_filled(factors, places.held(stratum, now), rng, orders)
        )
        person = Participant(participant=str(number), stratum=stratum, cell=cell, status=COMPLETED)
        if drops_out_in[cell][number]:
            person.status, person.last_seen_at = ACTIVE, timestamp(now)
        places.note(person)
    people.levels = {f: np.array([cells[name][f] for name in names], object) for f in factors}
    return names


def are_included(population: Population, people: People) -> Flags:
    """Those whom no rule of analysis/inclusion.py would exclude."""
    included = ~(_leave_early(people) | population.drop_out(people) | people.inattentive)
    groups = population.study.plan.groups
    if groups:
        included &= np.isin(people.options[groups.question], groups.labels)
    return included


def _leave_early(people: People) -> Flags:
    return people.refuses | people.ineligible | people.confused
