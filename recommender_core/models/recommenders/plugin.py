"""A study's own function as a recommender."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path
from types import MappingProxyType
from typing import Any, cast

import numpy as np

from recommender_core.files.catalogue import Catalogue
from recommender_core.models.choice.model import Floats
from recommender_core.models.recommenders.contract import RecommenderError
from recommender_core.models.recommenders.declarations import RecommenderSpec
from recommender_core.models.recommenders.person import PersonModel
from recommender_core.models.recommenders.plugin_files import load_plugin
from recommender_core.models.recommenders.resources import Resources
from recommender_core.models.recommenders.scorer import Scorer


@dataclass(frozen=True)
class Context:
    catalogue: Catalogue
    settings: dict[str, Any]
    """The recommender's other keys in study.toml."""
    folder: Path
    """The study's."""
    rng: np.random.Generator
    """Seeded by the person, so that their list can be reproduced."""


class Plugin(Scorer):
    """Calls `score(profile, items, context)` with copies, or with what cannot be changed."""

    reads = frozenset({"choices", "ratings"})

    def __init__(self, spec: RecommenderSpec, resources: Resources) -> None:
        super().__init__(spec.settings, resources)
        self._directory, self._file, self._function = load_plugin(spec.type, resources.folder)
        self._catalogue = _ReadOnlyCatalogue(resources.catalogue)
        self._items = tuple(resources.pool)

    def scores(self, person: PersonModel, rng: np.random.Generator) -> Floats:
        profile = copy.deepcopy(person.profile)
        context = Context(self._catalogue, copy.deepcopy(self.settings), self.resources.folder, rng)
        with self._directory.running(self._file):
            result = self._function(profile, self._items, context)
            if hasattr(result, "to_dict") and any(isinstance(key, str) for key in result.index):
                result = result.to_dict()  # A pandas Series by ID, in any order.
            if isinstance(result, Mapping):
                result = dict(result)
            elif hasattr(result, "tolist"):
                result = result.tolist()
        return self._checked(result)

    def _checked(self, result: object) -> Floats:
        if isinstance(result, dict):
            for item in self._items:
                if item not in result:
                    raise self._fault(f"no score for the item `{item}`")
            result = [result[item] for item in self._items]
        if not isinstance(result, list | tuple):
            raise self._fault(f"{result!r:.60}")
        if len(result) != len(self._items):
            raise self._fault(f"{len(result):,} scores for {len(self._items):,} items")
        for item, score in zip(self._items, result, strict=True):
            # NaN fails the comparison too. The limit leaves room for sums and differences.
            if not isinstance(score, Real | np.bool_) or not abs(cast(float, score)) < 1e150:
                raise self._fault(f"{score!r:.60} for the item `{item}`")
        return np.array(result, dtype=float)

    def _fault(self, returned: str) -> RecommenderError:
        message = (
            f"The plug-in returned {returned}. Return one finite number per item, "
            "as a list, an array or a mapping by ID."
        )
        code = getattr(self._function, "__code__", None)
        if code is None or Path(code.co_filename) != self._file:
            return RecommenderError(message, file=self._file)
        return RecommenderError(message, file=self._file, place=f"line {code.co_firstlineno}")


class _ReadOnlyCatalogue(Catalogue):
    def __init__(self, catalogue: Catalogue) -> None:
        items = [
            replace(
                item,
                titles=MappingProxyType(item.titles),
                descriptions=MappingProxyType(item.descriptions),
                cells=MappingProxyType(item.cells),
            )
            for item in catalogue.items
        ]
        vars(self).update(vars(Catalogue(items)), pools_given=catalogue.pools_given)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("a plug-in cannot change the catalogue")
