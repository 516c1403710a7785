"""Hold, save and load the multinomial-logit models of Krause et al. (2025), section 3.2.

A model holds only the items' side. A participant's embedding is estimated later, by `fold_in`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from recommender_core.files.arrays import Counts, Floats, Rows
from recommender_core.files.model_file import (
    Arrays,
    Provenance,
    fingerprint_of_arrays,
    open_model_file,
    write_model_file,
)
from recommender_core.files.training_data.choices import NO_OPTION
from recommender_core.models.choice.settings import ParitySettings

KIND = "choice"


@dataclass(frozen=True, eq=False)
class Factors:
    """Factors holds the items' parameters of one fitted model, one item per row.

    An item's utility for a user is embedding · vector + intercept + sign · group effect.
    """

    vectors: Floats
    intercepts: Floats
    group_effects: Floats
    """The base model's group effects are all zero."""
    fold_in_penalty: float

    def scores(self, embeddings: Floats) -> Floats:
        """Return the utilities without the group terms, as a matrix of users by items."""
        return embeddings @ self.vectors.T + self.intercepts

    def of_items(self, rows: Rows) -> Self:
        """Return a copy that holds only the items in these rows."""
        return replace(
            self,
            vectors=self.vectors[rows],
            intercepts=self.intercepts[rows],
            group_effects=self.group_effects[rows],
        )


class ParityFactors(NamedTuple):
    """ParityFactors holds the base model as the method `parity` has fine-tuned it."""

    folding: Factors
    """A participant is folded in with these."""
    scoring: Factors
    """The items are then scored with these."""

    def of_items(self, rows: Rows) -> "ParityFactors":
        return ParityFactors(self.folding.of_items(rows), self.scoring.of_items(rows))


@dataclass(frozen=True, eq=False)
class ParityFit:
    """A ParityFit holds the factors of the method `parity`, and says what they hold for."""

    factors: ParityFactors
    pool: tuple[str, ...]
    """The penalty covered the scores of these items."""
    sets: int
    """It was trained for people who make so many choices."""
    penalty_digest: str
    """This is the hash of the methods.py that held the penalty, or empty for the built-in one."""


