"""Define the recommenders that ignore what the participant has told the study."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from pydantic import Field

from recommender_core.errors import Finding, InputError
from recommender_core.files.arrays import Floats
from recommender_core.files.catalogue import Catalogue
from recommender_core.files.settings import Settings
from recommender_core.models.recommenders.catalogue_columns import default_pool, numbers_in
from recommender_core.models.recommenders.participant import EstimatedTaste
from recommender_core.models.recommenders.scorer import NoSettings, Scorer
from recommender_core.models.recommenders.shared_inputs import SharedInputs


class Random(Scorer):
    """Random makes every order equally likely. The participant's seed decides."""

    def scores(self, taste: EstimatedTaste, rng: np.random.Generator) -> Floats:
        return rng.random(len(self.inputs.pool))


class BestRated(Scorer):
    """BestRated gives everybody what the people in the training data liked most."""

    def __init__(self, settings: NoSettings, inputs: SharedInputs) -> None:
        super().__init__(settings, inputs)
        self._scores = self.scores_of_pool(inputs)

    @staticmethod
    def scores_of_pool(inputs: SharedInputs) -> Floats:
        return inputs.average_liking(inputs.pool)

    @classmethod
    def needs(cls, settings: NoSettings) -> set[str]:
        return {"any_model"}

    def scores(self, taste: EstimatedTaste, rng: np.random.Generator) -> Floats:
        return self._scores


class Popular(BestRated):
    """Popular gives everybody what the most people have rated, used or chosen.

    Cremonesi, Koren and Turrin (2010) show how hard such a baseline is to beat.
    """

    @staticmethod
    def scores_of_pool(inputs: SharedInputs) -> Floats:
        if inputs.rules.popularity == "liked":
            return inputs.average_liking(inputs.pool)
        return np.array([inputs.met_by.get(item, 0.0) for item in inputs.pool])


class ColumnSettings(Settings):
    """This recommender ranks by a number in the catalogue, highest first."""

    column: str = Field(min_length=1)
    """This names a column of items.csv with a number for each item of the pool."""


class Column(Scorer):
    """Column gives everybody the items with the highest number in a column of the catalogue."""

    settings_model = ColumnSettings

    def __init__(self, settings: ColumnSettings, inputs: SharedInputs) -> None:
        super().__init__(settings, inputs)
        self._numbers = numbers_in(inputs.catalogue, settings.column, inputs.pool)

    @classmethod
    def check_settings(
        cls, settings: ColumnSettings, catalogue: Catalogue, folder: Path
    ) -> Iterator[Finding]:
        try:
            numbers = numbers_in(catalogue, settings.column, default_pool(catalogue))
        except InputError as error:
            yield "column", error.message
        else:
            if len(set(numbers)) == 1:
                yield "column", "All items have the same number in this column. Name another."

    def scores(self, taste: EstimatedTaste, rng: np.random.Generator) -> Floats:
        return self._numbers
