"""A control arm that costs as much fit as a treatment, and does nothing else."""

import numpy as np

from recommender_core.files.names import Name
from recommender_core.files.settings import Settings
from recommender_core.models.choice.model import Floats
from recommender_core.models.recommenders.contract import Order, best_first
from recommender_core.models.recommenders.person import PersonModel
from recommender_core.models.recommenders.resources import Resources
from recommender_core.models.recommenders.scorer import Scorer

# One try each, from the treatment's own size outward, so that a tie goes to the nearest in size.
SCALES = np.array(sorted(np.geomspace(1 / 8, 8, 200), key=lambda scale: abs(np.log(scale))))


class PlaceboSettings(Settings):
    of: Name
    """The recommender whose cost in predicted utility the placebo matches."""


class Placebo(Scorer):
    """The base model, disturbed at random until the list loses as much utility as that of `of`.

    Krause, Göritz and Gratz (2025) cannot tell whether people dislike de-biasing or any loss of
    fit. This arm separates the two. It is this project's own method.
    """

    settings_model = PlaceboSettings
    settings: PlaceboSettings
    reads = frozenset({"choices"})

    def __init__(
        self, settings: PlaceboSettings, resources: Resources, penalty: float | None = None
    ) -> None:
        super().__init__(settings, resources)
        self._penalty = penalty

    @classmethod
    def needs(cls, settings: PlaceboSettings) -> set[str]:
        return {"choices", "choice_model"}

    def scores(self, person: PersonModel, rng: np.random.Generator) -> Floats:
        return person.base_scores(self._penalty)


def disturb(base: Floats, treated: Order, count: int, rng: np.random.Generator) -> Order:
    """Deal the treatment's shifts to other items, and keep the try that costs as much as it."""
    order = best_first(base, np.sort(treated.rows))
    treated_top = treated.rows[:count]
    shifts = _shifts(base, treated, rng)

    # Only items within reach of the list are tried, so the work does not grow with the pool.
    reach = np.count_nonzero(order.scores >= base[treated_top].min())
    utilities = order.scores[: max(10 * count, 2 * reach)]
    noise = rng.choice(shifts, size=(len(SCALES), len(utilities)))
    tries = utilities + SCALES[:, None] * noise
    tops = np.argpartition(-tries, count - 1, axis=1)[:, :count]
    excess_costs = base[treated_top].mean() - utilities[tops].mean(axis=1)
    # The treatment's own list would always match best, and would be no placebo.
    treated_places = np.isin(order.rows[: len(utilities)], treated_top)
    if not treated_places[:count].all():
        excess_costs[treated_places[tops].all(axis=1)] = np.inf
    best = _nearest_try(excess_costs.round(12), rng)

    scores = order.scores + SCALES[best] * rng.permutation(shifts)
    scores[: len(utilities)] = tries[best]
    outside_list = np.ones(len(scores), dtype=bool)
    outside_list[tops[best]] = False
    places = np.lexsort((-scores, outside_list))
    return Order(order.rows[places], scores[places])


def _nearest_try(excess_costs: Floats, rng: np.random.Generator) -> int:
    """The nearest try above or below the cost, at odds that make the expected excess 0."""
    above = np.where(excess_costs >= 0, excess_costs, np.inf)
    below = np.where(excess_costs < 0, -excess_costs, np.inf)
    if np.isinf(above.min()) or np.isinf(below.min()):
        return int(np.argmin(np.abs(excess_costs)))
    chance_of_below = above.min() / (above.min() + below.min())
    return int(np.argmin(below if rng.random() < chance_of_below else above))


def _shifts(base: Floats, treated: Order, rng: np.random.Generator) -> Floats:
    """How the treatment moves the scores, centred, and no larger than the scores' own spread."""
    spread = base[treated.rows].std()
    shifts = treated.scores - base[treated.rows]
    if shifts.std() <= 1e-9 * spread:  # A re-ranker moves items and leaves their scores.
        return rng.normal(scale=spread / 4, size=len(shifts))
    return (shifts - shifts.mean()) * min(1, spread / shifts.std())
