"""Estimate a new user's embedding from what they did, while the items' parameters stay fixed.

Each kind of evidence adds one convex term to a loss, and Newton's method minimises their sum.
"""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from recommender_core.files.arrays import Floats, Rows
from recommender_core.files.training_data.choices import NO_OPTION
from recommender_core.models.choice.model import Factors

PASSED_WEIGHT = 0.5
"""A passed item counts as so much of a dislike, because people also pass over what they like."""
RATING_WEIGHT = 4.0
"""A rating of a listed item counts as so many likes or dislikes, because it says how much."""
THRESHOLD_PENALTY = 1.0
"""A user's threshold for liking an item is drawn toward 0 with this penalty."""
_TOLERANCE = 1e-7
_MAX_STEPS = 100


class Reactions(NamedTuple):
    """Reactions says how much a user liked single items. Each array has one entry per item."""

    rows: Rows
    likings: Floats
    """A liking is 1 for a like, 0 for a dislike, and in between for a rating."""
    weights: Floats


class Evidence(NamedTuple):
    """Evidence holds all that a user is folded in from, with items as rows of the model."""

    options: Rows
    """This is a matrix of choice sets by options. NO_OPTION pads the smaller sets."""
    chosen: Rows
    reactions: Reactions | None = None
    favourites: Rows | None = None

    @property
    def key(self) -> tuple[object, ...]:
        """Two keys are equal only if the evidence is. Unlike arrays, they can index a dict."""
        arrays = (self.options, self.chosen, self.favourites, *(self.reactions or ()))
        return tuple(None if each is None else (each.shape, each.tobytes()) for each in arrays)


def fold_in(
    factors: Factors, options: Rows, chosen: Rows, sign: float = 0.0, penalty: float | None = None
) -> Floats:
    """Return the embedding of a user who made these choices and nothing else. See `FoldIn`."""
    return FoldIn(factors, Evidence(options, chosen), sign, penalty).embedding


class FoldIn:
    """A FoldIn finds the embedding u that minimises the summed logit loss plus penalty/2·|u|².

    The term of the user's group `sign` counts, so that the embedding does not absorb the group's
    effect. The default `penalty` is the model's own.

    Reactions add one more unknown, the user's threshold t for liking an item. The search's "point"
    is therefore u, followed by t if there are reactions. A `point` that an earlier FoldIn has found
    from the same arguments spares the search.
    """

    def __init__(
        self,
        factors: Factors,
        evidence: Evidence,
        sign: float = 0.0,
        penalty: float | None = None,
        point: Floats | None = None,
    ) -> None:
        self._dimensions = factors.vectors.shape[1]
        if penalty is None:
            penalty = factors.fold_in_penalty
        self._penalties = np.full(self._dimensions, float(penalty))
        self._terms: list[_Term] = []
        if len(evidence.chosen):
            self._terms.append(_Choices(factors, evidence.options, evidence.chosen, sign))
        if evidence.reactions is not None:
            self._terms.append(_Likings(factors, evidence.reactions, sign))
            self._penalties = np.append(self._penalties, THRESHOLD_PENALTY)
        if evidence.favourites is not None:
            self._terms.append(_Favourites(factors, evidence.favourites, sign))
        self.point = self._minimise() if point is None else point
        self.embedding = self.point[: self._dimensions]

    @cached_property
    def embeddings_without_each(self) -> Floats:
        """Return, one per row, the embedding without each choice, then reaction, then favourite.

        Each is one Newton step away from the full solution. That is a close approximation, and
        far quicker than a new search for each.
        """
        size = len(self.point)
        _, derivatives = self._loss_at(self.point)
        _, hessian = derivatives()
        steps = []
        for term in self._terms:
            gradients, hessians = term.derivatives_of_each(self.point[: term.size])
            remaining = np.tile(hessian, (len(gradients), 1, 1))
            remaining[:, : term.size, : term.size] -= hessians
            padded = np.pad(gradients, ((0, 0), (0, size - term.size)))
            steps.append(np.linalg.solve(remaining, padded[..., None])[..., 0])
        return (self.point + np.vstack(steps))[:, : self._dimensions]

    def _minimise(self) -> Floats:
        point = np.zeros(len(self._penalties))
        loss, derivatives = self._loss_at(point)
        for _ in range(_MAX_STEPS):
            gradient, hessian = derivatives()
            step = np.linalg.solve(hessian, gradient)
            if gradient @ step < _TOLERANCE:
                return point - step
            new_loss, derivatives = self._loss_at(point - step)
            while new_loss > loss:  # The step went too far.
                step /= 2
                new_loss, derivatives = self._loss_at(point - step)
            point = point - step
            loss = new_loss
        return point

    def _loss_at(self, point: Floats) -> tuple[float, Callable[[], tuple[Floats, Floats]]]:
        """Return the whole loss, and a function that gives its gradient and Hessian there."""
        fits = [term.loss_and_probabilities(point[: term.size]) for term in self._terms]

        def derivatives() -> tuple[Floats, Floats]:
            gradient = self._penalties * point
            hessian = np.diag(self._penalties)
            for term, (_, probabilities) in zip(self._terms, fits, strict=True):
                own_gradient, own_hessian = term.derivatives(probabilities)
                gradient[: term.size] += own_gradient
                hessian[: term.size, : term.size] += own_hessian
            return gradient, hessian

        return sum(loss for loss, _ in fits) + self._penalties @ point**2 / 2, derivatives


