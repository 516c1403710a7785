"""Hold what a participant has told a study, and estimate their taste from it."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from recommender_core.files.arrays import Floats
from recommender_core.files.training_data.groups import sign_of
from recommender_core.models.choice.fold_in import (
    PASSED_WEIGHT,
    RATING_WEIGHT,
    Evidence,
    FoldIn,
    Reactions,
)
from recommender_core.models.choice.model import ChoiceModel, Factors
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

    @property
    def leanings(self) -> dict[str, float]:
        """Return 1 for each liked item, -1 for each disliked one, and less for a passed one.

        An item that was picked or rated was not passed over, whatever its like button says.
        """
        taken_up = {picked for _, picked in self.choices}.union(self.list_ratings)
        leanings = {item: -PASSED_WEIGHT for item in self.passed if item not in taken_up}
        return leanings | dict.fromkeys(self.dislikes, -1.0) | dict.fromkeys(self.likes, 1.0)


class Reason(NamedTuple):
    """A Reason is one answer of a participant that may explain why an item is recommended."""

    kind: str
    """It is one of their "choices", "ratings" or "likes"."""
    item: str
    place: int = 0
    """A choice has this index among their choices."""


def reasons_in(profile: Profile, kinds: Collection[str]) -> Iterator[Reason]:
    """Yield the answers of these kinds, but for those whose item the participant turned down."""
    turned_down = {item for item, leaning in profile.leanings.items() if leaning < 0}
    turned_down |= {item for item, rating in profile.list_ratings.items() if rating <= 0}
    reasons = [Reason("choices", pick, place) for place, (_, pick) in enumerate(profile.choices)]
    reasons += [Reason("ratings", item) for item in profile.ratings]
    reasons += [Reason("likes", item) for item in profile.likes]
    for reason in reasons:
        # The choice model learns from a list's ratings as it does from likes.
        is_reaction = reason.kind == "ratings" and reason.item in profile.list_ratings
        is_read = reason.kind in kinds or (is_reaction and "likes" in kinds)
        if is_read and reason.item not in turned_down:
            yield reason


def _profile_without(profile: Profile, reason: Reason) -> Profile:
    if reason.kind == "choices":
        choices = [*profile.choices[: reason.place], *profile.choices[reason.place + 1 :]]
        return replace(profile, choices=choices)
    if reason.kind == "ratings":
        ratings, list_ratings = dict(profile.ratings), dict(profile.list_ratings)
        del ratings[reason.item]
        list_ratings.pop(reason.item, None)
        return replace(profile, ratings=ratings, list_ratings=list_ratings)
    likes = [item for item in profile.likes if item != reason.item]
    favourites = [item for item in profile.favourites if item != reason.item]
    return replace(profile, likes=likes, favourites=favourites)


class EstimatedTaste:
    """An EstimatedTaste is what the study's models make of one participant's profile.

    It keeps each embedding that it has worked out, so that all recommenders share it. Wherever a
    method takes a fold-in `penalty`, None stands for the model's own.
    """

    def __init__(self, profile: Profile, inputs: SharedInputs) -> None:
        self.profile = profile
        self.inputs = inputs
        self._fold_ins: dict[tuple[Factors, float, float | None], FoldIn] = {}
        self._reduced: dict[Reason, EstimatedTaste] = {}

    @property
    def group_sign(self) -> float:
        """Return 1 in the choice model's first group, -1 in its second, and 0 in neither."""
        return sign_of(self.profile.group, self.inputs.pool_model.groups)

    def embedding(self, penalty: float | None = None, deconfounded: bool = False) -> Floats:
        """Return the participant's vector of tastes under the base or the deconfounded model."""
        if deconfounded:
            return self._embedding(self._model.deconfounded, self.group_sign, penalty)
        return self._embedding(self._model.base, 0.0, penalty)

    def base_scores(self, penalty: float | None = None) -> Floats:
        """Return the pool's utilities under the choice model without group terms."""
        one_row = self.embedding(penalty)[np.newaxis]
        return self.inputs.pool_model.base.scores(one_row)[0]

    def parity_scores(self, settings: ParitySettings) -> Floats:
        """Return the pool's utilities under the method `parity`, which asks for no group."""
        embedding = self._embedding(self._model.parity[settings].factors.folding, 0.0, None)
        return self.inputs.pool_model.parity[settings].factors.scoring.scores(embedding)

    def predicted_ratings(self, items: Sequence[str]) -> Floats:
        """Return the rating model's predictions, from the participant's ratings and reactions."""
        assert self.inputs.rating_model is not None
        return self.inputs.rating_model.predict(self.profile.ratings, items, self.profile.leanings)

    def utilities(self, items: Sequence[str]) -> Floats:
        """Return the items' utilities under the base choice model, or else predicted ratings."""
        if self.inputs.choice_model is None:
            return self.predicted_ratings(items)
        return self._model.base.of_items(self._model.rows(items)).scores(self.embedding())

    def stereotypy(self, items: Sequence[str]) -> float | None:
        """Return the items' mean group effect toward the participant's group, if they have one."""
        if not self.inputs.has_groups or self.group_sign == 0:
            return None
        effects = self._model.deconfounded.group_effects[self._model.rows(items)]
        return self.group_sign * float(effects.mean())

    def without(self, reason: Reason) -> "EstimatedTaste":
        """Return the taste that would be estimated without one of the participant's answers."""
        if reason not in self._reduced:
            profile = _profile_without(self.profile, reason)
            # Reactions can run into the hundreds, and a new search for each would hold up a page.
            if self._has_reactions and reason in self._place_in_evidence:
                self._reduced[reason] = _NearbyTaste(profile, self, self._place_in_evidence[reason])
            else:
                self._reduced[reason] = EstimatedTaste(profile, self.inputs)
        return self._reduced[reason]

    @property
    def _model(self) -> ChoiceModel:
        assert self.inputs.choice_model is not None
        return self.inputs.choice_model

    def _embedding(self, factors: Factors, sign: float, penalty: float | None) -> Floats:
        return self._fold_in(factors, sign, penalty).embedding

    def _fold_in(self, factors: Factors, sign: float, penalty: float | None) -> FoldIn:
        key = (factors, sign, penalty)
        if key not in self._fold_ins:
            self._fold_ins[key] = self.inputs.fold_in(factors, self._evidence, sign, penalty)
        return self._fold_ins[key]

    @property
    def _has_reactions(self) -> bool:
        return bool(self._likings or self.profile.favourites)

    @cached_property
    def _likings(self) -> dict[Reason, tuple[float, float]]:
        """Map each reaction but a favourite to its liking, from 0 to 1, and its weight."""
        favourites = set(self.profile.favourites)
        likings = {
            Reason("likes", item): (float(leaning > 0), abs(leaning))
            for item, leaning in self.profile.leanings.items()
            if item not in favourites
        }
        for item, rating in self.profile.list_ratings.items():
            likings[Reason("ratings", item)] = ((rating + 1) / 2, RATING_WEIGHT)
        return likings

    @cached_property
    def _evidence(self) -> Evidence:
        model, profile = self._model, self.profile
        reactions = None
        if self._likings:
            likings, weights = np.array(list(self._likings.values())).T
            reactions = Reactions(model.rows([r.item for r in self._likings]), likings, weights)
        return Evidence(
            model.rows_of_sets([shown for shown, _ in profile.choices]),
            model.rows([picked for _, picked in profile.choices]),
            reactions,
            model.rows(profile.favourites) if profile.favourites else None,
        )

    @cached_property
    def _place_in_evidence(self) -> dict[Reason, int]:
        """Map each answer that is folded in to its row in `FoldIn.embeddings_without_each`."""
        profile = self.profile
        answers = [Reason("choices", pick, n) for n, (_, pick) in enumerate(profile.choices)]
        answers += [*self._likings, *(Reason("likes", item) for item in profile.favourites)]
        return {answer: place for place, answer in enumerate(answers)}


class _NearbyTaste(EstimatedTaste):
    """This taste lacks one answer of the `whole`, from whose fold-ins it takes its embeddings."""

    def __init__(self, profile: Profile, whole: EstimatedTaste, place: int) -> None:
        super().__init__(profile, whole.inputs)
        self._whole = whole
        self._place = place

    def _embedding(self, factors: Factors, sign: float, penalty: float | None) -> Floats:
        return self._whole._fold_in(factors, sign, penalty).embeddings_without_each[self._place]
