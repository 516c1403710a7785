"""Define the recommender that predicts a participant's ratings from their ratings and likes."""

from collections.abc import Sequence

import numpy as np

from recommender_core.files.arrays import Floats
from recommender_core.models.recommenders.participant import EstimatedTaste, Reason
from recommender_core.models.recommenders.scorer import NewGenerator, NoSettings, Scorer


class ItemKnn(Scorer):
    """ItemKnn ranks by the rating model's prediction, which is item-based collaborative filtering.

    It follows Sarwar, Karypis, Konstan and Riedl (2001), with the interpolation weights of Bell
    and Koren (2007).
    """

    reads = frozenset({"ratings", "likes"})

    @classmethod
    def needs(cls, settings: NoSettings) -> set[str]:
        return {"ratings", "rating_model"}

    def scores(self, taste: EstimatedTaste, rng: np.random.Generator) -> Floats:
        return taste.predicted_ratings(self.inputs.pool)

    def scores_without_each(
        self, reasons: Sequence[Reason], taste: EstimatedTaste, new_rng: NewGenerator
    ) -> Floats:
        model, profile = self.inputs.rating_model, taste.profile
        assert model is not None
        left_out = [reason.item for reason in reasons]
        pool = self.inputs.pool
        return model.predict_without_each(left_out, profile.ratings, pool, profile.leanings)
