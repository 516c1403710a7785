"""Let a simulated person use a recommender by their tastes: look, open, like, search and scroll.

The figures here are plausible guesses, and docs/rehearsal.md lists them. They serve to rehearse an
analysis, and predict nothing about real people.
"""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from recommender_core.experiment.screens.parts.respondent import Respondent
from recommender_core.experiment.screens.visit import PageVisit
from recommender_core.files.arrays import Floats
from recommender_core.models.random_draws import generator_for
from recommender_core.tools.simulation.tastes import Tastes

CHOICE_NOISE = 1.0
"""The scale of the Gumbel noise in a choice. At 1, choices follow the logit model."""

# An item's *appeal* is a person's liking of it, less their mean liking of all items, in logits.
_APPEAL_TO_LIKE = 1.0
_APPEAL_TO_DISLIKE = -1.0
_APPEAL_TO_OPEN = 3.5
_POPULARITY_IN_FAVOURITES = 3.0
"""By so many logits the most popular item comes to mind more readily than the least popular."""
_ITEMS_IN_VIEW_AT_ONCE = 6
_FURTHER_ITEMS_SEEN = 20
_SECONDS_PER_ITEM = 2.5
_FURTHER_BATCHES = 2.0
_FURTHER_FAVOURITES = 1.0
_SEARCHES = 1.5
_FURTHER_ADJUSTMENTS = 1.5


class _Habits(NamedTuple):
    """_Habits are what sets one person's behaviour apart on all pages, besides their tastes."""

    leniency: float
    """This is added to an item's appeal when the person reacts."""
    curiosity: float
    """This is added to it when they decide whether to open an item."""
    effort: float
    """This multiplies how far they scroll, and how often they search and adjust."""
    slowness: float
    """This multiplies how long they look."""


class RespondentWithTastes(Respondent):
    """This respondent chooses and reacts by their likings, and otherwise decides at random."""

    def __init__(
        self, tastes: Tastes, likings: Floats, seed: int, rng: np.random.Generator
    ) -> None:
        """`likings` are this person's, from `tastes`. Their `seed` decides their habits."""
        super().__init__(rng)
        self._tastes = tastes
        self._likings = likings
        self._seed = seed
        self._items_reached: dict[str, int] = {}
        """How far down the person scrolls, by the name of the step."""

    @cached_property
    def _habits(self) -> _Habits:
        leniency, curiosity, effort, slowness = generator_for(self._seed, "habits").normal(size=4)
        return _Habits(0.7 * leniency, curiosity, math.exp(0.4 * effort), math.exp(0.3 * slowness))

    @cached_property
    def _appeal(self) -> Floats:
        return self._likings - self._likings.mean()

    @cached_property
    def _opinions(self) -> Floats:
        """The appeal with the person's own whims, so that an item gets the same reaction twice."""
        whims = generator_for(self._seed, "whims").logistic(size=len(self._likings))
        return self._appeal + self._habits.leniency + whims

    def _best_first(self, items: Sequence[str], noise: float, bonus: Floats | int = 0) -> list[str]:
        """Order items by the person's liking, plus a bonus, plus Gumbel noise of this scale."""
        utility = self._likings[self._tastes.rows(items)] + bonus
        order = np.argsort(-utility - self.rng.gumbel(0, noise, len(items)))
        return [items[position] for position in order]

    def choose(self, options: Sequence[str], visit: PageVisit) -> str:
        return self._best_first(options, CHOICE_NOISE)[0]

    def favourites(
        self, pool: Sequence[str], at_least: int, at_most: int, visit: PageVisit
    ) -> list[str]:
        percentiles: Mapping[str, float] = visit.study.resources.popularity
        popularity = np.array([percentiles.get(item, 0) / 100 for item in pool])
        count = min(at_least + self._count(_FURTHER_FAVOURITES), at_most)
        return self._best_first(pool, CHOICE_NOISE, _POPULARITY_IN_FAVOURITES * popularity)[:count]

    def reaction(self, item: str, offered: Sequence[str], visit: PageVisit) -> str | None:
        opinion = self._opinions[self._tastes.row_of[item]]
        if opinion > _APPEAL_TO_LIKE and "like" in offered:
            return "like"
        if opinion < _APPEAL_TO_DISLIKE and "dislike" in offered:
            return "dislike"
        return None

    def opens(self, item: str, visit: PageVisit) -> bool:
        appeal = self._appeal[self._tastes.row_of[item]]
        return bool(self.rng.random() < expit(appeal + self._habits.curiosity - _APPEAL_TO_OPEN))

    def seconds_viewing(self, item: str, visit: PageVisit) -> float:
        if not self._reaches(item, visit):
            return 0
        interest = math.tanh(self._appeal[self._tastes.row_of[item]] / 2)
        return _SECONDS_PER_ITEM * self._habits.slowness * self.rng.lognormal(0.4 * interest, 0.5)

    def _reaches(self, item: str, visit: PageVisit) -> bool:
        """Tell whether the person scrolls as far as this item. Some stop early in a long list."""
        listed = visit.state.get("items", ())
        settings = visit.page.placed.step.settings
        # Whoever has to judge the items, or asks for more of them, goes through them all.
        if item not in listed or any(settings.get(key) for key in ("pick", "ask_each", "more")):
            return True
        if visit.name not in self._items_reached:
            further = self.rng.exponential(_FURTHER_ITEMS_SEEN * self._habits.effort)
            self._items_reached[visit.name] = _ITEMS_IN_VIEW_AT_ONCE + int(further)
        return listed.index(item) < self._items_reached[visit.name]

    def batches(self, most: int, visit: PageVisit) -> int:
        return min(self._count(_FURTHER_BATCHES), most)

    def searches(self, visit: PageVisit) -> int:
        return self._count(_SEARCHES)

    def adjustments(self, visit: PageVisit) -> int:
        # It takes one to move the controls from their defaults to the person's answers.
        return 1 + self._count(_FURTHER_ADJUSTMENTS)

    def _count(self, usual: float) -> int:
        """Draw how often the person does what a typical one does so many times on average."""
        return int(self.rng.poisson(usual * self._habits.effort))
