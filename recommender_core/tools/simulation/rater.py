"""How a liking and a shown prediction become a rating."""

import numpy as np
from numpy.typing import ArrayLike

from recommender_core.models.rating.settings import RatingTask
from recommender_core.tools.simulation.occasions import Floats
from recommender_core.tools.simulation.population import People
from recommender_core.tools.simulation.scenario import Scenario


def draw_slopes(people: People, scenario: Scenario, rng: np.random.Generator) -> Floats:
    """Each person's anchoring slope."""
    slopes = rng.normal(0, scenario.anchoring_sd, len(people))
    for display, slope in scenario.anchoring.items():
        slopes += slope * people.match({"display": display})
    return slopes


def draw_ratings(
    liking: Floats,
    whim: Floats,
    task: RatingTask,
    rng: np.random.Generator,
    shown: ArrayLike = np.nan,
    slope: ArrayLike = 0.0,
) -> Floats:
    """(1 − slope)·opinion + slope·shown, as in Adomavicius et al. (2014). NaN shows nothing."""
    opinion = (liking + whim * rng.standard_normal(liking.shape)).clip(*task.scale)
    pulled = opinion + np.multiply(slope, np.nan_to_num(np.subtract(shown, opinion)))
    # Rounding up or down by chance keeps the expected rating, and so the planted slope.
    steps = np.floor((pulled - task.minimum) / task.step + rng.random(liking.shape))
    return np.take(task.points, steps.astype(int), mode="clip")
