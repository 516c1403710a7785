"""Predict ratings by item-based collaborative filtering, on top of item and user baselines.

A prediction averages two ways to weigh the items that the user rated. Weighing each by its
similarity does best when the training data are few. Interpolation weights, solved jointly so that
near-duplicates do not count twice, do best when they are many.
"""

from collections.abc import Mapping, Sequence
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

    def predict(self, ratings: Mapping[str, float], items: Sequence[str]) -> Floats:
        """Predict, within the scale, how a new user who gave `ratings` would rate the `items`."""
        rated = [self._row_of[item] for item in ratings]
        wanted = [self._row_of[item] for item in items]
        above_baseline = np.fromiter(ratings.values(), float) - self.baselines[rated]
        user_offset = above_baseline.sum() / (len(above_baseline) + USER_DAMPING)
        residuals = above_baseline - user_offset

        rated_to_all = self.similarities.take(rated, axis=0)
        rated_to_rated = rated_to_all.take(rated, axis=1).astype(float)
        rated_to_wanted = rated_to_all.take(wanted, axis=1).astype(float)
        np.fill_diagonal(rated_to_rated, _SELF_SIMILARITY)
        interpolated = np.linalg.solve(rated_to_rated, residuals) @ rated_to_wanted
        weights = np.maximum(rated_to_wanted, 0)
        averaged = residuals @ weights / (weights.sum(axis=0) + _NEIGHBOUR_DAMPING)

        taste = (interpolated + averaged) / 2
        return np.clip(self.baselines[wanted] + user_offset + taste, *self.scale)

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
