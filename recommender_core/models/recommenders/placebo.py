"""Define a control recommender that costs as much fit as a treatment, and does nothing else."""

import copy
from typing import Self

import numpy as np

from recommender_core.files.arrays import Floats
from recommender_core.files.settings import Name, Settings
from recommender_core.models.recommenders.participant import EstimatedTaste
from recommender_core.models.recommenders.ranking import RankedRows, best_first
from recommender_core.models.recommenders.scorer import Scorer

NOISE_SCALES = np.array(sorted(np.geomspace(1 / 8, 8, 200), key=lambda scale: abs(np.log(scale))))
"""Each scale gets one try. They run from 1 outward, so a tie goes to the size nearest to 1."""


class PlaceboSettings(Settings):
    """This recommender changes the base model's list at random."""

    of: Name
    """This names the recommender whose cost in predicted utility the placebo matches."""


class Placebo(Scorer):
    """Placebo disturbs the base model's list until it loses as much utility as a treatment's.

    Krause, Göritz and Gratz (2025) cannot tell whether people dislike de-biasing or any loss of
    fit. This recommender separates the two. It is this project's own method.

    Its scores are the base model's. `ParticipantRanker` then calls `disturb`, because the cost
    depends on the length of the list and on the items that are left out of it.
    """

    settings_model = PlaceboSettings
    settings: PlaceboSettings
    reads = frozenset({"choices", "likes"})
    _fold_in_penalty: float | None = None

    def starting_like(self, treatment: Scorer) -> Self:
        """Return a copy that starts from the treatment's base scores, by taking its penalty."""
        placebo = copy.copy(self)
        placebo._fold_in_penalty = getattr(treatment.settings, "fold_in_penalty", None)
        return placebo

    @classmethod
    def needs(cls, settings: PlaceboSettings) -> set[str]:
        return {"choices", "choice_model"}

    def scores(self, taste: EstimatedTaste, rng: np.random.Generator) -> Floats:
        return taste.base_scores(self._fold_in_penalty)


def disturb(base: Floats, treated: RankedRows, count: int, rng: np.random.Generator) -> RankedRows:
    """Return a ranking whose first `count` items lose as much utility as those of `treated`.

    `base` holds the pool's utilities. The amounts by which the treatment shifts them are dealt to
    other items at random, at many scales, and the try that matches the treatment's cost is kept.
    """
    undisturbed = best_first(base, np.sort(treated.rows))
    treated_list = treated.rows[:count]
    shifts = _score_shifts(base, treated, rng)

    # Only items within reach of the list are tried, so the work does not grow with the pool.
    reach = np.count_nonzero(undisturbed.scores >= base[treated_list].min())
    utilities = undisturbed.scores[: max(10 * count, 2 * reach)]
    noise = rng.choice(shifts, size=(len(NOISE_SCALES), len(utilities)))
    tried_scores = utilities + NOISE_SCALES[:, None] * noise
    tried_lists = np.argpartition(-tried_scores, count - 1, axis=1)[:, :count]
    excess_costs = base[treated_list].mean() - utilities[tried_lists].mean(axis=1)

    # The treatment's own list would always match best, and would be no placebo.
    is_on_treated_list = np.isin(undisturbed.rows[: len(utilities)], treated_list)
    if not is_on_treated_list[:count].all():
        excess_costs[is_on_treated_list[tried_lists].all(axis=1)] = np.inf
    best = _nearest_try(excess_costs.round(12), rng)

    # The items beyond reach get noise too, but stay behind the list.
    scores = undisturbed.scores + NOISE_SCALES[best] * rng.permutation(shifts)
    scores[: len(utilities)] = tried_scores[best]
    is_outside_list = np.ones(len(scores), dtype=bool)
    is_outside_list[tried_lists[best]] = False
    places = np.lexsort((-scores, is_outside_list))
    return RankedRows(undisturbed.rows[places], scores[places])


def _nearest_try(excess_costs: Floats, rng: np.random.Generator) -> int:
    """Pick the nearest try above or below the cost, at odds that make the expected excess 0."""
    above = np.where(excess_costs >= 0, excess_costs, np.inf)
    below = np.where(excess_costs < 0, -excess_costs, np.inf)
    if np.isinf(above.min()) or np.isinf(below.min()):
        return int(np.argmin(np.abs(excess_costs)))
    chance_of_below = above.min() / (above.min() + below.min())
    return int(np.argmin(below if rng.random() < chance_of_below else above))


def _score_shifts(base: Floats, treated: RankedRows, rng: np.random.Generator) -> Floats:
    """Return how the treatment moves the scores, centred and no wider than their own spread."""
    spread = base[treated.rows].std()
    shifts = treated.scores - base[treated.rows]
    if shifts.std() <= 1e-9 * spread:  # A re-ranker moves items and leaves their scores.
        return rng.normal(scale=spread / 4, size=len(shifts))
    return (shifts - shifts.mean()) * min(1, spread / shifts.std())
