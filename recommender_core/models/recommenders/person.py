"""A participant under the study's models."""

from collections.abc import Sequence

import numpy as np

from recommender_core.files.training_data.choices import NO_OPTION
from recommender_core.files.training_data.groups import sign_of
from recommender_core.models.choice.fold_in import fold_in
from recommender_core.models.choice.model import Floats
from recommender_core.models.recommenders.contract import Profile
from recommender_core.models.recommenders.resources import Resources


class PersonModel:
    """Keeps each fold-in, so that all arms share it. A penalty of None is the model's own."""

    def __init__(self, profile: Profile, resources: Resources) -> None:
        self.profile = profile
        self.resources = resources
        self._embeddings: dict[tuple[bool, float | None], Floats] = {}

    @property
    def sign(self) -> float:
        return sign_of(self.profile.group, self.resources.pool_model.groups)

    def embedding(self, penalty: float | None = None, deconfounded: bool = False) -> Floats:
        key = (deconfounded, penalty)
        if key not in self._embeddings:
            self._embeddings[key] = self._fold_in(penalty, deconfounded)
        return self._embeddings[key]

    def base_scores(self, penalty: float | None = None) -> Floats:
        """The pool's utilities under the choice model without group terms."""
        return self.resources.pool_model.base.scores(self.embedding(penalty)[None])[0]

    def utilities(self, items: Sequence[str]) -> Floats:
        """Under the base choice model, or else the predicted ratings."""
        model = self.resources.choice_model
        if model is not None:
            return model.base.of_items(model.rows(items)).scores(self.embedding())
        assert self.resources.rating_model is not None
        return self.resources.rating_model.predict(self.profile.ratings, items)

    def _fold_in(self, penalty: float | None, deconfounded: bool) -> Floats:
        model = self.resources.choice_model
        assert model is not None
        factors = model.deconfounded if deconfounded else model.base
        choices = self.profile.choices
        if not choices:
            return np.zeros(factors.vectors.shape[1])
        widest = max(len(shown) for shown, _ in choices)
        options = np.full((len(choices), widest), NO_OPTION, dtype=np.intp)
        for row, (shown, _) in enumerate(choices):
            options[row, : len(shown)] = model.rows(shown)
        picks = model.rows([picked for _, picked in choices])
        return fold_in(factors, options, picks, self.sign if deconfounded else 0.0, penalty)
