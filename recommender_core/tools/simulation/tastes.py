"""How much simulated people like each item: from the study's model, or planted for a pilot."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache

import numpy as np
from scipy.linalg import eigh
from scipy.optimize import brentq

from recommender_core.experiment.screens.elicitation.ratings import rating_task
from recommender_core.files.training_data.groups import sign_of
from recommender_core.models.choice.choice_sets import generator_for
from recommender_core.models.rating.model import SIMILARITY_STEPS, RatingModel
from recommender_core.study import Study
from recommender_core.tools.simulation.occasions import Floats
from recommender_core.tools.simulation.rater import draw_ratings
from recommender_core.tools.simulation.recorded import recorded_by

_RATING_DIMENSIONS = 20
_THEMES = 8
_GAINS = 0.5, 2.0
_CALIBRATION_PEOPLE, _CALIBRATION_ITEMS = 500, 50
# A rater's generosity, in SDs of one person's ratings of equally good items.
_GENEROSITY = 0.55


@dataclass(frozen=True, eq=False)
class Tastes:
    """A liking is appeal + loadings·(standard normal) + sign·group effect, by catalogue item.

    It is a logit utility in a choice study, and an expected rating in a rating study.
    """

    items: tuple[str, ...]
    appeal: Floats
    loadings: Floats
    group_effects: Floats
    groups: tuple[str, ...] = ()
    whim: Floats = field(default_factory=lambda: np.zeros(0))
    """By item, the SD of a rating around the liking."""

    def draw(self, group: str | None, rng: np.random.Generator) -> Floats:
        own = self.loadings @ rng.standard_normal(self.loadings.shape[1])
        return self.appeal + own + sign_of(group, self.groups) * self.group_effects

    def of(self, seed: int, group: str | None) -> Floats:
        """The likings of the participant with this seed."""
        return self.draw(group, generator_for(seed, "simulated tastes"))

    def rows(self, items: Iterable[str]) -> list[int]:
        return [self._row_of[item] for item in items]

    @cached_property
    def _row_of(self) -> dict[str, int]:
        return {item: row for row, item in enumerate(self.items)}


@lru_cache(maxsize=2)
def tastes_of(study: Study, rating_sd: float) -> Tastes:
    """One liking lies behind a person's choices and ratings: the rating model's, if any."""
    choice, model, items = study.models.choice, study.models.rating, tuple(study.catalogue.ids)
    if choice and not model:
        factors = choice.deconfounded.of_items(choice.rows(items))
        loadings = factors.vectors @ choice.taste_spread
        tastes = Tastes(items, factors.intercepts, loadings, factors.group_effects, choice.groups)
        return _as_ratings(tastes, study, rating_sd) if _rates(study) else tastes
    if model:
        row_of = {item: row for row, item in enumerate(model.items)}
        rows = [row_of[item] for item in items]
        similar = model.similarities[np.ix_(rows, rows)].astype(np.float32) / SIMILARITY_STEPS
        largest = max(len(rows) - _RATING_DIMENSIONS, 0), len(rows) - 1
        values, vectors = eigh(similar, subset_by_index=largest, overwrite_a=True)
        appeal, correlated = model.baselines[rows], vectors * values.clip(0) ** 0.5
        return _calibrated(
            study, model, lambda gain: _of_raters(items, appeal, gain * correlated, rating_sd)
        )
    return _planted(study, rating_sd)


def _calibrated(study: Study, model: RatingModel, at: Callable[[float], Tastes]) -> Tastes:
    """Tastes so strong that a rating rises one for one with its prediction.

    Items that can be perturbed upward have lower predictions than those perturbed downward. Were
    predictions too extreme for these people, that alone would make a drift, with no anchoring.
    """
    items, task = np.array(study.catalogue.ids, object), rating_task(study.plan)
    if len(items) < task.initial + 2:
        return at(1)

    @cache
    def excess_slope(gain: float) -> float:
        tastes, rng, excess = at(gain), generator_for(0, "calibration"), 0.0
        for _ in range(_CALIBRATION_PEOPLE):
            rows = rng.permutation(len(items))[: task.initial + _CALIBRATION_ITEMS]
            ratings = draw_ratings(tastes.draw(None, rng)[rows], tastes.whim[rows], task, rng)
            shown, count = items[rows].tolist(), task.initial
            predicted = model.predict(
                dict(zip(shown[:count], ratings, strict=False)), shown[count:]
            )
            excess += (predicted - predicted.mean()) @ (ratings[count:] - predicted)
        return excess

    if excess_slope(_GAINS[0]) * excess_slope(_GAINS[1]) >= 0:
        return at(min(_GAINS, key=lambda gain: abs(excess_slope(gain))))
    return at(brentq(excess_slope, *_GAINS, xtol=0.02))


def _of_raters(items: tuple[str, ...], appeal: Floats, correlated: Floats, sd: float) -> Tastes:
    generosity = np.full((len(appeal), 1), _GENEROSITY)
    whim = np.sqrt((1 - (correlated**2).sum(axis=1)).clip(0.1))
    loadings = sd * np.hstack([generosity, correlated])
    return Tastes(items, appeal, loadings, np.zeros(len(appeal)), whim=sd * whim)


def _rates(study: Study) -> bool:
    return any("ratings" in screen.provides for screen in recorded_by(study).sequence.screens)


def _as_ratings(tastes: Tastes, study: Study, rating_sd: float) -> Tastes:
    """Utilities, moved to the middle of the rating scale. That changes no choice."""
    middle = sum(rating_task(study.plan).scale) / 2
    appeal = tastes.appeal - tastes.appeal.mean() + middle
    return replace(tastes, appeal=appeal, whim=np.full(len(appeal), rating_sd))


def _planted(study: Study, rating_sd: float) -> Tastes:
    """People like whole categories. The population is the same whatever the seed."""
    rng, plan, items = generator_for(0, "planted tastes"), study.plan, tuple(study.catalogue.ids)
    categories = [item.category or str(rng.integers(_THEMES)) for item in study.catalogue.items]
    names, category = np.unique(categories, return_inverse=True)
    membership = (category[:, None] == np.arange(len(names))).astype(float)
    appeal = rng.normal(0, 0.4, len(categories))
    if _rates(study):
        middle = sum(rating_task(plan).scale) / 2
        return _of_raters(items, middle + rating_sd * appeal, 0.6 * membership, rating_sd)
    group_effects = membership @ rng.normal(0, 0.35, len(names))
    return Tastes(
        items, appeal, membership, group_effects, plan.groups.labels if plan.groups else ()
    )
