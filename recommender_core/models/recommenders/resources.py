"""What all arms of a study share, and what follows from it about the items."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from recommender_core.files.catalogue import Catalogue
from recommender_core.models.choice.model import ChoiceModel, Floats
from recommender_core.models.rating.model import SIMILARITY_STEPS, RatingModel
from recommender_core.models.recommenders.columns import genres_of, has_genres, popularity_column
from recommender_core.models.recommenders.contract import Rows
from recommender_core.models.recommenders.declarations import Recommending


@dataclass(frozen=True, eq=False)
class Resources:
    catalogue: Catalogue
    pool: Sequence[str]
    """The items that may be recommended."""
    folder: Path
    choice_model: ChoiceModel | None = None
    rating_model: RatingModel | None = None
    rules: Recommending = field(default_factory=Recommending)

    @cached_property
    def models(self) -> frozenset[str]:
        """Those of a recommender's needs that these resources meet."""
        found = set()
        if self.choice_model is not None:
            found |= {"choice_model", "any_model"}
            if self.choice_model.groups:
                found.add("groups")
        if self.rating_model is not None:
            found |= {"rating_model", "any_model"}
        return frozenset(found)

    @cached_property
    def row_of(self) -> dict[str, int]:
        return {item: row for row, item in enumerate(self.pool)}

    def items_at(self, rows: Rows) -> list[str]:
        return self._pool_array[rows].tolist()

    @cached_property
    def _pool_array(self) -> np.ndarray:
        return np.array(self.pool, dtype=object)

    @cached_property
    def pool_model(self) -> ChoiceModel:
        assert self.choice_model is not None
        return self.choice_model.of_items(self.pool)

    def appeal(self, items: Sequence[str]) -> Floats:
        """How well they are liked: the choice model's intercepts, or else the rating baselines."""
        if self.choice_model is not None:
            return self.choice_model.base.intercepts[self.choice_model.rows(items)]
        assert self.rating_model is not None
        return self.rating_model.predict({}, items)

    @cached_property
    def met_by(self) -> dict[str, float]:
        """How many people met each item of the catalogue. Empty where that is not known.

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
        """Each item's percentile in the catalogue. Empty where popularity is not known."""
        has_column = popularity_column(self.catalogue) is not None
        if self.rules.popularity == "liked" and self.models and not has_column:
            values = self.appeal(self.catalogue.ids)
        elif self.met_by:
            values = np.array(list(self.met_by.values()))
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
    def _genres(self) -> dict[str, list[str]]:
        return {item: genres_of(self.catalogue, item) or [""] for item in self.catalogue.ids}

    def genre_matrix(self, items: Sequence[str]) -> Floats:
        """Items by the genres among them, 0 or 1. To have none counts as a genre."""
        column_of: dict[str, int] = {}
        rows = []
        columns = []
        for row, item in enumerate(items):
            for genre in self._genres[item]:
                rows.append(row)
                columns.append(column_of.setdefault(genre, len(column_of)))
        matrix = np.zeros((len(items), len(column_of)))
        matrix[rows, columns] = 1
        return matrix

    def distances(self, items: Sequence[str], by_genre: bool = False) -> Floats:
        """Items by items, from 0 for alike to 1: under the model if there is one, else by genre."""
        if by_genre or not self.models:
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
        """A list's mean popularity and mean distance between two items, where they are known."""
        qualities = {}
        if self.popularity:
            qualities["popularity"] = float(np.mean([self.popularity[item] for item in items]))
        if self.models or self.has_genres:
            pairs = self.distances(items)[np.triu_indices(len(items), k=1)]
            qualities["diversity"] = float(pairs.mean()) if len(pairs) else 0.0
        return qualities


def _cosines(vectors: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    directions = vectors / np.where(lengths > 0, lengths, 1)
    return np.clip(directions @ directions.T, -1, 1)
