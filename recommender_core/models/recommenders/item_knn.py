"""Define the recommender that predicts a participant's ratings from those that they gave."""

import numpy as np

from recommender_core.files.arrays import Floats
from recommender_core.models.recommenders.participant import EstimatedTaste
from recommender_core.models.recommenders.scorer import NoSettings, Scorer


class ItemKnn(Scorer):
    """ItemKnn ranks by the rating model's prediction, which is item-based collaborative filtering.

    It follows Sarwar, Karypis, Konstan and Riedl (2001), with the interpolation weights of Bell
    and Koren (2007).
    """

    reads = frozenset({"ratings"})

    @classmethod
    def needs(cls, settings: NoSettings) -> set[str]:
        return {"ratings", "rating_model"}

    def scores(self, taste: EstimatedTaste, rng: np.random.Generator) -> Floats:
        model = self.inputs.rating_model
        assert model is not None
        return model.predict(taste.profile.ratings, self.inputs.pool)