@dataclass(frozen=True, eq=False)
class ChoiceModel:
    """A ChoiceModel holds two fits of the same data, one without and one with group terms."""

    items: tuple[str, ...]
    provenance: Provenance
    base: Factors
    """The base model is the biased one of equation 6."""
    deconfounded: Factors
    """The deconfounded model follows equation 13. Without groups it equals the base model."""
    groups: tuple[str, ...]
    """There are two labels, or none. The first group has the sign 1, and the second -1."""
    group_means: Floats
    """Each row is a group's mean embedding under the base model."""
    mean_sign: float
    """The training users' mean sign is 2p − 1, where p is the first group's share."""
    met_by: Counts | None = None
    """So many people of the training data met each item, if that is known.

    The fingerprint leaves it out, since it changes no prediction.
    """
    parity: Mapping[ParitySettings, ParityFit] = field(default_factory=dict)
    """There is one further fit for each way in which the study uses the method `parity`."""

    @classmethod
    def without_groups(
        cls,
        items: tuple[str, ...],
        provenance: Provenance,
        factors: Factors,
        met_by: Counts | None = None,
    ) -> Self:
        """Return a model that knows no groups, and so cannot be de-biased."""
        return cls(items, provenance, factors, factors, (), factors.vectors[:0], 0.0, met_by)

    def rows(self, items: Sequence[str]) -> Rows:
        """Return the model's row for each of these item IDs."""
        return np.array([self._row_of[item] for item in items], dtype=np.intp)

    def rows_of_sets(self, sets: Sequence[Sequence[str]]) -> Rows:
        """Return a matrix of choice sets by options. NO_OPTION pads the smaller sets."""
        width = max(map(len, sets), default=0)
        options = np.full((len(sets), width), NO_OPTION, dtype=np.intp)
        for number, items in enumerate(sets):
            options[number, : len(items)] = self.rows(items)
        return options

    @cached_property
    def _row_of(self) -> dict[str, int]:
        return {item: row for row, item in enumerate(self.items)}

    def of_items(self, items: Sequence[str]) -> Self:
        """Return a copy that holds only these items, in this order."""
        rows = self.rows(items)
        return replace(
            self,
            items=tuple(items),
            base=self.base.of_items(rows),
            deconfounded=self.deconfounded.of_items(rows),
            met_by=None if self.met_by is None else self.met_by[rows],
            parity={
                settings: replace(fit, factors=fit.factors.of_items(rows))
                for settings, fit in self.parity.items()
            },
        )

    @property
    def taste_spread(self) -> Floats:
        """Return a matrix that turns standard normal draws into embeddings like real people's."""
        factors = self.deconfounded
        settings = self.provenance.settings
        if settings.get("origin", "choices") != "choices" or "content" in settings:
            return np.eye(factors.vectors.shape[1]) / factors.fold_in_penalty**0.5
        # Equal penalties leave U'U = V'V after training, so the items tell how the users spread.
        _, lengths, axes = np.linalg.svd(factors.vectors, full_matrices=False)
        return axes.T * lengths / max(self.provenance.users, 1) ** 0.5

    @cached_property
    def fingerprint(self) -> str:
        """Return a short hash of all that decides the model's predictions."""
        return fingerprint_of_arrays(self._arrays())

    def _arrays(self) -> Arrays:
        """Return the parameters under the names, and in the precision, that the file has."""
        numbers: dict[str, Any] = {"group_means": self.group_means, "mean_sign": self.mean_sign}
        words: dict[str, Any] = {"items": self.items, "groups": self.groups}
        parts = {"base": self.base, "deconfounded": self.deconfounded}
        for number, settings in enumerate(sorted(self.parity, key=ParitySettings.model_dump_json)):
            fit = self.parity[settings]
            parts[f"parity{number}_folding"] = fit.factors.folding
            parts[f"parity{number}_scoring"] = fit.factors.scoring
            words[f"parity{number}_settings"] = settings.model_dump_json(exclude_none=True)
            words[f"parity{number}_pool"] = fit.pool
            numbers[f"parity{number}_sets"] = fit.sets
            words[f"parity{number}_penalty_digest"] = fit.penalty_digest
        for part, factors in parts.items():
            for name, values in vars(factors).items():
                numbers[f"{part}_{name}"] = values
        return {
            **{name: np.array(values, dtype=str) for name, values in words.items()},
            **{name: np.asarray(values, dtype=np.float32) for name, values in numbers.items()},
        }

    def save(self, path: Path) -> None:
        counts = {} if self.met_by is None else {"met_by": self.met_by}
        write_model_file(path, KIND, {**self._arrays(), **counts}, self.provenance)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read a saved model, or raise an InputError if the file is damaged."""
        # Each `reshape` checks a size, and `open_model_file` explains its error.
        with open_model_file(path, KIND) as (arrays, provenance):
            items = tuple(arrays["items"].tolist())
            groups = tuple(arrays["groups"].tolist())
            base = _read_factors(arrays, "base", len(items))
            dimensions = base.vectors.shape[1]
            return cls(
                items=items,
                provenance=provenance,
                base=base,
                deconfounded=_read_factors(arrays, "deconfounded", len(items)),
                groups=groups,
                group_means=arrays["group_means"].astype(float).reshape(len(groups), dimensions),
                mean_sign=float(arrays["mean_sign"]),
                met_by=arrays["met_by"].reshape(len(items)) if "met_by" in arrays else None,
                parity=_read_parity(arrays, len(items)),
            )


def _read_parity(arrays: Arrays, item_count: int) -> dict[ParitySettings, ParityFit]:
    fits: dict[ParitySettings, ParityFit] = {}
    for part in (name.removesuffix("_settings") for name in arrays if name.endswith("_settings")):
        settings = ParitySettings.model_validate_json(str(arrays[f"{part}_settings"]))
        folding = _read_factors(arrays, f"{part}_folding", item_count)
        scoring = _read_factors(arrays, f"{part}_scoring", item_count)
        if folding.vectors.shape != scoring.vectors.shape:
            raise ValueError("Both need the same dimensions.")
        fits[settings] = ParityFit(
            ParityFactors(folding, scoring),
            tuple(arrays[f"{part}_pool"].tolist()),
            int(arrays[f"{part}_sets"]),
            str(arrays[f"{part}_penalty_digest"]),
        )
    return fits


def _read_factors(arrays: Arrays, part: str, item_count: int) -> Factors:
    penalty = float(arrays[f"{part}_fold_in_penalty"])
    if not penalty > 0:
        raise ValueError("Fold-in needs a penalty.")
    return Factors(
        arrays[f"{part}_vectors"].astype(float).reshape(item_count, -1),
        arrays[f"{part}_intercepts"].astype(float).reshape(item_count),
        arrays[f"{part}_group_effects"].astype(float).reshape(item_count),
        penalty,
    )