class _Term(Protocol):
    """A term is the loss of one kind of evidence. It depends on the first `size` unknowns."""

    size: int

    def loss_and_probabilities(self, point: Floats) -> tuple[float, Floats]: ...

    def derivatives(self, probabilities: Floats) -> tuple[Floats, Floats]:
        """Return the term's gradient and Hessian."""

    def derivatives_of_each(self, point: Floats) -> tuple[Floats, Floats]:
        """Return the gradient and the Hessian of each single answer, stacked."""


class _Choices:
    """Each choice is a multinomial logit among the options of its set."""

    def __init__(self, factors: Factors, options: Rows, chosen: Rows, sign: float) -> None:
        self.size = factors.vectors.shape[1]
        # Utilities are relative to the chosen option, so that no sum of exponentials vanishes.
        self._vectors = factors.vectors[options] - factors.vectors[chosen][:, None]
        offsets = factors.intercepts[options] - factors.intercepts[chosen][:, None]
        offsets += sign * (factors.group_effects[options] - factors.group_effects[chosen][:, None])
        offsets[options == NO_OPTION] = -np.inf
        self._offsets = offsets

    def loss_and_probabilities(self, point: Floats) -> tuple[float, Floats]:
        utilities = self._vectors @ point + self._offsets
        log_totals = np.logaddexp.reduce(utilities, axis=1)
        return log_totals.sum(), np.exp(utilities - log_totals[:, None])

    def derivatives(self, probabilities: Floats) -> tuple[Floats, Floats]:
        all_vectors = self._vectors.reshape(-1, self.size)
        weighted = self._vectors * probabilities[..., None]
        means = weighted.sum(axis=1)
        hessian = all_vectors.T @ weighted.reshape(all_vectors.shape) - means.T @ means
        return means.sum(axis=0), hessian

    def derivatives_of_each(self, point: Floats) -> tuple[Floats, Floats]:
        _, probabilities = self.loss_and_probabilities(point)
        weighted = self._vectors * probabilities[..., None]
        means = weighted.sum(axis=1)
        return means, self._vectors.mT @ weighted - means[:, :, None] * means[:, None, :]


class _Likings:
    """Each reaction is a binary logit of the item's utility plus the user's threshold."""

    def __init__(self, factors: Factors, reactions: Reactions, sign: float) -> None:
        rows, self._likings, self._weights = reactions
        self.size = factors.vectors.shape[1] + 1
        self._vectors = np.column_stack([factors.vectors[rows], np.ones(len(rows))])
        # Choices leave the utilities' level open, so a threshold of 0 is put at the average item.
        offsets = factors.intercepts + sign * factors.group_effects
        self._offsets = offsets[rows] - offsets.mean()

    def loss_and_probabilities(self, point: Floats) -> tuple[float, Floats]:
        utilities = self._vectors @ point + self._offsets
        log_totals = np.logaddexp(0, utilities)
        loss = self._weights @ (log_totals - self._likings * utilities)
        return float(loss), np.exp(utilities - log_totals)

    def derivatives(self, probabilities: Floats) -> tuple[Floats, Floats]:
        slopes, curvatures = self._slopes_and_curvatures(probabilities)
        return slopes @ self._vectors, (self._vectors.T * curvatures) @ self._vectors

    def derivatives_of_each(self, point: Floats) -> tuple[Floats, Floats]:
        slopes, curvatures = self._slopes_and_curvatures(self.loss_and_probabilities(point)[1])
        curved = curvatures[:, None] * self._vectors
        return slopes[:, None] * self._vectors, curved[:, :, None] * self._vectors[:, None, :]

    def _slopes_and_curvatures(self, probabilities: Floats) -> tuple[Floats, Floats]:
        slopes = self._weights * (probabilities - self._likings)
        return slopes, self._weights * probabilities * (1 - probabilities)


class _Favourites:
    """Each favourite is a choice among all items. As they share one set, it is summed once."""

    def __init__(self, factors: Factors, favourites: Rows, sign: float) -> None:
        self.size = factors.vectors.shape[1]
        self._vectors = factors.vectors
        self._offsets = factors.intercepts + sign * factors.group_effects
        self._favourites = favourites

    def loss_and_probabilities(self, point: Floats) -> tuple[float, Floats]:
        utilities = self._vectors @ point + self._offsets
        utilities -= utilities.max()
        shares = np.exp(utilities)
        total = shares.sum()
        return (np.log(total) - utilities[self._favourites]).sum(), shares / total

    def derivatives(self, probabilities: Floats) -> tuple[Floats, Floats]:
        gradients, hessian = self._gradients_and_hessian_of_one(probabilities)
        return gradients.sum(axis=0), len(gradients) * hessian

    def derivatives_of_each(self, point: Floats) -> tuple[Floats, Floats]:
        return self._gradients_and_hessian_of_one(self.loss_and_probabilities(point)[1])

    def _gradients_and_hessian_of_one(self, probabilities: Floats) -> tuple[Floats, Floats]:
        mean = probabilities @ self._vectors
        scaled = self._vectors * np.sqrt(probabilities)[:, None]
        return mean - self._vectors[self._favourites], scaled.T @ scaled - np.outer(mean, mean)
