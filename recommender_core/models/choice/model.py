"""The item side of the multinomial-logit models of Krause et al. (2025), section 3.2."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from recommender_core.files.model_file import (
    Arrays,
    Provenance,
    fingerprint_of_arrays,
    open_model_file,
    write_model_file,
)

Floats = NDArray[np.float64]
Counts = NDArray[np.intp]
KIND = "choice"


@dataclass(frozen=True, eq=False)
class Factors:
    """One fitted model. An item's utility is u·vector + intercept + sign·group_effect."""

    vectors: Floats
    intercepts: Floats
    group_effects: Floats
    """All zero in the base model."""
    fold_in_penalty: float

    def scores(self, embeddings: Floats) -> Floats:
        """Users by items, with the group terms off."""
        return embeddings @ self.vectors.T + self.intercepts

    def of_items(self, rows: NDArray[np.intp]) -> Self:
        return replace(
            self,
            vectors=self.vectors[rows],
            intercepts=self.intercepts[rows],
            group_effects=self.group_effects[rows],
        )


@dataclass(frozen=True, eq=False)
class ChoiceModel:
    items: tuple[str, ...]
    provenance: Provenance
    base: Factors
    """Equation 6: the biased model."""
    deconfounded: Factors
    """Equation 13. Without groups it is the base model."""
    groups: tuple[str, ...]
    """Two labels, or none. The first has the sign 1."""
    group_means: Floats
    """Each group's mean embedding under the base model."""
    mean_sign: float
    """Over the training users: 2p − 1, where p is the first group's share."""
    met_by: Counts | None = None
    """By item, how many people of the training data met it. None if the model does not know.

    The fingerprint leaves it out, since it changes no prediction.
    """

    def rows(self, items: Sequence[str]) -> NDArray[np.intp]:
        return np.array([self._row_of[item] for item in items], dtype=np.intp)

    @cached_property
    def _row_of(self) -> dict[str, int]:
        return {item: row for row, item in enumerate(self.items)}

    def of_items(self, items: Sequence[str]) -> Self:
        rows = self.rows(items)
        base, deconfounded = self.base.of_items(rows), self.deconfounded.of_items(rows)
        met_by = None if self.met_by is None else self.met_by[rows]
        return replace(
            self, items=tuple(items), base=base, deconfounded=deconfounded, met_by=met_by
        )

    @property
    def taste_spread(self) -> Floats:
        """A matrix that turns standard normal draws into embeddings like real people's."""
        factors, about = self.deconfounded, self.provenance
        if about.settings.get("origin", "choices") != "choices" or "content" in about.settings:
            return np.eye(factors.vectors.shape[1]) / factors.fold_in_penalty**0.5
        # Equal penalties leave U'U = V'V after training, so the items tell how the users spread.
        _, lengths, axes = np.linalg.svd(factors.vectors, full_matrices=False)
        return axes.T * lengths / max(about.users, 1) ** 0.5

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint_of_arrays(self._arrays())

    def _arrays(self) -> Arrays:
        arrays: dict[str, Any] = {
            "items": np.array(self.items, dtype=str),
            "groups": np.array(self.groups, dtype=str),
        }
        numbers = {"group_means": self.group_means, "mean_sign": self.mean_sign}
        for part in ("base", "deconfounded"):
            numbers |= {f"{part}_{name}": v for name, v in vars(getattr(self, part)).items()}
        return arrays | {name: np.asarray(v, dtype=np.float32) for name, v in numbers.items()}

    def save(self, path: Path) -> None:
        counts = {} if self.met_by is None else {"met_by": self.met_by}
        write_model_file(path, KIND, {**self._arrays(), **counts}, self.provenance)

    @classmethod
    def load(cls, path: Path) -> Self:
        with open_model_file(path, KIND) as (arrays, provenance):
            items, groups = tuple(arrays["items"].tolist()), tuple(arrays["groups"].tolist())
            base, deconfounded = (_factors(arrays, p, len(items)) for p in ("base", "deconfounded"))
            means = arrays["group_means"].astype(float).reshape(len(groups), base.vectors.shape[1])
            mean_sign = float(arrays["mean_sign"])
            met_by = arrays["met_by"].reshape(len(items)) if "met_by" in arrays else None
            return cls(items, provenance, base, deconfounded, groups, means, mean_sign, met_by)


def _factors(arrays: Arrays, part: str, items: int) -> Factors:
    if not (penalty := float(arrays[f"{part}_fold_in_penalty"])) > 0:
        raise ValueError("Fold-in needs a penalty.")
    return Factors(
        arrays[f"{part}_vectors"].astype(float).reshape(items, -1),
        arrays[f"{part}_intercepts"].astype(float).reshape(items),
        arrays[f"{part}_group_effects"].astype(float).reshape(items),
        penalty,
    )
