"""Say how much simulated people like each item: by the study's model, or made up for a pilot."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache
from typing import Any

import numpy as np
from scipy.linalg import eigh
from scipy.optimize import brentq

from recommender_core.experiment.screens.elicitation.ratings import rating_task
from recommender_core.experiment.screens.screen import Screen
from recommender_core.files.arrays import Floats
from recommender_core.files.training_data.groups import sign_of
from recommender_core.models.random_draws import generator_for
from recommender_core.models.rating.model import SIMILARITY_STEPS, RatingModel
from recommender_core.papers.anchoring.simulated import draw_ratings
from recommender_core.study import Study
from recommender_core.tools.simulation.study_quantities import quantities_of

_RATING_DIMENSIONS = 20
"""How many directions of taste are taken from a rating model's item similarities."""
_GENEROSITY_SD = 0.55
"""How much raters differ in their mean, in SDs of one person's ratings of equally good items."""
_WEAKEST_TASTES = 0.5
_STRONGEST_TASTES = 2.0
_CALIBRATION_PEOPLE = 500
_CALIBRATION_ITEMS = 50
_MADE_UP_CATEGORIES = 8
"""A pilot's items without a category get one of so many at random."""

_calibrated_strengths: dict[object, float] = {}
"""Calibrating takes thousands of predictions, so its result outlives a reload of the study."""


@dataclass(frozen=True, eq=False)
class Tastes:
    """Tastes describe how likings are distributed. Each array has a row for each item.

    A person's liking is appeal + loadings·(standard normal) + sign of their group·group effect.
    It is a logit utility in a choice study, and an expected rating in a rating study.
    """

    items: tuple[str, ...]
    appeal: Floats
    loadings: Floats
    group_effects: Floats
    groups: tuple[str, ...] = ()
    noise_sd: Floats = field(default_factory=lambda: np.zeros(0))
    """The SD of a rating around the liking. It is empty if the study asks for no ratings."""

    def draw(self, group: str | None, rng: np.random.Generator) -> Floats:
        """Draw the likings of one person of this group."""
        personal = self.loadings @ rng.standard_normal(self.loadings.shape[1])
        return self.appeal + personal + sign_of(group, self.groups) * self.group_effects

    def likings_of(self, seed: int, group: str | None) -> Floats:
        """Return the likings of the participant with this seed. They are the same at each call."""
        return self.draw(group, generator_for(seed, "simulated tastes"))

    def rows(self, items: Iterable[str]) -> list[int]:
        return [self.row_of[item] for item in items]

    @cached_property
    def row_of(self) -> dict[str, int]:
        return {item: row for row, item in enumerate(self.items)}


@lru_cache(maxsize=2)
def tastes_of(study: Study, rating_sd: float) -> Tastes:
    """Return the tastes of a study's people.

    One liking lies behind a person's choices and their ratings. If the study has both kinds of
    model, it comes from the rating model.
    """
    if study.models.rating:
        return _tastes_from_rating_model(study, study.models.rating, rating_sd)
    model = study.models.choice
    if not model:
        return _made_up_tastes(study, rating_sd)
    items = tuple(study.catalogue.ids)
    factors = model.deconfounded.of_items(model.rows(items))
    loadings = factors.vectors @ model.taste_spread
    tastes = Tastes(items, factors.intercepts, loadings, factors.group_effects, model.groups)
    if not _asks_for_ratings(study):
        return tastes
    # Moving all utilities to the middle of the rating scale changes no choice.
    appeal = tastes.appeal - tastes.appeal.mean() + _middle_of_scale(study)
    return replace(tastes, appeal=appeal, noise_sd=np.full(len(appeal), rating_sd))


def _tastes_from_rating_model(study: Study, model: RatingModel, rating_sd: float) -> Tastes:
    """Return tastes in which items that the model finds similar get similar ratings."""
    items = tuple(study.catalogue.ids)
    row_of = {item: row for row, item in enumerate(model.items)}
    rows = [row_of[item] for item in items]
    similarities = model.similarities[np.ix_(rows, rows)].astype(np.float32) / SIMILARITY_STEPS
    largest = max(len(rows) - _RATING_DIMENSIONS, 0), len(rows) - 1
    values, vectors = eigh(similarities, subset_by_index=largest, overwrite_a=True)
    loadings = vectors * values.clip(0) ** 0.5

    def tastes_at(strength: float) -> Tastes:
        return _rating_tastes(items, model.baselines[rows], strength * loadings, rating_sd)

    task = rating_task(study.plan)
    key = (model.fingerprint, items, task.initial, tuple(task.points), rating_sd)
    if key not in _calibrated_strengths:
        _calibrated_strengths[key] = _calibrate_strength(study, model, tastes_at)
    return tastes_at(_calibrated_strengths[key])


