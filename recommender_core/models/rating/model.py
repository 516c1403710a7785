"""Predict ratings by item-based collaborative filtering, on top of item and user baselines.

A prediction averages two ways to weigh the items that the user rated. Weighing each by its
similarity does best when the training data are few. Interpolation weights, solved jointly so that
near-duplicates do not count twice, do best when they are many.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from recommender_core.files.arrays import Counts, Floats
from recommender_core.files.model_file import (
    Arrays,
    Provenance,
    fingerprint_of_arrays,
    open_model_file,
    write_model_file,
)

KIND = "rating"
SIMILARITY_STEPS = 127
"""Similarities are stored in a byte each, so that 5,000 items fit a small host."""
USER_DAMPING = 3.0
"""A user's offset is shrunk as if they had given so many more ratings at the baseline."""
_LIKE_SHARE_OF_SCALE = 0.25
"""A like counts as a rating that exceeds what was expected by this share of the scale."""
_NEIGHBOUR_DAMPING = 0.05 * SIMILARITY_STEPS
_SELF_SIMILARITY = 1.2 * SIMILARITY_STEPS  # What exceeds 1 is a ridge penalty.


@dataclass(frozen=True, eq=False)
class RatingModel:
    """A RatingModel holds what is known of the items, and predicts any new user's ratings."""

    items: tuple[str, ...]
    scale: tuple[float, float]
    means: Floats
    """An item's mean is the plain average of its ratings."""
    baselines: Floats
    """An item's baseline is the rating that an average user would give it."""
    similarities: NDArray[np.int8]
    """Similarities are items by items, and SIMILARITY_STEPS stands for 1."""
    provenance: Provenance
    met_by: Counts | None = None
    """So many people of the training data met each item, if that is known.

    The fingerprint leaves it out, since it changes no prediction.
    """

    @cached_property
    def _row_of(self) -> dict[str, int]:
        return {item: row for row, item in enumerate(self.items)}

    def item_mean(self, item: str) -> float:
        return float(self.means[self._row_of[item]])

    def predict(
        self,
        ratings: Mapping[str, float],
        items: Sequence[str],
        leanings: Mapping[str, float] | None = None,
    ) -> Floats:
        """Predict, within the scale, how a new user who gave `ratings` would rate the `items`.

        `leanings` are 1 for a like and -1 for a dislike. They say that an item was better or worse
        than expected, and nothing of how generously the user rates. An item's rating goes first.
        """
        known, deviations = self._deviations(ratings, leanings or {})
        user_offset = deviations[: len(ratings)].sum() / (len(ratings) + USER_DAMPING)
        residuals = deviations.copy()
        residuals[: len(ratings)] -= user_offset

        wanted = self._rows(items)
        known_to_known, known_to_wanted = self._similarities_of(self._rows(known), wanted)
        interpolated = np.linalg.solve(known_to_known, residuals) @ known_to_wanted
        weights = np.maximum(known_to_wanted, 0)
        averaged = residuals @ weights / (weights.sum(axis=0) + _NEIGHBOUR_DAMPING)

        taste = (interpolated + averaged) / 2
        return np.clip(self.baselines[wanted] + user_offset + taste, *self.scale)

    def predict_without_each(
        self,
        left_out: Sequence[str],
        ratings: Mapping[str, float],
        items: Sequence[str],
        leanings: Mapping[str, float],
    ) -> Floats:
        """Return, for each item of `left_out`, what `predict` gives if nothing is known of it."""
        known, deviations = self._deviations(ratings, leanings)
        places = [known.index(item) for item in left_out]
        is_kept = 1 - np.eye(len(known))[places]
        is_rating = is_kept * (np.arange(len(known)) < len(ratings))
        user_offsets = (is_rating @ deviations / (is_rating.sum(axis=1) + USER_DAMPING))[:, None]
        residuals = is_kept * deviations - is_rating * user_offsets

        wanted = self._rows(items)
        known_to_known, known_to_wanted = self._similarities_of(self._rows(known), wanted)
        # One inverse serves all: a system without one row and column follows from the whole one.
        inverse = np.linalg.inv(known_to_known)
        solutions = residuals @ inverse.T
        own_parts = solutions[np.arange(len(places)), places] / inverse[places, places]
        interpolated = (solutions - own_parts[:, None] * inverse.T[places]) @ known_to_wanted
        weights = np.maximum(known_to_wanted, 0)
        total_weights = weights.sum(axis=0) - weights[places] + _NEIGHBOUR_DAMPING

        taste = (interpolated + residuals @ weights / total_weights) / 2
        return np.clip(self.baselines[wanted] + user_offsets + taste, *self.scale)

    def _rows(self, items: Iterable[str]) -> list[int]:
        return [self._row_of[item] for item in items]

    def _deviations(
        self, ratings: Mapping[str, float], leanings: Mapping[str, float]
    ) -> tuple[list[str], Floats]:
        """Return the rated items and then the others, with how far each is above its baseline."""
        unrated = [item for item in leanings if item not in ratings]
        size_of_like = _LIKE_SHARE_OF_SCALE * (self.scale[1] - self.scale[0])
        of_ratings = np.fromiter(ratings.values(), float) - self.baselines[self._rows(ratings)]
        of_leanings = [size_of_like * leanings[item] for item in unrated]
        return [*ratings, *unrated], np.append(of_ratings, of_leanings)

    def _similarities_of(self, known: list[int], wanted: list[int]) -> tuple[Floats, Floats]:
        """Return the known items' similarities to each other, and to the wanted ones."""
        known_to_all = self.similarities.take(known, axis=0)
        known_to_known = known_to_all.take(known, axis=1).astype(float)
        np.fill_diagonal(known_to_known, _SELF_SIMILARITY)
        return known_to_known, known_to_all.take(wanted, axis=1).astype(float)

    @cached_property
    def fingerprint(self) -> str:
        """Return a short hash of all that decides the model's predictions."""
        return fingerprint_of_arrays(self._arrays())

    def _arrays(self) -> Arrays:
        names = ("items", "scale", "means", "baselines", "similarities")
        return {name: np.asarray(getattr(self, name)) for name in names}

    def save(self, path: Path) -> None:
        counts = {} if self.met_by is None else {"met_by": self.met_by}
        write_model_file(path, KIND, {**self._arrays(), **counts}, self.provenance)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read a saved model, or raise an InputError if the file is damaged."""
        # Each `reshape` checks a size, and `open_model_file` explains its error.
        with open_model_file(path, KIND) as (arrays, provenance):
            count = len(arrays["items"])
            lowest, highest = arrays["scale"].tolist()
            if arrays["similarities"].dtype != np.int8:
                raise TypeError("similarities")
            return cls(
                tuple(arrays["items"].tolist()),
                (lowest, highest),
                arrays["means"].reshape(count),
                arrays["baselines"].reshape(count),
                arrays["similarities"].reshape(count, count),
                provenance,
                arrays["met_by"].reshape(count) if "met_by" in arrays else None,
            )
