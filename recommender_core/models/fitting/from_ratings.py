"""Make a choice model from ratings on any scale. docs/models.md explains the method."""

from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from recommender_core.files.arrays import Floats, Mask, Rows
from recommender_core.files.training_data.ratings import Ratings
from recommender_core.models.choice.informative import SetSelector
from recommender_core.models.choice.model import Factors
from recommender_core.models.fitting.feedback import Feedback, Opinions, SimulatedPicks, deal
from recommender_core.models.fitting.inputs import ChoiceModelNeeds
from recommender_core.models.fitting.spectral import UserItemMatrix, leading_vectors
from recommender_core.models.fitting.worth import GainWording, JudgedItems

_MEAN_PRIOR = 5
_COVARIANCE_PRIOR = 50
_LIKES_PRIOR = 5
"""Each prior shrinks an estimate as that many neutral ratings would."""
_UTILITY_PER_SD = 1.2
"""One standard deviation of the ratings is worth so many logits."""
_LIKES_WEIGHT = 1.5
"""Which items a user liked counts so much more than how they rated them."""
_POPULARITY_WEIGHT = 0.1
"""An item's intercept rises so much with the logarithm of its number of ratings."""


class RatingFeedback(Feedback):
    """RatingFeedback holds each user's ratings, from which they can answer any choice set."""

    origin = "ratings"
    wording = GainWording(
        baseline="the best-rated items", unit="rating points above a person's mean"
    )
    can_be_asked_any_set = True

    @classmethod
    def from_table(cls, ratings: Ratings) -> Self:
        shape = (len(ratings.users), len(ratings.items))
        feedback = cls.of(ratings.user, ratings.item, ratings.value, shape)
        return replace(feedback, known_by=ratings.known_by)

    @cached_property
    def _centred_ratings(self) -> Floats:
        """Return each rating less its user's mean."""
        user_means = self.matrix.sum(axis=1, dtype=float) / np.diff(self.matrix.indptr)
        return self.matrix.data - self.repeat_by_entry(user_means)

    @cached_property
    def baseline(self) -> Floats:
        """Return each item's mean rating above its raters' own means."""
        everyone = np.ones(self.matrix.shape[0], dtype=bool)
        return self._item_means(self._centred_ratings, everyone)

    def _item_means(self, values: Floats, is_counted: Mask) -> Floats:
        """Return each item's shrunken mean of `values`, one per rating, among the counted users."""
        weights = is_counted.astype(np.float32)
        counts = weights @ self.matrix_with(np.ones_like(values))
        return (weights @ self.matrix_with(values) / (counts + _MEAN_PRIOR)).astype(float)

    def fit_factors(self, dimensions: int, sign: Floats | None = None) -> Factors:
        item = self.matrix.indices  # This is the item of each rating.
        means = self.baseline
        residuals = self._centred_ratings - means.astype(np.float32)[item]
        sd = float(residuals.std()) or 1.0
        group_effects = np.zeros_like(means)
        if sign is not None:
            first = self._item_means(residuals, sign == 1)
            second = self._item_means(residuals, sign == -1)
            residuals -= self.repeat_by_entry(sign == 1) * first.astype(np.float32)[item]
            residuals -= self.repeat_by_entry(sign == -1) * second.astype(np.float32)[item]
            means = means + (first + second) / 2
            group_effects = (first - second) / 2
        item_lengths = sd * np.sqrt(self.users_per_item + _COVARIANCE_PRIOR)
        residuals /= item_lengths.astype(np.float32)[item]
        tastes = UserItemMatrix(self.matrix_with(residuals), np.zeros((self.matrix.shape[0], 0)))
        vectors = leading_vectors([tastes, self._likes(sign)], dimensions)
        intercepts = means / sd + _POPULARITY_WEIGHT * np.log(self.users_per_item + _MEAN_PRIOR)
        return Factors(
            _UTILITY_PER_SD * vectors,
            _UTILITY_PER_SD * (intercepts - intercepts.mean()),
            _UTILITY_PER_SD * group_effects / sd,
            fold_in_penalty=1.0,
        )

    def _likes(self, sign: Floats | None) -> UserItemMatrix:
        """Return who rated which item above their own mean.

        The matrix weighs more the fewer ratings there are, as people then chose what to rate.
        """
        user_count, item_count = self.matrix.shape
        likes = self.matrix_with(self._centred_ratings > 0).copy()
        likes.eliminate_zeros()
        likes_per_user = np.diff(likes.indptr)
        activity = np.sqrt(likes_per_user + _LIKES_PRIOR)
        likes.data /= np.repeat(activity.astype(np.float32), likes_per_user)
        item_lengths = np.sqrt(likes.power(2).sum(axis=0) + 0.5)
        share_unrated = 1 - self.matrix.nnz / (user_count * item_count)
        likes.data *= (_LIKES_WEIGHT**0.5 * share_unrated / item_lengths)[likes.indices]
        if sign is None:
            return UserItemMatrix(likes, np.zeros((user_count, 0)))
        user_totals = likes_per_user / activity
        contrast = sign - np.average(sign, weights=user_totals**2 + 1e-9)
        return UserItemMatrix(likes, (contrast * user_totals)[:, None])

    def simulate_picks(
        self, user: int, needs: ChoiceModelNeeds, factors: Factors, rng: np.random.Generator
    ) -> SimulatedPicks | None:
        """Deal or select sets of items that the user rated, and let them pick the best-rated."""
        ratings = self.values_of(user)
        rated = needs.elicitation[~np.isnan(ratings[needs.elicitation])]
        if len(rated) < min(3 * needs.options, len(needs.elicitation)):
            return None

        def best_of(sets: Rows) -> Rows:
            return sets[np.arange(len(sets)), ratings[sets].argmax(axis=1)]

        if not needs.informative:
            sets = deal(rated, needs.sets, needs.options, rng)
            return SimulatedPicks(sets, best_of(sets))
        selector = SetSelector(factors, needs.recommendation)
        sets = np.empty((0, needs.options), dtype=np.intp)
        while len(sets) < needs.sets:
            count = min(needs.batch, needs.sets - len(sets))
            selected = selector.next_sets(sets, best_of(sets), rated, count, needs.options, rng)
            sets = np.vstack([sets, selected])
        return SimulatedPicks(sets, best_of(sets))

    def opinions_of(self, user: int) -> Opinions:
        """Return the user's ratings. They like what they rated above their own mean."""
        ratings = self.values_of(user)
        return Opinions(ratings, ratings > np.nanmean(ratings))

    def judged_items(self, user: int, needs: ChoiceModelNeeds) -> JudgedItems | None:
        ratings = self.values_of(user)
        rated = needs.recommendation[~np.isnan(ratings[needs.recommendation])]
        if len(rated) < min(2 * needs.top, len(needs.recommendation)):
            return None
        return rated, ratings[rated]
