"""Item-based collaborative filtering on top of item and user baselines.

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
_NEIGHBOUR_DAMPING = 0.05 * SIMILARITY_STEPS
_SELF_SIMILARITY = 1.2 * SIMILARITY_STEPS  # What exceeds 1 is a ridge penalty.


@dataclass(frozen=True, eq=False)
class RatingModel:
    items: tuple[str, ...]
    scale: tuple[float, float]
    means: NDArray[np.float64]
    baselines: NDArray[np.float64]
    similarities: NDArray[np.int8]
    provenance: Provenance
    met_by: NDArray[np.intp] | None = None
    """By item, how many people of the training data met it. None if the model does not know.

    The fingerprint leaves it out, since it changes no prediction.
    """

    @cached_property
    def _row_of(self) -> dict[str, int]:
        return {item: row for row, item in enumerate(self.items)}

    def item_mean(self, item: str) -> float:
        return float(self.means[self._row_of[item]])

    def predict(self, ratings: Mapping[str, float], items: Sequence[str]) -> NDArray[np.float64]:
        """A new user's ratings of `items`, within the scale."""
        rated, wanted = [self._row_of[i] for i in ratings], [self._row_of[i] for i in items]
        above = np.fromiter(ratings.values(), float) - self.baselines[rated]
        offset = above.sum() / (len(above) + USER_DAMPING)
        residuals = above - offset
        to_rated = self.similarities.take(rated, axis=0)
        among, across = (to_rated.take(some, axis=1).astype(float) for some in (rated, wanted))
        np.fill_diagonal(among, _SELF_SIMILARITY)
        interpolated = np.linalg.solve(among, residuals) @ across
        alike = np.maximum(across, 0)
        averaged = residuals @ alike / (alike.sum(axis=0) + _NEIGHBOUR_DAMPING)
        taste = (interpolated + averaged) / 2
        return np.clip(self.baselines[wanted] + offset + taste, *self.scale)

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint_of_arrays(self._arrays())

    def _arrays(self) -> Arrays:
        names = ("items", "scale", "means", "baselines", "similarities")
        return {name: np.asarray(getattr(self, name)) for name in names}

    def save(self, path: Path) -> None:
        counts = {} if self.met_by is None else {"met_by": self.met_by}
        write_model_file(path, KIND, {**self._arrays(), **counts}, self.provenance)

    @classmethod
    def load(cls, path: Path) -> Self:
        with open_model_file(path, KIND) as (arrays, provenance):
            count, (lowest, highest) = len(arrays["items"]), arrays["scale"].tolist()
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
