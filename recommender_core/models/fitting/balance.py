"""Moves that lower the penalties and change no utility.

Only the weak penalties slope along them, so with many users L-BFGS would need hundreds of steps
for what has a closed form.
"""

import numpy as np

from recommender_core.models.choice.model import Floats
from recommender_core.models.choice.settings import TrainingSettings


def balanced(users: Floats, items: Floats, settings: TrainingSettings) -> tuple[Floats, Floats]:
    """Rows as in `Loss`. The dimensions come back as principal axes, the strongest first."""
    users, items, k = users.copy(), items.copy(), users.shape[1] - 2
    u, v, penalty = users[:, :k], items[:, :k], settings.embedding_penalty
    # What all users share may move into the intercepts, and what a group shares into its terms.
    for column, own_penalty in ((k, settings.intercept_penalty), (k + 1, settings.group_penalty)):
        if (weights := users[:, column]).any():
            normal = penalty * (weights @ weights) * np.eye(k) + own_penalty * v.T @ v
            pull = penalty * weights @ u - own_penalty * items[:, column] @ v
            shared = np.linalg.solve(normal, pull)
            u -= np.outer(weights, shared)
            items[:, column] += v @ shared
    # Of all factorisations of U·Vᵀ, the one with UᵀU = VᵀV has the least norm.
    (left, left_rest), (right, right_rest) = np.linalg.qr(u), np.linalg.qr(v)
    left_axes, strengths, right_axes = np.linalg.svd(left_rest @ right_rest.T, full_matrices=False)
    u[:], v[:] = 0, 0
    u[:, : len(strengths)] = left @ (left_axes * np.sqrt(strengths))
    v[:, : len(strengths)] = right @ (right_axes.T * np.sqrt(strengths))
    return users, items
