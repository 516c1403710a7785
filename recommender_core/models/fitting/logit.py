"""Fits the multinomial-logit model by full-batch L-BFGS."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from recommender_core.files.training_data.choices import Choices
from recommender_core.models.choice.model import Factors, Floats
from recommender_core.models.choice.settings import TrainingSettings
from recommender_core.models.fitting.balance import balanced
from recommender_core.models.fitting.lbfgs import Singles, minimise
from recommender_core.models.fitting.loss import Loss
from recommender_core.models.fitting.threads import one_thread

_MAX_ROUNDS, _STEPS_PER_ROUND = 8, 20
_ROUNDS_FOR_MANY, _MANY_CHOICES = 2, 100_000
"""With many choices the tastes are found early, and later steps only fit the noise."""
_TOLERANCE = 5e-6
"""Fitting stops when a step gains less than this, per choice."""
_START_SCALE = 0.15
_CURVATURE = 0.15
"""Roughly p(1 − p): what one showing adds to the loss's second derivative by a utility."""
_TYPICAL_SQUARE = 0.25
"""Roughly the square of an embedding's entry, in a dimension that matters."""


class LogitFit(NamedTuple):
    factors: Factors
    """Its fold-in penalty is still the training penalty."""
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
    rng, items = np.random.default_rng(seed), len(choices.items)
    vectors = rng.normal(0, _START_SCALE, (items, settings.dimensions))
    factors = Factors(vectors, np.zeros(items), np.zeros(items), settings.embedding_penalty)
    return LogitFit(factors, rng.normal(0, _START_SCALE, (len(choices.users), settings.dimensions)))


@one_thread()
def fit_logit(
    choices: Choices,
    settings: TrainingSettings,
    start: LogitFit,
    sign: Floats | None = None,
    *,
    frozen_items: bool = False,
) -> LogitFit:
    """Equation 6 of Krause et al. (2025), or with each user's `sign` equation 13.

    With `frozen_items` this is the fold-in of many users at once.
    """
    users, k = start.embeddings.shape
    given = start.factors
    rows = np.block(
        [
            [start.embeddings, np.ones((users, 1)), np.zeros((users, 1))],
            [given.vectors, given.intercepts[:, None], given.group_effects[:, None]],
        ]
    )
    rows[:users, -1] = 0 if sign is None else sign
    free = np.ones(rows.shape, dtype=bool)
    free[:users, k:], free[users:] = False, not frozen_items
    loss = Loss(choices, settings)
    # The optimum of a user or an item without choices is exactly 0.
    active = loss.showings > 0
    rows[free & ~active[:, None]] = 0
    squares = np.full((2, k), _TYPICAL_SQUARE)
    has_many = len(choices) >= _MANY_CHOICES and not frozen_items
    for _ in range(_ROUNDS_FOR_MANY if has_many else _MAX_ROUNDS):
        # A user's curvature comes from the items' entries, and an item's from the users'.
        curvature = np.repeat(np.c_[squares, np.ones((2, 2))], [users, len(rows) - users], axis=0)
        curvature *= _CURVATURE * loss.showings[:, None]
        rows, settled = _descend(loss, rows, free, curvature, _TOLERANCE * len(choices))
        if settled:
            break
        by_user, by_item = (np.flatnonzero(part) for part in (active[:users], active[users:]))
        by_item += users
        if k and not frozen_items:
            rows[by_user], rows[by_item] = balanced(rows[by_user], rows[by_item], settings)
        squares = np.array([(rows[part, :k] ** 2).mean(axis=0) for part in (by_item, by_user)])
    items = rows[users:]
    factors = Factors(items[:, :k], items[:, k], items[:, k + 1], settings.embedding_penalty)
    return LogitFit(factors, rows[:users, :k])


def appeal_of(choices: Choices, settings: TrainingSettings) -> Floats:
    """How well each item is liked where it is shown: the logit model with intercepts alone."""
    settings = settings.model_copy(update={"dimensions": 0})
    return fit_logit(choices, settings, random_start(choices, settings, 0)).factors.intercepts


def _descend(
    loss: Loss, rows: Floats, free: np.ndarray, curvature: Floats, tolerance: float
) -> tuple[Floats, bool]:
    # L-BFGS works on steps scaled to about equal curvature, and so needs far fewer of them.
    scale = np.sqrt(loss.penalties + curvature.astype(np.float32))
    scale = np.divide(1, scale, out=np.zeros_like(scale), where=free)
    start = rows.astype(np.float32)

    def moved(steps: Singles) -> Singles:
        result = steps.reshape(start.shape) * scale
        result += start
        return result

    def evaluate(steps: Singles) -> tuple[float, Singles]:
        value, gradient = loss(moved(steps))
        gradient *= scale
        return value, gradient.ravel()

    still = np.zeros(start.size, np.float32)
    steps, settled = minimise(evaluate, still, tolerance, _STEPS_PER_ROUND)
    return moved(steps).astype(float), settled