def _calibrate_strength(
    study: Study, model: RatingModel, tastes_at: Callable[[float], Tastes]
) -> float:
    """Return how strong tastes must be for a rating to rise one for one with its prediction.

    Items that can be perturbed upward have lower predictions than those perturbed downward. Were
    predictions too extreme for these people, that alone would make a drift, with no anchoring.
    """
    items = np.array(study.catalogue.ids, object)
    task = rating_task(study.plan)
    if len(items) < task.initial + 2:
        return 1

    @cache
    def excess_slope(strength: float) -> float:
        """Return a number that is positive if ratings rise faster than their predictions."""
        tastes = tastes_at(strength)
        rng = generator_for(0, "calibration")
        excess = 0.0
        for _ in range(_CALIBRATION_PEOPLE):
            rows = rng.permutation(len(items))[: task.initial + _CALIBRATION_ITEMS]
            ratings = draw_ratings(tastes.draw(None, rng)[rows], tastes.noise_sd[rows], task, rng)
            rated = items[rows].tolist()
            initial = dict(zip(rated[: task.initial], ratings.tolist(), strict=False))
            predicted = model.predict(initial, rated[task.initial :])
            excess += (predicted - predicted.mean()) @ (ratings[task.initial :] - predicted)
        return excess

    if excess_slope(_WEAKEST_TASTES) * excess_slope(_STRONGEST_TASTES) >= 0:
        return min(_WEAKEST_TASTES, _STRONGEST_TASTES, key=lambda end: abs(excess_slope(end)))
    return float(brentq(excess_slope, _WEAKEST_TASTES, _STRONGEST_TASTES, xtol=0.02))


def _rating_tastes(items: tuple[str, ...], appeal: Floats, loadings: Floats, sd: float) -> Tastes:
    """Return the tastes of raters, whose ratings of equally good items have about this SD.

    `loadings` are in units of that SD. What they leave of its variance is noise.
    """
    generosity = np.full((len(appeal), 1), _GENEROSITY_SD)
    noise_sd = np.sqrt((1 - (loadings**2).sum(axis=1)).clip(0.1))
    all_loadings = sd * np.hstack([generosity, loadings])
    return Tastes(items, appeal, all_loadings, np.zeros(len(appeal)), noise_sd=sd * noise_sd)


def _made_up_tastes(study: Study, rating_sd: float) -> Tastes:
    """Return tastes for whole categories of items. They are the same whatever the seed."""
    rng = generator_for(0, "planted tastes")
    items = tuple(study.catalogue.ids)
    categories = [
        item.category or str(rng.integers(_MADE_UP_CATEGORIES)) for item in study.catalogue.items
    ]
    names, category = np.unique(categories, return_inverse=True)
    membership = (category[:, None] == np.arange(len(names))).astype(float)
    appeal = rng.normal(0, 0.4, len(categories))
    if _asks_for_ratings(study):
        mean_ratings = _middle_of_scale(study) + rating_sd * appeal
        return _rating_tastes(items, mean_ratings, 0.6 * membership, rating_sd)
    group_effects = membership @ rng.normal(0, 0.35, len(names))
    groups = study.plan.groups.labels if study.plan.groups else ()
    return Tastes(items, appeal, membership, group_effects, groups)


def _asks_for_ratings(study: Study) -> bool:
    screens = quantities_of(study).sequence.screens
    return any("ratings" in screen.provides or _rates_a_list(screen) for screen in screens)


def _rates_a_list(screen: Screen[Any]) -> bool:
    return "rate" in getattr(screen.settings, "react", ())


def display_beside_reactions(screen: Screen[Any]) -> str | None:
    """Return the display of the prediction beside a list's ratings, if the screen has one."""
    return screen.settings.display if _rates_a_list(screen) else None


def _middle_of_scale(study: Study) -> float:
    return sum(rating_task(study.plan).scale) / 2
