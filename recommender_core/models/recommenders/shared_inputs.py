"""Hold the catalogue and the models that a study's recommenders share, and describe its items."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from recommender_core.files.arrays import Floats, Mask, Rows
from recommender_core.files.catalogue import Catalogue
from recommender_core.models.choice.fold_in import Evidence, FoldIn
from recommender_core.models.choice.model import ChoiceModel, Factors
from recommender_core.models.rating.model import SIMILARITY_STEPS, RatingModel
from recommender_core.models.recommenders.answer_settings import Answers
from recommender_core.models.recommenders.catalogue_columns import (
    genres_of,
    has_genres,
    popularity_column,
)
from recommender_core.models.recommenders.declarations import Recommending
from recommender_core.models.recommenders.filters import Only, PoolFilter

_FOLD_INS_KEPT = 2000
"""These are enough for all who are on a page with controls at one time."""


@dataclass(frozen=True, eq=False)
class SharedInputs:
    """SharedInputs holds all that a recommender may use and that is the same for everybody.

    It also works out what follows about the items: their popularity, genres and distances.
    """

    catalogue: Catalogue
    pool: Sequence[str]
    """These items may be recommended. Scores come in this order."""
    folder: Path
    """The study's own files lie in this folder."""
    choice_model: ChoiceModel | None = None
    rating_model: RatingModel | None = None
    rules: Recommending = field(default_factory=Recommending)

    @property
    def has_model(self) -> bool:
        return self.choice_model is not None or self.rating_model is not None

    @property
    def has_groups(self) -> bool:
        return self.choice_model is not None and bool(self.choice_model.groups)

    @cached_property
    def needs_met(self) -> frozenset[str]:
        """Return the words of `registry.needs` that the study's models satisfy."""
        met = set()
        if self.choice_model is not None:
            met |= {"choice_model", "any_model"}
        if self.has_groups:
            met.add("groups")
        if self.rating_model is not None:
            met |= {"rating_model", "any_model"}
        return frozenset(met)

    @cached_property
    def row_of(self) -> dict[str, int]:
        """Map each item of the pool to its position there."""
        return {item: row for row, item in enumerate(self.pool)}

    def passes(self, filters: Iterable[Only], answers: Answers | None = None) -> Mask:
        """Return, for each item of the pool, whether it passes all of these filters.

        A filter that takes an answer lets every item through, unless `answers` ticks an option.
        """
        return self._pool_filter.passes(filters, answers or {})

    @cached_property
    def _pool_filter(self) -> PoolFilter:
        return PoolFilter(self.catalogue, self.pool)

    def items_at(self, rows: Rows) -> list[str]:
        """Return the IDs at these positions of the pool."""
        return self._pool_array[rows].tolist()

    @cached_property
    def _pool_array(self) -> np.ndarray:
        return np.array(self.pool, dtype=object)

    @cached_property
    def pool_model(self) -> ChoiceModel:
        """Return the choice model, cut down to the items of the pool."""
        assert self.choice_model is not None
        return self.choice_model.of_items(self.pool)

    def fold_in(
        self, factors: Factors, evidence: Evidence, sign: float, penalty: float | None
    ) -> FoldIn:
        """Fold someone in. Recent solutions are kept, since a control redraws from the same."""
        key, solved = (factors, evidence.key, sign, penalty), self.recent_solutions
        result = FoldIn(factors, evidence, sign, penalty, solved.pop(key, None))
        result.point.flags.writeable = False
        solved[key] = result.point
        if len(solved) > _FOLD_INS_KEPT:
            del solved[next(iter(solved))]
        return result

    @cached_property
    def recent_solutions(self) -> dict[tuple[object, ...], Floats]:
        """Map the arguments of `fold_in` to their solutions, with the longest unused first."""
        return {}

    def average_liking(self, items: Sequence[str]) -> Floats:
        """Return the items' intercepts in the choice model, or else their baseline ratings."""
        if self.choice_model is not None:
            return self.choice_model.base.intercepts[self.choice_model.rows(items)]
        assert self.rating_model is not None
        return self.rating_model.predict({}, items)

    @cached_property
    def met_by(self) -> dict[str, float]:
        """Map each item of the catalogue to how many people met it. It is empty if unknown.

        The researcher's own column comes first. Ratings come before choices, since people decide
        for themselves what they rate.
        """
        items = self.catalogue.ids
        column = popularity_column(self.catalogue)
        if column is not None:
            return dict(zip(items, column.tolist(), strict=True))
        for model in (self.rating_model, self.choice_model):
            if model is not None and model.met_by is not None:
                counts = dict(zip(model.items, model.met_by.tolist(), strict=True))
                if len({counts[item] for item in items}) > 1:
                    return {item: float(counts[item]) for item in items}
        return {}

    @cached_property
    def popularity(self) -> dict[str, float]:
        """Map each item to its percentile of popularity. It is empty if that is unknown."""
        has_column = popularity_column(self.catalogue) is not None
        if self.rules.popularity == "liked" and self.has_model and not has_column:
            values = self.average_liking(self.catalogue.ids)
        elif self.met_by:
            values = np.array([self.met_by[item] for item in self.catalogue.ids])
        else:
            return {}
        ordered = np.sort(values)
        below = np.searchsorted(ordered, values, side="left")
        not_above = np.searchsorted(ordered, values, side="right")
        percentiles = 100 * (below + not_above) / (2 * len(values))
        return dict(zip(self.catalogue.ids, percentiles.tolist(), strict=True))

    @cached_property
    def has_genres(self) -> bool:
        return has_genres(self.catalogue)

    @cached_property
    def _genres_by_item(self) -> dict[str, list[str]]:
        return {item: genres_of(self.catalogue, item) or [""] for item in self.catalogue.ids}

    def genre_matrix(self, items: Sequence[str]) -> Floats:
        """Return a matrix of items by their genres, with 1 where an item has the genre.

        Having no genre counts as a genre of its own.
        """
        column_of: dict[str, int] = {}
        rows = []
        columns = []
        for row, item in enumerate(items):
            for genre in self._genres_by_item[item]:
                rows.append(row)
                columns.append(column_of.setdefault(genre, len(column_of)))
        matrix = np.zeros((len(items), len(column_of)))
        matrix[rows, columns] = 1
        return matrix

    def distances(self, items: Sequence[str], by_genre: bool = False) -> Floats:
        """Return a matrix of the distances between the items, from 0 for alike to 1.

        The distances are the model's if there is one, and otherwise those of the genres.
        """
        if by_genre or not self.has_model:
            return 1 - _cosines(self.genre_matrix(items))
        if self.choice_model is not None:
            similarities = _cosines(self.choice_model.base.vectors[self.choice_model.rows(items)])
        else:
            assert self.rating_model is not None
            rows = [self._rating_row_of[item] for item in items]
            similarities = self.rating_model.similarities[np.ix_(rows, rows)] / SIMILARITY_STEPS
        return (1 - similarities) / 2

    @cached_property
    def _rating_row_of(self) -> dict[str, int]:
        assert self.rating_model is not None
        return {item: row for row, item in enumerate(self.rating_model.items)}

    def list_qualities(self, items: Sequence[str]) -> dict[str, float]:
        """Return a list's mean `popularity` and its `diversity`, as far as they are known.

        Diversity is the mean distance between two of its items.
        """
        qualities = {}
        if self.popularity:
            qualities["popularity"] = float(np.mean([self.popularity[item] for item in items]))
        if self.has_model or self.has_genres:
            pairs = self.distances(items)[np.triu_indices(len(items), k=1)]
            qualities["diversity"] = float(pairs.mean()) if len(pairs) else 0.0
        return qualities


def _cosines(vectors: Floats) -> Floats:
    """Return the cosine between every two rows. A row of zeros has 0 with all."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    directions = vectors / np.where(lengths > 0, lengths, 1)
    return np.clip(directions @ directions.T, -1, 1)
