"""Item vectors from what goes with what: the leading eigenvectors of a sum of Gram matrices.

The matrix of items by items is never formed, so time and memory follow the number of ratings.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, eigsh

from recommender_core.models.choice.model import Floats

_NOISE_SHARE = 0.7
"""Of an item's variance, how much says nothing about any other item."""
_TOLERANCE, _ROUGH_TOLERANCE, _MANY_ENTRIES = 1e-3, 0.1, 2_000_000
"""Strong dimensions settle first. Telling the weak ones apart would take three times as long."""


class Evidence(NamedTuple):
    matrix: sparse.csr_array
    """Users by items."""
    ignored: Floats
    """Users by traits, such as their group. What these explain is taken out of the matrix."""


def leading_vectors(evidence: Sequence[Evidence], dimensions: int) -> Floats:
    """Items by dimensions, the strongest first. Their products approximate the sum of the XᵀX."""
    items = evidence[0].matrix.shape[1]
    explained = np.hstack([_explained(part) for part in evidence])
    variances = sum(part.matrix.power(2).sum(axis=0, dtype=float) for part in evidence)
    noise = _NOISE_SHARE * (variances - (explained**2).sum(axis=1))

    def times(vector: Floats) -> Floats:
        single = vector.astype(np.float32)
        gram = sum(part.matrix.T @ (part.matrix @ single) for part in evidence)
        return gram - explained @ (explained.T @ vector) - noise * vector

    if not noise.any():
        return np.zeros((items, 1))
    if items <= 4 * dimensions:
        strengths, axes = np.linalg.eigh([times(unit) for unit in np.eye(items)])
    else:
        operator = LinearOperator((items, items), times, dtype=float)
        start = np.random.default_rng(0).normal(size=items)
        is_large = evidence[0].matrix.nnz > _MANY_ENTRIES
        tolerance = _ROUGH_TOLERANCE if is_large else _TOLERANCE
        strengths, axes = eigsh(operator, dimensions, which="LA", v0=start, tol=tolerance)
    strengths = strengths[::-1][:dimensions].clip(0)
    # The weakest dimension shows how much chance adds to each.
    chance = strengths[-1] / 2
    return axes[:, ::-1][:, :dimensions] * np.sqrt(strengths - chance)


def _explained(part: Evidence) -> Floats:
    basis, _ = np.linalg.qr(part.ignored)
    return part.matrix.T @ basis.astype(np.float32)
