"""Fit the multinomial-logit model to all choices at once, by L-BFGS.

The parameters are held in matrices with one row per user or item, as `loss.LogitLoss` describes.
U stands for the users' embeddings, and V for the items' vectors.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from recommender_core.files.arrays import Floats, Mask, Singles
from recommender_core.files.training_data.choices import Choices
from recommender_core.models.choice.model import Factors
from recommender_core.models.choice.settings import TrainingSettings
from recommender_core.models.fitting.lbfgs import minimise
from recommender_core.models.fitting.loss import LogitLoss
from recommender_core.models.fitting.threads import one_thread

_STEPS_PER_ROUND = 20
_MAX_ROUNDS = 8
_MANY_CHOICES = 100_000
_ROUNDS_FOR_MANY = 2
"""With many choices the tastes are found early, and later steps only fit the noise."""
_TOLERANCE = 5e-6
"""Fitting stops when a step gains less than this, per choice."""
_START_SCALE = 0.15
_CURVATURE = 0.15
"""One showing adds about p(1 − p), or this, to the loss's second derivative by a utility."""
_TYPICAL_SQUARE = 0.25
"""In a dimension that matters, an embedding's entry has roughly this square."""


class LogitFit(NamedTuple):
    """A LogitFit holds the items' parameters and the training users' embeddings."""

    factors: Factors
    """The fold-in penalty of these factors is the training penalty, until a better one is found."""
    embeddings: Floats

    def sharpened(self, amount: float) -> "LogitFit":
        """Raise the singular values of U·Vᵀ to the power 1 + amount, and keep their norm.

        The penalty takes as much off the few strong tastes as off the many that are mostly noise.
        """
        vectors = self.factors.vectors
        # At the optimum UᵀU = VᵀV, whose eigenvalues are those singular values.
        strengths, directions = np.linalg.eigh(vectors.T @ vectors)
        if not amount or strengths[-1] < 1e-6:
            return self
        strengths = strengths.clip(0) / strengths[-1]
        gains = strengths**amount
        gains *= np.linalg.norm(strengths) / np.linalg.norm(strengths * gains)
        stretch = directions * np.sqrt(gains) @ directions.T
        return LogitFit(replace(self.factors, vectors=vectors @ stretch), self.embeddings @ stretch)


def random_start(choices: Choices, settings: TrainingSettings, seed: int) -> LogitFit:
    """Return small random vectors and embeddings from which a fit can start."""
    rng = np.random.default_rng(seed)
    item_count = len(choices.items)
    vectors = rng.normal(0, _START_SCALE, (item_count, settings.dimensions))
    embeddings = rng.normal(0, _START_SCALE, (len(choices.users), settings.dimensions))
    penalty = settings.embedding_penalty
    return LogitFit(
        Factors(vectors, np.zeros(item_count), np.zeros(item_count), penalty), embeddings
    )


@one_thread()
def fit_logit(
    choices: Choices,
    settings: TrainingSettings,
    start: LogitFit,
    sign: Floats | None = None,
    *,
    frozen_items: bool = False,
) -> LogitFit:
    """Fit equation 6 of Krause et al. (2025) or, given each user's group `sign`, equation 13.

    With `frozen_items` only the embeddings are fitted, which folds in many users at once.
    """
    user_count, dimensions = start.embeddings.shape
    parameters = _stack_parameters(start, sign)
    is_free = np.ones(parameters.shape, dtype=bool)
    is_free[:user_count, dimensions:] = False
    is_free[user_count:] = not frozen_items

    loss = LogitLoss(choices, settings)
    # The optimum of a user or an item without choices is exactly 0.
    has_choices = loss.showings > 0
    parameters[is_free & ~has_choices[:, None]] = 0
    user_rows = np.flatnonzero(has_choices[:user_count])
    item_rows = user_count + np.flatnonzero(has_choices[user_count:])

    # A user's curvature comes from the items' squared entries, and an item's from the users'.
    squares = np.ones(parameters.shape)
    squares[:, :dimensions] = _TYPICAL_SQUARE
    has_many_choices = len(choices) >= _MANY_CHOICES and not frozen_items
    rounds = _ROUNDS_FOR_MANY if has_many_choices else _MAX_ROUNDS
    tolerance = _TOLERANCE * len(choices)
    for _ in range(rounds):
        curvature = squares * (_CURVATURE * loss.showings[:, None])
        parameters, has_settled = _descend(loss, parameters, is_free, curvature, tolerance)
        if has_settled:
            break
        if dimensions and not frozen_items:
            parameters[user_rows], parameters[item_rows] = rebalance(
                parameters[user_rows], parameters[item_rows], settings
            )
        squares[:user_count, :dimensions] = (parameters[item_rows, :dimensions] ** 2).mean(axis=0)
        squares[user_count:, :dimensions] = (parameters[user_rows, :dimensions] ** 2).mean(axis=0)

    items = parameters[user_count:]
    factors = Factors(
        vectors=items[:, :dimensions],
        intercepts=items[:, dimensions],
        group_effects=items[:, dimensions + 1],
        fold_in_penalty=settings.embedding_penalty,
    )
    return LogitFit(factors, parameters[:user_count, :dimensions])


