"""Recommenders that ignore what the person has told the study."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from pydantic import Field

from recommender_core.errors import InputError
from recommender_core.files.catalogue import Catalogue
from recommender_core.files.settings import Settings
from recommender_core.models.choice.model import Floats
from recommender_core.models.recommenders.columns import default_pool, numbers_in
from recommender_core.models.recommenders.person import PersonModel
from recommender_core.models.recommenders.resources import Resources
from recommender_core.models.recommenders.scorer import Finding, NoSettings, Scorer


class BestRated(Scorer):
    """What the people in the training data liked most, the same for everybody."""

    def __init__(self, settings: NoSettings, resources: Resources) -> None:
        super().__init__(settings, resources)
        self._scores = self.scores_of_pool(resources)

    @staticmethod
    def scores_of_pool(resources: Resources) -> Floats:
        return resources.appeal(resources.pool)

    @classmethod
    def needs(cls, settings: NoSettings) -> set[str]:
        return {"any_model"}

    def scores(self, person: PersonModel, rng: np.random.Generator) -> Floats:
        return self._scores


class Popular(BestRated):
    """What the most people met, the same for everybody.

    Cremonesi, Koren and Turrin (2010) show how hard such a baseline is to beat.
    """

    @staticmethod
    def scores_of_pool(resources: Resources) -> Floats:
        if resources.rules.popularity == "liked":
            return resources.appeal(resources.pool)
        return np.array([resources.met_by.get(item, 0.0) for item in resources.pool])


class Random(Scorer):
    """Every order is equally likely. The person's seed decides."""

    def scores(self, person: PersonModel, rng: np.random.Generator) -> Floats:
        return rng.random(len(self.resources.pool))


class ColumnSettings(Settings):
    column: str = Field(min_length=1)
    """A column of items.csv with a number for each item of the pool."""


class Column(Scorer):
    """A number in the catalogue, highest first, the same for everybody."""

    settings_model = ColumnSettings

    def __init__(self, settings: ColumnSettings, resources: Resources) -> None:
        super().__init__(settings, resources)
        self._numbers = numbers_in(resources.catalogue, settings.column, resources.pool)

    @classmethod
    def findings(
        cls, settings: ColumnSettings, catalogue: Catalogue, folder: Path
    ) -> Iterator[Finding]:
        try:
            numbers = numbers_in(catalogue, settings.column, default_pool(catalogue))
        except InputError as error:
            yield "column", error.message
        else:
            if len(set(numbers)) == 1:
                yield "column", "All items have the same number in this column. Name another."

    def scores(self, person: PersonModel, rng: np.random.Generator) -> Floats:
        return self._numbers
