"""Item-based collaborative filtering on the person's ratings."""

import numpy as np

from recommender_core.models.choice.model import Floats
from recommender_core.models.recommenders.person import PersonModel
from recommender_core.models.recommenders.scorer import NoSettings, Scorer


class ItemKnn(Scorer):
    """Ranks by the rating model's prediction.

    After Sarwar, Karypis, Konstan and Riedl (2001), with the interpolation weights of Bell and
    Koren (2007).
    """

    reads = frozenset({"ratings"})

    @classmethod
    def needs(cls, settings: NoSettings) -> set[str]:
        return {"ratings", "rating_model"}

    def scores(self, person: PersonModel, rng: np.random.Generator) -> Floats:
        model = self.resources.rating_model
        assert model is not None
        return model.predict(person.profile.ratings, self.resources.pool)
