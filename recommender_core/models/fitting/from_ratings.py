"""A choice model from ratings on any scale. docs/models.md gives the method."""

from functools import cached_property

import numpy as np

from recommender_core.models.choice.informative import Selector
from recommender_core.models.choice.model import Factors, Floats
from recommender_core.models.fitting.feedback import Feedback, Picks, deal
from recommender_core.models.fitting.spectral import Evidence, leading_vectors
from recommender_core.models.fitting.worth import AccuracyMeasure
from recommender_core.tools.training.needs import ChoiceNeed, Rows

_MEAN_PRIOR, _COVARIANCE_PRIOR, _LIKES_PRIOR = 5, 50, 5
"""Each shrinks an estimate as that many neutral ratings would."""
_UTILITY_PER_SD = 1.2
_LIKES_WEIGHT = 1.5
_FAME_WEIGHT = 0.1
RATING_MEASURE = AccuracyMeasure("the best-rated items", "rating points above a person's mean")


class RatingFeedback(Feedback):
    origin = "ratings"
    measure = RATING_MEASURE
    can_be_asked_any_set = True

    @cached_property
    def _centred(self) -> Floats:
        """Each rating less its user's mean."""
        means = self.matrix.sum(axis=1, dtype=float) / np.diff(self.matrix.indptr)
        return self.matrix.data - self.by_entry(means)

    @cached_property
    def baseline(self) -> Floats:
        """Each item's mean rating above its raters' own means."""
        return self._item_means(self._centred, np.ones(self.matrix.shape[0]))

    def _item_means(self, values: Floats, members: Floats) -> Floats:
        members = members.astype(np.float32)
        counts = members @ self.with_values(np.ones_like(values))
        return (members @ self.with_values(values) / (counts + _MEAN_PRIOR)).astype(float)

    def factors(self, dimensions: int, sign: Floats | None = None) -> Factors:
        item, means = self.matrix.indices, self.baseline
        residuals = self._centred - means.astype(np.float32)[item]
        sd = float(residuals.std()) or 1.0
        group_effects = np.zeros_like(means)
        if sign is not None:
            first, second = (self._item_means(residuals, sign == own) for own in (1, -1))
            for own, shift in ((1, first), (-1, second)):
                residuals -= self.by_entry(sign == own) * shift.astype(np.float32)[item]
            means = means + (first + second) / 2
            group_effects = (first - second) / 2
        residuals /= (sd * np.sqrt(self.counts + _COVARIANCE_PRIOR)).astype(np.float32)[item]
        tastes = Evidence(self.with_values(residuals), np.zeros((self.matrix.shape[0], 0)))
        vectors = leading_vectors([tastes, self._likes(sign)], dimensions)
        intercepts = means / sd + _FAME_WEIGHT * np.log(self.counts + _MEAN_PRIOR)
        return Factors(
            _UTILITY_PER_SD * vectors,
            _UTILITY_PER_SD * (intercepts - intercepts.mean()),
            _UTILITY_PER_SD * group_effects / sd,
            fold_in_penalty=1.0,
        )

    def _likes(self, sign: Floats | None) -> Evidence:
        """Who rated what above their mean. It counts more where people chose what to rate."""
        users, items = self.matrix.shape
        likes = self.with_values(self._centred > 0).copy()
        likes.eliminate_zeros()
        per_user = np.diff(likes.indptr)
        activity = np.sqrt(per_user + _LIKES_PRIOR)
        likes.data /= np.repeat(activity.astype(np.float32), per_user)
        lengths = np.sqrt(likes.power(2).sum(axis=0) + 0.5)
        unrated = 1 - self.matrix.nnz / (users * items)
        likes.data *= (_LIKES_WEIGHT**0.5 * unrated / lengths)[likes.indices]
        if sign is None:
            return Evidence(likes, np.zeros((users, 0)))
        totals = per_user / activity
        contrast = sign - np.average(sign, weights=totals**2 + 1e-9)
        return Evidence(likes, (contrast * totals)[:, None])

    def picks(
        self, user: int, need: ChoiceNeed, factors: Factors, rng: np.random.Generator
    ) -> Picks | None:
        """The best-rated option of sets that hold only rated items."""
        ratings = self.own(user)
        rated = need.elicitation[~np.isnan(ratings[need.elicitation])]
        if len(rated) < min(3 * need.options, len(need.elicitation)):
            return None

        def best_of(sets: Rows) -> Rows:
            return sets[np.arange(len(sets)), ratings[sets].argmax(axis=1)]

        if not need.informative:
            sets = deal(rated, need.sets, need.options, rng)
            return sets, best_of(sets)
        selector = Selector(factors, need.recommendation)
        sets = np.empty((0, need.options), dtype=np.intp)
        while len(sets) < need.sets:
            count = min(need.batch, need.sets - len(sets))
            selected = selector.next_sets(sets, best_of(sets), rated, count, need.options, rng)
            sets = np.vstack([sets, selected])
        return sets, best_of(sets)

    def judged(self, user: int, need: ChoiceNeed) -> tuple[Rows, Floats] | None:
        ratings = self.own(user)
        rated = need.recommendation[~np.isnan(ratings[need.recommendation])]
        if len(rated) < min(2 * need.top, len(need.recommendation)):
            return None
        return rated, ratings[rated]
