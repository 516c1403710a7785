"""Let a measure that people do not decide, such as a list's diversity, move their answers.

Such a value is known only once the screens have recorded it. So the session runs twice, with the
same people and the same lists, and in the second run each person knows their values of the first.
"""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from recommender_core.analysis.observations import group_numbers, observations
from recommender_core.analysis.sample import Sample
from recommender_core.experiment.plan.plan import shortest_seconds
from recommender_core.files.arrays import Floats
from recommender_core.tools.simulation.plantable import CausalLink
from recommender_core.tools.simulation.population import Deviations, Population
from recommender_core.tools.simulation.quantities import LIST
from recommender_core.tools.simulation.study_quantities import StudyQuantities
from recommender_core.tools.simulation.value_index import Indices, ValueIndex


def recorded_causes(
    population: Population, sample: Sample
) -> dict[str, dict[CausalLink, Deviations]]:
    """Return, by participant and link, how far the recorded cause lies from its cell's mean."""
    quantities = population.quantities
    found: dict[str, dict[CausalLink, Deviations]] = defaultdict(dict)
    for link in population.recorded_links:
        rows = observations(sample, quantities.measures_named(link.cause))
        if rows.empty:
            continue
        about_lists = quantities.about(link.cause) == LIST
        timeline = quantities.sequence.placed
        index = ValueIndex.from_frame(rows, timeline, sample.all_factors, about_lists)
        deviations = _in_sds_within_cells(rows, index, link, quantities)
        for participant, own_rows in rows.groupby("participant").indices.items():
            own_index = replace(index.take(own_rows), person=np.zeros(len(own_rows), np.intp))
            found[str(participant)][link] = Deviations(own_index, deviations[own_rows])
    return found


def _in_sds_within_cells(
    rows: pd.DataFrame, index: ValueIndex, link: CausalLink, quantities: StudyQuantities
) -> Floats:
    """Return the cause as the analysis will see it beside the moved measure, as z-scores."""
    measure = quantities.measures_named(link.cause)[0]
    values = rows["value"].to_numpy(float)
    if shortest := shortest_seconds(measure):
        values = np.log(values.clip(shortest))
    matched = group_numbers(index.keys(quantities.match_on(link.cause, link.moved)))
    values = _means(values, matched)
    factors = sorted(quantities.factors_of(link.moved) & index.levels.keys() - {measure.set_by})
    cells = group_numbers([index.step, *(index.levels[factor] for factor in factors)])
    deviations = values - _means(values, cells)
    if np.allclose(deviations, 0, atol=1e-9 * np.abs(values).max()):
        return np.zeros(len(values))
    deviations /= deviations.std()
    moved = quantities.quantity_for(link.moved)
    if moved and moved.compares_lists and measure.per_list:
        # Only a list's lead over its neighbours can move it, so it has to give all the slope.
        lead = deviations - _means(deviations, index.page_numbers())
        return lead / max(float(np.mean(lead**2)), 1e-9)
    return deviations


def _means(values: Floats, groups: Indices) -> Floats:
    """Return for each value the mean of its group."""
    return (np.bincount(groups, values) / np.bincount(groups))[groups]
