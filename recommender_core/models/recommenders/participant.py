"""Hold what a participant has told a study, and estimate their taste from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from recommender_core.files.arrays import Floats
from recommender_core.files.training_data.groups import sign_of
from recommender_core.models.choice.fold_in import fold_in
from recommender_core.models.choice.model import Factors
from recommender_core.models.choice.settings import ParitySettings
from recommender_core.models.recommenders.shared_inputs import SharedInputs


@dataclass(frozen=True)
class Profile:
    """A Profile holds what a participant has told the study so far. Plug-ins get a copy."""

    choices: Sequence[tuple[Sequence[str], str]] = ()
    """Each choice is a pair of the IDs shown and the ID picked."""
    ratings: Mapping[str, float] = field(default_factory=dict)
    """Ratings are by the item's ID."""
    answers: Mapping[str, float | str] = field(default_factory=dict)
    """Answers are by the question's name."""
    group: str | None = None
    likes: Sequence[str] = ()
    """These are the IDs of the items that they liked, with their favourites among them."""
    dislikes: Sequence[str] = ()
    favourites: Sequence[str] = ()
    """They searched the catalogue for these of their `likes`, so nobody had offered them."""
    passed: Sequence[str] = ()
    """These items came into view beside a like button, and got no reaction."""
    list_ratings: Mapping[str, float] = field(default_factory=dict)
    """These of their `ratings` were reactions to a list. Here the scale runs from -1 to 1."""

    @property
    def own_items(self) -> list[str]:
        """Return the items that the participant picked, rated, liked or disliked, each once."""
        picks = [picked for _, picked in self.choices]
        return list(dict.fromkeys([*picks, *self.ratings, *self.likes, *self.dislikes]))


class EstimatedTaste:
    """An EstimatedTaste is what the study's models make of one participant's profile.

    It keeps each embedding that it has worked out, so that all recommenders share it. Wherever a
    method takes a fold-in `penalty`, None stands for the model's own.
    """

    def __init__(self, profile: Profile, inputs: SharedInputs) -> None:
        self.profile = profile
        self.inputs = inputs
        self._embeddings: dict[tuple[bool, float | None], Floats] = {}

    @property
    def group_sign(self) -> float:
        """Return 1 in the choice model's first group, -1 in its second, and 0 in neither."""
        return sign_of(self.profile.group, self.inputs.pool_model.groups)

    def embedding(self, penalty: float | None = None, deconfounded: bool = False) -> Floats:
        """Return the participant's vector of tastes under the base or the deconfounded model."""
        key = (deconfounded, penalty)
        if key not in self._embeddings:
            model = self.inputs.choice_model
            assert model is not None
            factors = model.deconfounded if deconfounded else model.base
            sign = self.group_sign if deconfounded else 0.0
            self._embeddings[key] = self._fold_in(factors, sign, penalty)
        return self._embeddings[key]

    def base_scores(self, penalty: float | None = None) -> Floats:
        """Return the pool's utilities under the choice model without group terms."""
        one_row = self.embedding(penalty)[np.newaxis]
        return self.inputs.pool_model.base.scores(one_row)[0]

    def parity_scores(self, settings: ParitySettings) -> Floats:
        """Return the pool's utilities under the method `parity`, which asks for no group."""
        model = self.inputs.choice_model
        assert model is not None
        embedding = self._fold_in(model.parity[settings].factors.folding)
        return self.inputs.pool_model.parity[settings].factors.scoring.scores(embedding)

    def utilities(self, items: Sequence[str]) -> Floats:
        """Return the items' utilities under the base choice model, or else predicted ratings."""
        model = self.inputs.choice_model
        if model is not None:
            return model.base.of_items(model.rows(items)).scores(self.embedding())
        assert self.inputs.rating_model is not None
        return self.inputs.rating_model.predict(self.profile.ratings, items)

    def _fold_in(self, factors: Factors, sign: float = 0.0, penalty: float | None = None) -> Floats:
        model = self.inputs.choice_model
        assert model is not None
        choices = self.profile.choices
        if not choices:
            return np.zeros(factors.vectors.shape[1])
        options = model.rows_of_sets([shown for shown, _ in choices])
        picks = model.rows([picked for _, picked in choices])
        return fold_in(factors, options, picks, sign, penalty)
