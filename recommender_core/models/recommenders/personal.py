"""A study's recommenders at work for one person."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from recommender_core.models.choice.choice_sets import generator_for
from recommender_core.models.choice.model import Floats
from recommender_core.models.recommenders.contract import Order, Ranking, Rows, Specs, best_first
from recommender_core.models.recommenders.person import PersonModel
from recommender_core.models.recommenders.placebo import Placebo, disturb
from recommender_core.models.recommenders.rerankers import rerank
from recommender_core.models.recommenders.scorer import Scorer

_LEAST_GAIN = 1e-9
"""Of the largest score. Less than this is rounding."""


class PersonalRecommenders:
    """Scores each arm once. No result depends on what was asked before it."""

    def __init__(
        self,
        specs: Specs,
        scorers: Mapping[str, Scorer],
        qualities: Collection[str],
        person: PersonModel,
        seed: int,
        stream: str,
        withheld: Iterable[str],
    ) -> None:
        self._specs = specs
        self._scorers = scorers
        self._qualities = qualities
        self._resources = person.resources
        self._person = person
        self._withheld = set(withheld)
        self._seed = seed
        self._stream = stream
        self._scores: dict[str, Floats] = {}
        self._gains: dict[str, list[tuple[str, Floats]]] = {}

    def ranking(self, name: str, count: int, exclude: Iterable[str] = ()) -> Ranking:
        """The pool less `exclude` and the items that are withheld from this person.

        Re-rankers and placebos work on the first `count` places.
        """
        rows = self._rows_without(self._withheld.union(exclude))
        order = self._order(name, min(count, len(rows)), rows)
        return Ranking(self._resources.items_at(order.rows), order.scores)

    def because(self, name: str, item: str) -> str | None:
        """The pick or rating without which the item's score would fall most, if any."""
        if name not in self._gains:
            self._gains[name] = self._leave_one_out(name)
        row = self._resources.row_of[item]
        reason = None
        largest = _LEAST_GAIN * np.abs(self._scores_of(name)).max()
        for own_item, gains in self._gains[name]:
            if gains[row] > largest:
                reason = own_item
                largest = gains[row]
        return reason

    def match(self, name: str, item: str) -> int:
        """Where the item's score lies among those that the person could get, from 0 to 100."""
        scores = self._scores_of(name)
        possible = scores[self._rows_without(self._withheld)]
        if np.ptp(possible) == 0:
            return 50
        above_lowest = scores[self._resources.row_of[item]] - possible.min()
        return round(100 * above_lowest / np.ptp(possible))

    def qualities(self, items: Sequence[str]) -> dict[str, float]:
        """A list's `popularity`, `diversity` and `utility`, as far as the study can know them."""
        if not items:
            return {}
        found = self._resources.list_qualities(items)
        if self._resources.models:
            found["utility"] = float(self._person.utilities(items).mean())
        return {quality: found[quality] for quality in self._qualities if quality in found}

    def _rows_without(self, items: Iterable[str]) -> Rows:
        row_of = self._resources.row_of
        allowed = np.ones(len(row_of), dtype=bool)
        allowed[[row_of[item] for item in items if item in row_of]] = False
        return np.flatnonzero(allowed)

    def _order(self, name: str, count: int, rows: Rows) -> Order:
        scores = self._scores_of(name)
        if count < 1:
            return best_first(scores, rows)
        scorer = self._scorers[name]
        if isinstance(scorer, Placebo):
            treated = self._order(scorer.settings.of, count, rows)
            order = disturb(scores, treated, count, self._generator(name))
        else:
            order = best_first(scores, rows)
        settings = self._specs[name].rerank
        return rerank(order, settings, self._person, count) if settings else order

    def _generator(self, name: str) -> np.random.Generator:
        return generator_for(self._seed, name + self._stream)

    def _scores_of(self, name: str) -> Floats:
        if name not in self._scores:
            self._scores[name] = self._scorers[name].scores(self._person, self._generator(name))
        return self._scores[name]

    def _leave_one_out(self, name: str) -> list[tuple[str, Floats]]:
        """For each pick and rating, its item and what it adds to every score."""
        scorer = self._scorers[name]
        reduced = []
        if "choices" in scorer.reads:
            reduced += self._without_each_choice
        if "ratings" in scorer.reads:
            reduced += self._without_each_rating
        scores = self._scores_of(name)
        # Every refit gets the same draws, so that only what was left out differs.
        return [
            (item, scores - scorer.scores(person, self._generator(name)))
            for item, person in reduced
        ]

    @cached_property
    def _without_each_choice(self) -> list[tuple[str, PersonModel]]:
        profile = self._person.profile
        reduced = []
        for place, (_, picked) in enumerate(profile.choices):
            others = [*profile.choices[:place], *profile.choices[place + 1 :]]
            reduced.append((picked, PersonModel(replace(profile, choices=others), self._resources)))
        return reduced

    @cached_property
    def _without_each_rating(self) -> list[tuple[str, PersonModel]]:
        profile = self._person.profile
        reduced = []
        for rated in profile.ratings:
            others = {item: value for item, value in profile.ratings.items() if item != rated}
            reduced.append((rated, PersonModel(replace(profile, ratings=others), self._resources)))
        return reduced
