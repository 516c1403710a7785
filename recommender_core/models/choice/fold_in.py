"""Estimate a new user's embedding from their choices, while the items' parameters stay fixed."""

import numpy as np

from recommender_core.files.arrays import Floats, Rows
from recommender_core.files.training_data.choices import NO_OPTION
from recommender_core.models.choice.model import Factors

_TOLERANCE = 1e-7
_MAX_STEPS = 100


def fold_in(
    factors: Factors, options: Rows, chosen: Rows, sign: float = 0.0, penalty: float | None = None
) -> Floats:
    """Return the embedding u that minimises the summed logit loss plus penalty/2·|u|².

    `options` is a matrix of sets by options and `chosen` has one item per set, both as rows of the
    model. The term of the user's group `sign` counts, so that the embedding does not absorb the
    group's effect. The default `penalty` is the model's own. The search uses Newton's method.
    """
    if penalty is None:
        penalty = factors.fold_in_penalty
    # Utilities are relative to the chosen option, so that no sum of exponentials vanishes.
    vectors = factors.vectors[options] - factors.vectors[chosen][:, None]
    offsets = factors.intercepts[options] - factors.intercepts[chosen][:, None]
    offsets += sign * (factors.group_effects[options] - factors.group_effects[chosen][:, None])
    offsets[options == NO_OPTION] = -np.inf
    dimensions = vectors.shape[-1]
    all_vectors = vectors.reshape(-1, dimensions)
    ridge = penalty * np.eye(dimensions)

    def loss_and_probabilities(embedding: Floats) -> tuple[float, Floats]:
        utilities = vectors @ embedding + offsets
        log_totals = np.logaddexp.reduce(utilities, axis=1)
        loss = log_totals.sum() + penalty / 2 * (embedding @ embedding)
        return loss, np.exp(utilities - log_totals[:, None])

    embedding = np.zeros(dimensions)
    loss, probabilities = loss_and_probabilities(embedding)
    for _ in range(_MAX_STEPS):
        weighted = vectors * probabilities[..., None]
        means = weighted.sum(axis=1)
        gradient = means.sum(axis=0) + penalty * embedding
        hessian = all_vectors.T @ weighted.reshape(all_vectors.shape) - means.T @ means + ridge
        step = np.linalg.solve(hessian, gradient)
        if gradient @ step < _TOLERANCE:
            return embedding - step
        new_loss, probabilities = loss_and_probabilities(embedding - step)
        while new_loss > loss:  # The step went too far.
            step /= 2
            new_loss, probabilities = loss_and_probabilities(embedding - step)
        embedding = embedding - step
        loss = new_loss
    return embedding
