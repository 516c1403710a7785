"""A new user's embedding, from their choices and frozen item embeddings."""

import numpy as np
from numpy.typing import NDArray

from recommender_core.files.training_data.choices import NO_OPTION
from recommender_core.models.choice.model import Factors, Floats

_TOLERANCE = 1e-7
_MAX_STEPS = 100


def fold_in(
    factors: Factors,
    options: NDArray[np.intp],
    chosen: NDArray[np.intp],
    sign: float = 0.0,
    penalty: float | None = None,
) -> Floats:
    """Minimise the summed logit loss plus penalty/2·|u|², by Newton's method.

    `options` is sets by options and `chosen` has one item per set, both as rows of the model.
    The group term is on, so that the embedding does not absorb the group's effect.
    """
    penalty = factors.fold_in_penalty if penalty is None else penalty
    # Relative to the chosen option, whose utility is then 0, so no sum of exponentials vanishes.
    vectors = factors.vectors[options] - factors.vectors[chosen][:, None]
    fixed = factors.intercepts[options] - factors.intercepts[chosen][:, None]
    fixed += sign * (factors.group_effects[options] - factors.group_effects[chosen][:, None])
    fixed[options == NO_OPTION] = -np.inf
    flat = vectors.reshape(-1, vectors.shape[-1])
    ridge = penalty * np.eye(flat.shape[1])

    def loss_and_shares(embedding: Floats) -> tuple[float, Floats]:
        utilities = vectors @ embedding + fixed
        totals = np.logaddexp.reduce(utilities, axis=1)
        loss = totals.sum() + penalty / 2 * (embedding @ embedding)
        return loss, np.exp(utilities - totals[:, None])

    embedding = np.zeros(flat.shape[1])
    loss, shares = loss_and_shares(embedding)
    for _ in range(_MAX_STEPS):
        weighted = vectors * shares[..., None]
        means = weighted.sum(axis=1)
        gradient = means.sum(axis=0) + penalty * embedding
        hessian = flat.T @ weighted.reshape(flat.shape) - means.T @ means + ridge
        step = np.linalg.solve(hessian, gradient)
        if gradient @ step < _TOLERANCE:
            return embedding - step
        while (trial := loss_and_shares(embedding - step))[0] > loss:
            step /= 2
        embedding, (loss, shares) = embedding - step, trial
    return embedding