def fit_intercepts(choices: Choices, settings: TrainingSettings) -> Floats:
    """Return how well each item is liked where it is shown, by a model with intercepts alone."""
    settings = settings.model_copy(update={"dimensions": 0})
    return fit_logit(choices, settings, random_start(choices, settings, 0)).factors.intercepts


def _stack_parameters(fit: LogitFit, sign: Floats | None) -> Floats:
    """Return the users' rows above the items' rows, as the loss takes them."""
    user_count = len(fit.embeddings)
    if sign is None:
        sign = np.zeros(user_count)
    items = fit.factors
    return np.block(
        [
            [fit.embeddings, np.ones((user_count, 1)), sign[:, None]],
            [items.vectors, items.intercepts[:, None], items.group_effects[:, None]],
        ]
    )


def _descend(
    loss: LogitLoss, parameters: Floats, is_free: Mask, curvature: Floats, tolerance: float
) -> tuple[Floats, bool]:
    """Run one round of L-BFGS, and return the new parameters and whether they have settled."""
    # L-BFGS works on steps scaled to about equal curvature, and so needs far fewer of them.
    scale = np.sqrt(loss.penalties + curvature.astype(np.float32))
    scale = np.divide(1, scale, out=np.zeros_like(scale), where=is_free)
    start = parameters.astype(np.float32)

    def parameters_after(steps: Singles) -> Singles:
        result = steps.reshape(start.shape) * scale
        result += start
        return result

    def loss_and_gradient(steps: Singles) -> tuple[float, Singles]:
        value, gradient = loss(parameters_after(steps))
        gradient *= scale
        return value, gradient.ravel()

    no_steps = np.zeros(start.size, np.float32)
    steps, has_settled = minimise(loss_and_gradient, no_steps, tolerance, _STEPS_PER_ROUND)
    return parameters_after(steps).astype(float), has_settled


def rebalance(users: Floats, items: Floats, settings: TrainingSettings) -> tuple[Floats, Floats]:
    """Return rows of users and items that give the same utilities at lower penalties.

    Only the weak penalties slope along these moves, so with many users L-BFGS would need hundreds
    of steps for what has a closed form. The dimensions come back as principal axes, the strongest
    first.
    """
    users = users.copy()
    items = items.copy()
    dimensions = users.shape[1] - 2
    embeddings = users[:, :dimensions]  # These two are views, so writing to them changes the rows.
    vectors = items[:, :dimensions]

    # What all users share may move into the intercepts, and what a group shares into its terms.
    penalty = settings.embedding_penalty
    term_penalties = [settings.intercept_penalty, settings.group_penalty]
    for column, term_penalty in enumerate(term_penalties, start=dimensions):
        weights = users[:, column]
        if not weights.any():
            continue
        normal_matrix = penalty * (weights @ weights) * np.eye(dimensions)
        normal_matrix += term_penalty * vectors.T @ vectors
        pull = penalty * weights @ embeddings - term_penalty * items[:, column] @ vectors
        shared = np.linalg.solve(normal_matrix, pull)
        embeddings -= np.outer(weights, shared)
        items[:, column] += vectors @ shared

    # Of all factorisations of U·Vᵀ, the one with UᵀU = VᵀV has the least norm.
    user_basis, user_rest = np.linalg.qr(embeddings)
    item_basis, item_rest = np.linalg.qr(vectors)
    user_axes, strengths, item_axes = np.linalg.svd(user_rest @ item_rest.T, full_matrices=False)
    embeddings[:] = 0
    vectors[:] = 0
    embeddings[:, : len(strengths)] = user_basis @ (user_axes * np.sqrt(strengths))
    vectors[:, : len(strengths)] = item_basis @ (item_axes.T * np.sqrt(strengths))
    return users, items
