"""Rank the items for one participant under each recommender, and explain the ranks."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from recommender_core.files.arrays import Floats, Rows
from recommender_core.models.random_draws import generator_for
from recommender_core.models.recommenders.declarations import Specs
from recommender_core.models.recommenders.filters import Only
from recommender_core.models.recommenders.participant import EstimatedTaste
from recommender_core.models.recommenders.placebo import Placebo, disturb
from recommender_core.models.recommenders.ranking import RankedRows, Ranking, best_first
from recommender_core.models.recommenders.registry import filters_of
from recommender_core.models.recommenders.rerankers import rerank
from recommender_core.models.recommenders.scorer import Scorer

_SMALLEST_CONTRIBUTION = 1e-9
"""A change in a score below this share of the largest score is only rounding."""


class ParticipantRanker:
    """A ParticipantRanker makes one participant's rankings. `Recommenders.for_person` creates it.

    Its methods take the `name` of a recommender. Each recommender scores the pool only once, and
    no result depends on what was asked before it.
    """

    def __init__(
        self,
        specs: Specs,
        scorers: Mapping[str, Scorer],
        quality_names: Collection[str],
        taste: EstimatedTaste,
        seed: int,
        stream: str,
        withheld: Iterable[str],
    ) -> None:
        self._specs = specs
        self._scorers = scorers
        self._quality_names = quality_names
        self._inputs = taste.inputs
        self._taste = taste
        self._withheld = set(withheld)
        self._seed = seed
        self._stream = stream
        self._scores: dict[str, Floats] = {}
        self._contributions: dict[str, list[tuple[str, Floats]]] = {}

    def ranking(
        self, name: str, count: int, exclude: Iterable[str] = (), only: Only | None = None
    ) -> Ranking:
        """Rank the items that the recommender may list for this participant.

        Those are the items of the pool that pass its filter and `only`, except `exclude` and the
        withheld ones. `count` is the length of the list that will be shown. Re-rankers and placebos
        work on so many of the first places.
        """
        rows = self._rows_without(self._withheld.union(exclude))
        rows = rows[self._inputs.passes([*filters_of(name, self._specs), only or {}])[rows]]
        ranked = self._rank_rows(name, min(count, len(rows)), rows)
        return Ranking(self._inputs.items_at(ranked.rows), ranked.scores)

    def with_filtered_out(
        self, name: str, ranking: Ranking, exclude: Iterable[str] = ()
    ) -> Ranking:
        """Return the recommender's `ranking`, followed by the items that its filter keeps out.

        So it has a rank for every item that another recommender may list.
        """
        filters = filters_of(name, self._specs)
        if not filters:
            return ranking
        rows = self._rows_without(self._withheld.union(exclude))
        rest = best_first(self._scores_of(name), rows[~self._inputs.passes(filters)[rows]])
        items = ranking.items + self._inputs.items_at(rest.rows)
        return Ranking(items, np.concatenate([ranking.scores, rest.scores]))

    def because(self, name: str, item: str) -> str | None:
        """Return the picked or rated item without which this item's score would fall most.

        This fills the gap {because} of a note. The result is None if nothing raised the score.
        """
        if name not in self._contributions:
            self._contributions[name] = self._find_contributions(name)
        row = self._inputs.row_of[item]
        reason = None
        largest = _SMALLEST_CONTRIBUTION * np.abs(self._scores_of(name)).max()
        for own_item, contributions in self._contributions[name]:
            if contributions[row] > largest:
                reason = own_item
                largest = contributions[row]
        return reason

    def match(self, name: str, item: str) -> int:
        """Return where the item's score lies among those that the participant could get.

        This fills the gap {match} of a note. The lowest score gives 0, and the highest 100.
        """
        scores = self._scores_of(name)
        possible = scores[self._rows_without(self._withheld)]
        if np.ptp(possible) == 0:
            return 50
        above_lowest = scores[self._inputs.row_of[item]] - possible.min()
        return round(100 * above_lowest / np.ptp(possible))

    def qualities(self, items: Sequence[str]) -> dict[str, float]:
        """Return a list's `popularity`, `diversity` and `utility`, as far as they can be known."""
        if not items:
            return {}
        known = self._inputs.list_qualities(items)
        if self._inputs.has_model:
            known["utility"] = float(self._taste.utilities(items).mean())
        return {name: known[name] for name in self._quality_names if name in known}

    def _rows_without(self, items: Iterable[str]) -> Rows:
        row_of = self._inputs.row_of
        is_allowed = np.ones(len(row_of), dtype=bool)
        is_allowed[[row_of[item] for item in items if item in row_of]] = False
        return np.flatnonzero(is_allowed)

    def _rank_rows(self, name: str, count: int, rows: Rows) -> RankedRows:
        """Sort these rows by their scores, and then apply a placebo's noise and any re-ranker."""
        scores = self._scores_of(name)
        if count < 1:
            return best_first(scores, rows)
        scorer = self._scorers[name]
        if isinstance(scorer, Placebo):
            treated = self._rank_rows(scorer.settings.of, count, rows)
            ranked = disturb(scores, treated, count, self._new_generator(name))
        else:
            ranked = best_first(scores, rows)
        reranking = self._specs[name].rerank
        if reranking:
            return rerank(ranked, reranking, self._taste, count)
        return ranked

    def _new_generator(self, name: str) -> np.random.Generator:
        return generator_for(self._seed, name + self._stream)

    def _scores_of(self, name: str) -> Floats:
        if name not in self._scores:
            self._scores[name] = self._scorers[name].scores(self._taste, self._new_generator(name))
        return self._scores[name]

    def _find_contributions(self, name: str) -> list[tuple[str, Floats]]:
        """Return the item of each pick and rating, with what that answer adds to every score."""
        scorer = self._scorers[name]
        reduced_tastes = []
        if "choices" in scorer.reads:
            reduced_tastes += self._tastes_without_one_choice
        if "ratings" in scorer.reads:
            reduced_tastes += self._tastes_without_one_rating
        scores = self._scores_of(name)
        # Every call gets the same random draws, so that only what was left out differs.
        return [
            (item, scores - scorer.scores(taste, self._new_generator(name)))
            for item, taste in reduced_tastes
        ]

    @cached_property
    def _tastes_without_one_choice(self) -> list[tuple[str, EstimatedTaste]]:
        profile = self._taste.profile
        tastes = []
        for place, (_, picked) in enumerate(profile.choices):
            others = [*profile.choices[:place], *profile.choices[place + 1 :]]
            tastes.append((picked, EstimatedTaste(replace(profile, choices=others), self._inputs)))
        return tastes

    @cached_property
    def _tastes_without_one_rating(self) -> list[tuple[str, EstimatedTaste]]:
        profile = self._taste.profile
        tastes = []
        for rated in profile.ratings:
            others = {item: value for item, value in profile.ratings.items() if item != rated}
            tastes.append((rated, EstimatedTaste(replace(profile, ratings=others), self._inputs)))
        return tastes
